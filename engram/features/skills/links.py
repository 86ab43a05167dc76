"""Links from agents' skill folders to the home's copies. Nothing else there is ever touched."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from buffer import durable
from buffer.home import Home


def copies(home: Home) -> Path:
    return Path(home.path("skills")).absolute()


def names(home: Home) -> set[str]:
    return {path.parent.name for path in copies(home).glob("*/SKILL.md")}


def use_folders(home: Home, folders: Iterable[Path]) -> list[str]:
    """Noted for the daemon, which need not have the variables that say where agents live."""
    before, now = _folders(home), sorted(set(folders))
    for folder in set(before) - set(now):
        _unlink_all_but(set(), folder, home)
    if now != before:
        durable.write_file(_list_file(home), b"\0".join(map(os.fsencode, now)))
    return relink(home)


def clashes(home: Home, name: str) -> list[Path]:
    places = (folder / name for folder in _folders(home))
    return [path for path in places if os.path.lexists(path) and not _is_ours(path, home)]


def relink(home: Home) -> list[str]:
    """Returns what could not be linked."""
    wanted, notices = names(home), []
    for folder in _folders(home):
        try:
            _unlink_all_but(wanted, folder, home)
            for name in wanted:
                folder.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    (folder / name).symlink_to(copies(home) / name)
        except OSError as error:
            notices.append(f"Skills cannot be linked in {folder}: {error.strerror}.")
    taken = (path for name in sorted(wanted) for path in clashes(home, name))
    return notices + [
        f"{path} is your own, so Engram's skill is not linked there." for path in taken
    ]


def _unlink_all_but(wanted: set[str], folder: Path, home: Home) -> None:
    for path in folder.glob("*"):
        if path.name not in wanted and _is_ours(path, home):
            path.unlink(missing_ok=True)


def _is_ours(path: Path, home: Home) -> bool:
    if not path.is_symlink():
        return False
    target = path.readlink()
    return target.name == path.name and target.parent.resolve() == copies(home).resolve()


def _folders(home: Home) -> list[Path]:
    try:
        listed = Path(_list_file(home)).read_bytes()
    except FileNotFoundError:
        return []
    return [Path(os.fsdecode(each)) for each in listed.split(b"\0") if each]


def _list_file(home: Home) -> str:
    return home.path("agents", "skill-folders")
