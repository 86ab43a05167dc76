"""Random operations on real daemons, against a model of what each memory should be.

`MODEL_SEEDS=200 pytest tests/engram/test_model.py` searches further.
"""

import os
import random
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

from buffer import spool
from buffer.errors import Forbidden, NotFound, Refused
from buffer.observation import draft
from buffer.save import save

SEEDS = range(int(os.environ.get("MODEL_SEEDS", "2")))
STEPS = 150
WEIGHTS = {
    "emit": 8,
    "emit_with_key": 16,
    "replace": 8,
    "forget": 6,
    "restore": 5,
    "confirm": 4,
    "reject": 2,
    "purge": 2,
    "crash": 1,
    "drain": 1,
    "reindex": 1,
    "move": 1,
    "import_old": 1,
    "check": 8,
}


def await_index(box):
    """A read waits a second at most, which a loaded machine can pass."""
    while box.call("status")["index"]["pending"]:
        box.call("recent")


@dataclass
class Version:
    id: str
    text: str
    confirmed: bool


@dataclass
class Memory:
    project: str | None
    head: Version
    texts: list
    proposals: list = field(default_factory=list)
    forgotten_by: str | None = None
    asked_to_forget: bool = False
    purged: bool = False

    @property
    def shown(self):
        return not (self.purged or self.forgotten_by)

    def take(self, version):
        self.texts.append(version.text)
        if self.head.confirmed and not (version.confirmed or self.forgotten_by):
            self.proposals.append(version)
        else:
            self.head, self.forgotten_by, self.asked_to_forget = version, None, False

    def waiting(self):
        reasons = [("replace", each.text) for each in self.proposals]
        if self.asked_to_forget or not self.head.confirmed:
            reasons.append(("forget" if self.asked_to_forget else "new", self.head.text))
        return reasons if self.shown else []


