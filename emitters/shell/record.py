"""`emit --from-shell bash|zsh|fish|git`: what the hooks run, in the background and in silence.

A shell writes five fields to standard input, with NUL between them: the exit code, the start, the
end, the folder and the text. From bash, the text is entries of its history.
"""

from __future__ import annotations

import os
import sys
import time

from buffer import capture, durable
from buffer.errors import EngramError, Refused
from buffer.home import Home
from buffer.observation import MAX_TEXT_BYTES
from buffer.project import find_repository
from emitters.shell.saving import save_captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Foreign

_FAILURE_FILE = "capture.failure"
_HISTORY_SEPARATOR = "\x1f"


def main(argv: list[str]) -> int:
    """A hook has nowhere to print, so a failure is left for `engram status` to show."""
    home = Home()
    try:
        try:
            if argv == ["git"]:
                from emitters.shell.git_hook import record_commit

                saved = record_commit(home)
            else:
                saved = _record_from_shell(home, from_history=argv == ["bash"])
            if saved:
                durable.remove(home.path(_FAILURE_FILE))
        except Exception as error:
            # An unforeseen error may quote the command, which the policy has not seen.
            cause = str(error) if isinstance(error, EngramError | OSError) else type(error).__name__
            keep_failure(home, cause)
    except OSError:  # the home cannot be written, which `doctor` reports
        pass
    return 0


def keep_failure(home: Home, cause: str) -> None:
    try:
        cause = home.without_redacted(cause)
    except Refused as error:  # the redactions cannot be read, which is then the failure to mend
        cause = str(error)
    durable.write_file(home.path(_FAILURE_FILE), cause.encode(errors="replace"))


def last_failure(home: Home) -> str | None:
    try:
        with open(home.path(_FAILURE_FILE), encoding="utf-8") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _record_from_shell(home: Home, *, from_history: bool) -> bool:
    """False if the command is one to leave out."""
    sent = sys.stdin.buffer.read(2 * MAX_TEXT_BYTES).decode(errors="replace")
    try:
        code, began, finished, folder, text = sent.split("\0", 4)
        exit_code, started, ended = int(code), _seconds(began), _seconds(finished) or _sent_at()
    except ValueError as error:
        raise Refused("a shell sent a record that cannot be read; open a new shell") from error
    if from_history:
        text, entered = _read_history(text)
        started = started or entered
    if started <= 0:
        started += ended
    exclusions = capture.Exclusions(home)
    if (
        exclusions.ignores_command(text)
        or exclusions.paused_between(started, ended)
        or exclusions.ignores_folder(folder)
        or exclusions.ignores_folder(working_folder())  # where a `cd` in it led
    ):
        return False
    os.environ.pop("CLAUDECODE", None)  # a person's editor terminal has it too
    fields = command_in(folder, text, exit_code, started, ended, exclusions)
    save_captured(home, fields, folder, source=capture.SHELL_SOURCE)
    return True


def _seconds(spelled: str) -> float:
    return float(spelled.replace(",", ".") or 0)  # the shell follows the locale


def _sent_at() -> float:
    """When the pipe was written, which on a busy machine is well before this process started."""
    now, written = time.time(), os.fstat(0).st_mtime
    return written if now - 60 < written < now else now


def _read_history(listing: str) -> tuple[str, float]:
    """The entries' text without private ones, and the second at which the first was entered."""
    parts = listing.split(_HISTORY_SEPARATOR)
    # Each text ends with a line break and the next entry's number.
    texts = [text.rpartition("\n")[0] for text in parts[2::2]]
    entered = float(parts[1]) if texts and parts[1].isdecimal() else 0
    return "\n".join(text for text in texts if not text[:1].isspace()), entered


def working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # it was deleted
        return os.environ.get("PWD", os.sep)


def command_in(
    folder: str,
    text: str,
    exit_code: int,
    started: float,
    ended: float,
    exclusions: capture.Exclusions,
) -> Foreign:
    repository = find_repository(folder)
    return capture.command_fields(
        text,
        ttl=exclusions.command_ttl,
        started=started,
        exit_code=exit_code,
        duration=ended - started,
        cwd=capture.readable(os.path.realpath(folder)),
        branch=capture.readable(repository.branch() or "") or None if repository else None,
    )
