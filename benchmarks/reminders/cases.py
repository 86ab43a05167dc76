"""Prompts with what Engram measures for them: on real transcripts, and on small written stores."""

import json
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpus, harness
from benchmarks.corpus import plain
from buffer.api.filters import Filters
from buffer.home import Home
from engram import Engram
from engram.features.reminders import prompts, queries
from engram.recall import lessons
from engram.recall.reader import Reader
from engram.recall.selection import Selection

OTHER_NOTES = 400
TASK_WEIGHT = 3  # against a question, which only helps to fit the ranking


@dataclass
class Case:
    group: str
    sort: str
    number: int  # cases of one prompt share it, and so are left out together
    answers: list[str]
    text: str
    evidence: dict
    offers: list
    is_prompt: bool = True
    weight: float = 1

    def __post_init__(self):
        self.holding = [self.shows(piece.text) for (_, piece), _ in self.offers]

    def shows(self, text):
        return any(plain(answer) in plain(text) for answer in self.answers)

    def went_well(self, weights):
        """Whether the hook's text would hold the lesson, or without one, it would stay silent."""
        if not lessons.speaks(self.evidence, weights):
            return not self.answers
        offers = lessons.ranked(self.offers, weights["ranking"], self.sort)
        frame = queries.prompt_frame("bench", None)
        if self.sort == lessons.TALK:
            quoted = prompts.passages(offers, self.text)
        else:
            quoted = prompts.notes(offers)
        frame.fill({prompts.TITLES[self.sort]: quoted})
        return self.shows(frame.answer()["text"])


def lines_of(name):
    return Path(__file__).with_name(name).read_text().splitlines()[1:]


def opened(home, model):
    reader = Reader(home)
    reader.model = model
    return reader


def measured(reader, text, sort, project=""):
    prompt = lessons.Prompt(reader, text, Selection(Filters(project=project), reader.projects))
    nearest = prompt.nearest(sort)
    return text, nearest.evidence, prompt.offers(nearest)


def of_transcripts(home, questions, model):
    reader, sort = opened(Home(home), model), lessons.TALK
    for number, asked in enumerate(map(json.loads, questions.read_text().splitlines())):
        is_task, found = asked["type"] == "task", measured(reader, asked["query"], sort)
        weight = TASK_WEIGHT if is_task else 1
        yield Case("transcripts", sort, number, asked["answer"], *found, is_task, weight)
    for number, chore in enumerate(lines_of("chores.txt")):
        yield Case("transcripts; written chores", sort, number, [], *measured(reader, chore, sort))


def stores(pairs):
    """Each with its group, its sort, the numbers of its lessons, and its other texts."""
    for sort in (lessons.NOTES, lessons.TALK):
        for number in range(len(pairs)):
            yield f"{sort}, a store of 1", sort, [number], []
        for half in (0, 1):
            numbers = list(range(half, len(pairs), 2))
            yield f"{sort}, a store of {len(numbers)}", sort, numbers, []
            if sort == lessons.NOTES:
                others = corpus.sentences()[:OTHER_NOTES]
                yield f"{sort}, a store of {len(numbers) + len(others)}", sort, numbers, others


def stored(sort, number, text):
    if sort == lessons.NOTES:
        return {"text": text}
    turn = "Q (correcting)" if number % 4 < 2 else "A"
    return {
        "kind": "exchange",
        "text": f"Q: Carry on with the ticket\n\n{turn}: {text}\n\nA: Done.",
    }


def written(model):
    """A task has its lesson in some stores, and lacks it in others."""
    pairs, chores = [each.split(" | ") for each in lines_of("lessons.txt")], lines_of("chores.txt")
    every = list(stores(pairs))
    with harness.scratch_home("") as home:
        Engram().remember_all(
            stored(sort, number, text) | {"project": f"store{place}"}
            for place, (_, sort, numbers, others) in enumerate(every)
            for number, text in [*((n, pairs[n][1]) for n in numbers), *enumerate(others)]
        )
        Engram().drain()
        reader = opened(home, model)
        for place, (group, sort, numbers, _) in enumerate(every):
            asked = [(n, task, [lesson] * (n in numbers)) for n, (task, lesson) in enumerate(pairs)]
            asked += [(number, chore, []) for number, chore in enumerate(chores)]
            for turn, (number, text, answers) in enumerate(asked):
                if answers or len(numbers) > 1 or (turn + place) % 10 == 0:
                    found = measured(reader, text, sort, f"store{place}")
                    yield Case(group, sort, number, answers, *found, weight=0.5)
