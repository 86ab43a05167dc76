"""The state of one memory, as a function of the set of its events and never of their order."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Final

from buffer import clock
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.kinds import DELIBERATE_KINDS
from buffer.records import Body, Event, State, Trust
from engram.store.authority import AGENT, PERSON, PROPOSAL, authority_of, confirmed_ids
from engram.store.authority import RULING_TYPES as RULING_TYPES
from engram.store.authority import VERSION_TYPES as VERSION_TYPES
from engram.store.bodies import only

PURGE_PROPOSED, REDACTION_PROPOSED = "purge_proposed", "redaction_proposed"
BOTH_HOLD = "both_hold"
CURRENT: Final = "current"
REPLACED: Final = "replaced"
PROPOSED: Final = "proposed"
FORGOTTEN: Final = "forgotten"
REJECTED: Final = "rejected"
ERASED: Final = "erased"
# Why a version waits for a person.
NEW, REPLACE, FORGET, CONFLICT, WRONG = "new", "replace", "forget", "conflict", "wrong"
PURGE, REDACT = "purge", "redact"
VOTES = {"useful": 1.0, "stale": -0.5, WRONG: -1.0}
ID_LISTS = ("replaces", "precedes", "targets", "keys", "dismisses", "follows", "newer")
_CONTENT = ("text", "kind", "tags", "data")
LINKS = (*ID_LISTS, "memory", "vouches", "redaction", "whole", "trust", "claimed", "proposal")


@dataclass(slots=True)
class Version:
    event: Event
    authority: int
    since: str
    until: str | None = None
    state: State = CURRENT
    feedback: float = 0
    review: str = ""
    forgotten_by: dict[str, str] = field(default_factory=dict)  # each event, and from when
    gave_way_to: str = ""  # a memory, if it was forgotten only in favour of that
    forget_proposals: list[Event] = field(default_factory=list)
    erasure_proposals: list[Event] = field(default_factory=list)  # for the whole memory
    votes: list[Event] = field(default_factory=list)  # each voter's last
    twins: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.event["id"]

    @property
    def ids(self) -> list[str]:
        """What a change must name, or else a twin would step into this version's place."""
        return [self.id, *self.twins]

    @property
    def proposals(self) -> list[Event]:
        """Those that review asks about now: to purge it, else to redact it, else to forget it."""
        purges = [each for each in self.erasure_proposals if each["type"] != REDACTION_PROPOSED]
        return purges or self.erasure_proposals[:1] or self.forget_proposals

    @property
    def complaints(self) -> list[Event]:
        return [vote for vote in self.votes if vote["body"]["vote"] == WRONG]

    @property
    def body(self) -> Body:
        return self.event["body"]

    @property
    def trust(self) -> Trust:
        return CONFIRMED if self.authority == PERSON else EVIDENCE

    def expired(self, now: str) -> bool:
        return "expires" in self.body and self.body["expires"] <= now


@dataclass(slots=True)
class Lineage:
    events: list[Event]
    versions: dict[str, Version]
    tombstones: list[Event]  # of purges that are not turned down
    purged: bool = False

    @property
    def latest(self) -> str:
        return self.events[-1]["time"]

    def in_state(self, *states: str) -> list[Version]:
        """Oldest first."""
        return [version for version in self.versions.values() if version.state in states]

    def left_to_blank(self, events: Iterable[Event]) -> list[Event]:
        """Those of this memory's `events` that still say something which is erased."""
        gone = {version.id for version in self.in_state(ERASED)}
        found = []
        for event in events:
            about = event["body"]["targets"] if event["type"] == "feedback" else [event["id"]]
            covered = self.purged or not gone.isdisjoint(about)
            if covered and event["type"] != "purged" and event != blanked(event):
                found.append(event)
        return found


def fold(events: Iterable[Event], erasing: Collection[str] = ()) -> Lineage:
    """The versions in `erasing` count as blank already."""
    if erasing:
        events = [blanked(event) if event["id"] in erasing else event for event in events]
    ordered = sorted(events, key=lambda event: (event["time"], event["id"]))
    versions = {
        event["id"]: Version(event, authority_of(event), event["time"])
        for event in ordered
        if event["type"] in VERSION_TYPES
    }
    lineage, proposals = Lineage(ordered, versions, []), []
    if len(ordered) > 1 or not versions:
        rulings = _rulings(ordered)
        in_force = _not_undone(ordered, rulings)
        _apply_rulings(versions, rulings)
        _apply_forgetting(versions, in_force, rulings)
        _apply_replacement(versions, rulings)
        _apply_choices(versions, ordered)
        _apply_feedback(versions, in_force)
        proposals = _apply_purges(lineage, in_force, rulings)
    for version in versions.values():
        if "text" not in version.body:
            version.state = ERASED
        elif version.state == CURRENT and version.authority == PROPOSAL:
            version.state = PROPOSED
    if len(versions) > 1:
        _collapse_twins(versions)
    current = lineage.in_state(CURRENT)
    if proposals:
        for version in (current or [v for v in versions.values() if v.state != ERASED])[-1:]:
            version.erasure_proposals = proposals
    for version in versions.values():
        version.review = _reason_to_review(version, len(current))
    return lineage


