"""`vaults.json`: the vaults and the mirror, and what was last seen in each."""

from __future__ import annotations

import os
from pathlib import PurePath

from buffer import policy, state_file
from buffer.config import Config
from buffer.errors import Refused
from buffer.home import Home
from buffer.wire import Json

_FILE = "vaults.json"
_MOST_FAULTS = 10


class Folders:
    """The daemon alone changes it, and never awaits between reading and saving."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.path(_FILE)
        stored = state_file.read(
            self._path,
            lambda kept: (dict(kept["vaults"]), dict(kept["mirror"])),
            "mend or remove it",
        )
        self.vaults: dict[str, Json] = stored[0] if stored else {}
        self.mirror: Json = stored[1] if stored else {}

    def save(self) -> None:
        state_file.write(self._path, {"vaults": self.vaults, "mirror": self.mirror})

    def record(self, entry: Json, faults: list[str], **seen: object) -> None:
        """Keep what a pass saw, in one of `vaults` or in `mirror`."""
        more = [f"and {len(faults) - _MOST_FAULTS} more"] if len(faults) > _MOST_FAULTS else []
        named = (each.encode(errors="replace").decode() for each in sorted(faults)[:_MOST_FAULTS])
        seen["faults"] = [policy.mask(each)[0] for each in named] + more
        if entry | seen != entry:
            entry |= seen
            self.save()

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


def in_use(home: Home) -> bool:
    return os.path.exists(home.path(_FILE))


def within(path: str, folder: str) -> bool:
    return PurePath(path).is_relative_to(folder)
