"""The small JSON files in which features keep their settings and state. `v` is the format."""

from __future__ import annotations

from buffer import durable, wire
from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import TypeVar

    from buffer.records import Foreign

    T = TypeVar("T")

VERSION = 1


def read(path: str, convert: Callable[[Foreign], T], remedy: str) -> T | None:
    """`convert` of the fields, or None if there is no file. The error never quotes the content."""
    try:
        with open(path, "rb") as file:
            fields = {**wire.loads(file.read().removeprefix(b"\xef\xbb\xbf").strip())}
        if fields.pop("v") != VERSION:
            raise Refused(f"{path} was written by a newer Engram; upgrade Engram")
        return convert(fields)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise Refused(f"{path} is damaged; {remedy}") from None


def write(path: str, fields: Mapping[str, object]) -> None:
    # A byte of a file's name that is not UTF-8 becomes a JSON escape, and so reads back the same.
    durable.write_file(path, wire.dumps({"v": VERSION, **fields}).encode(errors="backslashreplace"))
