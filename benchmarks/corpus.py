"""Varied text that every machine has: the sentences of the standard library's documentation."""

import functools
import random
import re
import sysconfig
from pathlib import Path

from buffer import clock

PROJECT = "bench"
AGENTS = ("claude-code", "codex", "cursor", "gemini-cli", "user")
_PROSE = re.compile(r'"""(.*?)"""|((?:^[ \t]*#[^\n]*\n)+)', re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_KINDS = ["note", "decision", "fact"] + ["exchange"] * 5 + ["commit", "document"]
_HELD_OUT = 3000
_FIRST_MOMENT = 1_700_000_000


@functools.cache
def sentences():
    found = set()
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if "site-packages" not in path.parts:
            for docstring, comment in _PROSE.findall(path.read_text("utf-8", "replace")):
                prose = " ".join((docstring or comment.replace("#", " ")).split())
                found.update(_SENTENCE_END.split(prose))
    plain = (each for each in found if len(each) < 240 and each.isascii() and each.isprintable())
    usable = sorted(each for each in plain if sum(map(str.isalpha, each.split()[:12])) >= 5)
    random.Random(0).shuffle(usable)
    return usable


def queries(count, skip=0):
    """Openings of sentences that no memory holds."""
    held_out = sentences()[:_HELD_OUT][skip : skip + count]
    return [" ".join(sentence.split()[:12]) for sentence in held_out]


def memories(count):
    """One or two sentences each, a minute apart, in threads of twenty. Sizes share their start."""
    pool, chance = sentences()[_HELD_OUT:], random.Random(1)
    for number in range(count):
        kind, text = chance.choice(_KINDS), pool[number % len(pool)]
        yield {
            "text": text if number < len(pool) else f"{text} {chance.choice(pool)}",
            "kind": kind,
            "project": PROJECT,
            "agent": AGENTS[number // 20 % len(AGENTS)],
            "thread": f"thread-{number // 20}" if kind == "exchange" else None,
            "tags": [f"topic{chance.randrange(10)}"],
            "at": clock.stamp(_FIRST_MOMENT + 60 * number),
        }


def exchanges(count):
    """As long as those of real transcripts: 3,200 characters on average, and a few far longer."""
    pool, chance = sentences()[_HELD_OUT:], random.Random(2)
    for number, memory in enumerate(memories(count)):
        length = min(int(chance.lognormvariate(3.1, 1)), 200) + 1
        paragraphs = [" ".join(chance.choices(pool, k=3)) for _ in range(length // 3 + 1)]
        text = f"Q: {memory['text']}\n\nA: " + "\n\n".join(paragraphs)
        yield memory | {"text": text, "kind": "exchange", "thread": f"thread-{number // 7}"}


def plain(text):
    """The form in which a text is searched for the phrases of an answer."""
    return re.sub(r"\W+", " ", re.sub(r"\\+(n|t|u[0-9a-f]{4})", " ", text).lower()).strip()
