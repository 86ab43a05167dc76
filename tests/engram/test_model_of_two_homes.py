"""Random acts of a person, a script and an agent in two homes whose clocks go wrong.

The model knows only what each home has heard of, and on whose word. After every step:

- No confirmed text has changed or gone, unless by a person, or by a script in its own home.
- Every acknowledged write is current, in review, behind a later one, or removed by right.
- What was erased by right has not come back.

`MODEL_SEEDS=200 pytest tests/engram/test_model_of_two_homes.py` searches further.
"""

import random
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest

from buffer import spool
from buffer.errors import Forbidden, NotFound, Refused, Unavailable
from buffer.events import key_id
from buffer.observation import draft
from buffer.redacted import MARKER, found_in
from buffer.save import save
from tests.engram.replica.homes import events
from tests.engram.test_model import SEEDS, await_index

STEPS = 80
WEIGHTS = {
    "write": 24,
    "write_while_down": 2,
    "forget": 3,
    "restore": 2,
    "purge": 5,
    "redact": 3,
    "rule": 12,
    "export": 3,
    "take_in": 14,
    "erase_in_a_scratch_home": 4,
    "set_clock": 5,
    "crash": 1,
    "reindex": 1,
}
PERSON, SCRIPT, AGENT = "user", None, "codex"
HOUR = 3600
YEAR = 365 * 24 * HOUR
OFFSETS = (0, 0, -120, -HOUR, HOUR, 6 * HOUR, YEAR)
LASTING, FLEETING = "4h", "1s"
REFUSALS = (Forbidden, NotFound, Refused)


@dataclass(eq=False)
class Act:
    kind: str
    on: str  # a memory, or the secret of a redaction
    by: str | None
    home: "Machine"
    knew: frozenset  # the acts that its home had heard of
    id: str = ""  # of the version that it wrote or names
    text: str = ""
    ttls: frozenset = frozenset()  # its own, and those that it may have inherited

    def __repr__(self):
        return f"<{self.kind} {self.id[:8]} {self.text!r} by {self.by} in {self.home.name}>"


class Machine:
    """One home, and what the model knows of it."""

    def __init__(self, name, box):
        self.name, self.box, self.offset = name, box, 0
        self.heard = set()
        self.vouched = set()  # a person's acts that came here on a person's word all the way
        self.confirmed = set()  # writes that have stood here as confirmed
        self.texts = {}  # of each write, as last seen

    def start(self):
        self.box.restart(self.box.clock_off_by(f"{self.offset:+}"))

    def call(self, operation, who=SCRIPT, **params):
        return self.box.call(operation, person=who == PERSON, asker=who, **params)

    def note(self, kind, on, who, **details):
        act = Act(kind, on, who, self, frozenset(self.heard), **details)
        print(act, end=" ")
        self.heard.add(act)
        if who == PERSON:
            self.vouched.add(act)
        return act

    def export(self):
        self.call("drain-spool")
        return Export(self.name, list(events(self.box).values()), {*self.heard}, {*self.vouched})

    def take_in(self, export, who, shuffler):
        print(f"from {export.origin}", end=" ")
        given = shuffler.sample(export.events, len(export.events))
        cut = shuffler.randint(0, len(given))
        for part in (given[:cut], given[cut:]):
            self.call("import", who, events=part)
        self.call("finish-erasing")
        self.heard |= export.heard
        self.vouched |= export.vouched if who == PERSON else set()

    def acts(self, *kinds, on=None):
        found = [act for act in self.heard if act.kind in kinds and on in (None, act.on)]
        return sorted(found, key=lambda act: (act.text, act.kind))

    def binds(self, act):
        """Whether the act may touch confirmed text here."""
        own_script = act.by == SCRIPT and act.home is self and act.kind in ("purge", "redact")
        return act in self.vouched or own_script

    def check(self):
        self.call("drain")
        await_index(self.box)
        hits = {hit["id"]: hit for hit in self.call("recent", limit=100)["hits"]}
        items = self.call("review", limit=100, similar=False)["items"]
        waiting = {item["memory"]["id"] for item in items}
        histories = {}
        for write in self.acts("write"):
            if FLEETING in write.ttls or (write.ttls and self.offset > HOUR):
                continue  # it has expired, or is hidden for as long as the clock says so
            if write.id not in histories:
                histories |= self._history(write.id)
            version = histories.get(write.id, {"state": "erased"})
            self._check_state(write, version["state"], histories, waiting)
            if version["state"] == "current":
                assert write.id in hits, f"{self.name} does not list {write}"
            if version["state"] != "erased":
                self._check_text(write, version)
        self._check_erased()

    def _history(self, id_):
        with suppress(NotFound):
            return {each["id"]: each for each in self.call("history", id=id_)["versions"]}
        return {}

    def _check_state(self, write, state, histories, waiting):
        acts = [act for act in self.heard if act.on == write.on and act is not write]
        if write in self.confirmed:
            forgotten = any(act.kind == "forget" and self.binds(act) for act in acts)
            # Anyone may write anew what a person forgot.
            acts = [act for act in acts if self.binds(act) or (forgotten and act.kind == "write")]
        kinds = {act.kind for act in acts}
        later = {act.kind for act in acts if write in act.knew}
        shown = any(
            histories.get(each.id, {}).get("state") == "current"
            for each in self.acts("write", on=write.on)
        )
        explained = {
            "current": True,
            "proposed": write not in self.confirmed and (write.id in waiting or not shown),
            "replaced": later & {"write", "confirm", "keep"},
            "forgotten": "forget" in later,
            "rejected": "reject" in later,
            "erased": "purge" in kinds,
        }
        assert explained[state], f"in {self.name}, {write} is {state} after only {acts}"

    def _check_text(self, write, version):
        text, word = version["text"], write.text.split()[1]
        redactions = self.acts("redact", on=word)
        if text not in (write.text, self.texts.get(write)):
            assert text == write.text.replace(word, MARKER), f"in {self.name}, {write} is {text!r}"
            entitled = filter(self.binds, redactions) if write in self.confirmed else redactions
            assert any(entitled), f"in {self.name}, {write} is masked after only {redactions}"
        regained = text == write.text != self.texts.get(write, text)
        self.texts[write] = text
        rulings = [act for act in self.acts("confirm", "reject") if act.id == write.id]
        vouched = self.vouched.intersection([write, *rulings])
        assert vouched or not regained, f"in {self.name}, {write} lost its mask on no person's word"
        if version["trust"] == "confirmed":
            assert vouched, f"in {self.name}, {write} is confirmed by no person"
            self.confirmed.add(write)
        elif "reject" in {act.kind for act in rulings}:
            self.confirmed.discard(write)
        else:  # what came masked on another's word is not the text that the person wrote
            due = write in self.confirmed or (vouched and text == write.text)
            assert not due, f"in {self.name}, {write} is no longer confirmed"

    def _check_erased(self):
        gone = [act.on for act in self.acts("redact") if self.binds(act)]
        for purge in filter(self.binds, self.acts("purge")):
            writes = self.acts("write", on=purge.on)
            if purge.by == SCRIPT:  # a person may have kept it elsewhere, or written more since
                kept = self.acts("keep", on=purge.on)
                writes = [write for write in writes if write in purge.knew and not kept]
            gone += [write.text.split()[0] for write in writes]
        files = (path for path in self.box.path.rglob("*") if gone and path.is_file())
        for path in files:
            with suppress(FileNotFoundError):
                content = path.read_bytes()
                assert not [text for text in gone if text.encode() in content], path


