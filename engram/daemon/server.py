"""The daemon's life: open the service, listen, run the scheduler, and stop cleanly."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
from collections.abc import Sequence
from logging.handlers import RotatingFileHandler

from aiohttp import web
from aiohttp.http import HttpProcessingError

import engram.features.every
import engram.web.serving  # noqa: F401
from buffer import durable, policy
from buffer.errors import Refused
from buffer.home import Home
from engram.daemon.http import make_app
from engram.daemon.network import open_port
from engram.daemon.schedule import Schedule
from engram.daemon.upgrade import is_reinstalled, making_way
from engram.net import listeners
from engram.net.callers import local_callers
from engram.service.core import Service
from engram.service.worker import logger

_WATCH_SECONDS = 1


async def serve(
    home: Home, *, detached: bool, listen: str | None, host_names: Sequence[str]
) -> None:
    _start_logging(home, detached)
    service = Service(home)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, service.stopping.set)
    await service.open()
    try:
        await open_port(service, listen, host_names)
    except Refused:
        await service.close()
        raise
    app = make_app(service, making_way(service), local_callers)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    durable.remove(home.socket)
    await web.UnixSite(runner, home.socket_address(), backlog=1024).start()
    os.chmod(home.socket, 0o600)
    durable.remove(home.start_failure)
    schedule = Schedule(service)
    logger.info("serving %s", home.root)
    await _until_stopped_or_displaced(service, schedule)
    schedule.stop()
    await asyncio.gather(runner.cleanup(), listeners.close_all())
    await service.close()


async def _until_stopped_or_displaced(service: Service, schedule: Schedule) -> None:
    """If its files are deleted or replaced, a daemon makes way for one that opens the new ones."""
    home = service.home

    def held_files() -> list[int]:
        return [os.stat(path).st_ino for path in (home.lock, home.socket) if os.path.exists(path)]

    ours = held_files()
    stopping = asyncio.create_task(service.stopping.wait())
    while not stopping.done() and held_files() == ours and not service.log.displaced:
        if is_reinstalled():
            logger.info("stopping, because Engram was reinstalled or removed")
            break
        schedule.follow_clock()
        await asyncio.wait([stopping], timeout=_WATCH_SECONDS)
    service.stopping.set()
    if held_files() == ours:
        durable.remove(home.socket)


class _MaskingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return policy.mask(super().format(record))[0]


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request is quoted in its error, with any session, cookie or query in it."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _start_logging(home: Home, detached: bool) -> None:
    file = RotatingFileHandler(home.daemon_log, maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    handlers: list[logging.Handler] = [file] if detached else [file, logging.StreamHandler()]
    for handler in handlers:
        handler.setFormatter(_MaskingFormatter("%(asctime)s %(levelname)s %(message)s"))
        handler.addFilter(_is_our_fault)
    logging.basicConfig(level=logging.WARNING, handlers=handlers)
    logger.setLevel(logging.INFO)
