"""Project identity, read from git's own files because running git would cost more than `emit`.

A *ref* is `git:host/path`, `dir:host:/common/dir` or `name:typed`. A *place* is what a writer
knows of where it stands: `{"ref", "repo"}` inside a repository, or `{"name"}` as someone typed it.
`repo` marks one clone across moves and changes of remote, which is how its refs are joined.
"""

from __future__ import annotations

import os

from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Place

SCHEMES = ("git", "dir", "name", "repo")  # from the most telling


class Repository:
    def __init__(self, root: str, git_folder: str) -> None:
        self.root = root
        self.git_folder = git_folder
        shared = _read(os.path.join(git_folder, "commondir"))
        self.common_folder = os.path.realpath(os.path.join(git_folder, shared))

    def branch(self) -> str | None:
        head = _read(os.path.join(self.git_folder, "HEAD"))
        return head.partition("ref: refs/heads/")[2] or None

    def place(self, clones_followed: int = 0) -> Place:
        host = os.uname().nodename.partition(".")[0]
        remote = _remote_url(_read(os.path.join(self.common_folder, "config")))
        ref = f"dir:{host}:{self.common_folder}"
        if remote and (normalised := normalise_remote(remote)):
            ref = f"git:{normalised}"
        elif remote and clones_followed < 4:
            source = os.path.join(self.root, remote.removeprefix("file://"))
            origin = _repository_at(os.path.realpath(source))
            ref = (
                origin.place(clones_followed + 1)["ref"]
                if origin
                else f"dir:{host}:{os.path.realpath(source)}"
            )
        place: Place = {"ref": os.fsencode(ref).decode(errors="replace")}
        try:
            # Git writes this file once. Inodes are reused, so its time is part of the mark.
            made = os.stat(os.path.join(self.common_folder, "description"))
            place["repo"] = f"repo:{made.st_ino:x}-{made.st_mtime_ns:x}"
        except FileNotFoundError:
            pass
        return place


def find_repository(folder: str) -> Repository | None:
    folder = os.path.realpath(folder)
    while not (repository := _repository_at(folder)):
        folder, child = os.path.dirname(folder), folder
        if folder == child:
            return None
    return repository


def place_of(folder: str) -> Place | None:
    repository = find_repository(folder)
    return repository.place() if repository else None


def current_place() -> Place | None:
    """`$ENGRAM_PROJECT`, else the repository around the working directory."""
    if typed := os.environ.get("ENGRAM_PROJECT", "").strip():
        return typed_place(typed)
    try:
        return place_of(os.getcwd())
    except FileNotFoundError:  # the working directory was deleted
        return None


def usable_cwd() -> str:
    """Empty if it was deleted, or its name is not text."""
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        return ""
    return folder if folder.isprintable() else ""


def is_path(typed: str) -> bool:
    return typed == "." or typed.startswith(("/", "./", "../", "~/"))


def typed_place(typed: str) -> Place:
    """A project as someone typed it: a name, or the path of a repository."""
    if is_path(typed):
        if place := place_of(os.path.expanduser(typed)):
            return place
        raise Refused(f"{typed} is not in a git repository; give the project's name instead")
    return {"name": typed}


def check_place(place: object, what: str = "here") -> None:
    """Refuse a place that came damaged from a file or socket."""
    if not (
        isinstance(place, dict)
        and (place.get("ref") or place.get("name"))
        and all(
            isinstance(value, str) if part == "name" else is_ref(value)
            for part, value in place.items()
        )
        and not ("ref" in place and "name" in place)
    ):
        raise Refused(f"{what} is not a place: it needs a project's name, or a repository's ref")


def is_ref(value: object) -> bool:
    return isinstance(value, str) and ":" in value and value.split(":")[0] in SCHEMES


def typed_ref(name: str) -> str:
    return f"name:{name.casefold()}"


def short_name(ref: str) -> str:
    scheme, _, rest = ref.partition(":")
    if scheme == "name":
        return rest
    return rest.removesuffix("/.git").removesuffix(".git").rpartition("/")[2]


def normalise_remote(url: str) -> str | None:
    """`host/path` in lower case, without scheme, credentials or port. None for a local path."""
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        if scheme == "file":
            return None
        authority, _, path = rest.rpartition("@")[2].partition("/")
        host = authority.partition(":")[0]
    else:
        authority, has_host, path = url.partition(":")
        if not has_host or "/" in authority:
            return None
        host = authority.rpartition("@")[2]
    path = path.partition("?")[0].strip("/").lower().removesuffix(".git")
    return f"{host.lower()}/{path}"


def _repository_at(folder: str) -> Repository | None:
    marker = os.path.join(folder, ".git")
    if os.path.isfile(os.path.join(marker, "HEAD")):
        return Repository(folder, marker)
    if linked := _read(marker).partition("gitdir:")[2].strip():  # a worktree or submodule
        return Repository(folder, os.path.join(folder, linked))
    return None


def _remote_url(config: str) -> str | None:
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            remote = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif remote and line.partition("=")[0].strip().lower() == "url":
            urls.setdefault(remote, line.partition("=")[2].strip().strip('"'))
    return urls.get("origin") or next(iter(urls.values()), None)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
