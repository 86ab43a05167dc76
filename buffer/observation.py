"""From the fields a caller gives to a *draft*: an event that the daemon has yet to admit."""

from __future__ import annotations

import time

from buffer import clock, wire
from buffer.caller import CONFIRMED, EVIDENCE, UNKNOWN
from buffer.dates import parse_time
from buffer.errors import Refused
from buffer.events import check_envelope, check_stamp, id_prefix, new_event
from buffer.kinds import DATED_KINDS, KINDS, parse_kind
from buffer.project import check_place, typed_place
from buffer.typed import cast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home
    from buffer.records import Content, Data, Dates, Draft, DraftBody, Foreign, Place, Trust

MAX_TEXT_BYTES = 256 * 1024
MAX_DATA_BYTES = 64 * 1024
MAX_LABEL_CHARACTERS = 512
MAX_TAGS = 64

_LABELS = ("key", "agent", "source", "thread")
_DATA_FIELDS = ("why", "rejected", "files", "due", "every", "zone")
_FIELDS = ("text", "kind", "project", "tags", *_LABELS, "at", "ttl", "replaces", "data")
# Present in what Engram prints, so that its output can be fed back, but never a caller's to set.
_STAMPED_FIELDS = (
    "id",
    "memory",
    "trust",
    "state",
    "score",
    "count",
    "expires",
    "file_changes",
    "failures",
    "exits",
)
_WRITERS_OWN = ("at", "expires", "trust")  # checked forms, which cannot hold a secret
_KNOWN_FIELDS = frozenset(_FIELDS + _DATA_FIELDS + _STAMPED_FIELDS)


def draft(
    fields: Foreign,
    home: Home,
    *,
    source: str,
    agent: str | None = None,
    here: Place | None = None,
    trust: Trust = EVIDENCE,
    global_key: bool = False,
    cwd: str = "",
) -> Draft:
    """Check a caller's `fields`. The keyword arguments are what Engram's own writer knows.

    A `global_key` comes from a source's own ids and names one memory in any project. With the
    writer's `cwd`, `files` are looked for from there.
    """
    given = {name.strip().lower(): value for name, value in fields.items() if value is not None}
    if unknown := given.keys() - _KNOWN_FIELDS:
        known = ", ".join(_FIELDS + _DATA_FIELDS)
        raise Refused(f"unknown field {min(unknown)[:60]!r}; the fields are {known}")
    text, (kind, data) = checked_text(given.get("text")), _kind_and_data(given, home)
    typed = _label(given.get("project", ""), "project")
    if cwd and data.get("files"):
        from buffer.file_paths import anchored, located

        _refuse_denied([located(str(each), cwd) for each in data["files"]], home)
        data = anchored(data, cwd)
    labels = {name: _label(given[name], name) for name in _LABELS if name in given}
    optional = labels | {
        "kind": kind,
        "project": typed and typed_place(typed),
        "here": not typed and here,
        "tags": _tags(given.get("tags", [])),
        "at": given.get("at", "") != "" and parse_time(given["at"]),
        "expires": given.get("ttl", "") != ""
        and clock.stamp(time.time() + clock.parse_duration(str(given["ttl"]))),
        "replaces": (target := given.get("replaces")) and id_prefix(target),
        "data": data,
        "global_key": global_key,
    }
    body: DraftBody = {"text": text, "agent": agent or UNKNOWN, "source": source}
    body |= cast("DraftBody", {name: value for name, value in optional.items() if value})
    body["trust"] = trust
    return cast("Draft", {**new_event("observed", {}), "body": body})


def dates_of(body: Content) -> Dates:
    """The date and repeat that were understood, for the answer to a write."""
    data = body.get("data", {}) if body.get("kind", "task") in DATED_KINDS else {}
    return cast("Dates", {name: data[name] for name in ("due", "every") if name in data})


def apply_policy(event: Draft) -> tuple[Draft, list[str]]:
    """The draft as it may be written to a disk, and the names of what was masked."""
    from buffer import policy

    body = event["body"]
    clean = {}
    masked: list[str] = []
    for name, value in body.items():
        if name not in _WRITERS_OWN:
            clean[name], found = (
                policy.mask(value) if isinstance(value, str) else policy.scrub(value)
            )
            masked += found
    if not masked:
        return event, []
    if clean.get("key") != body.get("key"):
        raise Refused("the key holds a secret, and masking it could merge two memories")
    if not clean["text"].strip():
        raise Refused("nothing is left to store: all of the text is <private>")
    return {**event, "body": body | cast("DraftBody", clean)}, policy.summary(masked)


