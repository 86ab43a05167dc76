"""Each event's row holds a checksum, because SQLite reads a flipped bit as good.

Store an event with `INSERT` and a new body with `SET_BODIES`; both take `rows(events)`. The sum
is made from the event in hand and never from the stored row, so a write cannot bless damage.
"""

from __future__ import annotations

from zlib import crc32

import apsw

from buffer.errors import Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from buffer.records import Event

    Row = tuple[str, str, int, str, str | None, str, int]

COLUMNS = "id, type, v, time, memory, body"
_OF_ROW = f"crc32(CAST(concat({COLUMNS}) AS BLOB))"
IS_SOUND = f"checksum IS {_OF_ROW}"
_COMPLAINT = "event %d does not match its checksum"
UNSOUND = f"format('{_COMPLAINT}', seq)"
# Format 1 had none. A row that is plainly damaged gets one that cannot match.
OF_FORMAT_1 = f"iif(json_valid(body) AND length(id) = 32 AND length(time) = 27, {_OF_ROW}, -1)"
INSERT = f"""
INSERT OR IGNORE INTO events ({COLUMNS}, checksum)
SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6
FROM jsonb_each(?) RETURNING seq
"""
SET_BODIES = """
UPDATE events SET body = value ->> 5, checksum = value ->> 6
FROM jsonb_each(?) WHERE events.id = value ->> 0
"""


class Mismatch(Unavailable, apsw.CorruptError):
    """Callers meet it as they would damage that SQLite found."""


def verified(expression: str) -> str:
    """SQL for `expression`, which raises on a damaged row."""
    return f"CASE WHEN {IS_SOUND} THEN {expression} ELSE mismatch(seq) END"


def register(db: apsw.Connection, path: str) -> None:
    def mismatch(*position: object) -> None:
        raise Mismatch(damaged(path, _COMPLAINT % position))

    db.create_scalar_function("crc32", crc32, 1, deterministic=True)  # type: ignore[arg-type]
    db.create_scalar_function("mismatch", mismatch, 1)


def damaged(path: str, cause: object) -> str:
    if isinstance(cause, Mismatch):
        return str(cause)
    return f"{path} is damaged ({' '.join(str(cause).split())})"


def of(columns: Iterable[object]) -> int:
    return crc32("".join([str(each) for each in columns if each is not None]).encode())


def row(event: Event) -> Row:
    import orjson  # too slow an import for hooks, which only read

    memory, body = event["body"].get("memory"), orjson.dumps(event["body"]).decode()
    columns = event["id"], event["type"], event["v"], event["time"], memory, body
    return *columns, of(columns)


def rows(events: Iterable[Event]) -> str:
    import orjson

    return orjson.dumps([row(event) for event in events]).decode()
