"""A private page that leads on to a login link, since every user can see a program's arguments."""

from __future__ import annotations

import contextlib
import html
import secrets
import time
from pathlib import Path

from buffer import durable
from buffer.home import Home

_NAME = "engram-login-{}.html"
_NAME_BYTES = 8
_PAGE = (
    '<!doctype html><meta charset="utf-8"><title>Engram</title>'
    '<meta http-equiv="refresh" content="0; url={0}"><a href="{0}">Open Engram</a>\n'
)


def write(home: Home, link: str) -> str:
    name, page = _NAME.format(secrets.token_hex(_NAME_BYTES)), _PAGE.format(html.escape(link))
    visible, fallback = (str(folder / name) for folder in _folders(home))
    try:
        durable.write_file(visible, page.encode())
    except OSError:
        durable.write_file(fallback, page.encode())
        return fallback
    return visible


def remove(path: str) -> None:
    with contextlib.suppress(OSError):  # its link is dead by now
        durable.remove(path)


def remove_older(home: Home, seconds: float) -> None:
    """Those that a killed daemon left."""
    for folder in _folders(home):
        with contextlib.suppress(OSError):
            for path in folder.glob(_NAME.format("[0-9a-f]" * 2 * _NAME_BYTES)):
                if path.stat().st_mtime < time.time() - seconds:
                    remove(str(path))


def _folders(home: Home) -> tuple[Path, Path]:
    """A browser in a snap can read neither /tmp nor the hidden folders of the user's home."""
    return Path.home(), Path(home.path())
