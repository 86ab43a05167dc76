"""How often an MCP reply shows the answer: python -m benchmarks.passages ENGRAM_HOME QUESTIONS

ENGRAM_HOME has scanned and embedded some transcripts. Each line of QUESTIONS gives a `query`, its
`type`, and the phrases of which any is its `answer`. The weights of `engram.recall.passages` are
fitted on four fifths of the questions and scored on the rest, in turn; then on all, and printed.
"""

import json
import os
import random
import re
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import harness
from benchmarks.filled import default_model
from benchmarks.harness import report
from buffer.api.reading import Search
from buffer.home import Home
from engram.features.reading.queries import search
from engram.index.pieces import pieces_of
from engram.mcp.search_reply import USUAL_BYTES, search_reply
from engram.recall import passages
from engram.recall.reader import Reader

_FOLDS = 5
_SHRINKAGE, _STEPS = 0.05, 25
_QUOTATIONS, _QUOTED_WORDS = 100, 4


def holds(text, question):
    def plain(words):
        return re.sub(r"\W+", " ", re.sub(r"\\[nt]", " ", words).lower()).strip()

    return any(plain(phrase) in plain(text) for phrase in question["answer"])


def reply_to(reader, question):
    answer = search(reader, Search(query=question["query"], all_projects=True))
    return search_reply(answer, every_hit=False).encode()[:USUAL_BYTES].decode(errors="ignore")


def quotations(reader):
    """Written questions avoid the words of their answers, but people also search for those."""
    chance = random.Random(0)
    memories = reader.memories(chance.sample(range(1, reader.logged() + 1), _QUOTATIONS))
    for memory in memories.values():
        words = chance.choice(pieces_of(memory)).text.split()
        start = chance.randrange(max(len(words) - _QUOTED_WORDS, 1))
        quoted = " ".join(words[start : start + _QUOTED_WORDS])
        yield {"query": quoted, "answer": [quoted]}


def example(reader, question):
    """The measures of the pieces that a search looks at, and which of them hold the answer."""
    with mock.patch.object(passages, "measures", wraps=passages.measures) as seen:
        reply_to(reader, question)
    if not seen.called:
        return {}, np.zeros(0, bool)
    pool, *asked = seen.call_args.args
    right = np.array([holds(piece.text, question) for piece in pool.pieces])
    return passages.measures(pool, *asked)[0], right


def fitted(examples):
    """Newton's method on the log of the chance that the right pieces have together."""
    examples = [(found, right) for found, right in examples if right.any()]
    names = list(examples[0][0])
    tables = [(np.column_stack(list(found.values())), right) for found, right in examples]
    weights = np.zeros(len(names))

    def chances(table):
        odds = np.exp(table @ weights - (table @ weights).max())
        return odds / odds.sum()

    for _ in range(_STEPS):
        slope, curve = _SHRINKAGE * weights, _SHRINKAGE * np.eye(len(names))
        for table, right in tables:
            spread = chances(table)
            mean = spread @ table
            slope += mean - chances(table[right]) @ table[right]
            curve += (table.T * spread) @ table - np.outer(mean, mean)
        step = np.linalg.solve(curve, slope)
        weights -= step / max(np.abs(step).max(), 1)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def main(home, asked):
    os.environ["ENGRAM_HOME"] = home
    os.environ.setdefault("HF_HUB_CACHE", str(harness.CACHE / "models"))
    reader = Reader(Home())
    reader.model = default_model()
    lines = Path(asked).read_text(encoding="utf-8-sig").splitlines()
    questions = [each for each in map(json.loads, filter(str.strip, lines)) if each["answer"]]
    examples = [example(reader, each) for each in questions]
    shown = defaultdict(list)
    for fold in range(_FOLDS):
        seen = [each for number, each in enumerate(examples) if number % _FOLDS != fold]
        with mock.patch.dict(passages.WEIGHTS, fitted(seen), clear=True):
            for question in questions[fold::_FOLDS]:
                found = holds(reply_to(reader, question), question)
                shown["all"].append(found)
                shown[question["type"]].append(found)
    for name, marks in sorted(shown.items()):
        share, target = 100 * statistics.mean(marks), 78 if name == "all" else 60
        report(f"answer shown, {name}, of {len(marks)} unseen", share, "%", at_least=target)
    quoted = [holds(reply_to(reader, each), each) for each in quotations(reader)]
    report(f"four words of a piece shown, of {len(quoted)}", 100 * statistics.mean(quoted), "%")
    print("WEIGHTS =", json.dumps(fitted(examples), indent=4))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
