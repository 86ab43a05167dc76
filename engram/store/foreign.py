"""Events that another home admitted, arriving by import. Nothing about them is taken on trust."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, cast

from buffer import policy
from buffer.api.backup import Imported
from buffer.caller import CONFIRMED, EVIDENCE
from buffer.errors import Refused
from buffer.events import check_envelope, check_stamp, is_id
from buffer.observation import check_content
from buffer.phrases import plural
from buffer.project import is_ref
from buffer.records import Event, Foreign
from engram.store.bodies import apart_from, only
from engram.store.lineage import (
    BOTH_HOLD,
    ID_LISTS,
    PURGE_PROPOSED,
    REDACTION_PROPOSED,
    RULING_TYPES,
    VERSION_TYPES,
)
from engram.store.log_format import PAGE, in_pages
from engram.store.projects import ALIAS_TYPE, PROJECT_PURGED
from engram.store.redaction import (
    REDACTED_TYPE,
    REDACTION_TYPE,
    REJECTION_TYPE,
    check_redaction,
    fingerprint_in,
)

_TYPE = re.compile(r"[a-z_-]{1,32}")
_TARGETING_TYPES = (
    *(*RULING_TYPES, "forgotten", "restored", "purged", "feedback", REDACTED_TYPE, BOTH_HOLD),
)
_OF_A_MEMORY = (*VERSION_TYPES, *_TARGETING_TYPES, PURGE_PROPOSED, REDACTION_PROPOSED)
_NOT_FREE_TEXT = (*ID_LISTS, "memory", "vouches", "redaction", "at", "expires", "trust")
_SIGNATURE = ("agent", "trust", "claimed", "scripted", "proposal")


def checked(event: Foreign | Event) -> Event:
    """The event, if the projections can read it. Types from a later release pass untouched."""
    check_envelope(event)
    body, event_type = cast(Foreign, event["body"]), event["type"]
    if not all(_is_id_list(body.get(name, [])) for name in ID_LISTS):
        raise Refused("the event names another by something that is not an id")
    # The policy does not read these, so they must not be able to hold a secret.
    if not _TYPE.fullmatch(event_type) or body.get("trust", EVIDENCE) not in (CONFIRMED, EVIDENCE):
        raise Refused("the event's type or trust is malformed")
    for name in body.keys() & {"at", "expires"}:
        check_stamp(body[name], name)
    if event_type == ALIAS_TYPE and body:  # that of a purged project is blank
        refs = body.get("refs")
        if not (isinstance(refs, list) and refs and all(map(is_ref, refs))):
            raise Refused("the project alias has no valid refs")
        if not isinstance(body.get("name", ""), str):
            raise Refused("the project's name is not a string")
    if event_type == REDACTION_TYPE:
        check_redaction(body)
    of_a_memory = event_type in _OF_A_MEMORY or "memory" in body
    if of_a_memory and not is_id(body.get("memory")):
        raise Refused("the event names no memory")
    if event_type in (*_TARGETING_TYPES, REJECTION_TYPE, PROJECT_PURGED) and "targets" not in body:
        raise Refused(f"the {event_type} event has no targets")
    if event_type == "feedback" and not all(
        isinstance(body.get(name, ""), str) for name in ("vote", "note")
    ):
        raise Refused("the feedback's vote or note is not a string")
    if event_type in VERSION_TYPES and "text" in body:
        check_content(event["body"])
        if "kind" not in body or not is_ref(body.get("project", "name:")):
            raise Refused("the event's kind or project is malformed")
    needed = ("redaction",) if event_type == REDACTION_PROPOSED else ()
    links = [body.get(name) for name in ("vouches", "redaction") if name in (*body, *needed)]
    if not isinstance(body.get("agent", ""), str) or not all(map(is_id, links)):
        raise Refused("the event's agent, or an event that it names, is malformed")
    return Event(
        id=event["id"], type=event_type, v=event["v"], time=event["time"], body=event["body"]
    )


def with_policy(event: Event) -> Event:
    if event["type"] == REDACTION_TYPE:  # its salt and digest look like secrets
        signature = only(event["body"], _SIGNATURE)
        return {**event, "body": fingerprint_in(event) | policy.scrub(signature)[0]}
    clean, masked = policy.scrub(apart_from(event["body"], _NOT_FREE_TEXT))
    return {**event, "body": only(event["body"], _NOT_FREE_TEXT) | clean} if masked else event


def as_evidence(event: Event) -> Event:
    """Only a person can bring `confirmed` into a home."""
    if event["body"].get("trust") != CONFIRMED:
        return event
    return {**event, "body": event["body"] | {"trust": EVIDENCE, "claimed": True}}


def batches(records: Iterable[tuple[str, Any, int]]) -> Iterator[tuple[str, list[Any]]]:
    """From each record's kind, value and size, runs of one kind that suit a request."""
    for kind, run in groupby(records, key=lambda record: record[0]):
        for batch in in_pages(((value, size) for _, value, size in run), most=2 * PAGE):
            yield kind, batch


def summary(counts: Counter[str]) -> Imported:
    """The answer to an import or a restore, from the counts of its batches."""
    remarks = {
        "demoted": (
            "confirmed event",
            "came in as evidence. If the file is your own, bring it in again at a terminal, and "
            "say so.",
        ),
        "left_out": ("purge", "left out, for sharing only a key with a confirmed memory here."),
        "proposed": (
            "erasure",
            "not made by a person: what is confirmed here stays, and waits in `engram review`.",
        ),
        "unmerged": ("change", "to projects left out, since an agent cannot merge them."),
    }
    notices = [
        f"{plural(counts[name], noun)} {rest}"
        for name, (noun, rest) in remarks.items()
        if counts[name]
    ]
    taken = {name: counts[name] for name in ("added", "known", *remarks)}
    return cast(Imported, {**taken, "notices": notices})


def _is_id_list(value: object) -> bool:
    return isinstance(value, list) and all(map(is_id, value))
