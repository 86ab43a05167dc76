"""What a snapshot holds."""

from __future__ import annotations

from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.cycles import Summary


class Ram(TypedDict):
    total_bytes: int
    available_bytes: int


class Disk(TypedDict):
    path: str
    total_bytes: int
    free_bytes: int


class Port(TypedDict):
    port: int
    address: str
    pid: int | None
    program: str | None


class Checkout(TypedDict):
    root: str
    branch: str | None
    head: str | None
    upstream: str | None
    ahead: int | None
    behind: int | None
    staged: int
    modified: int
    untracked: int
    conflicted: int
    in_progress: str | None


class Health(TypedDict):
    running: bool
    health: str
    memories: int
    pending: int
    paused: bool
    problems: list[str]


class Facts(TypedDict):
    """A part that cannot be read is null, with its reason in `notices`."""

    host: str
    load: dict[str, float | None] | None  # over 1m, 5m and 15m, and the cores
    memory: Ram | None
    disk: Disk | None
    ports: list[Port] | None
    repository: Checkout | None
    engram: Health | None
    notices: list[str]


class Snapshot(Facts):
    at: str
    age_seconds: float
    cycles: list[Summary]
