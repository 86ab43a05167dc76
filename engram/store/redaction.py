"""Redactions as events of the log. `buffer.redacted` recognises their secrets."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import cast

from buffer.caller import EVIDENCE
from buffer.errors import Refused
from buffer.events import is_id, new_event
from buffer.records import Body, Event, Foreign, Place, Signature
from buffer.redacted import (
    REACH_ALL,
    REACH_EVIDENCE,
    SIEVE_BITS,
    cleaned,
    fingerprint,
    found_in,
    masked,
    strings_in,
)
from engram.store.authority import PERSON, authority_of, confirmed_ids, proposer_of
from engram.store.bodies import apart_from, only
from engram.store.lineage import LINKS, REDACTION_PROPOSED

REDACTION_TYPE = "redaction"
REDACTED_TYPE = "redacted"  # says that this home masked a memory, for the index and `history`
REJECTION_TYPE = "redaction_rejected"
REDACTIONS = f"memory IS NULL AND +type IN {REDACTION_TYPE, REJECTION_TYPE}"  # found by an index
OWN_MARK = "own_redactions"  # the ids of those that scripts made in this home
REDACTION_FIELDS = ("length", "salt", "sieve", "digest")
SHORTEST, LONGEST = 6, 16 * 1024  # in bytes
_STRUCTURE = (*LINKS, "kind", "at", "expires", "vote")
_REFS = ("project", "refs")


def new_redaction(secret: str, signature: Signature) -> Event:
    return new_event(REDACTION_TYPE, fingerprint(secret) | signature)


def fingerprint_in(redaction: Event) -> Body:
    return only(redaction["body"], REDACTION_FIELDS)


def unsigned(events: Iterable[Event]) -> list[str]:
    """What counts as a home's own until it has the mark: the first release obeyed them all."""
    return [event["id"] for event in events if "trust" not in event["body"]]


def derived_id(*parts: str) -> str:
    """For an event that several homes may each find due, so that it is stored once."""
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]


def check_redaction(body: Foreign) -> None:
    if not (
        type(body.get("length")) is int
        and SHORTEST <= body["length"] <= LONGEST
        and type(body.get("sieve")) is int
        and 0 <= body["sieve"] < 1 << SIEVE_BITS
        and is_id(body.get("salt"))
        and is_id(body.get("digest"))
        and "memory" not in body
    ):
        raise Refused("the redaction is malformed")


