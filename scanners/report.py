"""What one source, or one import, found, stored and skipped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from buffer.api.status import ScanReport
from buffer.errors import EngramError
from buffer.policy import private
from scanners import wording

ALREADY_STORED = "already stored"
PUT_AWAY = "forgotten or purged"
_MOST_ERRORS = 10


@dataclass(slots=True)
class Report:
    source: str
    files: int = 0
    unchanged: int = 0
    found: int = 0
    stored: int = 0
    retired: int = 0  # sections that a changed document no longer has
    reasons: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    dropped: int = 0  # characters, after private tags that were never closed
    failed: int = 0
    understood: int = 0  # of the units that were read, those that held something known
    puzzling: int = 0  # and those that held nothing but unknown records
    still_puzzling: int = 0  # the same, of the unchanged ones
    doubts: int = 0  # units, read now or before, that were mostly not understood
    doubtful: list[str] = field(default_factory=list)  # the files that hold those
    format_changed: bool = False

    def fail(self, place: str, error: Exception) -> None:
        self.failed += 1
        if len(self.errors) < _MOST_ERRORS:
            known = str(error) if isinstance(error, EngramError) else getattr(error, "strerror", "")
            cause = known or f"{type(error).__name__}: {error}"
            self.errors.append(wording.excerpt(" ".join(f"{place}: {cause}".split()), 500))

    def doubt(self, place: str, *, is_file: bool) -> None:
        self.doubts += 1
        if is_file:
            self.doubtful.append(place)

    def note_dropped(self, place: str, characters: int) -> None:
        self.dropped += characters
        if characters and len(self.notices) < _MOST_ERRORS:
            self.notices.append(f"{wording.excerpt(place, 500)}: {private.notice(characters)}")

    def as_json(self) -> ScanReport:
        return {
            "source": self.source,
            "files": self.files,
            "unchanged": self.unchanged,
            "found": self.found,
            "stored": self.stored,
            "retired": self.retired,
            "skipped": self.reasons.total(),
            "reasons": dict(self.reasons.most_common()),
            "dropped": self.dropped,
            "notices": self.notices,
            "failed": self.failed,
            "errors": self.errors,
            "format_changed": self.format_changed,
            "not_understood": len(self.doubtful),
            "not_understood_in": [wording.excerpt(p, 500) for p in self.doubtful[:_MOST_ERRORS]],
        }
