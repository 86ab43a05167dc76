"""What tracing adds to a search, and how review, audit and purge grow with the store.

python -m benchmarks.review [SMALL LARGE]
"""

import shutil
import statistics
import sys
import time
from contextlib import ExitStack, closing

from benchmarks import corpus, harness
from benchmarks.filled import filled_home
from benchmarks.harness import report, report_ratio, seconds
from buffer.api.reading import Search
from engram import connection
from engram.service.tracer import trace_of
from engram.store.traces import MOST_TRACES, Traces

QUERIES, TURNS = 200, 41
SEARCHES_A_FLUSH = 10


def call(home, operation, **params):
    return connection.call(home, operation, params, person=True, timeout=None)


def tracing(home, size):
    """A trace is noted before the answer leaves, and written out behind it."""
    searches, noting, traces = [], [], []
    for query in corpus.queries(QUERIES):
        params = {"query": query, "project": corpus.PROJECT}
        began = time.perf_counter()
        answer = call(home, "search", **params)
        answered = time.perf_counter()
        traces.append(trace_of(Search(**params), answer))
        noting.append(time.perf_counter() - answered)
        searches.append(answered - began)
    with closing(Traces(home.path("traces.db"))) as file:
        for _ in range(MOST_TRACES // QUERIES - 2):  # what follows meets the file at its fullest
            file.add(traces, str)
        batches = (traces[n : n + SEARCHES_A_FLUSH] for n in range(0, QUERIES, SEARCHES_A_FLUSH))
        flush = statistics.median(seconds(lambda b=batch: file.add(b, str)) for batch in batches)
    search, cost = statistics.median(searches), statistics.median(noting) + flush / SEARCHES_A_FLUSH
    report(f"{size:,}: a trace, noted and written / a search", 100 * cost / search, "%", at_most=5)


def with_peak_growth(home, action):
    """Seconds, and the megabytes that the daemon held meanwhile beyond what it had before."""
    with harness.daemon_sizes(home) as sizes:
        return seconds(action), max(sizes) - sizes[0]


def growth_of_reads(homes):
    """The homes take turns, so that both meet the same load."""
    one = {size: call(home, "recent", limit=1)["hits"][0]["id"] for size, home in homes.items()}
    queries = {size: iter(corpus.queries(TURNS, skip=QUERIES)) for size in homes}
    reads = {
        "search": lambda size: ("search", {"query": next(queries[size])}),
        "review, the next item": lambda size: ("review", {"limit": 1}),
        "review, a list of 20": lambda size: ("review", {"limit": 20, "similar": False}),
        "audit": lambda size: ("audit", {}),
        "audit of a memory": lambda size: ("audit", {"memory": one[size]}),
        "audit of an agent": lambda size: ("audit", {"agent": "nobody"}),
    }

    def timed(read, size):
        operation, params = read(size)
        return seconds(lambda: call(homes[size], operation, **params))

    allowed = None  # nothing may grow faster than search
    for name, read in reads.items():
        turns = [[timed(read, size) for size in homes] for _ in range(TURNS)]
        small, large = (statistics.median(column) for column in zip(*turns, strict=True))
        report_ratio(f"{name}, large / small", large, small, at_most=allowed)
        allowed = allowed or max(large / small, 1.5)


def erasing(home, size):
    files = (home.log, home.index, home.path("traces.db"))
    copy = sum(seconds(lambda path=path: shutil.copy(path, "copy.db")) for path in files)
    one = call(home, "observations", text="A xylophone")["id"]
    erasures = {
        "purge of one": lambda: call(home, "purge", id=one),
        "redact": lambda: call(home, "redact", secret="Zanzibar9"),
        "purge of all": lambda: call(home, "purge-matching", project=corpus.PROJECT),
    }
    for name, erase in erasures.items():
        taken, grown = with_peak_growth(home, erase)
        report_ratio(f"{size:,}: {name} / copying the databases", taken, copy)
        report(f"{size:,}: {name}, memory added", grown, "MB", at_most=100)
    assert call(home, "status")["memories"] == 0


def main():
    # The queue weighs up to 2,000 recalled memories, which a smaller home would not have.
    sizes = [int(word) for word in sys.argv[1:]] or [10_000, 100_000]
    with ExitStack() as stack:
        homes = {}
        for size in sizes:
            homes[size] = stack.enter_context(filled_home(size))
            call(homes[size], "drain")
            tracing(homes[size], size)
        growth_of_reads(homes)
        for size, home in homes.items():
            erasing(home, size)


if __name__ == "__main__":
    main()
