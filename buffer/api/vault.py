"""Folders of notes, the mirror, and promotion."""

from __future__ import annotations

from buffer.api.request import Remarks, Request, hits
from buffer.api.status import MirrorState, VaultState
from buffer.records import Memory
from buffer.typed import TypedDict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NotRequired


class AddVault(Request[VaultState]):
    """Index a folder of notes, and follow it."""

    route = "add-vault"

    path: str


class Dropped(TypedDict):
    path: str
    status: str
    notes: NotRequired[int]
    note: NotRequired[str]


class RemoveVault(Request[Dropped]):
    """Stop following a folder, and hide its notes."""

    route = "remove-vault"

    path: str


class Followed(TypedDict):
    vaults: list[VaultState]
    mirror: MirrorState | None


class ListVaults(Request[Followed]):
    """The vaults and the mirror, brought up to date."""

    route = "vaults"


class StartMirror(Request[MirrorState]):
    """Keep a Markdown file of each deliberate memory in a folder."""

    route = "start-mirror"

    path: str


class StopMirror(Request[Dropped]):
    """Its files stay."""

    route = "stop-mirror"


class Promoted(TypedDict):
    status: str
    path: str
    ids: list[str]


class Promote(Request[Promoted]):
    """Write memories into a note in a vault, which then stands for them."""

    route = "promote"

    ids: Sequence[str] = ()
    last: bool = False
    to: str = ""
    title: str = ""


class Candidate(Memory):
    reasons: list[str]


class Candidates(Remarks):
    hits: list[Candidate]


class SuggestPromotions(Request[Candidates]):
    """What is often recalled, was found useful, or is a person's ruling that has stood a while."""

    route = "suggest-promotions"

    project: str = ""
    limit: int = hits()
