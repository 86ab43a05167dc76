"""Imported documents on their way to the log. Each replaces what its file held before."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable

from buffer import client
from buffer.api.scanning import SaveDocuments
from buffer.errors import EngramError
from buffer.observation import draft
from buffer.records import Draft, Place
from scanners.delivery import NotSaved
from scanners.documents.section import Section, dropped_from, memories, thread_of
from scanners.intake import Intake
from scanners.keys import fingerprint
from scanners.report import ALREADY_STORED, Report

IN_ZIP = "!/"
_SECTIONS_A_REQUEST = 500


class DocumentBatch:
    def __init__(
        self, intake: Intake, report: Report, project: str | None, here: Place | None
    ) -> None:
        self._intake = intake
        self._report = report
        self._project = project
        self._here = here
        self._waiting: dict[str, list[Draft]] = {}
        self._sections = 0

    def add(self, pointer: str, sections: Iterable[Section]) -> None:
        sections = list(sections)
        thread = self._thread(pointer, fingerprint(sections))
        here = self._intake.place_of(os.path.dirname(pointer)) or self._here
        fields = memories(thread, sections, name=os.path.basename(pointer), pointer=pointer)
        self._waiting[thread] = [
            draft(
                {**each, "project": self._project},
                self._intake.home,
                source="import",
                here=here,
                global_key=True,
            )
            for each in fields
        ]
        self._report.note_dropped(pointer, dropped_from(sections))
        self._report.found += len(fields)
        self._sections += len(fields)

    def send(self, *, only_if_full: bool = False) -> None:
        if not self._waiting or (only_if_full and self._sections < _SECTIONS_A_REQUEST):
            return
        documents, self._waiting, self._sections = self._waiting, {}, 0
        try:
            counts = client.ask(self._intake.home, SaveDocuments(documents=documents), timeout=None)
        except EngramError as error:  # which is no fault of the file that filled the batch
            raise NotSaved(f"the import stopped, and can be run again: {error}") from error
        self._intake.ledger.commit()
        self._report.stored += counts["stored"]
        self._report.retired += counts["retired"]
        self._report.reasons += Counter({ALREADY_STORED: counts["duplicate"]})

    def _thread(self, pointer: str, checksum: str) -> str:
        """A file that was moved or renamed is the document that it was."""
        ledger = self._intake.ledger
        thread = ledger.value("SELECT thread FROM documents WHERE path = ?", pointer)
        if not thread:
            same = ledger.rows("SELECT thread, path FROM documents WHERE checksum = ?", checksum)
            gone = (thread for thread, path in same if not _exists(path))
            thread = next(gone, None)
        if not thread:
            thread = thread_of(pointer)
            while ledger.value("SELECT 1 FROM documents WHERE thread = ?", thread):
                thread = thread_of(thread)  # a new file, where one that has moved once lay
        ledger.put("documents", thread, pointer, checksum)
        return str(thread)


def _exists(pointer: str) -> bool:
    """A member of a zip is there while the zip is."""
    return os.path.exists(pointer) or os.path.exists(pointer.partition(IN_ZIP)[0])
