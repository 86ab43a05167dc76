"""When automatic capture was paused. Past pauses are kept, for scanners that read history later."""

from __future__ import annotations

import time

from buffer import clock, state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.api.status import CaptureState
    from buffer.home import Home
    from buffer.records import Foreign

    Pause = tuple[float, float]  # epoch seconds

UNTIL_RESUMED = float("inf")


def read(home: Home) -> list[Pause]:
    """A file that cannot be understood is refused, so that nothing is captured against it."""

    def spans(stored: Foreign) -> list[Pause]:
        return [(float(start), float(end or UNTIL_RESUMED)) for start, end in stored["pauses"]]

    return state_file.read(_path(home), spans, "nothing is captured until you remove it") or []


def covering(pauses: list[Pause], moment: float) -> Pause | None:
    return next((pause for pause in pauses if pause[0] <= moment < pause[1]), None)


def current(home: Home) -> Pause | None:
    return covering(read(home), time.time())


def summary(home: Home) -> CaptureState:
    start, end = current(home) or (None, UNTIL_RESUMED)
    return {
        "paused": start is not None,
        "since": clock.stamp(start) if start else None,
        "until": None if end == UNTIL_RESUMED else clock.stamp(end),
    }


def pause(home: Home, seconds: float = UNTIL_RESUMED) -> None:
    """Start a pause, or give the present one a new end."""
    pauses, now = read(home), time.time()
    present = covering(pauses, now)
    changed = (present[0] if present else now, now + seconds)
    _write(home, [*(each for each in pauses if each != present), changed])


def resume(home: Home) -> bool:
    """Whether there was a pause to end."""
    pauses, now = read(home), time.time()
    if not any(end > now for _, end in pauses):
        return False
    _write(home, [(start, min(end, now)) for start, end in pauses])
    return True


def _write(home: Home, pauses: list[Pause]) -> None:
    listed = [(start, None if end == UNTIL_RESUMED else end) for start, end in pauses]
    state_file.write(_path(home), {"pauses": listed})


def _path(home: Home) -> str:
    return home.path("pauses.json")
