"""Changes and siblings, through the public API: python -m benchmarks.changes [SET]"""

import sys

from benchmarks import harness
from benchmarks.changes import pairs
from benchmarks.harness import report
from engram import Engram


def measure(name, *, together):
    """With each pair in a project of its own, or all changes in one and siblings in another."""
    given = pairs(name)
    projects = [f"p{each.is_change if together else n}" for n, each in enumerate(given)]
    lines = [
        {"text": getattr(each, side), "project": project, "key": f"{side}{n}", "at": at + n}
        for side, at in (("older", 1.7e9), ("newer", 1.71e9))
        for n, (each, project) in enumerate(zip(given, projects, strict=True))
    ]
    with harness.scratch_home(config=""):
        harness.run([harness.EMIT, "--jsonl", harness.write_jsonl("pairs.jsonl", lines)])
        memory = Engram()
        memory.drain()
        first, linked, alone, unmarked = [], [], [], []
        for n, (each, project) in enumerate(zip(given, projects, strict=True)):
            found = memory.search(each.question or each.older, project=project, limit=100)
            if found["model"] != "ready":
                sys.exit(found["advice"])
            hits = {hit["key"]: hit for hit in found["hits"]}
            marks = hits.get(f"older{n}", {}).get("outdated_by", [])
            paired = hits.get(f"newer{n}", {}).get("id") in marks
            if each.is_change:
                first.append(next(iter(hits), None) == f"newer{n}")
                linked.append(paired)
            else:
                alone.append(not paired)
                unmarked.append(not marks)
    how = f"{name}, {'together' if together else 'apart'}"
    for what, outcomes, target in (
        ("newer is the first hit", first, 85),
        ("older is marked", linked, None),
        ("sibling is not paired", alone, 97),
        ("sibling is marked by nothing", unmarked, None),
    ):
        share = 100 * sum(outcomes) / len(outcomes)
        report(f"{how}: {what}, of {len(outcomes)}", share, "%", at_least=target)


if __name__ == "__main__":
    for together in (False, True):
        measure(sys.argv[1] if sys.argv[1:] else "held_out", together=together)