def check_draft(event: Draft) -> None:
    """Refuse a draft that was damaged on its way through a file or socket."""
    check_envelope(event)
    if event["type"] != "observed":
        raise Refused(f"a draft cannot have the type {event['type']!r}")
    body = event["body"]
    checked_text(body.get("text"), limit=2 * MAX_TEXT_BYTES)  # masking can lengthen a text
    check_content(body)
    for name in ("project", "here"):
        if name in body:
            check_place(body[name], f"the draft's {name}")
    if "replaces" in body:
        id_prefix(body["replaces"])


def check_content(body: Content) -> None:
    """The shape of a version's fields, in a draft or in the log."""
    if body.get("trust") not in (CONFIRMED, EVIDENCE) or body.get("kind", "note") not in KINDS:
        raise Refused("the event's trust or kind is unknown")
    tags = body.get("tags", [])
    if not (
        all(isinstance(body.get(name), str) for name in ("text", "agent", "source"))
        and all(isinstance(body.get(name, ""), str) for name in ("key", "thread"))
        and isinstance(body.get("data", {}), dict)
        and isinstance(tags, list)
        and all(isinstance(tag, str) for tag in tags)
    ):
        raise Refused("a field of the event is missing or has the wrong type")
    for name in ("at", "expires"):
        if name in body:
            check_stamp(body[name], name)


def utf8_size(text: str, name: str) -> int:
    if "\0" in text:
        raise Refused(f"{name} is binary: it holds a NUL byte")
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise Refused(f"{name} is not valid UTF-8 (at character {error.start + 1})") from error


def checked_text(value: object, limit: int = MAX_TEXT_BYTES) -> str:
    if value is not None and not isinstance(value, str):
        raise Refused(f"text must be a string, not {type(value).__name__}")
    text = (value or "").removeprefix("\ufeff").replace("\r\n", "\n").strip("\n").rstrip()
    if not text:
        raise Refused("the text is empty")
    if utf8_size(text, "the text") > limit:
        raise Refused(f"the text is over the limit of {MAX_TEXT_BYTES // 1024} KiB")
    return text


def _label(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise Refused(f"{name} must be a string, not {type(value).__name__}")
    label = str(value).strip()
    if len(label) > MAX_LABEL_CHARACTERS:
        raise Refused(f"{name} is over the limit of {MAX_LABEL_CHARACTERS} characters")
    utf8_size(label, name)
    return label


def _tags(value: object) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else value
    if not isinstance(listed, list) or len(listed) > MAX_TAGS:
        raise Refused(f"tags must be a list of at most {MAX_TAGS} strings")
    labels = (_label(tag, "a tag").removeprefix("#") for tag in listed if tag is not None)
    return list(dict.fromkeys(filter(None, labels)))


def _kind_and_data(given: Foreign, home: Home) -> tuple[str | None, Data]:
    """Dates are settled here, by the writer: its clock and zone are what the words refer to."""
    kind = parse_kind(given["kind"]) if given.get("kind") else None
    dates = [name for name in ("due", "every") if given.get(name, "") != ""]
    if dates and kind not in (None, *DATED_KINDS):
        raise Refused(f"{dates[0]} is for a task or an appointment, not a {kind}")
    given = given | {name: str(given[name]) for name in dates}
    data = _data(given if dates else given | {"zone": None}, home)
    if dates or (kind in DATED_KINDS and (data.get("due") or data.get("every"))):
        from buffer.dates.due_dates import resolved

        data = resolved(data, time.time(), replacing=bool(given.get("replaces")))
        kind = kind or (None if given.get("replaces") else "task")
    return kind, data


def _data(given: Foreign, home: Home) -> Data:
    data = given.get("data") or {}
    if not isinstance(data, dict):
        raise Refused(f"data must be an object, not {type(data).__name__}")
    data = data | {name: given[name] for name in _DATA_FIELDS if given.get(name)}
    if not data:
        return data
    data = {name: value for name, value in data.items() if value is not None}
    for name in ("rejected", "files"):
        if name in data and not isinstance(data[name], list):
            data[name] = [data[name]]
    try:
        encoded = wire.dumps(data)
    except (TypeError, ValueError, RecursionError) as error:
        raise Refused(f"data is not plain JSON: {error}") from error
    if utf8_size(encoded, "data") > MAX_DATA_BYTES:
        raise Refused(f"data is over the limit of {MAX_DATA_BYTES // 1024} KiB")
    _check_portable(data)
    if data.get("files"):
        _refuse_denied(data["files"], home)
    return data


def _check_portable(value: object, depth: int = 0) -> None:
    """What the log's JSON reader would refuse or round must be refused before it is buffered."""
    if depth > 16:
        raise Refused("data is nested more than 16 deep")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise Refused("data holds a number too large to keep exactly; write it as a string")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_portable(item, depth + 1)


def _refuse_denied(paths: list[object], home: Home) -> None:
    from buffer import policy
    from buffer.config import Config

    globs = Config(home).denied_globs()
    for path in paths:
        if reason := policy.denied(str(path), globs):
            raise Refused(f"{path} is a denied path: {reason}")
