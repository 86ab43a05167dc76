"""What a date adds to `emit`, and whether the agenda slows as finished and past things pile up."""

import statistics
import time

from benchmarks import harness
from buffer.api.filters import Filters
from engram import connection
from engram.recall.due import due_items
from engram.recall.reader import Reader
from engram.recall.selection import Selection

OPEN, PAST = 20, 30_000


def seconds_to_list(home, memories):
    harness.run([harness.EMIT, "--jsonl", harness.write_jsonl("memories.jsonl", memories)])
    connection.call(home, "drain", timeout=None)
    reader = Reader(home)

    def listed():
        return due_items(reader, Selection(Filters(), reader.projects), None, time.time())

    assert len(listed()) == OPEN
    times = [harness.seconds(listed) for _ in range(200)]
    reader.close()
    return statistics.median(times)


def main():
    with harness.scratch_home() as home:
        tasks = [{"text": f"task {number}", "due": "2020-01-01"} for number in range(OPEN)]
        alone = seconds_to_list(home, tasks)
        shapes = (
            {"kind": "note"},
            {"kind": "appointment", "due": "2020-01-01"},
            {"kind": "task", "data": {"done": "2020-01-01"}},
        )
        past = [{"text": f"memory {number}", **shapes[number % 3]} for number in range(PAST)]
        name = f"Agenda beside {PAST:,} other memories / alone"
        harness.report_ratio(name, seconds_to_list(home, past), alone, at_most=1.5)
        for options in ([], ["--due", "saturday"], ["--due", "tuesday 2pm"]):
            times = harness.against_empty_python([harness.EMIT, "bins", *options])
            harness.report_ratio(" ".join(["emit", *options, "/ empty Python"]), *times)


if __name__ == "__main__":
    main()
