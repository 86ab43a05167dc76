"""Running the features' jobs at their intervals, whatever the clock does."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.interval import IntervalTrigger

from buffer import policy
from engram.service.core import Service
from engram.service.registry import JOBS
from engram.service.worker import Worker

_FIRST_JOBS_AFTER = timedelta(seconds=2)  # the first search comes first
_WARM_POLICY_AFTER = timedelta(seconds=30)  # so that no write has to wait for the vendor rules


class _Every(IntervalTrigger):  # type: ignore[misc]
    """Counts from now, or the scheduler would list every run that a jump of years has missed."""

    def get_next_fire_time(self, _previous: datetime | None, now: datetime) -> datetime:
        return now + timedelta(seconds=self.interval_length)


class Schedule:
    def __init__(self, service: Service) -> None:
        # Unlimited grace, so that after a sleep each job runs once. The frequent drain job is what
        # wakes the scheduler to notice.
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = AsyncIOScheduler(job_defaults=defaults, timezone=UTC)
        self._now = datetime.now(UTC)
        first = self._now + _FIRST_JOBS_AFTER
        for run, (_, seconds) in JOBS.items():
            every = _Every(seconds=seconds, timezone=UTC)
            self._scheduler.add_job(_request, every, [service.jobs[run]], next_run_time=first)
        self._scheduler.add_job(policy.warm, "date", run_date=self._now + _WARM_POLICY_AFTER)
        self._scheduler.start()

    def follow_clock(self) -> None:
        """Runs are planned by the wall clock, so setting it back would put them all off."""
        before, self._now = self._now, datetime.now(UTC)
        if self._now < before:
            for job in self._scheduler.get_jobs():
                job.modify(next_run_time=job.next_run_time - (before - self._now))

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)


async def _request(worker: Worker) -> None:
    if not worker.busy:
        worker.request()
