"""Every recall leaves a trace, so that a person can see why an agent believed something."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from buffer import clock
from buffer.api.audit import Audit, Recall, Recalls
from buffer.api.request import Naming
from buffer.api.status import Report
from buffer.dates import parse_time
from buffer.home import Home
from buffer.phrases import local_time
from buffer.project import is_ref
from engram.index.schema import NEVER
from engram.recall import held
from engram.recall.reader import Reader
from engram.service import proved_time, scrubbing
from engram.service.registry import job, operation, report
from engram.service.target import target_of
from engram.service.tracer import DAMAGED, kept_since
from engram.store import incidents
from engram.store.lineage import ERASED
from engram.store.traces import Traces

if TYPE_CHECKING:
    from engram.service.core import Service

_EXCERPT = 200


@job("traces", every_seconds=2)
async def write_traces(service: Service) -> None:
    await service.tracer.flush()


@job("trace-expiry", every_seconds=3600)
async def expire_traces(service: Service) -> None:
    before = kept_since(service.home, await proved_time.of(service))
    if scrubbing.is_quick([service.tracer.path]) or scrubbing.is_due(service.home, "traces"):
        await service.tracer.use(Traces.check)
    await service.tracer.use(lambda traces: traces.expire(before))


@report
def check_keep(home: Home) -> Report:
    """So that a bad setting shows at once, and not at the next expiry."""
    kept_since(home, time.time())
    return {}


@operation(Audit)
async def audit(service: Service, request: Audit) -> Recalls:
    since, until = kept_since(service.home, time.time()), NEVER
    if request.since:
        since = max(since, clock.seconds(parse_time(request.since)))
    if request.until:
        until = clock.seconds(parse_time(request.until, end_of_day=True))
    versions: list[str] = []
    if request.memory:
        versions += (await target_of(service, Naming(id=request.memory))).lineage.versions
    found = await service.tracer.use(lambda traces: traces.newest(request, since, until, versions))
    await service.catch_up()
    notices = [
        f"The audit may lack recalls before {local_time(clock.stamp(each.time))}: {each.what}."
        for each in incidents.read(service.home)
        if each.what.startswith(DAMAGED) and each.time > since
    ]
    described = await service.indexer.read(lambda reader: _described(reader, found))
    return {"traces": described, "notices": notices}


def _described(reader: Reader, traces: list[Recall]) -> list[Recall]:
    """Traces hold ids only. The text comes from the index, so what is erased there is gone here."""
    ids = {hit["id"] for trace in traces for hit in trace["hits"]}
    today = held.excerpts(reader, ids, _EXCERPT)
    for trace in traces:
        if is_ref(trace["project"]):
            trace["project"] = reader.projects.name_of(trace["project"])
        for hit in trace["hits"]:
            hit["state"], hit["text"] = today.get(hit["id"], (ERASED, None))
    return traces
