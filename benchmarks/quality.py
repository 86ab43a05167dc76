"""Recall and the verdict, through the public API: python -m benchmarks.quality FOLDER...

A folder has `memories.jsonl`, input for `emit --jsonl`, and `questions.jsonl`, whose lines give a
`query`, the `project` to search and the `relevant` keys (none if the project has no answer).
"""

import statistics
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import report
from benchmarks.recall import sets
from engram import Engram

_VERDICT_TARGETS = {
    ("answerable", "none"): {"at_most": 5},
    ("answerable", "strong"): {},
    ("unanswerable", "none"): {},
    ("unanswerable", "strong"): {},
}


def measure(folder):
    recalls, verdicts = [], {"answerable": [], "unanswerable": []}
    with harness.scratch_home(config=""):
        harness.run([harness.EMIT, "--jsonl", folder / "memories.jsonl"])
        memory = Engram()
        memory.drain()
        for question in sets.read(folder).questions:
            answer = memory.search(question["query"], project=question["project"], limit=10)
            if answer["model"] != "ready":
                sys.exit(answer["advice"])
            relevant = set(question["relevant"])
            verdicts["answerable" if relevant else "unanswerable"].append(answer["verdict"])
            if relevant:
                recalls.append(len(relevant & {h["key"] for h in answer["hits"]}) / len(relevant))
    report(f"{folder.name}: recall@10 over {len(recalls)} questions", statistics.mean(recalls))
    for (group, verdict), target in _VERDICT_TARGETS.items():
        if given := verdicts[group]:
            share = 100 * given.count(verdict) / len(given)
            report(f"{folder.name}: {verdict} among {len(given)} {group}", share, "%", **target)


if __name__ == "__main__":
    for argument in sys.argv[1:] or sys.exit(__doc__):
        measure(Path(argument).resolve())
