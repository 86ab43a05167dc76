"""What a tool is given: who is calling, where they stand, and a way to the service."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TypeVar

from buffer.api.request import Remarks, Request
from buffer.records import Foreign, Saved

A = TypeVar("A")
Read = TypeVar("Read", bound=Remarks)


class Call(ABC):
    """Tools run on a thread of their own, so these block. An `EngramError` reaches the model."""

    cycle = ""  # the one that the agent runs in, if that is known

    @abstractmethod
    def ask(self, request: Request[A], timeout: float = 60) -> A:
        """With `asker` and `here` added. A `project` may be a name or a path."""

    def read(self, request: Request[Read]) -> Read:
        """Likewise, but the files may answer where the daemon does not."""
        return self.ask(request)

    @abstractmethod
    def save(self, fields: Foreign) -> Saved:
        """A new memory, as evidence."""
