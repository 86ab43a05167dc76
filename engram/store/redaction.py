"""Redactions as events of the log. `buffer.redacted` recognises their secrets."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence

from buffer.errors import Refused
from buffer.events import is_id, new_event
from buffer.redacted import (
    REACH_ALL,
    SIEVE_BITS,
    cleaned,
    fingerprint,
    found_in,
    masked,
    strings_in,
)
from buffer.wire import Json
from engram.store.lineage import LINKS

REDACTION_TYPE = "redaction"
REDACTED_TYPE = "redacted"  # says that this home masked a memory, for the index and `history`
REDACTIONS = f"memory IS NULL AND +type = '{REDACTION_TYPE}'"  # finds them by an index
REDACTION_FIELDS = ("length", "salt", "sieve", "digest")
SHORTEST, LONGEST = 6, 16 * 1024  # in bytes
_STRUCTURE = (*LINKS, "kind", "at", "expires", "vote")
_REFS = ("project", "refs")


def new_redaction(secret: str) -> Json:
    return new_event(REDACTION_TYPE, fingerprint(secret))


def check_redaction(body: Json) -> None:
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
    """Masking is idempotent, and bears events that are blank. `met` is the secrets seen so far."""

    def __init__(self, events: Iterable[Json] = ()) -> None:
        self._bodies: dict[str, Json] = {}
        self.met: set[str] = set()
        self.learn(events)

    def __bool__(self) -> bool:
        return bool(self._bodies)

    def learn(self, events: Iterable[Json]) -> None:
        if new := {e["id"]: e["body"] for e in events if e["type"] == REDACTION_TYPE}:
            self._bodies = self._bodies | new  # a new dict, for readers on other threads

    def text(self, text: str) -> str:
        return masked(text, self._found([text])) if self else text

    def events(self, events: Sequence[Json]) -> list[Json]:
        """An event that holds no secret comes back as the same object."""
        secrets = self.secrets_in(events)
        return [without(event, secrets) if secrets else event for event in events]

    def secrets_in(self, events: Sequence[Json]) -> set[str]:
        bodies = (event["body"] for event in events if event["type"] != REDACTION_TYPE)
        return self._found(text for body in bodies for text in strings_in(_content(body)))

    def published(self) -> list[Json]:
        """For writers that reach the disk without the daemon."""
        return [
            {name: body[name] for name in REDACTION_FIELDS} | {"reach": REACH_ALL}
            for body in self._bodies.values()
        ]

    def _found(self, texts: Iterable[str]) -> set[str]:
        found = found_in(texts, self._bodies.values())
        self.met.update(found)
        return found


def without(event: Json, secrets: Collection[str]) -> Json:
    """The event with the secrets masked in every field but those that give it its meaning."""
    if event["type"] == REDACTION_TYPE:
        return event
    content = _content(event["body"])
    clean = {name: cleaned(value, secrets, name in _REFS) for name, value in content.items()}
    return event if clean == content else {**event, "body": event["body"] | clean}


def spellings(secret: str) -> set[str]:
    """As it is, and as it stands inside a JSON string."""
    return {secret, *(json.dumps(secret, ensure_ascii=each)[1:-1] for each in (True, False))}


def _content(body: Json) -> Json:
    return {name: value for name, value in body.items() if name not in _STRUCTURE}
