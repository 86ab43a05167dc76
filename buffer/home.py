"""Where Engram keeps its files."""

from __future__ import annotations

import os

from buffer.errors import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

_LONGEST_SOCKET_PATH = 100  # macOS allows 104 bytes, Linux 108


class Home:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
        chosen = root or os.environ.get("ENGRAM_HOME") or os.path.join(data, "engram")
        self.root = os.path.abspath(os.path.expanduser(chosen))
        self.log = self.path("log.db")
        self.index = self.path("index.db")
        self.spool = self.path("spool")
        self.rejected = self.path("spool", "rejected")
        self.config = self.path("config.toml")
        self.socket = self.path("daemon.sock")
        self.lock = self.path("daemon.lock")
        self.daemon_log = self.path("daemon.log")
        self.start_failure = self.path("daemon.failure")
        self.stopped = self.path("stopped")
        self.purged_keys = self.path("purged-keys")
        self.redactions = self.path("redactions.json")
        self.snapshot = self.path("snapshot.json")

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def without_redacted(self, value: T) -> T:
        """Text or JSON as it may be written here. With no redaction, this costs one `stat`."""
        if not os.path.exists(self.redactions):
            return value
        from buffer.redacted import cleaned, found_in, published, strings_in

        secrets = found_in(strings_in(value), published(self))
        return cleaned(value, secrets) if secrets else value

    def holds_redacted(self, value: object) -> bool:
        return self.without_redacted(value) is not value

    def socket_address(self) -> str:
        """The socket's path, through a short link when the real one would not fit."""
        if len(os.fsencode(self.socket)) <= _LONGEST_SOCKET_PATH:
            return self.socket
        import hashlib

        links = f"/tmp/engram-{os.getuid()}"  # not $TMPDIR: agents and sandboxes change it
        os.makedirs(links, mode=0o700, exist_ok=True)
        folder = os.lstat(links)
        if folder.st_uid != os.getuid() or folder.st_mode & 0o077:
            raise Unavailable(f"{links} is not private to you; remove it or shorten ENGRAM_HOME")
        link = os.path.join(links, hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16])
        try:
            os.symlink(self.root, link)
        except FileExistsError:
            pass
        return os.path.join(link, "daemon.sock")
