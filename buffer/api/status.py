"""The status of a home, section by section."""

from __future__ import annotations

from buffer.records import Problem
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired


class Summarised(TypedDict):
    summary: str


class SpoolState(TypedDict):
    pending: int
    oldest_seconds: float
    rejected: int


class EmbeddingProgress(TypedDict):
    done: float  # the share of the text that has come since nothing was waiting
    seconds_left: int


class IndexState(TypedDict):
    pending: int
    events: int
    embedding: int
    progress: NotRequired[EmbeddingProgress]


class ModelState(TypedDict):
    name: str | None
    state: str
    downloaded: NotRequired[int]
    size: NotRequired[int]


class CaptureState(TypedDict):
    paused: bool
    since: str | None
    until: str | None
    summary: NotRequired[str]


class DamageState(Summarised):
    incidents: list[str]


class DistilState(Summarised):
    model: str
    pending: int
    failed: int
    set_aside: int
    unfinished: int
    distilled: int
    notes: int
    dropped: dict[str, int]


class VaultState(TypedDict):
    path: str
    notes: int
    missing: bool
    faults: list[str]


class VaultsState(Summarised):
    notes: int
    vaults: list[VaultState]


class MirrorState(TypedDict):
    path: str
    files: int
    missing: bool
    faults: list[str]
    summary: NotRequired[str]


class ScanReport(TypedDict):
    source: str
    files: int
    unchanged: int
    found: int
    stored: int
    retired: int
    skipped: int
    reasons: dict[str, int]
    dropped: int
    notices: list[str]
    failed: int
    errors: list[str]
    format_changed: bool
    not_understood: NotRequired[int]
    not_understood_in: NotRequired[list[str]]
    at: NotRequired[str]
    scheduled: NotRequired[bool]


class ScansState(Summarised):
    sources: list[ScanReport]


class SyncState(Summarised):
    replica: str
    state: str
    pending: int
    row: int
    synced: str | None
    lag_seconds: float | None
    error: str | None


class Fault(TypedDict):
    kind: str
    problem: str
    remedy: str
    since: str


class TelegramState(Summarised):
    state: str
    pid: int | None
    bot: str
    paired: bool
    last_fault: Fault | None


class Report(TypedDict, total=False):
    """What features add. Their problems join the home's own, and set its health."""

    problems: list[Problem]
    capture: CaptureState
    damage: DamageState
    distil: DistilState
    mirror: MirrorState
    scans: ScansState
    sync: SyncState
    telegram: TelegramState
    vault: VaultsState


class HomeStatus(Report):
    running: bool
    pid: int | None
    health: Literal["ok", "degraded", "failing"]
    memories: int
    spool: SpoolState
    index: IndexState
    home: str
    version: NotRequired[str]
    model: NotRequired[ModelState]
