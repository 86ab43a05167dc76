"""`engram backup`. The passphrase stays in this process."""

from __future__ import annotations

import os
import sys
from itertools import count
from pathlib import Path

from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, printable
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.phrases import plural
from engram.cli import destination, shared
from engram.cli.log_import import added_text

_VARIABLE = "ENGRAM_PASSPHRASE"
_PASSPHRASE_FILE = Option(
    "--passphrase-file PATH", "read it from this file's first line, or - for stdin"
)
_LONGEST_PASSPHRASE = 4096


def backup(args: Args) -> None:
    from buffer.config import Config
    from engram.agents.paths import located
    from engram.cli.progress import progress_line
    from engram.features.backup import archive, profiles

    home = Home()
    if args.has("plain") and args.text("passphrase_file"):
        raise UsageError("give --plain or --passphrase-file, not both")
    path = destination.checked(args.words[0], home, force=args.has("force"))
    passphrase = None if args.has("plain") else _passphrase(args, new=True)
    destination.tidy_up_when_stopped()
    wanted = args.has("profiles")
    extra, left_out = profiles.collect(located, Config(home).denied_globs()) if wanted else ([], [])
    with progress_line() as progress:
        answer = archive.write(home, path, passphrase, progress.show, extra)
    answer["notices"] += left_out
    told = {**answer, "path": path, "encrypted": not args.has("plain"), "verified": True}
    how = "not encrypted" if args.has("plain") else "encrypted"
    contents = f"{plural(answer['events'], 'event')} and {answer['buffered']:,} in the spool"
    if wanted:
        told["profiles"] = [each["path"] for each in extra]
        contents += f", {plural(len(extra), 'profile file')}"
    shared.output(args, told, one_line(f"{path}: {contents}, {how}, verified"))


def restore(args: Args) -> None:
    from engram.agents.paths import located
    from engram.cli.intake import Intake
    from engram.cli.progress import progress_line
    from engram.features.backup import archive, encryption, profiles, restoring

    path = args.words[0]
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError("give a file's name: a backup is checked whole before it is merged")
    with open(path, "rb") as file:
        try:
            passphrase = _passphrase(args, new=False) if archive.is_encrypted(file) else None
            content = archive.unsealed(file, passphrase)
            with progress_line() as progress:
                total = archive.verify(content, progress.show)
        except encryption.Unreadable as error:
            raise Refused(f"{path} was not restored, and nothing changed: {error}") from error
        intake = Intake(path)
        intake.ask_whose(total["confirmed"])
        with progress_line() as progress:
            answer = restoring.restore(Home(), content, total, intake.ask, progress.show)
        held = archive.profiles_in(content)
    if not held:
        shared.output(args, answer, added_text)
        return
    names = (
        f"engram-profiles-{number}" if number > 1 else "engram-profiles" for number in count(1)
    )
    folder = Path(next(name for name in names if not os.path.lexists(name))).absolute()
    compared = list(profiles.unpack(held, folder, located))
    lines = [added_text(answer), f"Profiles are in {folder}. No live file was changed."]
    lines += [f"{each['path']}: {each['state']}\n{each['diff']}".rstrip() for each in compared]
    told = {**answer, "profiles_folder": str(folder), "profiles": compared}
    shared.output(args, told, printable("\n".join(lines)))


def _passphrase(args: Args, *, new: bool) -> str:
    from getpass import getpass

    given = os.environ.pop(_VARIABLE, None)  # so that a daemon started from here does not get it
    try:
        if source := args.text("passphrase_file"):
            with open(0 if source == "-" else source, encoding="utf-8-sig") as file:
                given = file.readline(_LONGEST_PASSPHRASE + 1).removesuffix("\n")
        elif given is None and sys.stdin.isatty():
            given = getpass("Passphrase: ")
            if new and given and getpass("The same again: ") != given:
                raise Refused("the two passphrases differ")
        elif given is None:
            plain = ", or add --plain for no encryption" if new else ""
            raise Refused(f"a passphrase is needed: set {_VARIABLE} or --passphrase-file{plain}")
        if not 0 < len(given.encode()) <= _LONGEST_PASSPHRASE:
            raise Refused(f"the passphrase is empty, or over {_LONGEST_PASSPHRASE} bytes")
    except UnicodeError:
        raise Refused("the passphrase is not valid UTF-8") from None
    except EOFError:
        raise Refused("no passphrase was given") from None
    return given


BACKUP = Command(
    "Write one encrypted archive of the log, the spool and the settings, and verify it. "
    f"The passphrase is asked for, or taken from ${_VARIABLE}.",
    backup,
    arguments="FILE",
    options=[
        _PASSPHRASE_FILE,
        Option("--profiles", "also take editors' and agents' settings, with secrets masked"),
        Option("--plain", "do not encrypt"),
        Option("--force", "replace FILE, once the new archive is verified"),
        JSON,
    ],
    subcommands={
        "restore": Command(
            "Merge an archive into this home. Nothing newer is lost, and no purge is undone.",
            restore,
            arguments="FILE",
            options=[_PASSPHRASE_FILE, JSON],
            example="engram backup restore engram.age",
        )
    },
    example="engram backup engram.age",
)
