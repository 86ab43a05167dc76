"""The post-commit hook: adding it beside any that is there, removing it, and what it records."""

from __future__ import annotations

import os
import time

from buffer import capture, durable, git
from buffer.errors import Refused
from buffer.home import Home
from emitters.shell.saving import save_captured
from emitters.shell.scripts import quoted_emit

_MARK = b"# added by `engram git-hook install`"
_SHELLS = (b"sh", b"bash", b"dash", b"zsh", b"ksh")
_KEPT = ".before-engram"
_NEW_HOOK = b"#!/bin/sh\n"
_CHAINING_HOOK = _NEW_HOOK + f'if [ -x "$0{_KEPT}" ]; then exec "$0{_KEPT}" "$@"; fi\n'.encode()


def install(folder: str) -> str:
    """The hook's path. A shell script gains a line; any other hook moves aside and is called."""
    path = _hook_path(folder)
    if not os.path.lexists(path):
        _write_with_our_line(path, _NEW_HOOK, 0o755)
    elif script := _shell_script(path):
        _write_with_our_line(path, script, os.stat(path).st_mode & 0o777)
    elif os.path.lexists(path + _KEPT):
        raise Refused(f"both {path} and {path + _KEPT} exist; merge them, then try again")
    else:
        os.link(path, path + _KEPT, follow_symlinks=False)
        _write_with_our_line(path, _CHAINING_HOOK, 0o755)
    return path


def uninstall(folder: str) -> str | None:
    """The hook's path, or None if it did not call Engram."""
    path = _hook_path(folder)
    script = _shell_script(path)
    if _MARK not in script:
        return None
    rest = _without_our_line(script)
    if rest == _CHAINING_HOOK and os.path.lexists(path + _KEPT):
        os.replace(path + _KEPT, path)
    elif rest in (_NEW_HOOK, _CHAINING_HOOK):
        os.unlink(path)
    else:
        durable.write_file(path, rest, os.stat(path).st_mode & 0o777)
    return path


def record_commit(home: Home) -> bool:
    """False if the commit is one to leave out."""
    folder = os.getcwd()
    exclusions = capture.Exclusions(home)
    if exclusions.paused_at(time.time()) or exclusions.ignores_folder(folder):
        return False
    shown = _git(
        folder,
        *("log", "-1", "-z", "--name-only", "--no-show-signature", "--encoding=UTF-8"),
        "--format=%H%x00%ct%x00%an%x00%B",
    )
    sha, committed, author, message, *files = capture.readable(shown).split("\0")
    changed = [name.lstrip("\n") for name in files if name.strip()]
    fields = capture.commit_fields(
        sha, message, author=author, committed=int(committed), files=changed
    )
    save_captured(home, fields, folder, source="git")
    return True


def _hook_path(folder: str) -> str:
    hooks, common = (
        os.path.realpath(os.path.join(folder, _git(folder, "rev-parse", *asked).rstrip("\n")))
        for asked in (("--git-path", "hooks"), ("--git-common-dir",))
    )
    if os.path.commonpath([hooks, common]) != common:
        raise Refused(
            f"this repository's hooks are in {hooks}, which others may share, so it is left alone. "
            f"Add this line to the post-commit hook there: emit --from-shell git"
        )
    return os.path.join(hooks, "post-commit")


def _shell_script(path: str) -> bytes:
    """Empty unless it is a shell script that git runs, and not a link to the user's own file."""
    if os.path.islink(path) or not os.access(path, os.X_OK):
        return b""
    with open(path, "rb") as file:
        content = file.read()
    first, line_break, _ = content.partition(b"\n")
    is_shell = any(os.path.basename(word) in _SHELLS for word in first[2:].split(b" "))
    return content if first.startswith(b"#!") and line_break and is_shell else b""


def _write_with_our_line(path: str, script: bytes, mode: int) -> None:
    """Ahead of the rest, which may `exit` or `exec`."""
    first, _, rest = _without_our_line(script).partition(b"\n")
    call = os.fsencode(f"{quoted_emit()} --from-shell git </dev/null >/dev/null 2>&1 || :")
    durable.write_file(path, b"%s\n%s %s\n%s" % (first, call, _MARK, rest), mode)


def _without_our_line(script: bytes) -> bytes:
    return b"".join(line for line in script.splitlines(keepends=True) if _MARK not in line)


def _git(folder: str, *arguments: str) -> str:
    return git.run(folder, *arguments, as_hook=True)
