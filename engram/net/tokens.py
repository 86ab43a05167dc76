"""Named bearer tokens. Only their hashes are kept; 256 random bits need no slow hash."""

from __future__ import annotations

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from buffer import caller, clock, locks, state_file
from buffer.errors import NotFound, Refused
from buffer.home import Home

_PREFIX = "engram_"


class Token(TypedDict):
    name: str
    read_only: bool
    created: str


class NewToken(Token):
    token: str


class _Stored(Token):
    sha256: str


def create(home: Home, name: str, *, read_only: bool) -> NewToken:
    """The only time that the token itself is known."""
    name = name.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,39}", name):
        raise Refused("a token's name is up to 40 letters, digits, dots, dashes and underscores")
    if name in (caller.PERSON, caller.UNKNOWN):
        raise Refused(f"a token's name is shown as the author, so it cannot be {name!r}")
    secret = _PREFIX + secrets.token_hex(32)
    token: Token = {"name": name, "read_only": read_only, "created": clock.now()}
    with _changing(home) as tokens:
        if any(each["name"] == name for each in tokens):
            raise Refused(f"there is already a token called {name}; revoke it first")
        tokens.append({**token, "sha256": _hash(secret)})
    return {**token, "token": secret}


def revoke(home: Home, name: str) -> None:
    with _changing(home) as tokens:
        kept = [each for each in tokens if each["name"] != name.strip().lower()]
        if kept == tokens:
            raise NotFound(f"there is no token called {name!r}; see `engram token list`")
        tokens[:] = kept


def listed(home: Home) -> list[Token]:
    return [
        Token(name=each["name"], read_only=each["read_only"], created=each["created"])
        for each in _read(home)
    ]


def holder(home: Home, secret: str) -> Token | None:
    """The file is read each time, so that revoking takes effect at once."""
    wanted = _hash(secret)
    return next((each for each in _read(home) if hmac.compare_digest(each["sha256"], wanted)), None)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _path(home: Home) -> str:
    return home.path("tokens.json")


def _read(home: Home) -> list[_Stored]:
    remedy = "remove it and make new tokens"
    return state_file.read(_path(home), lambda stored: list(stored["tokens"]), remedy) or []


@contextmanager
def _changing(home: Home) -> Iterator[list[_Stored]]:
    with locks.Held(home.path("tokens.lock")):
        yield (tokens := _read(home))
        state_file.write(_path(home), {"tokens": tokens})
