"""The Telegram bot's part in `status`, and in a purge."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from buffer import clock
from buffer.api.status import Fault, Report, TelegramState
from buffer.home import Home
from emitters.telegram import receipts, reminders, settings, state
from engram.service.redacting import clear_own_files
from engram.service.registry import Erasure, eraser, problem, report
from engram.store import memory_ids

if TYPE_CHECKING:
    from engram.service.core import Service

_RECENT_SECONDS = 3600


@report
def telegram(home: Home) -> Report:
    if not settings.is_set_up(home):
        return {}
    chosen, known, pid = settings.load(home), state.load(home), state.running_pid(home)
    faults = list(known.faults.values()) if pid is not None else []
    problems = [problem(fault["problem"], fault["remedy"]) for fault in faults]
    condition = faults[0]["kind"] if faults else "connected" if known.connected else "connecting"
    if pid is None:
        condition = "stopped"
        remedy = "run `engram telegram` or `engram install --service`; messages wait for 24 hours"
        problems.append(problem("the Telegram bot is not running", remedy))
    if not chosen.owner:
        problems.append(problem("the Telegram bot has no owner", "run `engram telegram setup`"))
    section: TelegramState = {
        "summary": f"@{chosen.bot}, {condition}{'' if faults else _lately(known.last_fault)}",
        "state": condition,
        "pid": pid,
        "bot": chosen.bot,
        "paired": bool(chosen.owner),
        "last_fault": known.last_fault,
    }
    return {"telegram": section, "problems": problems}


def _lately(fault: Fault | None) -> str:
    """Two programs on one token win by turns, so a status can fall between two conflicts."""
    if fault and (ago := time.time() - clock.seconds(fault["since"])) < _RECENT_SECONDS:
        return f" ({fault['kind']} {ago // 60:.0f} min ago)"
    return ""


@eraser
async def erase_receipts(service: Service, erasure: Erasure) -> None:
    for memory in await memory_ids.of_events(service.log, erasure.ids):
        receipts.remove(service.home, memory)
        reminders.remove(service.home, memory)
    await clear_own_files(service.home, state.clear_redacted, receipts.clear_redacted)
