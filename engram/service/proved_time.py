"""How late it is known to be. Erasing by age goes by this, because a clock can be wrong.

Time that passes while the daemon runs is proved at once. A jump, or a long time asleep or stopped,
is proved once the clock has kept to it through two days of running. So is a new home's first
reading, for whatever was written before it.
"""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import orjson

from buffer import clock
from engram.store import picking

if TYPE_CHECKING:
    from engram.service.core import Service

TICK_SECONDS = 600
_SLACK_SECONDS = 300  # a step this small, as over a restart, is no jump
_PROOF_SECONDS = 2 * 86_400
_MARK = "clock"
_last_tick = time.monotonic()


@dataclass(frozen=True)
class ProvedTime:
    seen: float = 0  # what the clock read at the last tick
    proved: float = 0
    steady_since: float = 0  # from then until `seen`, the clock has not jumped
    on_trial: float = 0  # a reading that is ahead of `proved`
    stood: float = 0  # for how many seconds of running the clock has not gone back behind it
    begun: bool = False  # whether the log has an event, whose time is the first that is proved
    assumed: float = 0  # that first time, which was taken on trust
    ran: float = 0  # seconds of running, in all

    @property
    def holds_from(self) -> float:
        """`proved` says nothing of what was written earlier, perhaps by a better clock."""
        return self.assumed if self.ran < _PROOF_SECONDS else 0

    def after(self, ran: float, now: float) -> ProvedTime:
        """The state once the daemon has run for `ran` more seconds, and the clock reads `now`."""
        steady = abs(now - self.seen - ran) <= _SLACK_SECONDS
        proved = self.proved + (now - self.seen if steady else ran)
        on_trial, stood = self.on_trial, self.stood + ran
        if now >= on_trial and stood >= _PROOF_SECONDS:
            proved = max(proved, on_trial + stood)
        if now < on_trial or proved >= on_trial + stood:
            on_trial, stood = now, 0
        steady_since = self.steady_since if steady else now - _SLACK_SECONDS
        proved = min(proved, now)
        assumed = min(self.assumed, proved)
        return ProvedTime(
            now, proved, steady_since, on_trial, stood, self.begun, assumed, self.ran + ran
        )


async def tick(service: Service) -> ProvedTime:
    global _last_tick
    log = service.log
    async with service.writer.exclusive():
        began, _last_tick = _last_tick, time.monotonic()
        ran = min(_last_tick - began, 2 * TICK_SECONDS)  # on some systems that clock jumps too
        stored = await log.mark(_MARK)
        state = ProvedTime(**orjson.loads(stored or "{}")).after(ran, time.time())
        if not stored:
            state = replace(state, proved=state.seen)
        first = await picking.first_time(log)
        if not state.begun:  # the clock may have been wrong from the start
            start = min(clock.seconds(first), state.proved) if first else state.proved
            state = replace(state, proved=start, assumed=start, begun=bool(first))
        if not log.damage:
            await log.set_mark(_MARK, orjson.dumps(asdict(state)).decode())
    return state


async def of(service: Service) -> float:
    return (await tick(service)).proved
