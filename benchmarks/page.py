"""How long each web page takes, with the model loaded and the audit trail at its fullest.

python -m benchmarks.page [SMALL LARGE]
"""

import itertools
import statistics
import sys
from contextlib import closing
from urllib.parse import urlencode

from benchmarks import corpus, harness
from benchmarks.filled import filled_home
from benchmarks.review import call
from buffer import cycles
from buffer.api.reading import Search
from buffer.api.request import Caller
from engram.service.tracer import trace_of
from engram.store.traces import MOST_TRACES, Traces
from tests.browser import Visitor

TIMES = 20
LIMIT_MS = 100


def fill_traces(home, count):
    asked = [{"query": query, "asker": "codex"} for query in corpus.queries(100, skip=500)]
    traces = [
        trace_of(Search(**each).but(caller=Caller("codex")), call(home, "search", **each))
        for each in asked
    ]
    with closing(Traces(home.path("traces.db"))) as file:
        for _ in range(count // len(traces)):
            file.add(traces, str)


def pages(home):
    """Each page's addresses. A filter that matches next to nothing is its worst case."""
    newest = call(home, "recent", limit=1)["hits"][0]
    rare = call(home, "observations", text="Never recalled", at="2020-01-01", agent="rare")["id"]
    edited = call(home, "amend", id=rare, text="Never recalled, and edited")["id"]
    cycle = cycles.start(home, "nightly")
    cycles.put(home, cycle, "plan", "lint, then test")
    queries = corpus.queries(TIMES + 1)
    single = {
        "timeline": "",
        "timeline of a project": f"?project={corpus.PROJECT}",
        "timeline of a common tag": "?tag=topic1",
        "timeline of a rare author": "?agent=rare",
        "timeline of a rare kind": "?kind=procedure",
        "timeline of what is confirmed": "?confirmed=on",
        "timeline of a thread": "?thread=thread-5",
        "timeline as of a day long ago": "?as_of=2020-01-01",
        "timeline, far back": f"?before={rare}",
        "a memory": f"memory/{newest['id']}",
        "an edited memory": f"memory/{edited}",
        "review": "review",
        "review of an author": "review?agent=codex",
        "audit": "audit",
        "audit of a rare asker": "audit?agent=rare",
        "activity, a year": f"activity?span=year&until={newest['at'][:10]}",
        "cycles": "cycles",
        "a cycle": f"cycles/{cycle}",
        "health": "health",
    }
    return {
        "search": [f"?{urlencode({'q': query})}" for query in queries],
        "search, half typed": [
            f"?q={word[:3]}" for word in " ".join(queries).split() if word.isalpha()
        ],
        **{name: [path] for name, path in single.items()},
    }


def measure(size):
    with filled_home(size) as home:
        call(home, "drain")
        fill_traces(home, min(size, MOST_TRACES))
        visitor, medians = Visitor(call(home, "ui")["url"]), {}

        def load(path):
            typing = {"Engram-Glance": "typing"} if path.startswith("?q=") else None
            assert visitor.get(path, typing).status == 200, path

        for name, paths in pages(home).items():
            taken = [
                harness.seconds(lambda path=path: load(path))
                for path in itertools.islice(itertools.cycle(paths), TIMES + 1)
            ][1:]
            medians[name] = statistics.median(taken)
            slow = 1000 * harness.percentile(taken, 0.9)
            harness.report(f"{size:,}: {name}, 90th percentile", slow, "ms", at_most=LIMIT_MS)
        return medians


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [1000, 100_000]
    small, large = map(measure, sizes)
    for name in small:
        harness.report_ratio(f"{name}, {sizes[1]:,} / {sizes[0]:,}", large[name], small[name])


if __name__ == "__main__":
    main()
