"""`engram import` of files, folders and zips: chat exports, transcripts and documents."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from buffer import policy
from buffer.capture import readable
from buffer.config import Config
from buffer.errors import Refused
from buffer.home import Home
from buffer.records import Place
from scanners import archives, exports, files, ledger, recognise
from scanners.delivery import NotSaved
from scanners.documents.batch import IN_ZIP, DocumentBatch
from scanners.documents.readers import LARGEST_FILE, READERS
from scanners.intake import Intake
from scanners.records import EXCLUDED, Unit
from scanners.report import Report
from scanners.sources import opencode

OTHER_FILES = "other files"
UNRECOGNISED = "not a format that Engram reads"
PACKED = "may be a transcript, which is read only outside a zip: unpack it"
_READ_LOOSE = (".jsonl", ".jsonl.zst", ".vscdb", ".db")
_NOT_THE_USERS = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
_DEEPEST_ZIP = 2  # Claude.ai's download may be a zip of zips


def import_paths(
    home: Home,
    paths: list[str],
    *,
    project: str | None,
    here: Place | None,
    on_wait: Callable[[], None],
    progress: Callable[[Report], None],
) -> list[Report]:
    """A document goes to `project`, else the repository around it, else `here`."""
    with ledger.opened(home, dry_run=False, on_wait=on_wait) as book:
        intake = Intake(home, book, progress, importing=True, project=project)
        importer = _Importer(intake, project, here, progress)
        for path in paths:
            importer.take(os.path.realpath(path))
        importer.documents.send()
        return [report for report in importer.reports.values() if report.files or report.failed]


class _Importer:
    def __init__(
        self,
        intake: Intake,
        project: str | None,
        here: Place | None,
        progress: Callable[[Report], None],
    ) -> None:
        self._intake = intake
        self._progress = progress
        self._denied = Config(intake.home).denied_globs()
        self._unpacked = 0
        self.reports: dict[str, Report] = {}
        self.documents = DocumentBatch(intake, self._report("documents"), project, here)

    def take(self, path: str) -> None:
        with self._isolated(path):
            if policy.denied(path, self._denied):
                self._skip(EXCLUDED.reason)
            elif os.path.isdir(path) and os.path.dirname(path).endswith("/storage/message"):
                self._intake.take(self._report("opencode"), lambda: [opencode.in_tree(path)])
            elif os.path.isdir(path):
                self._folder(path)
            elif os.path.isfile(path):
                self._file(path)

    def _folder(self, folder: str) -> None:
        """Links are not followed: they could lead anywhere, or back."""
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if not (
                entry.is_symlink() or _is_hidden(entry.name) or entry.path == self._intake.home.root
            ):
                self.take(entry.path)

    def _file(self, path: str) -> None:
        self._unpacked = 0
        if not recognise.in_text(path):
            with open(path, "rb") as file:
                if self._content(path, file, os.path.getsize(path), os.path.getmtime(path)):
                    return
        if not (found := recognise.source_of(path)):
            self._skip(UNRECOGNISED)
            return
        self.documents.send()  # the ledger has one transaction, which this will commit
        source, read = found
        report = self._report(source)
        understood, doubts = report.understood, report.doubts
        self._intake.take(report, lambda: files.units([path], read))
        if report.doubts > doubts and report.understood == understood:
            report.fail(path, Refused(f"it looks like {source}'s, but no record could be read"))

    def _content(self, pointer: str, file: IO[bytes], size: int, modified: float) -> bool:
        """Whether it is a document, an export or a zip."""
        ending = os.path.splitext(pointer)[1].lower()
        if reader := READERS.get(ending):
            report = self._report("documents")
            report.files += 1
            if size > LARGEST_FILE:
                raise Refused(f"it is over the limit of {LARGEST_FILE >> 20} MiB")
            self.documents.add(readable(pointer), reader(file))
            self.documents.send(only_if_full=True)
            self._progress(report)
        elif ending == ".zip" and pointer.count(IN_ZIP) < _DEEPEST_ZIP:
            self._zip(pointer, file, modified)
        elif ending in (".json", ".html") and (export := exports.recognised(file)):
            self.documents.send()  # the ledger has one transaction, which the export will commit
            agent, records = export
            unit = Unit(pointer, "", lambda _: records, modified)
            self._intake.take(self._report(agent), lambda: [unit])
        else:
            return False
        return True

    def _zip(self, pointer: str, file: IO[bytes], modified: float) -> None:
        archive = archives.opened(file, archives.LARGEST_UNPACKED - self._unpacked)
        self._unpacked += sum(member.file_size for member in archive.infolist())
        for member in archive.infolist():
            inner = f"{pointer}{IN_ZIP}{member.filename}"
            if policy.denied(f"/{member.filename}", self._denied):
                self._skip(EXCLUDED.reason)
            elif not (member.is_dir() or any(map(_is_hidden, member.filename.split("/")))):
                with self._isolated(inner), archive.open(member) as content:
                    if not self._content(inner, content, member.file_size, modified):
                        self._skip(PACKED if inner.endswith(_READ_LOOSE) else UNRECOGNISED)

    @contextmanager
    def _isolated(self, pointer: str) -> Iterator[None]:
        try:
            yield
        except NotSaved:
            raise
        except Exception as error:
            is_document = os.path.splitext(pointer)[1].lower() in READERS
            self._report("documents" if is_document else OTHER_FILES).fail(pointer, error)

    def _skip(self, reason: str) -> None:
        report = self._report(OTHER_FILES)
        report.files += 1
        report.reasons[reason] += 1

    def _report(self, source: str) -> Report:
        return self.reports.setdefault(source, Report(source))


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != ".") or name in _NOT_THE_USERS
