"""Reading units, once for every source: cursors, filters, projects and the isolation of faults."""

from __future__ import annotations

import glob
import os
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count

import apsw
import orjson

from buffer import __version__, clock, pauses, policy
from buffer.api.scanning import HistoryLine, ScanFolders, ScanHas
from buffer.capture import Exclusions
from buffer.client import NotRunning
from buffer.config import Config
from buffer.errors import EngramError, Refused, Unavailable
from buffer.exchange import part_key
from buffer.home import Home
from buffer.observation import draft
from buffer.policy import private
from buffer.policy.paths import matching_glob
from buffer.project import find_repository, place_of
from buffer.records import Draft, Place
from scanners import wording
from scanners.conversation import Exchange
from scanners.delivery import STORED, Delivery, NotSaved
from scanners.exchanges import Digest
from scanners.keys import fingerprint
from scanners.ledger import KEPT_OUT, Ledger, Sent
from scanners.reach import reached
from scanners.records import (
    EXCLUDED,
    INJECTED,
    MISSHAPEN,
    UNKNOWN,
    Cursor,
    Item,
    Record,
    Reply,
    Skip,
    Unit,
)
from scanners.report import ALREADY_STORED, PUT_AWAY, Report
from scanners.sources import AGENTS

_COMMIT_SECONDS = 2
_MANY_UNKNOWN = 10
_SELECT_CURSOR = "SELECT stamp, scanned, position FROM cursors WHERE unit = ?"
_PUZZLING = f" unknown to {__version__}"  # ends a stamp, so that the next release tries again
_READING = "2 "  # starts a chat's stamp. Raise it to have every chat read again from its start
_PAUSED = "during a pause"
_PUT_OFF = Skip("needs the daemon, so left for the next scan")
_PERHAPS_PAUSED = "undated, so perhaps during a pause; `engram import` of its file takes it"


