"""Recall sets: memories to save, and questions with the keys of the memories that answer them."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

# Notes and commands in each store. A question whose memory is in another store has no answer.
_STORES = [(4, 0)] * 4 + [(10, 0)] * 4 + [(25, 0)] * 2 + [(50, 0), (20, 12), (40, 24)]
_OFF_TOPIC = (
    "how long to boil an egg|who won the match on Sunday|what is the capital of Peru|"
    "when should tulips be planted|a good name for a kitten|how tall is Mont Blanc"
).split("|")


@dataclass
class RecallSet:
    name: str
    memories: list
    questions: list


def read(folder):
    def lines(name):
        text = (folder / name).read_text(encoding="utf-8-sig")
        return [json.loads(line) for line in text.split("\n") if line.strip()]

    return RecallSet(folder.name, lines("memories.jsonl"), lines("questions.jsonl"))


def notes(seed=0):
    """The set that ships with Engram: `notes.txt`, dealt into stores of several sizes."""
    lines = Path(__file__).with_name("notes.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split(" | ") for line in lines if not line.startswith("#")]
    written = [entry for entry in entries if entry[0] != "command"]
    run = [entry for entry in entries if entry[0] == "command"]
    chance, made = random.Random(seed), RecallSet("notes", [], [])
    for number, (note_count, command_count) in enumerate(_STORES):
        project = f"store-{number}"
        stored = chance.sample(written, note_count) + chance.sample(run, command_count)
        absent = [query for entry in written if entry not in stored for query in entry[2:]]
        asked = {query: [] for query in chance.sample(absent, 12) + chance.sample(_OFF_TOPIC, 2)}
        for place, (kind, text, *queries) in enumerate(stored):
            key = f"{project}/{place}"
            kind = "note" if kind == "preference" else kind  # or every project would see it
            made.memories.append({"key": key, "project": project, "kind": kind, "text": text})
            asked |= {query: [key] for query in queries}
        made.questions += [
            {"query": query, "project": project, "relevant": keys} for query, keys in asked.items()
        ]
    return made
