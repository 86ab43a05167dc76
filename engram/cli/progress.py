"""One line on stderr that says how long work is going."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from buffer import client
from buffer.api.status import HomeStatus
from buffer.api.upkeep import Status
from buffer.errors import EngramError
from buffer.home import Home

_PIPED_INTERVAL = 10


class Progress:
    """Rewritten in place on a terminal; elsewhere a new line now and then."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._last = time.monotonic()

    def show(self, text: str) -> None:
        if self._terminal:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text and time.monotonic() - self._last > _PIPED_INTERVAL:
            self._last = time.monotonic()
            print(text, file=sys.stderr)


@contextmanager
def progress_line() -> Iterator[Progress]:
    progress = Progress()
    try:
        yield progress
    finally:
        progress.show("")


@contextmanager
def watching_the_daemon(
    home: Home, describe: Callable[[HomeStatus], str] | None = None
) -> Iterator[None]:
    """Show the daemon's backlog while the caller waits on it."""
    done = threading.Event()

    def watch() -> None:
        with progress_line() as progress:
            while not done.wait(0.5):
                try:
                    progress.show((describe or backlog)(client.ask(home, Status(), timeout=2)))
                except EngramError:  # the call being waited on reports this
                    continue

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def wait_for_download(home: Home, patience: float) -> None:
    """Return when the model has arrived, or when nothing has arrived for `patience` seconds."""
    print("Downloading the search model, once.", file=sys.stderr)
    seen, deadline = None, time.monotonic() + patience
    with progress_line() as progress:
        while time.monotonic() < deadline:
            status = client.ask(home, Status())
            if status["model"]["state"] != "downloading":
                return
            if status["model"] != seen:
                seen, deadline = status["model"], time.monotonic() + patience
            progress.show(backlog(status))
            time.sleep(0.1)


def downloading(done: int, size: int) -> str:
    return f"downloading the model: {done / 1e6:.1f} of {size / 1e6:.1f} MB" if size else ""


def backlog(status: HomeStatus) -> str:
    model = status["model"]
    if model.get("size"):
        return downloading(model["downloaded"], model["size"])
    counts = {
        "buffered": status["spool"]["pending"],
        "to index": status["index"]["events"],
        "to embed": status["index"]["embedding"],
    }
    return ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
