"""`engram run`: a command's outcome as a memory."""

from __future__ import annotations

import shlex
import time
from collections.abc import Sequence

from buffer import capture
from buffer.cli.terminal import warn
from buffer.errors import EngramError, Refused
from buffer.home import Home
from emitters.shell.child import CannotRun, Child, exit_like, shell_code
from emitters.shell.output import Tee
from emitters.shell.record import command_in, working_folder
from emitters.shell.saving import save_captured


def run_and_record(home: Home, argv: Sequence[str]) -> int:
    """The command's exit code, whatever becomes of the record."""
    folder, tee, started = working_folder(), Tee(), time.time()
    failure = ""
    try:
        process = Child().start(argv, stdout=tee.stdout, stderr=tee.stderr)
    except CannotRun as error:
        warn(f"engram: {error}")
        returncode, failure = error.exit_code, capture.readable(str(error))
    else:
        tee.follow(process)
        returncode = process.wait()
    ended, text = time.time(), capture.readable(shlex.join(argv))
    try:
        exclusions = capture.Exclusions(home)
        if exclusions.paused_between(started, ended):
            raise Refused("capture is paused")
        if capture.runs_engram(text):
            raise Refused("it is one of Engram's own")
        if exclusions.ignores_folder(folder) or exclusions.matches_pattern(text):
            raise Refused(f"{home.config} leaves it out")
        fields = command_in(folder, text, shell_code(returncode), started, ended, exclusions)
        if returncode and (output := failure or tee.tail()):
            fields["data"]["output"] = output
        save_captured(home, fields, folder, source="run")
    except (EngramError, OSError) as error:
        warn(f"engram: the command was not recorded: {error}")
    return exit_like(returncode)
