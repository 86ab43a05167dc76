"""Agent Skills."""

from __future__ import annotations

from buffer.api.request import READ, Remarks, Request
from buffer.records import Memory
from buffer.typed import TypedDict


class Kept(Remarks):
    skills: list[Memory]


class Skills(Request[Kept]):
    """The confirmed skills, newest first. `data.skill` is the name."""

    route, access = "skills", READ


class WrittenOut(TypedDict):
    notices: list[str]


class WriteSkills(Request[WrittenOut]):
    """Bring the skills' files and links in step with the log now."""

    route = "write-skills"
