"""Saving what a hook captured, as whoever works in that shell."""

from __future__ import annotations

import os

from buffer import caller, capture
from buffer.home import Home
from buffer.observation import draft
from buffer.project import find_repository, place_of, typed_place
from buffer.save import save

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Foreign


def save_captured(home: Home, fields: Foreign, folder: str, *, source: str) -> None:
    agent = caller.calling_agent()
    typed = os.environ.get("ENGRAM_PROJECT", "").strip()
    event = draft(
        fields | {"thread": caller.calling_thread(agent)},
        home,
        source=source,
        agent=agent or caller.PERSON,
        here=typed_place(typed) if typed else place_of(folder),
        global_key="key" in fields,
    )
    repository = find_repository(folder)
    if repository and (branch := repository.branch()):
        event["body"]["branch"] = capture.readable(branch)
    save(home, [event])