@dataclass
class Export:
    origin: str
    events: list
    heard: set
    vouched: set


class Run:
    def __init__(self, seed, make_box):
        self.random, self.numbers = random.Random(seed), count()
        self.homes = [Machine(name, make_box()) for name in "AB"]
        self.scratch = Machine("a scratch home", make_box())
        self.exports, self.erasures = [], 0
        for home in self.homes:
            self.home = home
            self.home.start()
            self._write(PERSON)  # so that the clock is right at the log's beginning
            self.home.check()

    def step(self):
        (name,) = self.random.choices(list(WEIGHTS), WEIGHTS.values())
        self.home = self.random.choice(self.homes)
        self.who = self.random.choice([PERSON, PERSON, SCRIPT, AGENT, AGENT])
        self.who = PERSON if name == "rule" else self.who
        print(f"\n{name} as {self.who} in {self.home.name}:", end=" ")  # shown when a seed fails
        getattr(self, name)()
        self.home.check()

    def finish(self):
        """With the clocks put right, the person brings each home's export to the other."""
        for home in self.homes:
            self._set_clock(home, 0)
        for home, other in (self.homes, self.homes[::-1]):
            home.take_in(other.export(), PERSON, self.random)
            home.check()

    def write(self):
        self._write(self.who)

    def write_while_down(self):
        self.home.box.kill()
        for _ in range(4):
            self._set_clock(self.home, self.random.choice(OFFSETS))
            self._write(self.random.choice([PERSON, AGENT]), down=True)
        self.home.start()

    def forget(self):
        self._on_a_write("forget", self.home, self.who)

    def restore(self):
        self._on_a_write("restore", self.home, self.who)

    def purge(self):
        self._on_a_write("purge", self.home, self.who)

    def redact(self):
        self._redact(self.home, self.who)

    def rule(self):
        """Proposals first, since there are far more new notes."""
        items = self.home.call("review", limit=100, similar=False)["items"]
        writes = {write.id: write for write in self.home.acts("write")}
        items = [item for item in items if item["memory"]["id"] in writes]
        items.sort(key=lambda item: writes[item["memory"]["id"]].text)
        if not items:
            return
        weights = [1 if item["reason"] == "new" else 5 for item in items]
        (item,) = self.random.choices(items, weights)
        write, reason = writes[item["memory"]["id"]], item["reason"]
        ruling = self.random.choice(["confirm", "reject"])
        with suppress(*REFUSALS):
            self.home.call(ruling, PERSON, id=item["id"])
            if reason not in ("forget", "purge", "redact"):
                self.home.note(ruling, write.on, PERSON, id=write.id)
            elif ruling == "confirm":
                on = self._secret_of(item["id"]) if reason == "redact" else write.on
                self.home.note(reason, on, PERSON, id=write.id)
            elif reason == "purge":
                self._note_restated(write)

    def export(self):
        self.exports.append(self.home.export())

    def take_in(self):
        (other,) = set(self.homes) - {self.home}
        stale = self.exports and self.random.random() < 0.3
        export = self.random.choice(self.exports) if stale else other.export()
        self.home.take_in(export, self.who, self.random)

    def erase_in_a_scratch_home(self):
        """Where nothing is confirmed, and an agent can pass for a script."""
        self.scratch.take_in(self.home.export(), AGENT, self.random)
        if self.random.random() < 0.5:
            self._redact(self.scratch, SCRIPT)
        else:
            self._on_a_write("purge", self.scratch, self.random.choice([SCRIPT, AGENT]))
        self.home.take_in(self.scratch.export(), self.random.choice([SCRIPT, AGENT]), self.random)

    def set_clock(self):
        self._set_clock(self.home, self.random.choice(OFFSETS))

    def crash(self):
        """Between a drain's commit and its removal of the files."""
        self._write(self.who, buffered=True)
        spooled = {}
        for path in map(Path, spool.pending(self.home.box.home)):
            with suppress(FileNotFoundError):
                spooled[path] = path.read_bytes()
        self.home.call("drain-spool")
        self.home.box.kill()
        for path, content in spooled.items():
            path.write_bytes(content)
        self.home.start()

    def reindex(self):
        self.home.call("reindex")

    def _set_clock(self, home, offset):
        print(f"clock {offset:+}", end=" ")
        home.offset = offset
        home.box.clock_off_by(f"{offset:+}")

    def _any_write(self, home):
        """One of the last few that are not erased, so that acts meet on the same memory."""
        blank = {id_ for id_, event in events(home.box).items() if "text" not in event["body"]}
        writes = [write for write in home.acts("write") if write.id not in blank]
        return self.random.choice(writes[-8:]) if writes else None

    def _on_a_write(self, operation, home, who):
        if not (write := self._any_write(home)):
            return
        with suppress(*REFUSALS):
            home.call(operation, who, id=write.id)
            home.note(operation, write.on, who, id=write.id)
            self.erasures += operation == "purge"

    def _redact(self, home, who):
        word = self.random.choice(home.acts("write")[-8:]).text.split()[1]
        with suppress(Forbidden):
            home.call("redact", who, secret=word)
            home.note("redact", word, who, text=word)
            self.erasures += 1

    def _secret_of(self, proposal):
        """It may stand in another version than the one that review shows."""
        stored = events(self.home.box)
        redaction = stored[stored[proposal]["body"]["redaction"]]
        (word,) = found_in([act.on for act in self.home.acts("redact")], [redaction["body"]])
        return word

    def _note_restated(self, write):
        """What a person keeps from a purge is written anew, for the home that has only a blank."""
        self.home.note("keep", write.on, PERSON, id=write.id)
        known = {each.id: each for each in self.home.acts("write")}
        for id_, event in events(self.home.box).items():
            body = event["body"]
            if event["type"] == "replaced" and id_ not in known and body["memory"] == write.on:
                old = known[body["replaces"][0]]
                self.home.note("write", write.on, PERSON, id=id_, text=old.text, ttls=old.ttls)

    def _write(self, who, down=False, buffered=False):
        home, era = self.home, self.erasures // 3  # keys and words get used up
        text = f"zq{next(self.numbers):04}qz word{era + self.random.randrange(3):03}x"
        ttl = self.random.choice([None, None, None, None, LASTING, LASTING, FLEETING])
        fields, ttls = {"text": text, "ttl": ttl}, {ttl} - {None}
        way = self.random.choice(["key", "key", "replaces", "new"])
        on = None
        if way == "key":
            on = fields["key"] = f"k{era + self.random.randrange(2)}"
        elif way == "replaces" and (target := self._any_write(home)):
            on, fields["replaces"], ttls = target.on, target.id, ttls | target.ttls
        with suppress(Refused):
            id_ = self._save(fields, who, buffered or (not down and self.random.random() < 0.3))
            on = key_id(None, on) if way == "key" else on or id_
            home.note("write", on, who, id=id_, text=text, ttls=frozenset(ttls))
            print({name: value for name, value in fields.items() if name != "text"}, end=" ")

    def _save(self, fields, who, buffered):
        """By the home's clock. `buffered` is as when the daemon is slow."""
        home, now = self.home.box.home, time.time_ns() + self.home.offset * 10**9
        trust = "confirmed" if who == PERSON else "evidence"
        with patch("time.time", lambda: now / 1e9), patch("time.time_ns", lambda: now):
            event = draft(fields, home, source="test", agent=who, trust=trust)
            slow = patch("buffer.client.call", side_effect=Unavailable("slow"))
            with slow if buffered else nullcontext():
                return save(home, [event])[0]["id"]


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_confirmed_or_acknowledged_is_lost(seed, other_box):
    run = Run(seed, other_box)
    for _ in range(STEPS):
        run.step()
    run.finish()
