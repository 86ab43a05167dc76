"""Three homes under random changes and faults. `SEED=7 pytest ...` plays another script."""

import json
import os
import random
import threading
from contextlib import suppress

from buffer import client
from buffer.errors import EngramError, Refused
from tests.engram.replica.homes import events, join, replica_text, sync
from tests.postgres import sql

CHANGES = {"write": 25, "key": 10, "replace": 20, "forget": 6, "restore": 3, "confirm": 4}
ERASURES = {"purge": 6, "redact": 1}
FAULTS = {"kill": 4, "kill while purging": 2, "outage": 3, "wipe": 1}


class Script:
    """Acts at random, and remembers what each home acknowledged."""

    def __init__(self, rng, server, url):
        self.rng, self.server, self.url = rng, server, url
        self.written = {}  # each id, and its text
        self.memory_of = {}  # or the key, for a keyed write
        self.purged, self.redacted, self.threads = set(), set(), []

    def play(self, home, action, text):
        here = events(home)
        known = [id_ for id_ in self.written if id_ in here]
        target = self.rng.choice(known) if known else None
        if action == "wipe":
            self.server.start()
            sql(self.url, "TRUNCATE engram_events")
        elif action in ("sync", "kill", "outage"):
            self.begin(home, "sync")
        elif action == "write" or not target:
            self.write(home, None, text=text)
        elif action == "key":
            key = f"k{self.rng.randrange(4)}"
            self.write(home, key, text=text, key=key, project="shop")
        elif action == "replace":
            self.write(home, self.memory_of[target], text=text, replaces=target)
        elif action == "kill while purging":
            self.begin(home, "purge", id=target)
        elif action == "redact":
            home.call("redact", secret=self.written[target])
            self.redacted.add(target)
        else:
            home.call(action, id=target, person=action == "confirm" or self.rng.random() < 0.5)
            if action == "purge":
                self.purged.add(self.memory_of[target])
        if action.startswith("kill"):
            home.kill()
            home.start()
        elif action == "outage":
            self.server.stop()

    def write(self, home, memory, **fields):
        id_ = home.save(fields)[0]["id"]
        self.written[id_], self.memory_of[id_] = fields["text"], memory or id_

    def begin(self, home, operation, **params):
        """So that the blow which follows falls within the operation."""

        def run():
            with suppress(EngramError):
                client.call(home.home, operation, params, timeout=240)

        self.threads.append(thread := threading.Thread(target=run))
        thread.start()
        thread.join(self.rng.random() / 20)


def state(home, ids):
    waiting = home.call("review", limit=100, similar=False)["items"]
    queue = {item["id"]: item for item in waiting}  # their order is each home's own
    histories = [home.call("history", id=id_) for id_ in ids]
    return home.call("recent", all_projects=True, limit=100)["hits"], queue, histories


def test_three_homes_converge_under_writes_purges_outages_and_kills(other_box, server, url):
    rng = random.Random(int(os.environ.get("SEED", 10)))
    homes = [other_box() for _ in range(3)]
    join(url, *homes)
    script = Script(rng, server, url)
    weights = CHANGES | ERASURES | FAULTS | {"sync": 30}
    actions = [action for action, times in weights.items() for _ in range(times)]
    rng.shuffle(actions)
    for step, action in enumerate(actions):
        if step % 6 == 0:
            server.start()
        with suppress(Refused):  # as for a memory that was purged meanwhile
            script.play(rng.choice(homes), action, f"marker{step:03}x")
    server.start()
    for thread in script.threads:
        thread.join()
    sync(*homes * 2)
    for home in homes:  # a script's erasure of confirmed text waits in the other homes
        while waiting := [id_ for (why, _), id_ in home.waiting().items() if why in ERASURES]:
            home.call("confirm", id=waiting[0], person=True)
    sync(*homes * 3)  # a home that masks a secret says so in an event, which takes a round

    final, on_replica = events(homes[0]), replica_text(url)
    assert final == events(homes[1]) == events(homes[2])
    assert final == {(event := json.loads(line))["id"]: event for line in on_replica.splitlines()}
    tombstones = [event["body"] for event in final.values() if event["type"] == "purged"]
    purged = {script.memory_of[target] for stone in tombstones for target in stone["targets"]}
    assert script.purged
    assert script.purged <= purged
    kept = [id_ for id_, memory in script.memory_of.items() if memory not in purged]
    assert state(homes[0], kept) == state(homes[1], kept) == state(homes[2], kept)
    for id_, text in script.written.items():
        if id_ in kept and id_ not in script.redacted:
            assert final[id_]["body"]["text"] == text
        else:
            assert text not in on_replica
            assert not any(home.files_holding(text) for home in homes)
