"""How well a change of mind is followed, on model-labelled pairs."""

from pathlib import Path
from typing import NamedTuple


class Pair(NamedTuple):
    is_change: bool
    older: str
    newer: str
    question: str


def pairs(name: str) -> list[Pair]:
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    rows = [[*line.split(" | "), ""] for line in lines if not line.startswith("#")]
    return [Pair(row[0] == "change", *row[1:4]) for row in rows]
