"""A recall set, embedded once, that answers its questions under any weights."""

import dataclasses
import hashlib
import json
import shutil
from collections import defaultdict
from statistics import mean

from benchmarks import harness
from buffer.api.filters import Filters
from buffer.home import Home
from engram import Engram
from engram.daemon import process
from engram.index.schema import INDEX_VERSION
from engram.recall import verdict
from engram.recall.reader import Reader
from engram.recall.selection import Selection

FOLDS = frozenset(range(4))  # of each set's questions, to leave out in turn


@dataclasses.dataclass
class Question:
    query: str
    vector: object
    mask: object
    relevant: set  # rows; none if the store has no answer
    fold: int


class Bench:
    def __init__(self, recall_set, model, config, homes):
        self.name = recall_set.name
        identity = json.dumps([INDEX_VERSION, model.fingerprint, recall_set.memories])
        folder = homes / f"{self.name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
        if not folder.exists():
            _embed(recall_set.memories, config, folder)
        reader = Reader(Home(str(folder)))
        reader.model, self.searcher = model, reader.searcher
        self.searcher.refresh()
        stored = reader.memories(list(range(self.searcher.catalog.size)))
        rows = {memory["key"]: row for row, memory in stored.items()}
        projects = sorted({each["project"] for each in recall_set.questions})
        masks = {
            name: self.searcher.catalog.masks(Selection(Filters(project=name), reader.projects))[1]
            for name in projects
        }
        self.questions = [
            Question(
                each["query"],
                model.question(each["query"]),
                masks[each["project"]],
                {rows[key] for key in each["relevant"]},
                # By the text, since a set may ask the same question of several stores.
                hashlib.sha256(each["query"].encode()).digest()[0] % len(FOLDS),
            )
            for each in recall_set.questions
        ]

    def ask(self, weights, limit=10, folds=FOLDS):
        """Each question with its ranking."""
        return [
            (each, self.searcher.rank(each.query, each.vector, each.mask, limit, weights))
            for each in self.questions
            if each.fold in folds
        ]


def figures(asked):
    marks = defaultdict(list)
    for question, ranking in asked:
        rows = [each.row for each in ranking.ranked]
        if relevant := question.relevant:
            marks["first"].append(bool(relevant.intersection(rows[:1])))
            marks["recall@10"].append(len(relevant.intersection(rows)) / len(relevant))
        group = "answerable" if relevant else "unanswerable"
        for grade in (verdict.STRONG, verdict.NONE):
            marks[f"{group} {verdict.LABELS[grade]}"].append(ranking.grade == grade)
    return {name: mean(values) for name, values in marks.items()}


def _embed(memories, config, folder):
    with harness.scratch_home(config) as home:
        harness.run([harness.EMIT, "--jsonl", harness.write_jsonl("memories.jsonl", memories)])
        Engram().drain()
        if problems := Engram().status()["problems"]:
            raise RuntimeError(problems)
        process.stop(home)
        shutil.copytree(home.root, folder)