def following(event: Event, latest: str) -> Event:
    """The event, dated after the `latest` that its writer knew of, whose clock may be ahead."""
    if event["time"] > latest:
        return event
    return event | {"time": clock.stamp(clock.seconds(latest) + 1e-6)}


def same_content(one: Body, other: Body) -> bool:
    return all(one.get(name) == other.get(name) for name in _CONTENT)


def is_expiry(tombstone: Event) -> bool:
    """As against a purge of a `whole` memory, or of a command that was recorded `twice`."""
    return not (tombstone["body"].get("whole") or tombstone["body"].get("twice"))


def joined_to(event: Event) -> list[str]:
    """The exchange that now holds the text which this event erased, if any does."""
    is_joining = event["type"] == "purged" and event["body"].get("twice")
    return event["body"].get("newer", []) if is_joining else []


def is_retired(lineage: Lineage, version: Version) -> bool:
    """Hidden only because its source no longer has it."""
    retirements = {event["id"] for event in lineage.events if event["body"].get("retired")}
    return version.state == FORGOTTEN and version.forgotten_by.keys() <= retirements


def blanked(event: Event) -> Event:
    """What stays of an erased event: the ids that link it to others."""
    return event | {"body": only(event["body"], LINKS)}


def _rulings(ordered: list[Event]) -> dict[str, Event]:
    """For each event that was ruled on, the last word of the highest authority."""
    rulings = [event for event in ordered if event["type"] in RULING_TYPES and authority_of(event)]
    return {
        target: ruling
        for ruling in sorted(rulings, key=authority_of)
        for target in ruling["body"]["targets"]
    }


def _ruled_authority(event: Event, rulings: dict[str, Event]) -> int | None:
    """None if the event was rejected."""
    own = authority_of(event)
    ruling = rulings.get(event["id"])
    if ruling is None or authority_of(ruling) < own:
        return own
    return authority_of(ruling) if ruling["type"] == "confirmed" else None


def _apply_rulings(versions: dict[str, Version], rulings: dict[str, Event]) -> None:
    for version in versions.values():
        authority = _ruled_authority(version.event, rulings)
        if authority is None:
            version.state, version.authority = REJECTED, AGENT
        else:
            version.authority = authority


def _not_undone(ordered: list[Event], rulings: dict[str, Event]) -> list[Event]:
    """Without what was restored or dismissed. Nobody undoes the act of a higher authority."""
    undone: dict[str, int] = {}
    for event in ordered:
        if event["type"] == "restored":
            targets, authority = event["body"]["targets"], _ruled_authority(event, rulings)
        else:
            targets, authority = event["body"].get("dismisses", []), authority_of(event) or None
        for target in targets if authority is not None else ():
            undone[target] = max(undone.get(target, AGENT), authority or AGENT)
    return [
        event
        for event in ordered
        if undone.get(event["id"], -1) < (_ruled_authority(event, rulings) or AGENT)
    ]


def _apply_forgetting(
    versions: dict[str, Version], in_force: list[Event], rulings: dict[str, Event]
) -> None:
    for event in in_force:
        if event["type"] != "forgotten":
            continue
        authority = _ruled_authority(event, rulings)
        for target in event["body"]["targets"]:
            version = versions.get(target)
            if authority is None or version is None:
                continue
            if authority >= version.authority:
                version.state = REJECTED if version.state == REJECTED else FORGOTTEN
                if version.gave_way_to or not version.forgotten_by:
                    version.gave_way_to = next(iter(event["body"].get("newer", ())), "")
                version.forgotten_by[event["id"]] = (rulings.get(event["id"]) or event)["time"]
            else:
                version.forget_proposals.append(event)


def _apply_replacement(versions: dict[str, Version], rulings: dict[str, Event]) -> None:
    links = [
        (version, versions[older])
        for version in versions.values()
        for older in version.body.get("replaces", ())
        if older in versions
    ] + [
        (versions[newer], version)
        for version in versions.values()
        for newer in version.body.get("precedes", ())
        if newer in versions
    ]
    links = [(new, old) for new, old in links if REJECTED not in (new.state, old.state)]
    proposals = {new.id for new, old in links if not _may_replace(new, old)}
    proposals |= {id_ for id_, version in versions.items() if version.authority == PROPOSAL}
    for new, old in links:
        if new.id in proposals:
            new.state = PROPOSED if new.state == CURRENT else new.state
        elif new.id in rulings and authority_of(new.event) < old.authority:
            new.since = rulings[new.id]["time"]  # a proposal holds from its acceptance
    for new, old in links:
        # Until it is accepted, a proposal takes the place of earlier proposals only.
        if new.id not in proposals or (old.id in proposals and _may_replace(new, old)):
            _supersede(old, new.since)
    for version in versions.values():
        # A proposal that was never accepted, or a version that was forgotten, was true at no time.
        if version.state == REPLACED and (version.forgotten_by or version.id in proposals):
            version.until = version.since


