"""The kinds of memory."""

from buffer.errors import Refused

DATED_KINDS = ("task", "appointment")
DELIBERATE_KINDS = ("note", "decision", "fact", "procedure", "preference", *DATED_KINDS)
CAPTURED_KINDS = ("command", "edit", "commit", "exchange", "document")
KINDS = DELIBERATE_KINDS + CAPTURED_KINDS


def parse_kind(value: object) -> str:
    kind = str(value).strip().lower()
    if kind not in KINDS:
        raise Refused(f"unknown kind {str(value)[:60]!r}; the kinds are {', '.join(KINDS)}")
    return kind
