"""Writing, and the index behind it: python -m benchmarks.writes"""

import os
import statistics
import time

from benchmarks import corpus, harness
from benchmarks.filled import default_model, filled_home
from benchmarks.harness import report, report_ratio, seconds
from benchmarks.search import search_seconds
from buffer import client, durable, launch
from engram import Engram

BULK = 50_000
TO_EMBED = 4000


def durable_write():
    with harness.scratch_home() as home:
        launch.start(home)
        file = os.open(home.path("probe"), os.O_WRONLY | os.O_CREAT)
        syncs, writes = [], []
        for text in corpus.queries(500):
            os.write(file, text.encode())
            syncs.append(seconds(lambda: durable.sync(file)))
            writes.append(seconds(lambda t=text: client.call(home, "observations", {"text": t})))
        allowed = 3 * statistics.median(syncs) + 0.001
        report_ratio("a write / 3 fsyncs + 1 ms", statistics.median(writes), allowed, at_most=1)


def bulk():
    with harness.scratch_home() as home:
        launch.start(home)
        path = harness.write_jsonl("memories.jsonl", corpus.memories(BULK))
        taken = seconds(lambda: (harness.run([harness.EMIT, "--jsonl", path]), Engram().drain()))
        assert Engram().status()["memories"] == BULK
        report("emit --jsonl until findable by words", BULK / taken, "a s", at_least=5000)


def versions_of_one_key():
    def cost_of_each(count):
        with harness.scratch_home() as home:
            launch.start(home)
            memory = Engram()
            steps = ({"key": "progress", "text": f"Reached step {n}"} for n in range(count))
            path = harness.write_jsonl("steps.jsonl", steps)
            loaded = seconds(lambda: (harness.run([harness.EMIT, "--jsonl", path]), memory.drain()))

            def one_more(n):
                memory.remember(f"Checkpoint {n}", key="progress")
                memory.search("checkpoint")

            writes = [seconds(lambda n=n: one_more(n)) for n in range(100)]
            return loaded / count, statistics.median(writes)

    for what, many, few in zip(
        ("each version in bulk", "one more, until found"),
        cost_of_each(100_000),
        cost_of_each(2000),
        strict=True,
    ):
        report_ratio(f"{what}, of 100,000 / of 2,000", many, few, at_most=1.5)


def embedding():
    texts = corpus.sentences()[-TO_EMBED:]
    with filled_home(10_000) as home:
        model, memory = default_model(), Engram(project="backlog")
        memory.drain()
        idle = [search_seconds(home, query) for query in corpus.queries(100)]
        bare = seconds(lambda: [model.passages(text) for text in texts])
        memory.remember_all({"text": text} for text in texts)
        report(
            "embedding / the bare model on one core",
            bare / seconds(memory.drain),
            "x",
            at_least=0.8,
        )
        memory.remember_all({"text": f"Again: {text}"} for text in texts)
        time.sleep(0.5)
        busy = [search_seconds(home, query) for query in corpus.queries(100, skip=100)]
        assert memory.status()["index"]["embedding"], "the backlog ran out before the searches did"
        medians = map(statistics.median, (busy, idle))
        report_ratio("search while embedding / idle", *medians, at_most=3)


if __name__ == "__main__":
    durable_write()
    bulk()
    versions_of_one_key()
    embedding()
