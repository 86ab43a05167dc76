"""A memory with many versions is never folded whole for one more, and nothing shows it."""

import asyncio
import random
from contextlib import closing

import pytest

from buffer.errors import Refused
from buffer.events import new_event
from buffer.observation import draft
from engram.index import projection
from engram.store import lineage, long_memories, memories_at_hand, sqlite
from engram.store.log import Log
from engram.store.projects import Projects
from engram.store.writer import Writer


def run(box, script):
    """Plays `script(writer, log)`, with an index that follows each time it yields."""

    async def play():
        log = Log(box.home.log)
        await log.open()
        with closing(projection.Projection(box.home.log, box.home.index)) as index:
            async for _ in script(Writer(log, Projects(), lambda: None), log):
                while index.step():
                    pass
            columns = "seq, state, trust, since, until, review"
            rows = sqlite.rows(index.db, f"SELECT {columns} FROM versions")
        events = await log.events("1 ORDER BY seq")
        await log.close()
        return events, rows

    return asyncio.run(play())


@pytest.mark.parametrize("at_once", [1, 100])
@pytest.mark.parametrize("proposals", [False, True])
def test_the_work_grows_no_faster_than_the_versions(box, monkeypatch, at_once, proposals):
    folded = []

    def counting(events, *rest):
        folded.append(len(events := list(events)))
        return lineage.fold(events, *rest)

    for module in (projection, long_memories, memories_at_hand):
        monkeypatch.setattr(module, "fold", counting)

    async def script(writer, log):
        trust = "confirmed" if proposals else "evidence"
        await writer.submit([draft({"text": "0", "key": "k"}, box.home, source="t", trust=trust)])
        for start in range(1, 401, at_once):
            steps = ({"text": str(n), "key": "k"} for n in range(start, start + at_once))
            await writer.submit([draft(each, box.home, source="t") for each in steps], late=True)
            yield

    _, rows = run(box, script)
    assert sum(folded) < 400 * 30  # folding whole takes 400 * 400
    live = [state for _, state, *_ in rows if state != "replaced"]
    assert live == (["current", "proposed"] if proposals else ["current"])


def random_steps(box, rng):
    steps = []
    for number in range(250):
        trust = rng.choices(["evidence", "confirmed"], [6, 1])[0]
        earlier = [each["id"] for each in steps if each["type"] == "observed"]
        named = rng.choice(earlier[-rng.choice([1, 3, 40]) :]) if earlier else None
        if named and rng.random() < 0.08:
            change = rng.choice(["forgotten", "confirmed", "rejected"])
            steps.append(new_event(change, {"targets": [named], "trust": trust}))
            continue
        how = {"replaces": named} if named and rng.random() < 0.15 else {"key": "k"}
        fields = {"text": str(rng.choice([number, number, -1])), **how}
        steps.append(draft(fields, box.home, source="t", trust=trust))
    for _ in range(10):  # some come late, and some twice
        steps.insert(rng.randrange(len(steps)), steps.pop(rng.randrange(len(steps))))
        steps.insert(rng.randrange(200, len(steps)), rng.choice(steps[:200]))
    return steps


@pytest.mark.parametrize("seed", range(7))
def test_tails_give_what_whole_memories_do(box, other_box, monkeypatch, seed):
    steps = random_steps(box, random.Random(seed))

    async def script(writer, log):
        choices = random.Random(seed)
        for step in steps:
            if step["type"] == "observed":
                try:
                    await writer.submit([step], late=choices.random() < 0.5)
                except Refused:
                    continue
            elif found := await log.events("id = ?", step["body"]["targets"][0]):
                body = step["body"] | {"memory": found[0]["body"]["memory"]}
                async with writer.exclusive() as appender:
                    await appender.append([step | {"body": body}])
            if choices.random() < 0.5:
                yield
        yield

    made = []

    def noting(*arguments, **options):
        made.append(long_memories.tail_of(*arguments, **options))
        return made[-1]

    for module in (projection, memories_at_hand):
        monkeypatch.setattr(module, "tail_of", noting)
    with_tails = run(box, script)
    assert sum(map(bool, made)) > 20
    for module in (projection, memories_at_hand):
        monkeypatch.setattr(module, "tail_of", lambda *_, **__: None)
    for short, whole in zip(with_tails, run(other_box(), script), strict=True):
        for pair in zip(short, whole, strict=True):
            assert pair[0] == pair[1]
