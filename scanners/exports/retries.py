"""An export that lists a tree of messages by time, where a retry comes long after its request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scanners import wording
from scanners.records import Prompt, Record, Reply, Skip

RETRIED = Skip("answer that was retried")


@dataclass(slots=True)
class Message:
    id: str | None
    parent: str | None
    records: list[Record]
    only_pasted: bool = False

    def __post_init__(self) -> None:
        hash((self.id, self.parent))  # an id of the wrong type must cost only its own message

    @property
    def prompt(self) -> Prompt | None:
        return next((each for each in self.records if isinstance(each, Prompt)), None)


def in_order(messages: Iterable[Message]) -> Iterator[Record]:
    """Each request with its last answer, and with any other that the chat went on from."""
    messages = list(messages)
    requests = {each.id for each in messages if each.prompt and each.id}
    followed = {each.parent for each in messages}
    answers: dict[str | None, list[Message]] = defaultdict(list)
    others: list[Message] = []
    latest = listed = opened = None  # the last request; that has words; that is no "ok"
    for message in messages:
        if prompt := message.prompt:
            latest = message.id
            if not message.only_pasted:
                listed = message.id
                opened = opened if wording.is_ceremony(prompt.text.strip()) else prompt.id
            others.append(message)
            continue
        is_linked = message.parent in requests
        (answers[message.parent] if is_linked else others).append(message)
        if (message.parent if is_linked else latest) != listed:
            for reply in (each for each in message.records if isinstance(each, Reply)):
                reply.listed_under = opened
    for message in others:
        yield from message.records
        its_answers = answers.pop(message.id, [])
        for answer in its_answers:
            stands = answer is its_answers[-1] or answer.id in followed
            yield from answer.records if stands else [RETRIED]
