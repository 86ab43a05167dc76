"""`engram import`"""

from __future__ import annotations

import os

from buffer import launch, policy
from buffer.cli.command import JSON, Args, Command, Option
from buffer.config import Config
from buffer.errors import Refused, UsageError
from buffer.home import Home
from buffer.project import current_place
from engram.cli import scan_text, shared
from engram.cli.log_import import added_text, import_log, is_log
from engram.cli.progress import progress_line
from engram.connection import absolute_project

_FORMATS = (
    "Engram's own export; ChatGPT, Claude.ai, Gemini and Grok exports; agents' transcripts; "
    "and Markdown, text, PDF, DOCX and EPUB documents"
)


def import_files(args: Args) -> int:
    paths = args.words
    if not any(map(is_log, paths)):
        return _import_history(paths, args)
    if len(paths) > 1 or args.text("project"):
        raise UsageError("import Engram's own export alone, and without --project")
    return _import_log(paths[0], args)


def _import_log(path: str, args: Args) -> int:
    answer = import_log(path, rereadable=os.path.isfile(path))
    shared.output(args, answer, added_text)
    return 0


def _import_history(paths: list[str], args: Args) -> int:
    from scanners import recognise, wording
    from scanners.importing import OTHER_FILES, PACKED, import_paths

    home = Home()
    for path in paths:
        if reason := policy.denied(path, Config(home).denied_globs()):
            raise Refused(f"{path} is a denied path: {reason}")
    project = absolute_project(args.text("project")) or None
    launch.start(home)
    with progress_line() as progress:
        reports = import_paths(
            home,
            paths,
            project=project,
            here=current_place(),
            on_wait=scan_text.waiting,
            progress=scan_text.shown_on(progress),
        )
    if not any(report.failed or report.source != OTHER_FILES for report in reports):
        if len(paths) == 1 and os.path.isfile(paths[0]) and (it := recognise.format_of(paths[0])):
            raise Refused(f"{paths[0]} is {wording.masked(it)}: not a format that Engram reads")
        if len(paths) == 1 and paths[0].lower().endswith((".jsonl", ".ndjson")):
            return _import_log(paths[0], args)  # which says what is wrong with it as an export
        if any(report.reasons[PACKED] for report in reports):
            raise Refused(f"what is in {', '.join(paths)} {PACKED}")
        raise Refused(f"nothing in {', '.join(paths)} is of a format that Engram reads: {_FORMATS}")
    return scan_text.output(args, [report.as_json() for report in reports])


IMPORT = Command(
    f"Take in exports and documents. Running it again adds nothing.\n\nIt reads {_FORMATS}.",
    import_files,
    arguments="FILE|FOLDER|ZIP|-...",
    options=[Option("--project NAME", "the project of these chats and documents"), JSON],
    example="engram import ~/Downloads/chatgpt-export.zip",
)
