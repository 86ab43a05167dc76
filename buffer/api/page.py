"""Opening and closing the web page."""

from __future__ import annotations

from buffer.api.request import Request, field
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired


class Link(TypedDict):
    url: str
    read_only: bool
    expires_in: int
    file: NotRequired[str]


class OpenPage(Request[Link]):
    """A one-time link. The browser that follows it acts as this caller, and no more."""

    route = "ui"

    port: int = field(0, between=(0, 65535))
    file: bool = False


class Closed(TypedDict):
    status: str


class ClosePage(Request[Closed]):
    """End every session."""

    route = "ui-close"
