"""The distillation queue: its job, running it now, and its state."""

from __future__ import annotations

import asyncio
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

from buffer.api.distil import Distil
from buffer.api.status import DistilState, Report
from buffer.errors import Refused
from buffer.home import Home
from buffer.phrases import plural
from engram.features.distil.quality import REASONS
from engram.features.distil.queue import Queue
from engram.features.distil.settings import Settings, read_settings
from engram.service.registry import job, operation, problem, report

if TYPE_CHECKING:
    from engram.features.distil.distiller import Distiller
    from engram.service.core import Service


@cache
def _distiller(service: Service) -> Distiller:
    from engram.features.distil.distiller import Distiller

    return Distiller(service)


def _usable_settings(home: Home) -> Settings | None:
    try:
        return read_settings(home)
    except Refused:  # `distillation_state` reports it
        return None


@job("distillation", every_seconds=10)
async def work_through_the_queue(service: Service) -> None:
    """The settings are read before each prompt, so that a change holds at once."""
    while settings := _usable_settings(service.home):
        if not await _distiller(service).step(settings):
            break


@operation(Distil)
async def distil_now(service: Service, request: Distil) -> DistilState:
    """Without waiting for conversations to go quiet, or for the pause after a failure."""
    home = service.home
    if not read_settings(home):
        raise Refused(
            f"no chat model is set; name one as `model` in [distillation] of {home.config}"
        )
    await service.drainer.finish()
    await asyncio.to_thread(Queue(home).retry_now)
    _distiller(service).hurry = True
    try:
        await service.jobs[work_through_the_queue].finish()
    finally:
        _distiller(service).hurry = False
    return distillation_state(home)["distil"]


@report
def distillation_state(home: Home) -> Report:
    try:
        settings = read_settings(home)
    except Refused as refusal:
        remedy = "nothing is distilled, or sent anywhere, until that setting is mended"
        return {"problems": [problem(str(refusal), remedy)]}
    if not settings:
        return {}
    counts = Counter(Queue(home).counts())
    dropped = {reason: counts[reason] for reason in REASONS}
    state: DistilState = {
        "pending": counts["pending"],
        "failed": counts["failed"],
        "set_aside": counts["set_aside"],
        "unfinished": counts["unfinished"],
        "distilled": counts["distilled"],
        "notes": counts["notes"],
        "model": settings.model,
        "dropped": dropped,
        "summary": f"{settings.model}: {plural(counts['notes'], 'note')} "
        f"from {plural(counts['distilled'], 'exchange')}, "
        f"{sum(dropped.values()):,} dropped, {plural(counts['pending'], 'exchange')} waiting",
    }
    what = f"{settings.model} failed on {plural(state['failed'], 'exchange')}"
    if state["unfinished"]:
        what += f"; replies cut off, filtered or empty so far: {state['unfinished']:,}"
    remedy = "they are tried again later; `engram distil` does so now, and shows the cause"
    if state["set_aside"]:
        what += f"; {state['set_aside']:,} set aside"
        remedy = "`engram distil` tries them again and shows the cause; another model may do better"
    return {"distil": state, "problems": [problem(what, remedy)] if state["failed"] else []}
