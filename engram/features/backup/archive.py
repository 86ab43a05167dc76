"""A home as one gzipped stream of JSON Lines."""

from __future__ import annotations

import gzip
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from typing import Any, BinaryIO

import apsw
import orjson

from buffer import clock, spool
from buffer.api.backup import Archived
from buffer.caller import CONFIRMED
from buffer.errors import Refused, Unavailable
from buffer.home import Home
from buffer.observation import check_draft
from engram.features.backup import encryption, profiles
from engram.features.backup.encryption import Unreadable
from engram.features.backup.staging import staged
from engram.service.drain import readable_drafts
from engram.store import foreign, log_format

VERSION, WITH_PROFILES = 1, 2  # so that any release opens an archive without profiles
EVENT, DRAFT, CONFIG, PROFILE = "event", "draft", "config", "profile"
_GZIP_MAGIC, _GZIP_BITS = b"\x1f\x8b", 31
_LONGEST_LINE = 16 * 1024 * 1024
# In a table, inline, dotted or commented out, and as any of TOML's four kinds of string.
API_KEY = re.compile(
    r"""(api_key["']?[ \t]*=[ \t]*)(?:("{3}|'{3})(?s:.*?)\2|"(?:\\.|[^"\\\n])*"|'.*?')"""
)

Progress = Callable[[str], object]


class Written(Archived):
    bytes: int
    notices: list[str]


def write(
    home: Home,
    path: str,
    passphrase: str | None,
    progress: Progress,
    extra: Sequence[profiles.Profile] = (),
) -> Written:
    """The archive takes the name `path` only once it has been read back whole."""
    faults: list[str] = []
    content = _compressed(_lines(home, faults, progress, extra))
    try:
        with staged(path) as file:
            file.writelines(encryption.encrypted(content, passphrase) if passphrase else content)
            counts = verify(unsealed(file, passphrase), progress)
    except (apsw.Error, Unreadable, UnicodeDecodeError) as error:
        raise Unavailable(
            f"no backup was written: {error}; check the home with `engram doctor`"
        ) from error
    notices = [f"Part of the spool was left out: {fault}." for fault in faults[:1]]
    return {**counts, "bytes": os.path.getsize(path), "notices": notices}


def is_encrypted(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(len(encryption.MAGIC))
    if start == encryption.MAGIC or start.startswith(_GZIP_MAGIC):
        return start == encryption.MAGIC
    if encryption.MAGIC.startswith(start) or _GZIP_MAGIC.startswith(start):
        raise Unreadable("it is cut short (truncated)")
    raise Unreadable("it is not an Engram backup (for an export, use `engram import`)")


def unsealed(file: BinaryIO, passphrase: str | None) -> BinaryIO:
    """The gzipped stream. It is decrypted as it is read, so no plain text reaches a disk."""
    return encryption.decrypted(file, passphrase) if passphrase else file


def verify(file: BinaryIO, progress: Progress) -> Archived:
    counts: Counter[str] = Counter()
    for number, (kind, value, _) in enumerate(records(file)):
        counts[kind] += 1
        counts[CONFIRMED] += kind in (EVENT, DRAFT) and value["body"].get("trust") == CONFIRMED
        if number % log_format.PAGE == 0:
            progress(f"checked {number:,} events")
    return {"events": counts[EVENT], "buffered": counts[DRAFT], "confirmed": counts[CONFIRMED]}


def records(file: BinaryIO) -> Iterator[tuple[str, Any, int]]:
    """Each record's kind, checked value and size. It raises at the end if any was missing."""
    file.seek(0)
    try:
        with gzip.open(file) as lines:
            _check_header(lines.readline(_LONGEST_LINE))
            number = 0
            while line := lines.readline(_LONGEST_LINE):
                [(kind, value)] = orjson.loads(line).items()
                if kind == "end" and value == number and not lines.read(1):
                    return
                number += 1
                yield kind, _checked(kind, value, number), len(line)
    except EOFError as error:
        raise Unreadable("it is cut short (truncated)") from error
    except (gzip.BadGzipFile, zlib.error, ValueError, AttributeError) as error:
        raise Unreadable("it is damaged") from error
    raise Unreadable("it is cut short (truncated)")


def profiles_in(file: BinaryIO) -> list[profiles.Profile]:
    return [value for _, value, _ in takewhile(lambda each: each[0] == PROFILE, records(file))]


def settings(home: Home) -> str | None:
    """`config.toml` without its credential. Like the home's others, that is in no archive."""
    if not os.path.exists(home.config):
        return None
    with open(home.config, encoding="utf-8-sig", errors="replace") as file:
        return API_KEY.sub(r'\1""', file.read())


def _check_header(line: bytes) -> None:
    if not line.startswith(b'{"engram_backup":'):
        raise Unreadable("it is not an Engram backup")
    if (found := orjson.loads(line)["engram_backup"]) not in (VERSION, WITH_PROFILES):
        raise Unreadable(f"it has format {found!r} and this Engram reads 1 and 2; upgrade Engram")


def _checked(kind: str, value: Any, number: int) -> Any:
    try:
        if kind == EVENT:
            return foreign.checked(value)
        if kind == DRAFT:
            check_draft(value)
        elif kind == PROFILE:
            profiles.check(value)
        elif kind != CONFIG or not isinstance(value, str):
            raise Refused("it is of no known kind")
    except Refused as error:
        raise Unreadable(f"record {number} is damaged: {error}") from error
    return value


def _lines(
    home: Home, faults: list[str], progress: Progress, extra: Sequence[profiles.Profile]
) -> Iterator[bytes]:
    yield _line({"engram_backup": WITH_PROFILES if extra else VERSION, "made": clock.now()})
    yield from (_line({PROFILE: each}) for each in extra)
    count = len(extra)
    if (config := settings(home)) is not None:
        yield _line({CONFIG: config})
        count += 1
    # The spool first: a file leaves it only once the log has its events.
    for path in spool.pending(home):
        found: list[str] = []
        for draft in readable_drafts(path, found):
            yield _line({DRAFT: draft})
            count += 1
        faults += [f"{path}: {fault}" for fault in found if os.path.exists(path)]
    # The log only grows, so reading to its end gives all of it as of that moment.
    if log_format.exists(home.log):
        with closing(log_format.open_for_reading(home.log)) as log:
            for page in log_format.pages(log):
                yield "".join(f'{{"{EVENT}":{line}}}\n' for _, line in page).encode()
                count += len(page)
                progress(f"wrote {count:,} events")
    yield _line({"end": count})


def _line(record: dict[str, object]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _compressed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(wbits=_GZIP_BITS)
    yield from map(compressor.compress, pieces)
    yield compressor.flush()
