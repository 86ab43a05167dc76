"""Which sources are scanned on a schedule, and how the last scan of each went."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from buffer import clock, state_file
from buffer.api.status import ScanReport
from buffer.config import Config
from buffer.home import Home
from buffer.records import Foreign

DEFAULT_INTERVAL = "5m"


def read(home: Home) -> dict[str, dict[str, str]]:
    """Each source that is on, with the variables that say where its files are."""
    return _read(home, "schedule")


def turn_on(home: Home, sources: Iterable[str], variables: dict[str, str]) -> None:
    _write(home, "schedule", read(home) | dict.fromkeys(sources, variables))


def turn_off(home: Home, sources: list[str]) -> None:
    _write(home, "schedule", {n: each for n, each in read(home).items() if n not in sources})


def interval(home: Home) -> float:
    return Config(home).duration("scan", "every", DEFAULT_INTERVAL)


def reports(home: Home) -> dict[str, ScanReport]:
    return _read(home, "reports")


def keep_reports(home: Home, new: list[ScanReport]) -> None:
    at = clock.now()
    kept = reports(home) | {each["source"]: each | {"at": at} for each in new}
    for report in kept.values():
        report["errors"] = home.without_redacted(report["errors"])
        report["not_understood_in"] = home.without_redacted(report.get("not_understood_in", []))
    _write(home, "reports", kept)


def _read(home: Home, name: str) -> Foreign:
    path = home.path("scans", f"{name}.json")
    remedy = "remove it and run `engram scan`"
    return state_file.read(path, lambda stored: dict(stored["sources"]), remedy) or {}


def _write(home: Home, name: str, sources: Mapping[str, object]) -> None:
    state_file.write(home.path("scans", f"{name}.json"), {"sources": sources})
