"""Lock files. The kernel drops a lock with its holder, so none is ever stale."""

from __future__ import annotations

import fcntl
import os
import time

from buffer import durable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PAUSE = 0.01


class Held:
    """Waits for the lock, after calling `on_wait`, and holds it for a `with` block."""

    def __init__(self, path: str, on_wait: Callable[[], object] = lambda: None) -> None:
        durable.make_folder(os.path.dirname(path))
        self._lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            try:
                on_wait()
                fcntl.flock(self._lock, fcntl.LOCK_EX)
            except BaseException:
                self.release()
                raise

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        os.close(self._lock)


def take(path: str, seconds: float = 0.1) -> int | None:
    """The descriptor that holds the lock, whose file now names our pid, or None if it is taken."""
    lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(round(seconds / _PAUSE)):  # someone asking for the pid holds it for a moment
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_PAUSE)
        else:
            os.ftruncate(lock, 0)
            os.write(lock, str(os.getpid()).encode())
            return lock
    os.close(lock)
    return None


def holder(path: str) -> int | None:
    """The pid of the process that holds the lock. 0 until it has written that."""
    try:
        with open(path, "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(lock.read() or 0)
    except (FileNotFoundError, NotADirectoryError):
        pass
    return None
