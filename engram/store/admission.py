"""From drafts to events: which project, which memory, and which versions it replaces.

These choices are made once, against the log, and written into the event. From then on its
meaning does not depend on when it arrives anywhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from buffer import clock
from buffer.caller import CONFIRMED
from buffer.dates.schedule import carried_over
from buffer.errors import NotFound, Refused
from buffer.events import key_id
from buffer.observation import dates_of
from buffer.project import typed_ref
from buffer.records import Body, Content, Draft, DraftBody, Event, Saved
from buffer.save import PURGED_KEY
from engram.store import lineage
from engram.store.authority import by_script
from engram.store.bodies import apart_from, only
from engram.store.lineage import (
    CURRENT,
    ERASED,
    FORGOTTEN,
    PROPOSED,
    REJECTED,
    REPLACED,
    Lineage,
    Version,
)
from engram.store.log import Log, listed
from engram.store.long_memories import Tails
from engram.store.memories_at_hand import MemoriesAtHand
from engram.store.projects import Projects
from engram.store.sqlite import IN_LIST

_DRAFT_ONLY = ("project", "here", "replaces")
_INHERITED = ("kind", "tags", "data", "key", "global_key", "project")
PROPOSAL_NOTE = "the memory is confirmed, so this is a proposal until a person accepts it"


class Admission:
    """One commit's worth of decisions. Later drafts see what earlier ones added."""

    def __init__(self, log: Log, projects: Projects, tails: Tails) -> None:
        self._log = log
        self._projects = projects
        self._refs: dict[tuple[object, ...], str] = {}
        self.aliases: list[Event] = []
        self.met_purged = False
        self.events: list[Event] = []
        self.repeats: list[tuple[str, str]] = []
        self.memories = MemoriesAtHand(log, tails, self.events)

    async def admit(self, drafts: Sequence[Draft], *, late: bool) -> list[Saved]:
        """Admit all of `drafts` or none.

        A `late` draft was acknowledged when it was spooled, so it can no longer be refused.
        """
        undo = len(self.events), len(self.repeats)
        try:
            if late:
                drafts = await self._without_replays(drafts)
            refs = [self._ref(draft["body"], late) for draft in drafts]
            keyed = [self._key_ids(d["body"], ref) for d, ref in zip(drafts, refs, strict=True)]
            wanted = [memory for memories in keyed for memory in memories]
            await self.memories.load(wanted, [draft["id"] for draft in drafts])
            return [
                await self._admit_one(draft, ref, memories, late)
                for draft, ref, memories in zip(drafts, refs, keyed, strict=True)
            ]
        except Refused:
            self.memories.unload(event["body"]["memory"] for event in self.events[undo[0] :])
            del self.events[undo[0] :], self.repeats[undo[1] :]
            raise

    async def _admit_one(
        self, draft: Draft, ref: str | None, keyed: list[str], late: bool
    ) -> Saved:
        body = apart_from(draft["body"], _DRAFT_ONLY)
        if ref:
            body["project"] = ref
        if "replaces" in draft["body"]:
            try:
                return await self._replace(draft, body.copy(), late)
            except Refused:
                if not late:
                    raise
        body.setdefault("kind", "note")
        if keyed:  # a source that still holds a redacted secret has not changed
            (masked,) = await self._log.without_redacted_secrets([_event(draft, body)])
            return await self._write_key(draft, masked["body"], keyed, late)
        return self._add(draft, body, draft["id"], late)

    async def _replace(self, draft: Draft, body: Body, late: bool) -> Saved:
        target_id, memory = await self._find(draft["body"]["replaces"])
        state = await self.memories.state(memory, draft["id"], target_id)
        if draft["id"] in state.versions:
            return self._result(state.versions[draft["id"]], "stored")
        if _is_stopped_by_purge(state, draft, late):
            # A purge covers the edits before it. A later one that was acknowledged stands alone.
            covered = late and any(draft["time"] <= stone["time"] for stone in state.tombstones)
            return self._refuse_purged(draft, f"memory {target_id[:8]} was purged", covered)
        target = state.versions[target_id]
        if "project" not in draft["body"] and target.state != ERASED:
            body.pop("project", None)
        body = carried_over(target.body, body)
        body = only(target.body, _INHERITED) | body
        # Only a person's own ttl can end what a person writes.
        binding = body["trust"] != CONFIRMED or target.trust == CONFIRMED
        if binding and "expires" in target.body and not target.expired(draft["time"]):
            body.setdefault("expires", target.body["expires"])
        body.setdefault("kind", "note")
        same_project = self._projects.name_of(body.get("project")) == self._projects.name_of(
            target.body.get("project")
        )
        if "key" in body and (body["key"] != target.body.get("key") or not same_project):
            raise Refused("a memory keeps its key, and a key its project; write a new memory")
        # Correcting a proposal is one more proposal for whatever that one would replace.
        inherited = target.body.get("replaces", []) if target.state in (PROPOSED, REJECTED) else []
        await self.memories.state(memory, draft["id"], *inherited)
        result = self._add(draft, body | {"replaces": [*target.ids, *inherited]}, memory, late)
        if target.state == REPLACED and (heads := state.in_state(CURRENT)):
            stale = f"{target_id[:8]} was already replaced by {heads[-1].id[:8]}"
            result.setdefault("note", f"{stale}, so both now stand; choose in `engram review`")
        return result

    async def _write_key(self, draft: Draft, body: Body, keyed: list[str], late: bool) -> Saved:
        states = {memory: await self.memories.state(memory, draft["id"]) for memory in keyed}
        known = [memory for memory in keyed if states[memory].events]
        if not known:
            return self._add(draft, body, keyed[0], late)
        if any(_is_stopped_by_purge(state, draft, late) for state in states.values()):
            reason = f"key {body['key']!r}: {PURGED_KEY}"
            return self._refuse_purged(draft, reason, late or "global_key" in body)
        memory = max(known, key=lambda memory: states[memory].latest)
        state = states[memory]
        if draft["id"] in state.versions:
            return self._result(state.versions[draft["id"]], "stored")
        if twin := _twin(state, body):
            if late:  # its writer was given the draft's id, which should keep working
                self.repeats.append((draft["id"], twin.id))
            return self._result(twin, "duplicate")
        heads = state.in_state(CURRENT, PROPOSED, FORGOTTEN)
        if late and (newer := [v.id for v in heads if v.event["time"] > _written_after(draft)]):
            body = body | {"precedes": newer}
            older = _replaced_by(await self.memories.whole(memory), draft)
        else:
            older = [id_ for head in heads if not head.expired(clock.now()) for id_ in head.ids]
        return self._add(draft, body | {"replaces": older} if older else body, memory, late)

    def _add(self, draft: Draft, body: Body, memory: str, late: bool) -> Saved:
        event = _event(draft, {"memory": memory, **body})
        if state := self.memories.loaded(memory):
            known_by = _written_after(draft) if late else "9"
            heads = state.in_state(CURRENT, PROPOSED, FORGOTTEN)
            times = (t for each in heads for t in (each.event["time"], *each.forgotten_by.values()))
            event = lineage.following(event, max((t for t in times if t <= known_by), default=""))
            if event["time"] != draft["time"]:
                event["body"].setdefault("at", draft["time"])
            if body["trust"] == CONFIRMED and state.tombstones:
                event["body"]["dismisses"] = [stone["id"] for stone in state.tombstones]
        self.events.append(event)
        return self._result(self.memories.add(event), "stored")

    def _result(self, version: Version, status: Literal["stored", "duplicate"]) -> Saved:
        project = self._projects.name_of(version.body.get("project"))
        result = Saved(id=version.id, status=status, project=project, trust=version.trust)
        result = {**result, **dates_of(version.body)}
        if version.state == PROPOSED:
            result |= {"proposed": True, "note": PROPOSAL_NOTE}
        elif version.state in (FORGOTTEN, REJECTED):
            result["note"] = f"that memory is {version.state} and stays hidden"
        return result

    def _refuse_purged(self, draft: Draft, reason: str, quietly: bool) -> Saved:
        self.met_purged = True
        if not quietly:
            raise Refused(reason)
        trust = draft["body"]["trust"]
        return Saved(id=draft["id"], status="duplicate", project=None, trust=trust, note=reason)

    def _ref(self, body: DraftBody, late: bool) -> str | None:
        place = body.get("project") or body.get("here")
        if not place:
            return None
        spelled = tuple(place.items())
        if spelled not in self._refs:
            # Now, because a ref is case-folded, and the secret would no longer be recognised.
            place = self._log.redactions.place(place)
            self._refs[spelled], alias = self._projects.settle(place, refuse_ambiguous=not late)
            if alias:
                self.aliases.append(alias)
        return self._refs[spelled]

    def _key_ids(self, body: Content, ref: str | None) -> list[str]:
        return key_ids(self._projects, body, ref) if "key" in body else []

    async def _find(self, prefix: str) -> tuple[str, str]:
        prefix = next((version for id_, version in self.repeats if id_.startswith(prefix)), prefix)
        try:
            return await self._log.find(prefix)
        except NotFound:
            for event in self.events:
                if event["id"].startswith(prefix):
                    return event["id"], event["body"]["memory"]
            raise

    async def _without_replays(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Drafts that the log already holds are left out as well, whatever became of them."""
        ids = listed([draft["id"] for draft in drafts])
        found = await self._log.rows(
            f"SELECT id FROM repeats WHERE id {IN_LIST} UNION ALL "
            f"SELECT id FROM events WHERE id {IN_LIST}",
            *(ids, ids),
        )
        seen = {id_ for (id_,) in found}
        return [draft for draft in drafts if draft["id"] not in seen]


def key_ids(projects: Projects, body: Content, ref: str | None) -> list[str]:
    """The ids that a keyed memory may have, one for each ref of its project; `ref`'s is first."""
    if ref is None or body.get("global_key"):
        return [key_id(None, body["key"])]
    refs = dict.fromkeys([ref, *projects.of(ref).stored_refs])
    return [key_id(each, body["key"]) for each in refs]


def purged_key_ids(projects: Projects, body: Body) -> list[str]:
    """Also by the project's name, which is all that a writer knows while the daemon is down."""
    ref = None if body.get("global_key") else body.get("project")
    by_name = [key_id(typed_ref(projects.of(ref).name), body["key"])] if ref else []
    return key_ids(projects, body, ref) + by_name


def _event(draft: Draft, body: Body) -> Event:
    event_type = "replaced" if "replaces" in body else "observed"
    return Event(id=draft["id"], type=event_type, v=draft["v"], time=draft["time"], body=body)


def _is_stopped_by_purge(state: Lineage, draft: Draft, late: bool) -> bool:
    """An agent's purge does not stop a person. A script's does, unless the write is buffered."""
    if not state.purged or draft["body"]["trust"] != CONFIRMED:
        return state.purged
    return any(
        stone["body"].get("trust") == CONFIRMED or (by_script(stone) and not late)
        for stone in state.tombstones
    )


def _written_after(draft: Draft) -> str:
    """The spool says so where the writer's clock had gone back."""
    return max(draft["time"], draft.get("after", ""))


def _twin(state: Lineage, body: Body) -> Version | None:
    """The version that makes this write needless. A person's is not, until it stands as theirs."""
    if body.get("global_key") and not state.in_state(CURRENT):
        # What was put away stays away, however its source changes.
        away = state.in_state(FORGOTTEN, REJECTED, ERASED)
        return next((each for each in away if not _was_rewound(state, each)), None)
    for version in state.in_state(CURRENT, PROPOSED, FORGOTTEN, REJECTED):
        if body["trust"] == CONFIRMED and (version.trust, version.state) != (CONFIRMED, CURRENT):
            continue
        if (
            lineage.same_content(version.body, body)
            and body.get("at") in (None, version.body.get("at"))
            and (body.get("global_key") or _lasts_as_asked(version, body))
        ):
            return version
    return None


def _was_rewound(state: Lineage, version: Version) -> bool:
    return version.body.get("kind") == "exchange" and lineage.is_retired(state, version)


def _lasts_as_asked(version: Version, body: Body) -> bool:
    """A retry's ttl ends a little later, and is no change. Nor does a ttl undo a ruling."""
    now = clock.now()
    if version.expired(now) or version.state != CURRENT:
        return not version.expired(now)
    held, asked = version.body.get("expires"), body.get("expires")
    if not (held and asked):
        return held == asked
    ends = clock.seconds(asked)
    return abs(ends - clock.seconds(held)) <= (ends - clock.seconds(now)) / 100


def _replaced_by(state: Lineage, draft: Draft) -> list[str]:
    """A late version takes its place in history after those that held when it was written."""
    return [
        version.id
        for version in state.versions.values()
        if version.since < draft["time"] < (version.until or "9") and version.state != REJECTED
    ]
