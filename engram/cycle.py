"""A cycle, for the Python client."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from buffer import cycles
from buffer.home import Home


class Cycle:
    """From `Engram.cycle` or `Engram.join_cycle`. `buffer.cycles` has the errors that it raises."""

    def __init__(
        self, home: Home, cycle_id: str, agent: str | None, remember: Callable[[str], object]
    ) -> None:
        self.id = cycle_id
        self._home, self._agent, self._remember = home, agent, remember

    @property
    def env(self) -> dict[str, str]:
        """The environment for a step that runs as a process."""
        return os.environ | {cycles.CYCLE_VARIABLE: self.id, "ENGRAM_HOME": self._home.root}

    def put(self, key: str, value: object, *, step: str | None = None) -> None:
        """`value` is text or plain JSON."""
        step = step or os.environ.get(cycles.STEP_VARIABLE) or self._agent
        cycles.put(self._home, self.id, key, value, step)

    def get(self, key: str) -> Any:
        return cycles.get(self._home, self.id, key)

    def entries(self) -> list[cycles.Entry]:
        """Each key's newest value, newest first."""
        return cycles.entries(self._home, self.id)

    def end(self, remember: str | None = None) -> None:
        """Only the text given here becomes a memory."""
        cycles.end(self._home, self.id, lambda: remember is None or self._remember(remember))
