"""/review: the queue one item at a time. Buttons and questions name the state that was shown."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from telegram import CallbackQuery, Message

from buffer.api.review import Amend, Confirm, Reject, Review, Run, Waiting
from buffer.caller import PERSON
from buffer.cli.terminal import one_line
from buffer.errors import Conflict, Refused
from buffer.phrases import REMOVALS
from emitters.telegram import files, incoming, replies, settings, settling
from emitters.telegram.replies import Reply
from emitters.telegram.turn import Turn

_REASONS = {
    "new": "{} wrote this.",
    "replace": "{} proposes this in place of a confirmed memory.",
    **{reason: f"{{}} proposes to {what}." for reason, (what, _) in REMOVALS.items()},
    "conflict": "{} wrote this, and another version stands beside it.",
    "wrong": "{} wrote this, and it was reported as wrong.",
}
_WHY = "Why did you overrule that? Reply to this, if you like, and it is kept.\n\n{}"
_NEW_TEXT = (
    "Reply to this with the right text. Why do you change it? A last line “Why: …” is kept.\n\n{}"
)
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_LONGEST_DIFF = 3000
_WITH_REASON = re.compile(r"(.*)\nwhy:([^\n]*)", re.DOTALL | re.IGNORECASE)


@dataclass
class _Skipped:
    versions: list[str] = field(default_factory=list)  # since the last /review


def review(turn: Turn, message: Message, argument: str) -> list[Reply]:
    turn.require_owner(alone=True)
    files.write(_path(turn), _Skipped())
    return settling.waiting(turn) + _next_item(turn)


def rule(turn: Turn, press: CallbackQuery, subject: str) -> list[Reply]:
    """`subject` is the ruling, the item's id (for a skip, its version), and the state shown."""
    turn.require_owner(alone=True)
    match = re.fullmatch(r"(confirm|reject|overrule|edit|skip):(\w+):(\w+)", subject)
    if not match:
        raise Refused("that button no longer works")
    ruling, item, seen = match.groups()
    if ruling == "edit":
        return [replies.toast(press), *turn.prompt(_NEW_TEXT.format(f"{item}:{seen}"))]
    if ruling == "skip":
        files.write(_path(turn), _Skipped([*_skipped(turn), item]))
        return replies.rewrite(press, f"Skipped {item[:8]}.") + _next_item(turn)
    try:
        answer = turn.ask((Confirm if ruling == "confirm" else Reject)(id=item, seen=seen))
    except Conflict as conflict:
        return replies.rewrite(press, f"{str(conflict).capitalize()}.") + _next_item(turn)
    settled = replies.rewrite(press, f"{answer['status'].capitalize()} {answer['id'][:8]}.")
    following = _next_item(turn)
    if ruling == "overrule":
        return settled + following + turn.prompt(_WHY.format(f"{item}:{answer['seen']}"))
    return settled + following


def answer_question(turn: Turn, message: Message) -> list[Reply] | None:
    """None unless the message is a reply to one of the review's questions."""
    question = message.reply_to_message
    if turn.sealed or not (question and question.text and turn.is_the_bots(question)):
        return None
    subject = question.text.rpartition("\n")[2]
    if question.text not in (_WHY.format(subject), _NEW_TEXT.format(subject)):
        return None
    item, _, seen = subject.partition(":")
    if message.edit_date or not incoming.is_own_words(message):
        raise Refused("nothing was changed: answer with a new message, in your own words")
    text = settings.without_token(incoming.text_of(message), turn.token).strip()
    if not text:
        raise Refused("nothing was changed: answer with text")
    if question.text == _WHY.format(subject):
        ruling = turn.ask(Reject(id=item, why=text, seen=seen))["ruling"]
        return turn.say(f"Kept your reason as {ruling[:8]}.")
    match = _WITH_REASON.fullmatch(text)
    change = Amend(id=item, text=match[1], why=match[2]) if match else Amend(id=item, text=text)
    amended = turn.ask(change.but(seen=seen))
    following = _next_item(turn)
    return turn.say(f"Amended, and confirmed as {amended['id'][:8]}.") + following


def _path(turn: Turn) -> str:
    return files.path_of(turn.home, "skipped.json")


def _skipped(turn: Turn) -> list[str]:
    return (files.read(_path(turn), _Skipped) or _Skipped()).versions


def _next_item(turn: Turn) -> list[Reply]:
    queue = turn.ask(Review(limit=1, skipped=_skipped(turn)))
    if not queue["items"]:
        text = f"{queue['total']} still waiting; /review starts again." if queue["total"] else ""
        return turn.say("\n".join([text or "Nothing awaits review.", *queue["notices"]]))
    item = queue["items"][0]
    shows_changes = item["against"] or item["reason"] == "redact"
    parts = [
        f"Review {len(queue['skipped']) + 1} of {queue['total']}. "
        + one_line(_REASONS[item["reason"]].format(item["agent"])),
        replies.card(item["memory"], replies.WHOLE_TEXT),
        *(f"Against:\n{replies.card(other)}" for other in item["against"]),
        *([f"Changes:\n{_changes(item['diff'])}"] if shows_changes else []),
        *(
            f"{each['relation'].capitalize()}:\n{replies.card(each, 300)}"
            for each in item["similar"]
        ),
        *(
            one_line(f"{vote['agent']} found it {vote['vote']}. {vote['note'] or ''}", 300)
            for vote in item["feedback"]
        ),
    ]
    buttons = {
        label: f"rule:{ruling}:{item['version' if ruling == 'skip' else 'id']}:{item['seen']}"
        for label, ruling in _rulings(item).items()
    }
    return turn.say("\n\n".join(parts), buttons)


def _changes(diff: list[Run]) -> str:
    if all(run["change"] == "same" for run in diff):
        return "The text is the same."
    marked = "".join(_MARKS[run["change"]].format(run["text"]) for run in diff)
    return one_line(marked, _LONGEST_DIFF)


def _rulings(item: Waiting) -> dict[str, str]:
    if item["reason"] in REMOVALS:
        return {REMOVALS[item["reason"]][1]: "confirm", "Keep": "reject", "Skip": "skip"}
    is_overruling = item["memory"]["kind"] == "decision" and item["agent"] != PERSON
    rejection = "overrule" if is_overruling else "reject"
    return {"Confirm": "confirm", "Reject": rejection, "Edit": "edit", "Skip": "skip"}
