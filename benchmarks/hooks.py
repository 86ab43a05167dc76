"""Agents' hooks and the MCP server: python -m benchmarks.hooks [SIZE]"""

import argparse
import itertools
import json
import os
import socket
import statistics
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from benchmarks import corpus
from benchmarks.filled import filled_home
from benchmarks.harness import EMPTY_PYTHON, ENGRAM, report, report_ratio, run, seconds
from buffer import client
from engram import Engram
from tests.mcp_client import mcp_session

TIMES = 30


def hook(event, **fields):
    payload = {"session_id": os.urandom(8).hex()} | fields
    return run([ENGRAM, "hook", "claude-code", event], json.dumps(payload).encode()).stdout


def report_hook(name, event, payloads=({},), rest=0, at_most=5):
    """Each run is a new conversation, since a second one would have nothing left to say."""
    pairs = []
    for payload in itertools.islice(itertools.cycle(payloads), TIMES):
        asking = partial(hook, event, **payload)
        pairs.append((seconds(partial(run, EMPTY_PYTHON)), seconds(asking)))
        time.sleep(rest)  # a trace written behind the reply would slow the baseline
    empty, taken = map(statistics.median, zip(*pairs, strict=True))
    report_ratio(name, taken, empty, at_most=at_most)


def report_silence():
    chores = Path(__file__).with_name("reminders").joinpath("chores.txt").read_text().splitlines()
    ran = {"tool_input": {"command": "pytest -x"}}
    outputs = ["\n".join(corpus.queries(40, skip=n)) for n in range(TIMES)]
    errors = [f"{each}\nValueError: {each[:60]}" for each in outputs]
    for name, event, payloads in [
        ("prompt hook", "prompt", [{"prompt": each} for each in chores[1:]]),
        ("failure hook", "failure", [ran | {"error": each} for each in errors]),
        ("hook after a pass", "tool", [ran | {"tool_response": each} for each in outputs]),
        ("file hook", "tool", [{"tool_input": {"file_path": "/src/shop/cart.py"}}]),
    ]:
        silent = [each for each in payloads if not hook(event, **each)]
        report_hook(f"{name}, with nothing to say", event, silent, at_most=2.5)


def failures(count):
    """Cured commands, so that the failure hook has errors to look among."""
    for number, text in enumerate(corpus.sentences()[-count:]):
        data = {"exit": 1, "output": f"ValueError: {text}"}
        yield {"text": f"make part{number}", "kind": "command", "data": data}
        yield {"text": f"make part{number}", "kind": "command", "data": {"exit": 0}}


def report_mcp(home):
    """A bare client, so that only the server's share is counted."""
    began = time.perf_counter()
    with mcp_session(SimpleNamespace(folder=".", env={})) as session:
        listed = session.request("tools/list")
        report("MCP: from start to the list of tools", time.perf_counter() - began, "s", at_most=1)
        report("MCP: the list of tools", len(json.dumps(listed)), "bytes", at_most=6000)
        extra = []
        for query in corpus.queries(10 * TIMES):
            over_socket = partial(client.call, home, "search", {"query": query})
            over_socket()  # so that both find the same words at hand
            over_mcp = seconds(partial(session.text, "search", query=query))
            extra.append(over_mcp - seconds(over_socket))
    report("MCP: what it adds to a search", statistics.median(extra) * 1000, "ms", at_most=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=10_000)
    with filled_home(size := parser.parse_args().size) as home:
        os.environ["ENGRAM_PROJECT"] = corpus.PROJECT
        Engram().remember_all(failures(size // 100 + 1))
        Engram().drain()
        assert b"<engram-context>" in hook("start")
        report_hook("start hook", "start")
        report_hook("prompt hook", "prompt", [{"prompt": each} for each in corpus.queries(TIMES)])
        long = [{"prompt": " ".join(corpus.queries(60, skip=60 * n))} for n in range(TIMES)]
        report_hook("prompt hook, a long prompt", "prompt", long)
        report_silence()
        report_mcp(home)
        run([ENGRAM, "stop"])
        assert b"<engram-context>" in hook("start")
        report_hook("start hook, daemon down", "start", rest=0.4)
        with socket.socket(socket.AF_UNIX) as hung:
            hung.bind(home.socket)
            hung.listen(64)
            for event in ("start", "prompt"):
                taken = seconds(partial(hook, event, prompt="hello"))
                report(f"{event} hook, daemon hung", taken, "s", at_most=1)
        os.unlink(home.socket)


if __name__ == "__main__":
    main()
