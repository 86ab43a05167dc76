"""The open tasks and appointments, listed apart so that finished and past ones cost no read."""

from __future__ import annotations

from datetime import UTC

from buffer.dates.schedule import finished, schedule_in
from buffer.kinds import DATED_KINDS
from engram.index.schema import NEVER
from engram.store.lineage import CURRENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    import apsw

    from engram.store.lineage import Version

_LATEST_ZONE_SECONDS = 86_400  # a date ends at another moment for each reader


def project(db: apsw.Connection, versions: list[Version], known_up_to: int) -> None:
    db.executemany(
        "DELETE FROM agenda WHERE seq = ?",
        [(each.event["seq"],) for each in versions if each.event["seq"] <= known_up_to],
    )
    db.executemany(
        "INSERT INTO agenda VALUES (?, ?)",
        [(each.event["seq"], _lapses(each)) for each in versions if _is_open(each)],
    )


def _is_open(version: Version) -> bool:
    dated = version.state == CURRENT and version.body["kind"] in DATED_KINDS
    return dated and not finished(version.body.get("data", {}))


def _lapses(version: Version) -> float:
    """A task waits until it is done, but an appointment passes."""
    schedule = schedule_in(version.body.get("data", {}))
    if version.body["kind"] == "task" or schedule is None or schedule.every:
        return NEVER
    return schedule.ends(UTC) + _LATEST_ZONE_SECONDS
