"""Scans and imports: python -m benchmarks.scan [MEGABYTES | FOLDER]

A request in the transcript has 12 tool calls, one of which fails, and takes about 80 KB.
A FOLDER is laid out as a HOME, with real transcripts under `.claude` and `.codex`. It is only read.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks import corpus, harness
from benchmarks.harness import ENGRAM, percentile, report, report_ratio, seconds
from buffer import client, launch
from scanners import files

UNCHANGED_FILES = 5000
SEARCHED_MEMORIES = 10_000
_START = 1_750_000_000


class Prose:
    def __init__(self):
        self._chance, self._pool = random.Random(0), corpus.sentences()

    def __call__(self, sentences):
        return " ".join(self._chance.choices(self._pool, k=sentences))


def claude_request(number, prose, calls=12):
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(_START + number * 60))
    shared = {"sessionId": f"s{number // 20}", "cwd": "/src/shop", "timestamp": at}
    steps = [("user", prose(2), {})]
    for call in range(calls):
        name, given = [
            ("Read", {"file_path": f"/src/shop/src/part{(number + call) % 900}.py"}),
            ("Edit", {"file_path": f"/src/shop/src/part{number % 900}.py", "new": prose(6)}),
            ("Bash", {"command": f"pytest -q tests/test_part{number % 900}.py -k case{call}"}),
        ][call % 3]
        output = prose(28).replace(". ", ".\n")
        result = {"type": "tool_result", "content": output, "is_error": call == 5}
        steps += [
            ("assistant", [{"type": "thinking", "thinking": prose(4)}], {}),
            ("assistant", [{"type": "tool_use", "name": name, "input": given}], {}),
            ("user", [result], {"toolUseResult": {"stdout": output}}),
        ]
    steps.append(("assistant", [{"type": "text", "text": prose(10)}], {}))
    return "".join(
        json.dumps(
            {"type": role, "uuid": f"{number}-{step}", **shared, **more}
            | {"message": {"role": role, "content": content}}
        )
        + "\n"
        for step, (role, content, more) in enumerate(steps)
    )


def chatgpt_chat(number, prose):
    turns = [("user", 2), *[("tool", 100)] * 4, ("assistant", 10)] * 4
    mapping = {
        f"n{step}": {
            "parent": f"n{step - 1}",
            "message": {
                "author": {"role": role},
                "create_time": _START + number * 60 + step,
                "content": {"content_type": "text", "parts": [prose(length)]},
            },
        }
        for step, (role, length) in enumerate(turns)
    }
    return "," * bool(number) + json.dumps({"conversation_id": f"c{number}", "mapping": mapping})


def write_parts(path, part, megabytes, opening="", closing=""):
    """Returns how many parts it took."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prose, parts = Prose(), 0
    with open(path, "w", encoding="utf-8") as file:
        file.write(opening)
        while file.tell() < megabytes * 1e6:
            file.write(part(parts, prose))
            parts += 1
        file.write(closing)
    return parts


def watched(argv, meanwhile=lambda: time.sleep(0.02)):
    """What a command stored, its seconds, and the most megabytes that it was seen to hold."""
    began, peak = time.perf_counter(), 0
    with subprocess.Popen([ENGRAM, *argv, "--json"], stdout=subprocess.PIPE) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, process.memory_info().rss)
            meanwhile()
        return json.load(child.stdout)["stored"], time.perf_counter() - began, peak / 1e6


def projects():
    return Path.home() / ".claude/projects"


def transcript(megabytes):
    with harness.scratch_home() as home:
        path = projects() / "shop/large.jsonl"
        requests = write_parts(path, claude_request, megabytes)
        launch.start(home)
        stored, taken, peak = watched(["scan", "claude-code"])
        assert stored == requests
        with open(path, "rb") as file:
            plain = seconds(lambda: all(map(json.loads, file)))
        report(f"scan of a {megabytes} MB transcript", megabytes / taken, "MB/s", at_least=50)
        report_ratio("  the same / json.loads of each line", taken, plain)
        report("  its memory", peak, "MB", at_most=300)
        report("  the daemon's afterwards", harness.daemon_megabytes(home), "MB")


def real_transcripts(folder):
    paths = [*folder.glob(".claude/projects/*/*.jsonl"), *folder.glob(".codex/sessions/**/*.jsonl")]
    if not paths:
        sys.exit(f"{folder} has no transcripts under .claude/projects or .codex/sessions")
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    with harness.scratch_home() as home:
        for agent in (".claude", ".codex"):
            (Path.home() / agent).symlink_to(folder / agent)
        launch.start(home)
        stored, taken, peak = watched(["scan", "claude-code", "codex"])
        taken += seconds(lambda: client.call(home, "drain", timeout=None))
        assert stored
        plain = seconds(lambda: [sum(1 for _ in files.all_lines(str(path))) for path in paths])
        name = f"{megabytes:.0f} MB of real transcripts, until {stored} memories are found by words"
        report(name, megabytes / taken, "MB/s", at_least=50)
        report_ratio("  the same / parsing each line", taken, plain)
        report("  its memory", peak, "MB", at_most=300)


def export(megabytes):
    with harness.scratch_home() as home:
        path = Path("conversations.json").absolute()
        chats = write_parts(path, chatgpt_chat, megabytes, "[", "]")
        launch.start(home)
        stored, taken, peak = watched(["import", str(path)])
        assert stored == 4 * chats
        report(f"import of a {megabytes} MB ChatGPT export", megabytes / taken, "MB/s")
        report("  its memory", peak, "MB", at_most=300)


def rescan():
    with harness.scratch_home() as home:
        prose = Prose()
        for number in range(UNCHANGED_FILES):
            folder = projects() / f"project{number % 50}"
            os.makedirs(folder, exist_ok=True)
            (folder / f"{number}.jsonl").write_text(claude_request(number, prose, calls=0))
        launch.start(home)
        stored, taken, _ = watched(["scan"])
        assert stored == UNCHANGED_FILES
        report("first scan of files that hold one request, and no tool", stored / taken, "a s")
        client.call(home, "drain", timeout=None)
        again, empty = harness.against_empty_python([ENGRAM, "scan"], times=7)
        report(f"rescan of {UNCHANGED_FILES:,} unchanged files", again, "s", at_most=0.5)
        report_ratio("  the same / an empty interpreter", again, empty)


def searches_meanwhile(megabytes):
    """With the model, so that what the scan stores is being embedded as well."""
    from benchmarks.filled import filled_home
    from benchmarks.search import search_seconds

    with filled_home(SEARCHED_MEMORIES) as home:
        write_parts(projects() / "shop/large.jsonl", claude_request, megabytes)
        launch.start(home)
        client.call(home, "drain", timeout=None)
        queries, busy = iter(corpus.queries(1000) * 100), []
        idle = [search_seconds(home, next(queries)) for _ in range(100)]

        def search():
            busy.append(search_seconds(home, next(queries)))
            time.sleep(0.05)

        watched(["scan", "claude-code"], search)
        report_ratio("search during a scan / idle", *map(statistics.median, (busy, idle)))
        report("  its 95th percentile", percentile(busy, 0.95) * 1000, "ms", at_most=250)


def main(given="1000"):
    if not given.isdecimal():
        real_transcripts(Path(given).resolve())
        return
    size = int(given)
    transcript(size)
    export(size)
    rescan()
    searches_meanwhile(min(size, 300))


if __name__ == "__main__":
    main(*sys.argv[1:])
