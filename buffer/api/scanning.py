"""What scans and imports of documents ask of the store."""

from __future__ import annotations

from buffer.api.request import Request, field
from buffer.api.writing import Results
from buffer.records import Draft
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class ScanDrafts(Request[Results]):
    """As `drafts`, but it waits for the index, since a search would."""

    route = "scan-drafts"

    drafts: Sequence[Draft] = field(None, checked_later=True)


class Has(TypedDict):
    has: bool


class ScanHas(Request[Has]):
    """Whether the log holds an event."""

    route = "scan-has"

    id: str = ""


class Whereabouts(TypedDict):
    folders: list[str]
    remotes: list[str]


class ScanFolders(Request[Whereabouts]):
    """Where projects lie: by their refs, and by where the shell hook last saw each."""

    route = "scan-folders"


class HistoryLine(TypedDict):
    id: str
    text: str
    key: str
    source: str
    at: float | None


class Known(TypedDict):
    known: dict[str, str]


class ScanCommands(Request[Known]):
    """Which lines of one history were recorded some other way, or purged, and why."""

    route = "scan-commands"

    commands: list[HistoryLine]


class Erased(TypedDict):
    erased: int


class ScanSettle(Request[Erased]):
    """Erase the commands that a history listed before the hook had recorded them."""

    route = "scan-settle"


class PutAway(TypedDict):
    memories: list[str]


class ScanPutAway(Request[PutAway]):
    """The exchanges that are forgotten or rejected, and all memories that are purged."""

    route = "scan-put-away"


class ScanAbsorb(Request[Erased]):
    """Erase the exchange of each key, if the one that it maps to has taken it in."""

    route = "scan-absorb"

    keys: dict[str, str]


class Retired(TypedDict):
    retired: int


class ScanRetire(Request[Retired]):
    """Hide these parts of exchanges, which their chats no longer have, until they are sent anew."""

    route = "scan-retire"

    keys: list[str]


class Sections(TypedDict):
    stored: int
    duplicate: int
    retired: int


class SaveDocuments(Request[Sections]):
    """Make each thread hold just these drafts, which have global keys."""

    route = "documents"

    documents: dict[str, list[Draft]] = field(None, checked_later=True)