class Intake:
    """With `importing`, the person chose these files: all are read, pauses or no."""

    def __init__(
        self,
        home: Home,
        ledger: Ledger,
        progress: Callable[[Report], None],
        *,
        importing: bool = False,
        project: str | None = None,
    ) -> None:
        self.home = home
        self.ledger = ledger
        self.delivery = Delivery(home, dry_run=ledger.dry_run)
        self._progress = progress
        self._importing = importing
        self._project = project
        self._exclusions = Exclusions(home)
        config = Config(home)
        self._denied = config.denied_globs()
        self._ignored_folders = config.get("capture", "ignore_folders", list[str]())
        self._ignores_command = lru_cache(4096)(self._exclusions.ignores_command)
        self._matching_glob = lru_cache(4096)(matching_glob)
        self.place_of = lru_cache(4096)(self._find_place)
        self._pauses = [] if importing else pauses.read(home)
        self._committed = time.monotonic()
        self._follow_the_log()

    def take(self, report: Report, units: Callable[[], Iterable[Unit]]) -> None:
        """Read what changed. Whatever goes wrong ends up in the report."""
        try:
            try:
                for unit in units():
                    report.files += 1
                    self._read(report, unit)
            except (OSError, Refused, *MISSHAPEN) as error:
                report.fail(getattr(error, "filename", None) or "finding its files", error)
            self._commit(report)
        except EngramError as error:
            self.ledger.roll_back()
            self.delivery = Delivery(self.home, dry_run=self.ledger.dry_run)
            report.fail("saving", error)

    def excludes(self, path: str) -> bool:
        return path.startswith(f"{self.home.root}/") or self._exclusions.ignores_folder(path)

    def known_folders(self, near: Iterable[str] = ()) -> list[str]:
        """Repositories that scans have met, and those that the store knows of.

        A project known only by its remote is looked for beside them, and two levels under `near`.
        """
        told = None
        with suppress(Unavailable):  # the next scan asks again
            told = self.delivery.ask(ScanFolders())
        told = told or {"folders": [], "remotes": []}
        folders = list(filter(os.path.isdir, [*told["folders"], *self.ledger.folders()]))
        places = filter(None, map(self.place_of, folders))
        if missing := set(told["remotes"]) - {place["ref"] for place in places}:
            patterns = {(os.path.dirname(folder), "*/.git") for folder in self.ledger.folders()}
            patterns |= {(folder, each) for folder in near for each in ("*/.git", "*/*/.git")}
            for root, pattern in patterns:
                for found in glob.iglob(os.path.join(glob.escape(root), pattern)):
                    if (place := place_of(os.path.dirname(found))) and place["ref"] in missing:
                        self.place_of(os.path.dirname(found))
        return self.ledger.folders()

    def _read(self, report: Report, unit: Unit, *, nested: bool = False) -> bool:
        """Whether all of it was read, so that its cursor moved."""
        name = fingerprint(report.source, unit.pointer)
        saved = [] if self._importing else self.ledger.rows(_SELECT_CURSOR, name)
        stamp, scanned, position = saved[0] if saved else (None, 0, b"[]")
        if report.source in AGENTS:
            unit.stamp = _READING + unit.stamp
            position = position if stamp and stamp.startswith(_READING) else b"[]"
        if stamp in (unit.stamp, unit.stamp + _PUZZLING):
            report.unchanged += not nested
            report.still_puzzling += stamp != unit.stamp
            if stamp != unit.stamp:
                report.doubt(unit.pointer, is_file=not nested)
            return True
        if policy.denied(unit.pointer, self._denied):
            report.reasons[EXCLUDED.reason] += 1
            return True
        began, cursor = time.time(), Cursor(*orjson.loads(position))
        unit.began = max(unit.began, scanned - unit.delay)
        if not self._importing:
            self._pauses = pauses.read(self.home)
        try:
            whole, puzzling = self._read_records(report, unit, name, cursor)
        except NotSaved:
            raise
        except FileNotFoundError:  # it was moved or cleaned up meanwhile
            return False
        except apsw.BusyError:
            report.reasons["database busy, to be tried again"] += 1
            return False
        except Exception as error:
            report.fail(unit.pointer, error)
            return False
        if puzzling:
            report.doubt(unit.pointer, is_file=not nested)
        if whole and not self._importing:
            position = orjson.dumps([cursor.position, cursor.repeats])
            stamp = unit.stamp + _PUZZLING if puzzling else unit.stamp
            self.ledger.put("cursors", name, stamp, began, position)
        return whole

    def _read_records(
        self, report: Report, unit: Unit, name: str, cursor: Cursor
    ) -> tuple[bool, bool]:
        whole, understood, unknown = True, False, 0
        doubts, put_off, seen = report.doubts, report.reasons[_PUT_OFF.reason], Counter[type]()

        def counted() -> Iterator[Record]:
            for each in unit.read(cursor):
                seen[type(each)] += 1
                yield each

        def items(exchange: Exchange) -> Iterator[Item | Skip]:
            try:
                yield from exchange.items(report.source, unit, self._ignores_command, self._is_gone)
            except NotRunning:
                yield _PUT_OFF

        digest = Digest(cursor, items)
        for record in self._chat_by_chat(digest.of(counted())):
            if isinstance(record, Unit):
                whole &= self._read(report, record, nested=True)
            elif isinstance(record, Skip):
                report.reasons[record.reason] += 1
                unknown += record == UNKNOWN
                understood |= record not in (UNKNOWN, INJECTED)
            else:
                understood = True
                report.found += 1
                try:
                    reason = self._offer(report.source, record, unit, name)
                except NotRunning:
                    reason = _PUT_OFF.reason
                if reason:
                    report.reasons[reason] += 1
                else:
                    report.note_dropped(unit.pointer, private.dropped_in(record.fields["text"]))
            if time.monotonic() - self._committed > _COMMIT_SECONDS:
                self._commit(report)
        if report.reasons[_PUT_OFF.reason] > put_off:
            if self._importing:
                raise Unavailable("some of it needs the daemon; `engram start`, then import again")
            whole = False
        report.understood += understood
        barren = bool(unknown or seen[Reply]) and not understood
        report.puzzling += barren
        many = unknown >= max(_MANY_UNKNOWN, seen.total() / 4)
        return whole, barren or many or report.doubts > doubts

    def _chat_by_chat(self, records: Iterable[Item | Skip | Unit]) -> Iterator[Item | Skip | Unit]:
        """A chat whose folder is unknown is taken to have run where any of its files lie.

        So its exchanges wait until all of them have been seen.
        """
        held: list[Item] = []
        placed = None  # the last chat that named its folder
        for record in records:
            if isinstance(record, Item) and record.cwd:
                placed = record.fields.get("thread")
            if not (isinstance(record, Item) and (chat := self._unplaced_chat(record))):
                yield record
                continue
            if held and self._unplaced_chat(held[0]) != chat:
                yield from held
                held = []
            held.append(record)
            if record.fields["thread"] != placed and self._reaches(record, self._ignored_folders):
                self.ledger.put("sent", chat, EXCLUDED.reason, KEPT_OUT, None, None)
        yield from held

    def _unplaced_chat(self, item: Item) -> str | None:
        if item.cwd or item.fields["kind"] != "exchange" or not self._ignored_folders:
            return None
        return fingerprint("chat", item.fields["agent"], item.fields["thread"])

    def _offer(self, source: str, item: Item, unit: Unit, name: str) -> str | None:
        """Send an item on, or say why not."""
        fields, key = item.fields, fingerprint(item.fields["key"])
        is_command = fields["kind"] == "command"
        if is_command and self._ignores_command(fields["text"]):
            return "trivial or ignored command"
        content = [fields["text"], fields["data"] | {"pointer": None}, item.span and item.span[0]]
        checksum = zlib.crc32(ascii(content).encode())
        sent = self.ledger.sent(key)
        if reason := self._kept_out(sent) or self._rest_left_out(item, name):
            return reason
        self._retire_parts_after(item, name)
        if sent and sent.outweighs(name, item.worth, checksum):
            return ALREADY_STORED
        if reason := self._exclusion(item, unit):
            # Another store, or a later reading, may know neither its time nor its folder.
            self.ledger.put("sent", key, reason, KEPT_OUT, None, None)
            return reason
        if item.absorbs:
            self.delivery.require_daemon()
        at = item.span[0] if item.span else (sent and sent.at) or unit.modified
        try:
            event = self._draft(item, source, at)
        except Refused:
            return "refused by the policy, or over a limit"
        self.ledger.put("sent", key, name, item.worth, checksum, at)
        line: HistoryLine = {
            "id": event["id"],
            "text": event["body"]["text"],
            "key": event["body"]["key"],
            "source": source,
            "at": at if item.span else None,
        }
        self.delivery.add(event, unless_recorded=line if is_command else None)
        for absorbed in item.absorbs:  # nor may a store that cuts the chat otherwise send it
            self.delivery.absorbed[absorbed] = item.continues or fields["key"]
            self.ledger.put("sent", fingerprint(absorbed), "", KEPT_OUT - 1, 0, None)
        return None

    def _retire_parts_after(self, item: Item, name: str) -> None:
        """A chat that was rewound has fewer. So has a poorer store of it, which changes nothing."""
        stale: dict[str, Sent] = {}
        for number in count(item.last_part + 1) if item.last_part else ():
            key = part_key(item.continues or item.fields["key"], number)
            if not (sent := self.ledger.sent(fingerprint(key))) or sent.worth == KEPT_OUT:
                break
            stale[key] = sent
        last = next(reversed(stale.values()), None)
        if last and (last.unit == name or last.worth < item.worth):
            self.delivery.require_daemon()
            self.delivery.retired.update(stale)
            for key in stale:
                self.ledger.unsend(fingerprint(key))

    def _kept_out(self, sent: Sent | None) -> str | None:
        if not sent or sent.worth != KEPT_OUT or (self._importing and sent.unit == _PERHAPS_PAUSED):
            return None
        return sent.unit

    def _is_gone(self, key: str) -> bool:
        kept_out = self._kept_out(self.ledger.sent(fingerprint(key)))
        return bool(kept_out) or self.delivery.is_put_away(key)

    def _rest_left_out(self, item: Item, name: str) -> str | None:
        """A later part of an exchange shares the fate of the first."""
        if not item.continues:
            return None
        first = self.ledger.sent(fingerprint(item.continues))
        if reason := self._kept_out(first):
            return reason
        if first and first.unit != name and first.worth > item.worth:
            return ALREADY_STORED
        return PUT_AWAY if self.delivery.is_put_away(item.continues) else None

    def _draft(self, item: Item, source: str, at: float) -> Draft:
        """`draft` would judge the files again, and as if they lay where this process runs."""
        data = item.fields["data"]
        fields = {**item.fields, "at": clock.stamp(at), "project": self._project}
        fields["data"] = data | {"files": None}
        if item.fields["kind"] == "command":
            fields["ttl"] = self._exclusions.command_ttl
        event = draft(fields, self.home, source=source, here=self._place(item), global_key=True)
        event["body"]["data"] = data
        if item.branch and item.branch != "HEAD":  # which is what a detached one is called
            event["body"]["branch"] = item.branch
        repository = item.paths and item.cwd and "cwd" in data and find_repository(item.cwd)
        if (
            repository
            and (below := os.path.relpath(os.path.realpath(data["cwd"]), repository.root)) != "."
        ):
            event["body"]["data"] = data | {"subfolder": below}  # its paths start from there
        return event

    def _exclusion(self, item: Item, unit: Unit) -> str | None:
        first, last = item.span or (unit.began, unit.modified)
        if any(start <= max(first, last) and first < end for start, end in self._pauses):
            return _PAUSED if item.span else _PERHAPS_PAUSED
        if (chat := self._unplaced_chat(item)) and self.ledger.sent(chat):
            return EXCLUDED.reason
        return (
            EXCLUDED.reason if self._reaches(item, self._denied + self._ignored_folders) else None
        )

    def _reaches(self, item: Item, globs: list[str]) -> bool:
        """Only the user's own globs: a chat that merely touched `.env` only loses that name."""
        named = (os.path.join("/", path) for path in [item.cwd, *item.paths] if path)
        paths, key = chain(named, reached(item.actions, item.cwd)), tuple(globs)
        return bool(globs) and any(self._matching_glob(path, key) for path in paths)

    def _place(self, item: Item) -> Place | None:
        folders = (
            [item.cwd] if item.cwd else filter(os.path.isabs, map(os.path.dirname, item.paths))
        )
        if item.remote and not os.path.isdir(item.cwd or ""):
            return {"ref": f"git:{item.remote}"}
        return next(filter(None, map(self.place_of, folders)), None)

    def _find_place(self, folder: str) -> Place | None:
        if not (repository := find_repository(folder)):
            return None
        if wording.masked(repository.root) == repository.root:
            self.ledger.put("folders", repository.root)
        return repository.place()

    def _commit(self, report: Report) -> None:
        outcomes = self.delivery.finish()
        report.stored += outcomes.pop(STORED, 0)
        report.reasons += outcomes
        if self.delivery.last_stored:
            self.ledger.put("marks", "last stored", self.delivery.last_stored)
        self.ledger.commit()
        self._committed = time.monotonic()
        self._progress(report)

    def _follow_the_log(self) -> None:
        """A log that was deleted, or restored from a backup, lacks what the ledger says it has."""
        if last := self.ledger.value("SELECT value FROM marks WHERE name = 'last stored'"):
            try:
                answer = self.delivery.ask(ScanHas(id=last))
            except EngramError:  # drafts wait in the spool, and the next scan asks again
                return
            if not (answer and answer["has"]):
                self.ledger.start_over()