class Run:
    """Two homes take turns at being the one in use."""

    def __init__(self, seed, box, spare):
        self.random, self.box, self.spare = random.Random(seed), box, spare
        self.memories, self.keys, self.exports = [], {}, []
        self.numbers = count()
        self.spooled = {}
        box.start()

    def step(self):
        (name,) = self.random.choices(list(WEIGHTS), WEIGHTS.values())
        self.person = self.random.random() < 0.4
        print(f"\n{name} as {self.who}", end=" ")  # shown when a seed fails
        getattr(self, name)()

    @property
    def who(self):
        return "user" if self.person else "codex"

    def emit(self):
        project = self.random.choice([None, "shop", "blog"])
        version = self._write(project=project)
        self.memories.append(Memory(project, version, [version.text]))

    def emit_with_key(self):
        gone = sum(memory.purged for memory in self.keys.values()) // 2
        project, key = self.random.choice([None, "shop"]), f"k{gone + self.random.randrange(2)}"
        memory = self.keys.get((project, key))
        if memory is None:
            version = self._write(project=project, key=key)
            self.keys[project, key] = memory = Memory(project, version, [version.text])
            self.memories.append(memory)
        elif memory.purged:
            with pytest.raises(Refused, match="purged"):
                save(self.box.home, [self._draft(text=memory.head.text, project=project, key=key)])
        else:
            text = self.random.choice([None, None, *memory.texts[-2:]])
            version = self._write(text, project=project, key=key)
            if version.text not in [each.text for each in (memory.head, *memory.proposals)]:
                memory.proposals = []
                memory.take(version)

    def replace(self):
        if memory := self._any(lambda each: not each.purged):
            memory.take(self._write(replaces=memory.head.id))

    def forget(self):
        if memory := self._any(lambda each: not each.purged):
            status = self._call("forget", memory.head.id)["status"]
            if memory.shown and memory.head.confirmed and not self.person:
                memory.asked_to_forget = True
            else:
                memory.forgotten_by = "user" if self.person else memory.forgotten_by or self.who
            assert status == ("proposed" if memory.shown else "forgotten")

    def restore(self):
        if memory := self._any(lambda each: each.forgotten_by and not each.purged):
            allowed = self.person or memory.forgotten_by != "user"
            with nullcontext() if allowed else pytest.raises(Forbidden):
                self._call("restore", memory.head.id)
                memory.forgotten_by, memory.asked_to_forget = None, False

    def confirm(self):
        if memory := self._any(lambda each: each.shown):
            version = self.random.choice([memory.head, *memory.proposals])
            with nullcontext() if self.person else pytest.raises(Forbidden):
                self._call("confirm", version.id)
                memory.proposals = [each for each in memory.proposals if each is not version]
                version.confirmed, memory.head, memory.asked_to_forget = True, version, False

    def reject(self):
        keyed = self.keys.values()  # there, a proposal would bring back the one before it
        if memory := self._any(lambda each: each.shown and each.proposals and each not in keyed):
            with nullcontext() if self.person else pytest.raises(Forbidden):
                self._call("reject", memory.proposals[0].id)
                del memory.proposals[0]

    def purge(self):
        if memory := self._any(lambda each: not each.purged):
            self.person = True  # an agent may not purge what is confirmed
            self._call("purge", memory.head.id)
            memory.purged = True
            self._check_erased()
            with pytest.raises(NotFound):
                self._call("restore", memory.head.id)

    def crash(self):
        """It may come between a drain's commit and its removal of the files."""
        self.box.kill()
        for path, content in self.spooled.items():
            path.write_bytes(content)

    def drain(self):
        status = self.box.call("drain")
        assert status["spool"]["pending"] == status["spool"]["rejected"] == 0
        assert status["memories"] == sum(memory.shown for memory in self.memories)
        self.spooled = {}

    def reindex(self):
        self.box.call("reindex")

    def move(self):
        """Export, and import in any order into the other home, which has an earlier state."""
        self.exports.append(self.box.events())
        self.box, self.spare, self.spooled = self.spare, self.box, {}
        events = self.random.sample(self.exports[-1], len(self.exports[-1]))
        self._import(events, person=True)
        self.check()

    def import_old(self):
        if self.exports:
            assert self._import(self.random.choice(self.exports), self.person) == 0

    def check(self):
        self.box.call("drain-spool")
        await_index(self.box)
        shown = [memory for memory in self.memories if memory.shown]
        hits = self.box.call("recent", limit=100)["hits"]
        assert sorted((h["text"], h["trust"] == "confirmed", h["project"]) for h in hits) == sorted(
            (memory.head.text, memory.head.confirmed, memory.project) for memory in shown
        )
        items = self.box.call("review", limit=100, similar=False)["items"]
        assert sorted((item["reason"], item["memory"]["text"]) for item in items) == sorted(
            reason for memory in self.memories for reason in memory.waiting()
        )
        if memory := self._any(lambda each: not each.purged):
            text = self.random.choice(memory.texts)
            found = [hit["text"] for hit in self.box.call("search", query=text)["hits"]]
            assert (text in found) == (memory.shown and text == memory.head.text)
        self._check_erased()

    def _check_erased(self):
        texts = [text for memory in self.memories if memory.purged for text in memory.texts]
        assert [(text, files) for text in texts if (files := self.box.files_holding(text))] == []

    def _any(self, fits):
        fitting = [memory for memory in self.memories if fits(memory)]
        return self.random.choice(fitting) if fitting else None

    def _call(self, operation, id_):
        print(id_[:8], end=" ")
        self.box.call("drain-spool")
        self.spooled = {} if operation == "purge" else self.spooled
        return self.box.call(operation, person=self.person, asker=self.who, id=id_)

    def _draft(self, **fields):
        trust = "confirmed" if self.person else "evidence"
        given = {name: value for name, value in fields.items() if value}
        return draft(given, self.box.home, source="test", agent=self.who, trust=trust)

    def _write(self, text=None, **fields):
        """Through the safe save, or straight to the spool, as when the daemon is slow."""
        text = text or f"zq{next(self.numbers):04}qz"
        event = self._draft(text=text, **fields)
        if self.random.random() < 0.3:
            spool.write(self.box.home, [event])
            result = {"id": event["id"], "status": "spooled"}
        else:
            (result,) = save(self.box.home, [event])
        for path in map(Path, spool.pending(self.box.home)):
            try:
                self.spooled[path] = path.read_bytes()
            except FileNotFoundError:
                continue
        print(text, fields, result["status"], result["id"][:8], end=" ")
        return Version(result["id"], text, self.person)

    def _import(self, events, person):
        cut = self.random.randint(0, len(events))
        parts = (events[:cut], events[cut:])
        added = sum(self.box.call("import", person=person, events=part)["added"] for part in parts)
        self.box.call("finish-erasing")
        return added


@pytest.mark.parametrize("seed", SEEDS)
def test_random_operations_agree_with_the_model(seed, box, other_box):
    run = Run(seed, box, other_box())
    for _ in range(STEPS):
        run.step()
    run.check()
    run.move()
