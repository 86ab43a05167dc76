"""The `emit` command."""

from __future__ import annotations

import os
import sys

from buffer import __version__, caller
from buffer.cli.command import JSON, Args, Command, Option, run_program
from buffer.cli.terminal import one_line, print_json, warn
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.kinds import KINDS
from buffer.observation import MAX_TEXT_BYTES, dates_of, draft
from buffer.project import current_place, find_repository, usable_cwd
from buffer.save import save

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Dates, Foreign, Saved

_PLAIN_FIELDS = (
    *("kind", "project", "agent", "thread", "at", "key", "replaces", "ttl", "why", "due", "every"),
)


def emit(args: Args) -> None:
    if args.has("version"):
        print(__version__)
    elif args.text("jsonl"):
        if args.words or args.text("key") or args.text("replaces"):
            raise UsageError("with --jsonl, each line gives its own text, key and replaces")
        from emitters.jsonl import emit_lines

        emit_lines(args.text("jsonl"), _fields(args), as_json=args.has("json"))
    elif args.words:
        saved = _emit_text(args)
        report(saved, as_json=args.has("json"))
        by_person = saved["trust"] == caller.CONFIRMED and saved["status"] == "stored"
        if by_person and not args.has("json") and caller.is_person():
            from emitters.settling import offer

            offer(Home(), saved["id"])
    else:
        raise UsageError("give the text, or - to read it from standard input")


def _emit_text(args: Args) -> Saved:
    fields = _fields(args) | {"text": given_text(args.words)}
    return save_as_caller([fields], source="emit", piped=args.words == ["-"])[0]


def given_text(words: list[str]) -> str:
    return read_standard_input() if words == ["-"] else " ".join(words)


def save_as_caller(memories: list[Foreign], *, source: str, piped: bool) -> list[Saved]:
    """Save what was given at this command line, as the person or agent who is at it."""
    home, here, events = Home(), current_place(), []
    for fields in memories:
        person = not piped and not fields.get("agent") and caller.is_person()
        agent = caller.PERSON if person else caller.calling_agent()
        event = draft(
            {"thread": caller.calling_thread(agent)} | fields,
            home,
            source=source,
            agent=agent,
            here=here,
            cwd=usable_cwd(),
            trust=caller.CONFIRMED if person else caller.EVIDENCE,
        )
        in_repository = here and "ref" in here and not fields.get("project")
        repository = find_repository(os.curdir) if in_repository else None
        if repository and (branch := repository.branch()):
            event["body"]["branch"] = branch
        events.append(event)
    saved = zip(events, save(home, events), strict=True)
    return [{**dates_of(event["body"]), **result} for event, result in saved]


def _fields(args: Args) -> Foreign:
    fields: Foreign = {name: args.text(name) for name in _PLAIN_FIELDS}
    fields |= {
        "tags": args.texts("tag"),
        "files": args.texts("file"),
        "rejected": args.texts("rejected"),
    }
    fields["data"] = args.pairs("data")
    for name in ("key", "replaces", "ttl", "at", "due", "every"):
        if args.has(name) and not args.text(name):  # an unset shell variable, most likely
            raise UsageError(f"--{name} cannot be empty")
    return {name: value for name, value in fields.items() if value}


def read_standard_input(limit: int = MAX_TEXT_BYTES) -> str:
    slack = 8  # a BOM and a final line break are not part of the text
    content = sys.stdin.buffer.read(limit + slack)
    if len(content) == limit + slack:
        raise Refused(f"the text is over the limit of {limit // 1024} KiB")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise Refused(f"the text is binary or not UTF-8 (at byte {error.start + 1})") from error


def report(result: Saved, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        where = f"in {result['project']}" if result["project"] else "with no project"
        outcome = f"{result['status']} {result['id'][:8]} {where}, as {result['trust']}"
        print(one_line(outcome + due_clause(result)))
        if "note" in result:
            warn(result["note"])
    if "masked" in result:
        warn(f"masked before saving: {', '.join(result['masked'])}")


def due_clause(result: Dates, label: str = "due") -> str:
    if "due" not in result:
        return ""
    from buffer.dates.schedule import schedule_in, spoken

    schedule = schedule_in(result)
    return f", {label} {spoken(schedule.due, schedule.every)}" if schedule else ""


COMMAND = Command(
    "Save a memory. It is on disk when this returns, whether or not the daemon is running.",
    emit,
    arguments="[TEXT...|-]",
    options=[
        Option("--kind KIND", f"{', '.join(KINDS)} (default: note)", KINDS),
        Option("--project NAME", "default: $ENGRAM_PROJECT, else this git repository"),
        Option("--tag TAG...", "a tag; may be repeated"),
        Option("--agent NAME", "who is writing (default: detected)"),
        Option("--thread ID", "the conversation it belongs to"),
        Option("--at TIME", "when it happened (default: now)"),
        Option("--key KEY", "name the memory; writing the key again makes a new version"),
        Option("--replaces ID", "the version that this corrects"),
        Option("--ttl DURATION", "expire after a time such as 7d"),
        Option("--due DATE", "for a task or appointment: saturday, tomorrow 2pm, 9 Jan, 3d"),
        Option("--every REPEAT", "how it repeats: 90d, 2w, 1mo, 1y, weekday or tuesday"),
        Option("--file PATH...", "a file that it concerns; the path is stored, not the content"),
        Option("--data KEY=VALUE...", "a field of your own"),
        Option("--why TEXT", "the reason for a decision"),
        Option("--rejected TEXT...", "an option that was turned down"),
        Option("--jsonl FILE", "one memory a line, all or nothing; other options are defaults"),
        JSON,
        Option("--version", "print the version"),
    ],
    example='emit --kind decision "Use Postgres for the queue" --why "one less service"\n'
    'emit --kind task "Change the furnace filter" --due saturday --every 90d\n'
    "git log -1 | emit - --tag release",
)


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["--from-shell"]:  # the shell hooks' entry, which is not for people
        from emitters.shell import record

        return record.main(argv[1:])
    return COMMAND.execute("emit", argv)


def main() -> None:
    run_program("emit", lambda: _dispatch(sys.argv[1:]))
