"""JSON Lines as people save them, with errors that name the line."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

from buffer.errors import Refused
from buffer.records import Foreign

T = TypeVar("T")
MAX_LINE_CHARACTERS = 4 * 1024 * 1024


def read_objects(path: str, convert: Callable[[Foreign], T]) -> Iterator[T]:
    """`convert` of each line's object. `-` is standard input."""
    name = "standard input" if path == "-" else path
    source = sys.stdin.fileno() if path == "-" else path
    with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            try:
                if line.strip():
                    yield convert(_parse(line))
            except Refused as error:
                raise Refused(f"{name}, line {number}: {error}") from error


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise Refused(f"not plain JSON: {written[:30]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def _parse(line: str) -> Foreign:
    if len(line) >= MAX_LINE_CHARACTERS:
        raise Refused(f"the line is over the limit of {MAX_LINE_CHARACTERS >> 20} MiB")
    if "\0" in line:
        raise Refused("it holds NUL bytes: the file is binary or UTF-16; save it as UTF-8")
    try:
        line.encode()
        value = _DECODER.decode(line)
    except UnicodeEncodeError as error:
        raise Refused(f"not UTF-8 at column {error.start + 1}; save the file as UTF-8") from error
    except json.JSONDecodeError as error:
        if line.lstrip().startswith("["):
            raise Refused("expected one JSON object a line, not a list; try `jq -c .[]`") from error
        raise Refused(f"not valid JSON: {error.msg} at column {error.pos + 1}") from error
    except (ValueError, RecursionError) as error:
        raise Refused(f"not usable JSON: {error}") from error
    if not isinstance(value, dict):
        raise Refused(f"expected one JSON object a line, not a {type(value).__name__}")
    return value
