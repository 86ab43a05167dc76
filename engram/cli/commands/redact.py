"""`engram redact`"""

from __future__ import annotations

import sys

from buffer.api.erasing import Redact, Survey
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.phrases import plural
from engram.cli import render, shared

_ADVICE = "Change the secret too: it was exposed, and a short one can be found again by guessing."


def redact(args: Args) -> int:
    if args.words not in ([], ["-"]):
        raise UsageError(
            "a secret given as an argument stays in the shell's history; "
            "run `engram redact` and type it, or pipe it in"
        )
    secret = _read_secret()
    found = shared.do(Redact(secret=secret, dry_run=True), timeout=None)
    if args.has("dry_run"):
        shared.output(args, found, _preview)
        return 0
    print(_preview(found), file=sys.stderr)
    shared.require_consent(args, "Mask it for good, here and wherever it turns up later?")
    answer = shared.do(Redact(secret=secret), timeout=None)
    still_in = _files_holding(secret)
    lines = [
        f"redacted in {plural(answer['count'], 'memory')}",
        render.beyond_reach(answer["beyond_reach"]),
    ]
    lines += [f"STILL IN {one_line(path)}" for path in still_in]
    shared.output(args, {**answer, "still_in": still_in, "note": _ADVICE}, "\n".join(lines))
    return 1 if still_in else 0


def _read_secret() -> str:
    from getpass import getpass

    from engram.store.redaction import LONGEST

    if sys.stdin.isatty():
        try:
            return getpass("Secret (not shown): ").strip()
        except EOFError:
            raise Refused("nothing was changed") from None
    try:
        return sys.stdin.buffer.read(2 * LONGEST).decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError as error:
        raise Refused(f"the secret is not UTF-8 text of at most {LONGEST:,} bytes") from error


def _files_holding(secret: str) -> list[str]:
    """Checked here, because closing a database's file would drop the daemon's locks on it."""
    from pathlib import Path

    from engram.store.redaction import spellings

    forms = [form.encode() for form in spellings(secret)]
    overlap, found = max(map(len, forms)), []
    for path in filter(Path.is_file, Path(Home().root).rglob("*")):
        try:
            with path.open("rb") as file:
                window = b""
                while block := file.read(1 << 22):
                    window = window[-overlap:] + block
                    if any(form in window for form in forms):
                        found.append(str(path))
                        break
        except FileNotFoundError:
            continue
    return found


def _preview(found: Survey) -> str:
    lines = [f"{each['id'][:8]}\t{one_line(each['excerpt'])}" for each in found["sample"]]
    return "\n".join([*lines, f"It stands in {plural(found['count'], 'memory')}."])


REDACT = Command(
    "Erase a secret wherever it stands, and keep the memories. Type it when asked, or pipe it in.",
    redact,
    arguments="[-]",
    options=[
        Option("--dry-run", "only show where it stands"),
        Option("-y --yes", "do not ask"),
        JSON,
    ],
    example="engram redact\npass show staging/db | engram redact --yes",
)
