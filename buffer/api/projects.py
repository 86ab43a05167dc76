"""Listing, renaming and merging projects."""

from __future__ import annotations

from buffer.api.request import READ, Remarks, Request
from buffer.typed import TypedDict


class Named(TypedDict):
    name: str
    refs: list[str]


class Sized(Named):
    memories: int


class Every(Remarks):
    projects: list[Sized]


class ListProjects(Request[Every]):
    """Names, sizes, and the remotes and folders behind each."""

    route, access = "projects", READ


class RenameProject(Request[Named]):
    """Change the name that people see and type."""

    route = "rename-project"

    project: str
    name: str


class MergeProjects(Request[Named]):
    """Make two projects one, for good."""

    route = "merge-projects"

    project: str
    into: str
