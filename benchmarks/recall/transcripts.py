"""Transcripts as a recall set: python -m benchmarks.recall.transcripts HOME QUESTIONS FOLDER

HOME is an Engram home that has scanned them. An exchange is relevant if it holds a phrase of the
question's `answer`, in one of its `sessions` if any there does.
"""

import json
import sys
from pathlib import Path

from benchmarks.corpus import plain
from benchmarks.harness import write_jsonl
from buffer.home import Home
from engram.store import sqlite

_CURRENT = "SELECT document FROM documents JOIN versions USING (seq) WHERE state = 'current'"
_FIELDS = ("text", "kind", "agent", "thread", "at", "data")


def main(home, asked, folder):
    stored = (
        json.loads(row) for (row,) in sqlite.open_readonly(Home(home).index).execute(_CURRENT)
    )
    memories = [
        {"key": f"x{number}", "project": "repo"} | {name: each[name] for name in _FIELDS}
        for number, each in enumerate(stored)
    ]
    said = [(each, plain(f"{each['text']} {json.dumps(each['data'])}")) for each in memories]
    questions = []
    for question in map(json.loads, Path(asked).read_text().splitlines()):
        holding = [each for each, text in said if any(plain(a) in text for a in question["answer"])]
        own = [each for each in holding if any(s in each["thread"] for s in question["sessions"])]
        if question["answer"] and not holding:
            sys.exit(f"no exchange holds the answer to {question['query']!r}")
        relevant = [each["key"] for each in own or holding]
        questions.append(question | {"project": "repo", "relevant": relevant})
    Path(folder).mkdir(parents=True, exist_ok=True)
    write_jsonl(f"{folder}/memories.jsonl", memories)
    write_jsonl(f"{folder}/questions.jsonl", questions)


if __name__ == "__main__":
    main(*sys.argv[1:])
