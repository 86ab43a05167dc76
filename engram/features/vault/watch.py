"""When to look at a folder. Polling works on every filesystem, WSL's and network ones included."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engram.service.core import Service
    from engram.service.registry import Job

_FILES_A_SECOND = 1000  # which keeps polling near 1% of a core, whatever the folder's size
_PATIENCE_SECONDS = 1.0


class Watch:
    """The state of the `job` that calls `when_due`."""

    def __init__(self, service: Service, job: Job) -> None:
        self._job = job
        self.service = service
        self.size = 0  # files, at the last pass
        self._began = 0.0
        self._asked = True

    async def one_pass(self) -> None:
        raise NotImplementedError

    async def when_due(self) -> None:
        if self._asked or time.monotonic() - self._began > self.size / _FILES_A_SECOND:
            self._asked, self._began = False, time.monotonic()
            try:
                await self.one_pass()
            except Exception:
                self._asked = True  # or a skipped pass would clear the job's error
                raise

    async def now(self) -> None:
        self._asked = True
        await self.service.jobs[self._job].finish()

    async def briefly(self) -> None:
        """Ahead of a read, which a long pass or a hung disk must not hold up."""
        job = self.service.jobs[self._job]
        if job.busy and time.monotonic() - self._began > _PATIENCE_SECONDS:
            return
        self._asked = True
        await asyncio.wait([job.request()], timeout=_PATIENCE_SECONDS)
