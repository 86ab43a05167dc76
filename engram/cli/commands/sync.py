"""`engram sync`"""

from __future__ import annotations

import os
import sys

from buffer.api.status import HomeStatus
from buffer.api.sync import SetUpSync, StopSync, Sync, Synced
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from buffer.errors import Refused, Unavailable
from buffer.home import Home
from buffer.phrases import plural
from engram.cli import shared

_LONGEST_URL = 8192


def sync(args: Args) -> None:
    shared.output(args, _with_progress(Sync()), _exchanged)


def setup(args: Args) -> None:
    from getpass import getpass

    from engram.features.sync.address import Address

    typed = args.words[0]
    if typed == "-":
        typed = getpass("URL: ") if sys.stdin.isatty() else sys.stdin.readline(_LONGEST_URL + 1)
    if len(typed) > _LONGEST_URL:
        raise Refused(f"the URL is over the limit of {_LONGEST_URL:,} characters")
    address = Address(typed)
    if not address.has_password and (password := os.environ.get("PGPASSWORD")):
        address = address.with_password(password)
    try:
        answer = _with_progress(SetUpSync(url=address.url))
    except Unavailable as error:
        if address.has_password or "password" not in str(error) or not sys.stdin.isatty():
            raise
        address = address.with_password(getpass(one_line(f"Password for {address}:") + " "))
        answer = _with_progress(SetUpSync(url=address.url))
    shared.output(args, answer, _exchanged)


def off(args: Args) -> None:
    shared.output(args, shared.do(StopSync(), timeout=None), lambda a: f"sync is {a['status']}")


def _with_progress(request: Sync | SetUpSync) -> Synced:
    from engram.cli.progress import watching_the_daemon

    def describe(status: HomeStatus) -> str:
        lag = status.get("sync")
        return f"at row {lag['row']:,} of the replica, {lag['pending']:,} to push" if lag else ""

    with watching_the_daemon(Home(), describe):
        return shared.do(request, timeout=None)


def _exchanged(answer: Synced) -> str:
    how = ", starting over because its rows had changed" if answer["started_over"] else ""
    counts = f"{plural(answer['pushed'], 'event')} pushed, {answer['pulled']:,} pulled"
    return one_line(f"synced with {answer['replica']}{how}: {counts}")


SYNC = Command(
    "Exchange events with the PostgreSQL replica now. The daemon also does, twice a minute.",
    sync,
    options=[JSON],
    subcommands={
        "setup": Command(
            "Join a replica, and sync. Leave the password out of the URL to be asked for it, "
            "or set PGPASSWORD, or give the URL on stdin. A remote server must have a certificate "
            "for its name, unless the URL has another sslmode.",
            setup,
            arguments="URL|-",
            options=[JSON],
            example="engram sync setup postgresql://me@db.example.com/engram",
        ),
        "off": Command(
            "Stop syncing and forget the URL. This home and the replica keep what they have.",
            off,
            options=[JSON],
            example="engram sync off",
        ),
    },
    example="engram sync",
)
