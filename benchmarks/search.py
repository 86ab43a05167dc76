"""Search against size: python -m benchmarks.search [SIZE...] [--exchanges] [--plot FILE.svg]

The unit is one plain sqlite-vec scan of 100,000 float vectors for the ten nearest.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time

import apsw
import numpy as np
from mcp import Client, StdioServerParameters

from benchmarks import corpus, harness, plot
from benchmarks.filled import filled_home
from benchmarks.harness import percentile, report, report_ratio, seconds
from buffer import client
from engram import Engram
from engram.index.schema import load_vector_extension

TARGETS = {10_000: (0.15, 0.3, 300), 100_000: (0.33, 0.7, 400), 1_000_000: (1.5, 3, 1000)}
QUERIES = 400
FILTERS = [
    {"kind": "decision"},
    {"agent": "codex"},
    {"tag": "topic3"},
    {"since": "2023-11-18", "kind": ["exchange", "note"]},
]


def plain_scan_seconds():
    vectors = np.random.default_rng(0).standard_normal((100_000, 384), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        db = apsw.Connection(f"{folder}/plain.db")
        load_vector_extension(db)
        db.execute("CREATE VIRTUAL TABLE plain USING vec0 (vector float[384])")
        with db:
            db.executemany(
                "INSERT INTO plain (vector) VALUES (?)", ((v.tobytes(),) for v in vectors)
            )
        scan = "SELECT rowid FROM plain WHERE vector MATCH ? AND k = 10"
        return statistics.median(
            seconds(lambda v=v: db.execute(scan, (v.tobytes(),)).fetchall()) for v in vectors[:21]
        )


def search_seconds(home, query, **filters):
    began = time.perf_counter()
    answer = client.call(home, "search", {"query": query, "project": corpus.PROJECT, **filters})
    taken = time.perf_counter() - began
    assert answer["model"] == "ready" and len(answer["hits"]) == 10, answer["advice"]  # noqa: PT018
    return taken


async def mcp_and_socket_seconds(home, queries):
    server = StdioServerParameters(command=harness.ENGRAM, args=["mcp"], env=dict(os.environ))
    over_mcp, over_socket = [], []
    async with Client(server) as session:
        for query in queries:
            search_seconds(home, query)  # so that both find the same words at hand
            began = time.perf_counter()
            result = await session.call_tool("search", {"query": query, "project": corpus.PROJECT})
            over_mcp.append(time.perf_counter() - began)
            assert not result.is_error, result
            over_socket.append(search_seconds(home, query))
    return statistics.median(over_mcp), statistics.median(over_socket)


def measure(size, unit, memories):
    p50, p95, megabytes = TARGETS.get(size, (None, None, None))
    filters = FILTERS[memories is corpus.exchanges :]  # there are no decisions among those
    with filled_home(size, memories) as home:
        first = seconds(lambda: Engram().search("the first search", project=corpus.PROJECT))
        report(
            f"{size:,}: start and first search", first, "s", at_most=2 if size == 100_000 else None
        )
        Engram().drain()
        plain = [search_seconds(home, query) for query in corpus.queries(QUERIES)]
        filtered = [
            search_seconds(home, query, **filters[number % len(filters)])
            for number, query in enumerate(corpus.queries(QUERIES, skip=QUERIES))
        ]
        for name, times in (("search", plain), ("filtered", filtered)):
            report_ratio(f"{size:,}: {name} p50", percentile(times, 0.5), unit, at_most=p50)
            report_ratio(f"{size:,}: {name} p95", percentile(times, 0.95), unit, at_most=p95)
        queries = corpus.queries(QUERIES // 2, skip=2 * QUERIES)
        over_mcp, over_socket = asyncio.run(mcp_and_socket_seconds(home, queries))
        report(f"{size:,}: what MCP adds", (over_mcp - over_socket) * 1000, "ms", at_most=3)
        harness.run([harness.EMIT, "wakes the vendor rules: " + "q7Xw2LmP9v" + "Kd4Rt8ZnB3Hs6Yc1"])
        report(
            f"{size:,}: resident memory", harness.daemon_megabytes(home), "MB", at_most=megabytes
        )
    return percentile(plain, 0.5), percentile(plain, 0.95)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000])
    parser.add_argument("--plot", type=os.path.abspath)
    parser.add_argument("--exchanges", action="store_true", help="of real length, and nothing else")
    args = parser.parse_args()
    unit = plain_scan_seconds()
    memories = corpus.exchanges if args.exchanges else corpus.memories
    results = {size: measure(size, unit, memories) for size in args.sizes}
    if args.plot:
        plot.search_against_size(args.plot, results, unit)


if __name__ == "__main__":
    main()
