"""`<private>` spans that run over several messages, because an app split a long text.

A part that starts inside a span gets its opening tags back, and the policy does the rest.
"""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from telegram import Message

from buffer.events import key_id
from buffer.policy.private import public_part
from emitters.telegram import files, incoming, plain
from emitters.telegram.plain import CLOSE, OPEN, TAGS
from emitters.telegram.turn import Turn

# Apps cut where they like, but of two neighbouring parts one fills about half of the limit.
_LONG_TEXT, _LONG_CAPTION = 2000, 500
_SECONDS_BETWEEN_PARTS = 600
_CONTINUED = "It was taken as the rest of a split text, so its start lay in a <private> span."
_LEFT_OPEN = (
    "A <private> span is open at its end. If your app split the text, the parts still to come are "
    "left out up to </private>; send that to end the span."
)


class _Part(NamedTuple):
    date: float
    is_long: bool
    reopening: str  # what is put before its text
    depth: int  # the spans that are open at its end
    cut_tag: str  # the start of a tag, if it ends with one


@dataclass
class _Parts:
    """One sender's messages in one chat that touch an open span, by id. It holds no text."""

    by_id: dict[str, _Part] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.by_id = {number: _Part(*part) for number, part in dict(self.by_id).items()}


def is_long(message: Message) -> bool:
    return plain.length(incoming.text_of(message)) >= (
        _LONG_TEXT if message.text else _LONG_CAPTION
    )


def continued(turn: Turn, message: Message) -> Message:
    """The message with the spans that earlier parts left open. It notes those that it leaves."""
    text, command = incoming.text_of(message), incoming.command_of(message)
    if not (text and message.from_user) or (command and not command.argument):
        return message
    sender = key_id(turn.bot_id, f"{turn.place}/{message.from_user.id}")
    path = files.path_of(turn.home, "spans", f"{sender}.json")
    parts = files.read(path, _Parts) or _Parts()
    earlier = [number for number in parts.by_id if int(number) < message.message_id]
    previous = parts.by_id[max(earlier, key=int)] if earlier else None
    if known := parts.by_id.get(str(message.message_id)):  # an edit, a reply or a redelivery
        reopening = known.reopening
    else:
        reopening = _left_open(previous, message) if previous else ""
    if not command:  # the part that opened a span may never have reached the bot
        reopening = OPEN * _unopened(reopening + text) + reopening
    part = _Part(
        message.date.timestamp(),
        is_long(message),
        reopening,
        _depth(reopening + text),
        _cut_tag(text),
    )
    if part != known and (known or reopening or _is_open(part) or _is_open(previous)):
        parts.by_id[str(message.message_id)] = part
        files.write(path, parts)
    if reopening:
        turn.remarks.append(_CONTINUED)
    if part.depth and part.is_long:
        turn.remarks.append(_LEFT_OPEN)
    return (
        Message.de_json(plain.inserted(message.to_dict(), 0, reopening)) if reopening else message
    )


def _is_open(part: _Part | None) -> bool:
    return bool(part and (part.depth or part.cut_tag))


def _left_open(previous: _Part, message: Message) -> str:
    is_soon = message.date.timestamp() - previous.date <= _SECONDS_BETWEEN_PARTS
    if not (is_long(message) or (previous.is_long and is_soon)):
        return ""
    joins = (previous.cut_tag + incoming.text_of(message).lower()).startswith(TAGS)
    return OPEN * previous.depth + (previous.cut_tag if joins else "")


def _cut_tag(text: str) -> str:
    _, bracket, rest = text[-len(CLOSE) :].lower().rpartition("<")
    end = bracket + rest
    return end if bracket and end not in TAGS and any(tag.startswith(end) for tag in TAGS) else ""


def _depth(text: str) -> int:
    """How many closing tags the policy needs before it keeps what follows them."""

    def closes(tags: int) -> bool:
        return not public_part(f"{text}\n\n{CLOSE * tags}.")[1]

    return bisect_left(range(text.lower().count(OPEN)), True, key=closes)


def _unopened(text: str) -> int:
    """How many of its closing tags have nothing to close."""
    depth, counts = _depth(text), range(1, text.lower().count(CLOSE) + 1)
    return bisect_left(counts, True, key=lambda tags: _depth(f"{OPEN * tags}\n\n{text}") > depth)
