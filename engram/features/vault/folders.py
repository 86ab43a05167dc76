"""`vaults.json`: the vaults and the mirror, and what was last seen in each."""

from __future__ import annotations

import os
from copy import deepcopy
from pathlib import PurePath
from typing import TypedDict, cast

from buffer import policy, state_file
from buffer.api.status import MirrorState, VaultState
from buffer.config import Config
from buffer.errors import Refused
from buffer.home import Home
from buffer.records import Foreign

_FILE = "vaults.json"
_MOST_FAULTS = 10


class Seen(TypedDict):
    notes: int
    missing: bool
    faults: list[str]
    identity: str  # of the folder, which differs while its disk is unmounted


class Folders:
    """The daemon alone changes it, and never awaits between reading and saving."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.path(_FILE)
        self._saved = state_file.read(self._path, _contents, "mend or remove it")
        self.vaults, self.mirror = deepcopy(self._saved) or ({}, None)

    @property
    def mirror_path(self) -> str:
        return self.mirror["path"] if self.mirror else ""

    def in_mirror(self, path: str) -> bool:
        return bool(self.mirror) and within(path, self.mirror_path)

    def states(self) -> list[VaultState]:
        return [
            VaultState(path=path, notes=it["notes"], missing=it["missing"], faults=it["faults"])
            for path, it in self.vaults.items()
        ]

    def save(self) -> None:
        if (self.vaults, self.mirror) != self._saved:
            state_file.write(self._path, {"vaults": self.vaults, "mirror": self.mirror or {}})
            self._saved = deepcopy((self.vaults, self.mirror))

    def checked(self, given: str) -> str:
        """The real path of a folder that may be a vault or the mirror."""
        if not os.path.isabs(given):
            raise Refused(f"{given} is not an absolute path")
        if reason := policy.denied(given, Config(self._home).denied_globs()):
            raise Refused(f"{given} is a denied path: {reason}")
        path = os.path.realpath(given)
        if within(path, os.path.realpath(self._home.root)):
            raise Refused(f"{path} is inside Engram's home; choose a folder of your own")
        if os.path.exists(path) and not os.path.isdir(path):
            raise Refused(f"{path} is not a folder")
        return path


def _contents(kept: Foreign) -> tuple[dict[str, Seen], MirrorState | None]:
    return dict(kept["vaults"]), cast("MirrorState", dict(kept["mirror"])) or None


def fit_to_keep(faults: list[str]) -> list[str]:
    more = [f"and {len(faults) - _MOST_FAULTS} more"] if len(faults) > _MOST_FAULTS else []
    named = (each.encode(errors="replace").decode() for each in sorted(faults)[:_MOST_FAULTS])
    return [policy.mask(each)[0] for each in named] + more


def in_use(home: Home) -> bool:
    return os.path.exists(home.path(_FILE))


def within(path: str, folder: str) -> bool:
    return PurePath(path).is_relative_to(folder)
