"""`engram redact`"""

from __future__ import annotations

import sys

from buffer.cli.command import JSON, Command, Option
from buffer.cli.terminal import one_line
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.phrases import plural
from buffer.wire import Json
from engram.cli import bulk, groups, shared

_ADVICE = "Change the secret too: it was exposed, and a short one can be found again by guessing."


def redact(args: Json) -> int:
    if args["words"] not in ([], ["-"]):
        raise UsageError(
            "a secret given as an argument stays in the shell's history; "
            "run `engram redact` and type it, or pipe it in"
        )
    secret = _read_secret()
    found = shared.do("redact", {"secret": secret, "dry_run": True}, timeout=None)
    if args["dry_run"]:
        shared.output(args, found, _preview)
        return 0
    print(_preview(found), file=sys.stderr)
    shared.require_consent(args, "Mask it for good, here and wherever it turns up later?")
    answer = shared.do("redact", {"secret": secret}, timeout=None)
    answer |= {"still_in": _files_holding(secret), "note": _ADVICE}
    shared.output(args, answer, _as_text)
    return int(bool(answer["still_in"]))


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


def _preview(found: Json) -> str:
    lines = [f"{each['id'][:8]}\t{one_line(each['excerpt'])}" for each in found["sample"]]
    return "\n".join([*lines, f"It stands in {plural(found['count'], 'memory')}."])


def _as_text(answer: Json) -> str:
    lines = [f"redacted in {plural(answer['count'], 'memory')}", bulk.beyond_reach(answer)]
    return "\n".join(lines + [f"STILL IN {one_line(path)}" for path in answer["still_in"]])


COMMAND = Command(
    "Erase a secret wherever it stands, and keep the memories. Type it when asked, or pipe it in.",
    redact,
    arguments="[-]",
    options=[
        Option("--dry-run", "only show where it stands"),
        Option("-y --yes", "do not ask"),
        JSON,
    ],
    example="engram redact\npass show staging/db | engram redact --yes",
    group=groups.CHANGE,
)
