"""A question is answered, not saved: as a note it would be the best answer to itself."""

from __future__ import annotations

import re

from telegram import CallbackQuery, Message

from buffer.errors import EngramError, Refused
from emitters.telegram import incoming, reading, recording, replies, spans
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

LONGEST = 500
_NOT_SAVED = "Your question was not saved."
_SAVE = {"Save it as a note": "save:"}
_ADORNMENT = re.compile(r"https?://\S+(?<!\?)|(?<!\S)#\w+")
_HELPER = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|should|would|will)(?:n['’]?t)?"
_SUBJECT = r"(?:i|we|you|he|she|it|they|there|anyone)"
_TO_RECALL = (
    r"(?:remind|tell) (?:me|us),? (?:again,? )?"
    rf"(?:what|which|who|where|why|how|whether|when {_HELPER})\b"
)
_MARKED = re.compile(r"[?？؟]\W*$|^¿")
_BY_ITS_WORDS = re.compile(
    r"(?:(?:hey|hi|so|ok|and|please|btw),? )*(?:"
    rf"(?:what|which|who|whose|when|where|why|how)(?:['’]?s| {_HELPER})\b"
    rf"|(?:what|which|whose|how (?:many|much|long|often|old))"
    rf"(?: (?!(?:{_SUBJECT}|to|an?|the)\b)\S+){{0,3}} {_HELPER}\b"
    r"|who (?:\w+s|\w+ed|wrote|said|made|broke|built)\b"
    r"|(?:is|are|was|were|does)(?:n['’]?t)? \w"
    rf"|{_HELPER} (?!it\b){_SUBJECT}\b"
    rf"|{_TO_RECALL}"
    r")",
    re.IGNORECASE,
)
# Its own answer, or more, follows: "what is the port? 6543", "how do I deploy: run make".
_GOES_ON = re.compile(r"[?:.!=]\s+\S|\n| [-–—] ")


def is_question(text: str) -> bool:
    """By its mark or, in English, by its opening."""
    words = _ADORNMENT.sub("", text).strip()
    return bool(
        any(map(str.isalnum, words))
        and (_MARKED.search(words) or (_BY_ITS_WORDS.match(words) and not _GOES_ON.search(words)))
    )


def asks_to_recall(text: str) -> bool:
    """As in "remind me what the port is", which wants an answer now."""
    return bool(re.search(_TO_RECALL, text, re.IGNORECASE)) and is_question(text)


def answer(turn: Turn, question: str) -> list[Reply]:
    try:
        found = reading.found(turn, question)
    except EngramError as error:  # the button must still be there
        found = f"It could not be looked up: {error}"
    if len(whole := turn.say(f"{found}\n\n{_NOT_SAVED}", _SAVE)) == 1:
        return whole
    return turn.say(found) + turn.say(_NOT_SAVED, _SAVE)  # only a first part quotes the question


def save(turn: Turn, press: CallbackQuery, _: str) -> list[Reply]:
    """The question comes back with the press, so nothing of it is kept until then."""
    question = incoming.replied_to(press.message) if isinstance(press.message, Message) else None
    if question is None or turn.in_group or question.from_user != turn.user:
        raise Refused("that message is gone; send /note and its text")
    saved = recording.note(turn, spans.continued(turn, question))
    return [replies.toast(press), *saved]
