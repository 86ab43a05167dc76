"""A long file in the user's own folder, which appears whole or not at all, even after SIGKILL.

On Linux it has no name until it is done. Elsewhere it has a hidden one, locked while its writer
lives, and the next writer in that folder clears those that are not locked.
"""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from buffer import durable

_MARK = r"\.[0-9a-f]{8}" + re.escape(durable.PARTIAL_SUFFIX)


@contextmanager
def staged(path: str) -> Iterator[BinaryIO]:
    """A private file to write and read back. It replaces `path` if the block ends well."""
    folder, name = os.path.split(path)
    _clear_abandoned(folder, name)
    hidden = os.path.join(folder, f".engram.{os.urandom(4).hex()}{durable.PARTIAL_SUFFIX}")
    nameless = _open_nameless(folder)
    try:
        descriptor = nameless or os.open(hidden, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "w+b") as file:
            with suppress(OSError):  # some network disks have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            durable.sync(descriptor)
            if nameless:  # a link cannot replace a file
                _link(nameless, hidden if os.path.lexists(path) else path)
            if not nameless or os.path.exists(hidden):
                os.replace(hidden, path)
    finally:
        durable.remove(hidden)
    durable.sync_folder(folder)


def _open_nameless(folder: str) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # not on every kind of disk
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600)
    return None


def _link(descriptor: int, path: str) -> None:
    # Python follows the link only when given a folder's descriptor, which an absolute path ignores.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _clear_abandoned(folder: str, name: str) -> None:
    """Version 1 named its partial files after the archive."""
    abandoned = re.compile(rf"\.engram{_MARK}|\.?{re.escape(name)}(?:{_MARK})+")
    for found in filter(abandoned.fullmatch, os.listdir(folder)):
        with suppress(OSError), open(os.path.join(folder, found), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.unlink(file.name)
