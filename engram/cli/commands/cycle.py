"""`engram cycle`. Steps call `put` and `get` often, so the rest import what they need."""

from __future__ import annotations

import os
import sys

from buffer import cycles, wire
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, print_json, printable
from buffer.cycles import cycle_folder
from buffer.cycles.cycle_checks import MAX_VALUE_BYTES, TOO_LARGE
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.phrases import local_time


def start(args: Args) -> None:
    home = Home()
    cycle_id = cycles.start(home, args.words[0], args.text("ttl") or cycles.DEFAULT_TTL)
    if args.has("json"):
        print_json(cycles.show(home, cycle_id))
    else:
        print(cycle_id)


def put(args: Args) -> None:
    cycle, (key, given) = _chosen(args), args.words
    text = _standard_input() if given == "-" else given
    cycles.put(
        Home(), cycle, key, _parse_json(text) if args.has("json") else text, args.text("step")
    )


def get(args: Args) -> None:
    value = cycles.get(Home(), _chosen(args), args.words[0])
    if args.has("json") or not isinstance(value, str):
        print_json(value)
    else:
        ending = "" if value.endswith("\n") else "\n"
        print(printable(value) if sys.stdout.isatty() else value, end=ending)


def show(args: Args) -> None:
    from engram.cli import shared

    def line(entry: cycles.Entry) -> str:
        value = entry["value"] if isinstance(entry["value"], str) else wire.dumps(entry["value"])
        key = entry["key"] + (" (replaced)" if entry["replaced"] else "")
        return "\t".join([local_time(entry["at"]), entry["step"], key, one_line(value, 200)])

    answer = cycles.show(Home(), _chosen(args), archived=args.has("archived"))
    shared.output(args, answer, lambda cycle: "\n".join(map(line, cycle["entries"])))


def list_cycles(args: Args) -> None:
    from engram.cli import shared

    def line(cycle: cycles.Summary) -> str:
        state = "running" if cycle["running"] else cycle["state"]
        return "\t".join([cycle["id"], cycle["name"], state, local_time(cycle["updated"])])

    home = Home()
    cycle_folder.sweep(home)
    found = cycles.every(home) if args.has("all") else cycles.live(home)
    notices = [f"{path} cannot be read, and is left out." for path in cycles.damaged(home)]
    shared.output(args, {"cycles": found, "notices": notices}, "\n".join(map(line, found)))


def end(args: Args) -> None:
    from emitters.emit import report, save_as_caller

    saved = []

    def remember() -> None:
        if args.has("remember"):
            # As if piped: a loop's script has the terminal of whoever started it, but is not them.
            saved.extend(
                save_as_caller([{"text": args.text("remember")}], source="cycle", piped=True)
            )

    ended = cycles.end(Home(), _chosen(args), before=remember)
    if args.has("json"):
        print_json({**ended, "memory": saved[0] if saved else None})
        return
    print(f"ended {ended['id']}")
    if saved:
        report(saved[0], as_json=False)


def run(args: Args) -> int:
    from emitters.shell.child import Child, exit_like

    name, *argv = args.words
    child = Child()
    with cycles.Running(Home(), name, args.text("ttl") or cycles.DEFAULT_TTL) as cycle_id:
        returncode = child.start(argv, env=os.environ | {cycles.CYCLE_VARIABLE: cycle_id}).wait()
    return exit_like(returncode)


def _chosen(args: Args) -> str:
    if cycle := args.text("cycle") or os.environ.get(cycles.CYCLE_VARIABLE):
        return cycle
    raise UsageError(f"give --cycle, or set ${cycles.CYCLE_VARIABLE}")


def _standard_input() -> str:
    content = sys.stdin.buffer.read(MAX_VALUE_BYTES + 1)
    if len(content) > MAX_VALUE_BYTES:
        raise Refused(TOO_LARGE)
    try:
        return content.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise Refused(f"the value is binary or not UTF-8 (at byte {error.start + 1})") from error


def _parse_json(text: str) -> object:
    import json

    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refused(f"the value is not valid JSON: {error}") from error


_CYCLE = Option("--cycle ID", f"an id or a name (default: ${cycles.CYCLE_VARIABLE})")
_TTL = Option("--ttl DURATION", f"expire this long after the last put ({cycles.DEFAULT_TTL})")

CYCLE = Command(
    "Hand results between the steps of a loop. They are never searched, and end with it.",
    subcommands={
        "start": Command(
            "Start a cycle and print its id.",
            start,
            arguments="NAME",
            options=[_TTL, JSON],
            example="export ENGRAM_CYCLE=$(engram cycle start nightly --ttl 30m)",
        ),
        "put": Command(
            "Set a key. A value that holds a secret is refused.",
            put,
            arguments="KEY VALUE|-",
            options=[
                _CYCLE,
                Option("--step NAME", f"who is writing (default: ${cycles.STEP_VARIABLE})"),
                Option("--json", "the value is JSON"),
            ],
            example="engram cycle put verdict green --step tests\n"
            "npm audit --json | engram cycle put audit - --json",
        ),
        "get": Command(
            "Print a key's newest value.",
            get,
            arguments="KEY",
            options=[_CYCLE, JSON],
            example="engram cycle get verdict",
        ),
        "show": Command(
            "List every write, newest first.",
            show,
            options=[_CYCLE, Option("--archived", "even if the cycle has ended"), JSON],
            example="engram cycle show --json",
        ),
        "list": Command(
            "List live cycles.",
            list_cycles,
            options=[Option("--all", "also those that ended or expired in the last 7 days"), JSON],
            example="engram cycle list",
        ),
        "end": Command(
            "Archive a cycle.",
            end,
            options=[
                _CYCLE,
                Option("--remember TEXT", "save this text as evidence"),
                JSON,
            ],
            example='engram cycle end --remember "The nightly audit found nothing new"',
        ),
        "run": Command(
            "Start a cycle, run a command in it, and end it however the command ends.",
            run,
            arguments="NAME -- COMMAND...",
            options=[_TTL],
            passes_on=True,
            example="engram cycle run nightly -- ./loop.sh",
        ),
    },
    example="engram cycle run nightly -- ./loop.sh",
)