def _may_replace(new: Version, old: Version) -> bool:
    """Anyone may write anew what was forgotten, but forgetting accepts no waiting proposal."""
    anew = any(forgotten < new.event["time"] for forgotten in old.forgotten_by.values())
    return new.authority >= old.authority or (anew and new.authority != PROPOSAL)


def _supersede(old: Version, when: str) -> None:
    old.state = REPLACED
    old.until = min(old.until or when, when)


def _apply_choices(versions: dict[str, Version], ordered: list[Event]) -> None:
    """Confirming one of several rivals replaces the others. Of opposite choices, the last holds."""
    beaten: dict[str, set[str]] = {}
    for ruling in sorted(ordered, key=authority_of)[::-1]:
        if ruling["type"] != "confirmed" or not authority_of(ruling):
            continue
        chosen = {id_ for id_ in ruling["body"]["targets"] if id_ in versions}
        if not any(versions[id_].state != REJECTED for id_ in chosen):
            continue
        above = chosen.union(*(beaten.get(id_, ()) for id_ in chosen))
        for id_ in ruling["body"].get("replaces", ()):
            rival = versions.get(id_)
            if not rival or id_ in above or rival.authority > authority_of(ruling):
                continue
            beaten.setdefault(id_, set()).update(above)
            if rival.state in (CURRENT, PROPOSED):
                _supersede(rival, ruling["time"] if rival.state == CURRENT else rival.since)


def _apply_feedback(versions: dict[str, Version], in_force: list[Event]) -> None:
    """One vote a voter, so repeating it adds nothing. A person's counts twice."""
    last: dict[str, dict[tuple[str, int], Event]] = {}
    for event in in_force:
        if event["type"] == "feedback" and event["body"].get("vote") in VOTES:
            voter = str(event["body"].get("agent")).casefold(), authority_of(event)
            for target in versions.keys() & event["body"]["targets"]:
                last.setdefault(target, {})[voter] = event
    for target, votes in last.items():
        version = versions[target]
        version.votes = list(votes.values())
        weighed = [
            (1 + (authority_of(v) == PERSON), VOTES[v["body"]["vote"]]) for v in version.votes
        ]
        total = sum(weight for weight, _ in weighed)
        version.feedback = sum(weight * vote for weight, vote in weighed) / (total + 1)


def _apply_purges(
    lineage: Lineage, in_force: list[Event], rulings: dict[str, Event]
) -> list[Event]:
    """Returns the proposals to erase. A purge that would take confirmed text is one of them.

    An expiry erases nothing here: each home blanks a version when its own clock says so.
    """
    versions = lineage.versions
    stones = [e for e in lineage.events if e["type"] == "purged" and not is_expiry(e)]
    settled = {id_ for id_, ruling in rulings.items() if authority_of(ruling) == PERSON}
    unsettled = [event for event in in_force if event["id"] not in settled]
    proposals = [e for e in unsettled if e["type"] in (PURGE_PROPOSED, REDACTION_PROPOSED)]
    if not stones:
        return proposals
    whole = [stone for stone in stones if stone["body"].get("whole")]
    by_person = [stone for stone in whole if authority_of(stone) == PERSON]
    open_ids = {event["id"] for event in unsettled}
    lineage.tombstones = by_person or [stone for stone in whole if stone["id"] in open_ids]
    confirmed = versions.keys() & (() if by_person else confirmed_ids(lineage.events))
    kept = {id_ for id_ in confirmed if "text" in versions[id_].body}
    lineage.purged = bool(lineage.tombstones) and not kept
    named = {id_ for stone in stones for id_ in stone["body"]["targets"]}
    for id_ in versions if lineage.purged else versions.keys() & (named - kept):
        versions[id_].state = ERASED
    return lineage.tombstones + proposals


def _collapse_twins(versions: dict[str, Version]) -> None:
    """Two homes may each have stored the same keyed content. It is one version, not a conflict."""
    current = [version for version in versions.values() if version.state == CURRENT]
    kept: list[Version] = []
    for version in sorted(current, key=lambda version: -version.authority):
        if twin := next((other for other in kept if same_content(version.body, other.body)), None):
            version.state, version.until = REPLACED, version.since
            twin.twins.append(version.id)
        else:
            kept.append(version)


def _reason_to_review(version: Version, current: int) -> str:
    if version.erasure_proposals:
        return REDACT if version.proposals[0]["type"] == REDACTION_PROPOSED else PURGE
    if version.state != CURRENT:
        still_open = current or version.authority == PROPOSAL
        return REPLACE if version.state == PROPOSED and still_open else ""
    if version.forget_proposals:
        return FORGET
    kind = version.body["kind"]
    if current > 1 and kind in DELIBERATE_KINDS:
        return CONFLICT
    if version.votes and version.complaints:
        return WRONG
    # What a scanner brought is a capture, but a preference steers every session.
    on_purpose = kind == "preference" if "global_key" in version.body else kind in DELIBERATE_KINDS
    return NEW if on_purpose and version.authority != PERSON else ""
