"""Taking in an export or a backup."""

from __future__ import annotations

from buffer.api.request import REQUIRED, Request, field
from buffer.records import Draft, Event
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Taken(TypedDict, total=False):
    added: int
    known: int
    demoted: int
    left_out: int
    proposed: int
    unmerged: int


class Imported(Taken):
    """Of all the batches together."""

    notices: list[str]


class Import(Request[Taken]):
    """Add another home's events. They keep their trust only for a person."""

    route = "import"

    events: Sequence[Event] = field(REQUIRED, checked_later=True)


class RestoreDrafts(Request[Taken]):
    """The writes that were still in the spool when a backup was made, trusted as in an import."""

    route = "restore-drafts"

    drafts: Sequence[Draft] = field(REQUIRED, checked_later=True)


class Archived(TypedDict):
    """What a backup holds."""

    events: int
    buffered: int
    confirmed: int
