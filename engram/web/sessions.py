"""One-time login links, and the sessions that they start. They live in the daemon's memory."""

from __future__ import annotations

import hmac
import secrets
import time
from dataclasses import dataclass, field

from buffer.api.request import Outcome
from engram.web import login_file

LINK_SECONDS = 300
SESSION_SECONDS = 12 * 3600
LINGER_SECONDS = 24 * 3600  # in which a late link or page is told what to do, on an open port


@dataclass
class Session:
    """Browsers send a host's cookies to all its ports. So that no other local server is sent
    this one, it is bound to a path that cannot be guessed, and every page lies under that path.
    """

    person: bool
    asker: str
    expires: float
    path: str = field(default_factory=lambda: secrets.token_hex(8))
    cookie: str = field(default_factory=secrets.token_urlsafe)
    csrf: str = field(default_factory=secrets.token_urlsafe)
    outcome: Outcome | None = None  # of the last change, until the next page shows it
    skipped: list[str] = field(default_factory=list)  # in review, in that order

    @property
    def root(self) -> str:
        return f"/{self.path}/"


class Sessions:
    def __init__(self) -> None:
        self._invited: dict[str, Session] = {}
        self._started: dict[str, Session] = {}
        self._files: dict[str, str] = {}  # by the code that each holds
        self._last_end = 0.0

    def invite(self, *, person: bool, asker: str) -> str:
        code = secrets.token_hex(24)
        self._invited[code] = Session(person, asker, time.time() + LINK_SECONDS)
        return code

    def keep_file(self, code: str, path: str) -> None:
        """It is removed when its link is used or withdrawn."""
        self._files[code] = path

    def remove_file(self, code: str) -> None:
        if path := self._files.pop(code, None):
            login_file.remove(path)

    def remove_files(self) -> None:
        for code in list(self._files):
            self.remove_file(code)

    def start(self, code: str) -> Session | None:
        self._drop_expired()
        self.remove_file(code)
        if session := self._invited.pop(code, None):
            session.expires = time.time() + SESSION_SECONDS
            self._started[session.path] = session
        return session

    def find(self, path: str, cookie: str) -> Session | None:
        self._drop_expired()
        session = self._started.get(path)
        return session if session and matches(cookie, session.cookie) else None

    def end(self, session: Session) -> None:
        self._started.pop(session.path, None)
        self._last_end = time.time()

    def end_all(self) -> None:
        self.remove_files()
        self._invited.clear()
        self._started.clear()
        self._last_end = 0

    def in_use(self) -> bool:
        self._drop_expired()
        lingering = time.time() < self._last_end + LINGER_SECONDS
        return bool(self._invited or self._started) or lingering

    def _drop_expired(self) -> None:
        for held in (self._invited, self._started):
            for key in [key for key, each in held.items() if each.expires <= time.time()]:
                self._last_end = max(self._last_end, held.pop(key).expires)


def matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