class Redactions:
    """Masking is idempotent, and bears events that are blank. `met` is the secrets seen so far.

    A person's redaction masks everything, and so does one whose id is in `own`. One that an agent
    brought masks nothing, and any other masks all but confirmed text.
    """

    def __init__(self, events: Iterable[Event] = (), own: Iterable[str] = ()) -> None:
        self.own = set(own)
        self.met: set[str] = set()
        self._binding: set[str] = set()  # those of `met` that are masked in confirmed text too
        self._events: dict[str, Event] = {}
        self._rejected: set[str] = set()
        self.learn(events)

    def __bool__(self) -> bool:
        return bool(self._events)

    def learn(self, events: Iterable[Event]) -> None:
        new = [event for event in events if event["type"] in (REDACTION_TYPE, REJECTION_TYPE)]
        if not new:
            return
        for event in new:
            if event["type"] == REJECTION_TYPE and authority_of(event) == PERSON:
                self._rejected.update(event["body"]["targets"])
                self.met, self._binding = set(), set()
        self._events = {  # a new dict, for readers on other threads
            event["id"]: event
            for event in (*new, *self._events.values())  # as in the log, an id's first event stays
            if event["type"] == REDACTION_TYPE
            and (event["id"] not in self._rejected or authority_of(event) == PERSON)
        }

    def text(self, text: str) -> str:
        """For text that nobody confirmed."""
        return masked(text, self._found([text])) if self else text

    def place(self, place: Place) -> Place:
        return cast(Place, {part: self.text(str(value)) for part, value in place.items()})

    def events(self, events: Sequence[Event], ratified: Collection[str] = ()) -> list[Event]:
        """An event that holds no secret comes back as the same object.

        `ratified` has the ids of versions that a ruling outside `events` confirmed.
        """
        return self.masked(events, self.secrets_in(events), ratified)

    def masked(
        self, events: Sequence[Event], secrets: set[str], ratified: Collection[str] = ()
    ) -> list[Event]:
        if not secrets:
            return list(events)
        confirmed, binding = confirmed_ids(events).union(ratified), secrets & self._binding
        return [without(e, binding if e["id"] in confirmed else secrets) for e in events]

    def secrets_in(self, events: Sequence[Event]) -> set[str]:
        return self._found(list(_texts(events)))

    def proposals(self, events: Sequence[Event]) -> list[Event]:
        """For the memories where a secret still stands in `events`, which are masked already."""
        events = [event for event in events if "memory" in event["body"]]
        proposals = []
        for redaction in self._reaching(None) + self._reaching(REACH_EVIDENCE):
            if secrets := found_in(_texts(events), [redaction["body"]]):
                memories = {e["body"]["memory"] for e in events if without(e, secrets) is not e}
                proposals += [_proposal(redaction, memory) for memory in sorted(memories)]
        return proposals

    def overtaken(self) -> list[str]:
        """The ids of others' redactions whose secret, as met, a person has redacted too."""
        events = list(self._events.values())
        by_person = [event["body"] for event in events if authority_of(event) == PERSON]
        secrets = found_in(list(self.met), by_person)
        others = (event for event in events if authority_of(event) != PERSON)
        return [event["id"] for event in others if secrets & found_in(secrets, [event["body"]])]

    def published(self) -> list[Body]:
        """For writers that reach the disk without the daemon."""
        return [
            fingerprint_in(redaction) | {"reach": reach}
            for reach in (REACH_ALL, REACH_EVIDENCE)
            for redaction in self._reaching(reach)
        ]

    def _reaching(self, reach: str | None) -> list[Event]:
        def reach_of(event: Event) -> str | None:
            if authority_of(event) == PERSON or event["id"] in self.own:
                return REACH_ALL
            return None if event["body"].get("proposal") else REACH_EVIDENCE

        return [event for event in self._events.values() if reach_of(event) == reach]

    def _found(self, texts: Sequence[str]) -> set[str]:
        binding, others = (
            found_in(texts, [event["body"] for event in self._reaching(reach)])
            for reach in (REACH_ALL, REACH_EVIDENCE)
        )
        self._binding.update(binding)
        self.met.update(binding, others)
        return binding | others


def without(event: Event, secrets: Collection[str]) -> Event:
    """The event with the secrets masked in every field but those that give it its meaning."""
    if event["type"] == REDACTION_TYPE or not secrets:
        return event
    content = apart_from(event["body"], _STRUCTURE)
    clean = {name: cleaned(value, secrets, name in _REFS) for name, value in content.items()}
    return event if clean == content else event | {"body": event["body"] | cast(Body, clean)}


def spellings(secret: str) -> set[str]:
    """As it is, and as it stands inside a JSON string."""
    return {secret, *(json.dumps(secret, ensure_ascii=each)[1:-1] for each in (True, False))}


def _texts(events: Sequence[Event]) -> Iterator[str]:
    bodies = (event["body"] for event in events if event["type"] != REDACTION_TYPE)
    return (text for body in bodies for text in strings_in(apart_from(body, _STRUCTURE)))


def _proposal(redaction: Event, memory: str) -> Event:
    body: Body = {"memory": memory, "redaction": redaction["id"], "trust": EVIDENCE}
    event = new_event(REDACTION_PROPOSED, body | {"agent": proposer_of(redaction)})
    return event | {"id": derived_id(redaction["id"], memory), "time": redaction["time"]}
