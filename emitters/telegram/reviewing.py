"""/review: the queue one item at a time. Buttons and questions carry all of its state."""

from __future__ import annotations

import re

from telegram import CallbackQuery, Message

from buffer.api.review import Amend, Confirm, Reject, Review, Run, Waiting
from buffer.caller import PERSON
from buffer.cli.terminal import one_line
from buffer.errors import Conflict, Refused
from buffer.phrases import REMOVALS
from emitters.telegram import incoming, replies, settings, settling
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


def review(turn: Turn, message: Message, argument: str) -> list[Reply]:
    turn.require_owner(alone=True)
    return settling.waiting(turn) + _next_item(turn, 0)


def rule(turn: Turn, press: CallbackQuery, subject: str) -> list[Reply]:
    """`subject` is the ruling, the item's id, how many were skipped, and the state shown."""
    turn.require_owner(alone=True)
    match = re.fullmatch(r"(confirm|reject|overrule|edit|skip):(\w+):(\d+):(\w+)", subject)
    if not match:
        raise Refused("that button no longer works")
    ruling, item, skipped, seen = match[1], match[2], int(match[3]), match[4]
    if ruling == "edit":
        return [replies.toast(press), *turn.prompt(_NEW_TEXT.format(f"{item}:{skipped}:{seen}"))]
    if ruling == "skip":
        return replies.rewrite(press, f"Skipped {item[:8]}.") + _next_item(turn, skipped + 1)
    try:
        answer = turn.ask((Confirm if ruling == "confirm" else Reject)(id=item, seen=seen))
    except Conflict as conflict:
        return replies.rewrite(press, f"{str(conflict).capitalize()}.") + _next_item(turn, skipped)
    settled = replies.rewrite(press, f"{answer['status'].capitalize()} {answer['id'][:8]}.")
    following = _next_item(turn, skipped)
    if ruling == "overrule":
        return settled + following + turn.prompt(_WHY.format(f"{item}:{skipped}:{answer['seen']}"))
    return settled + following


def answer_question(turn: Turn, message: Message) -> list[Reply] | None:
    """None unless the message is a reply to one of the review's questions."""
    question = message.reply_to_message
    if turn.sealed or not (question and question.text and turn.is_the_bots(question)):
        return None
    subject = question.text.rpartition("\n")[2]
    if question.text not in (_WHY.format(subject), _NEW_TEXT.format(subject)):
        return None
    item, skipped, seen, *_ = f"{subject}::".split(":")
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
    following = _next_item(turn, int(skipped))
    return turn.say(f"Amended, and confirmed as {amended['id'][:8]}.") + following


def _next_item(turn: Turn, skipped: int) -> list[Reply]:
    queue = turn.ask(Review(limit=1, offset=skipped))
    if not queue["items"]:
        text = f"{queue['total']} still waiting; /review starts again." if queue["total"] else ""
        return turn.say("\n".join([text or "Nothing awaits review.", *queue["notices"]]))
    item = queue["items"][0]
    shows_changes = item["against"] or item["reason"] == "redact"
    parts = [
        f"Review {skipped + 1} of {queue['total']}. "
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
        label: f"rule:{ruling}:{item['id']}:{skipped}:{item['seen']}"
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
