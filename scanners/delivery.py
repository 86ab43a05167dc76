"""Batches of drafts on their way to the log, sent while the next batch is being read."""

from __future__ import annotations

import os
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from buffer import client
from buffer.api.request import Request
from buffer.api.scanning import (
    HistoryLine,
    ScanAbsorb,
    ScanCommands,
    ScanDrafts,
    ScanPutAway,
    ScanRetire,
)
from buffer.errors import EngramError, Refused, Unavailable
from buffer.events import key_id
from buffer.home import Home
from buffer.records import Draft, Saved
from buffer.save import save
from scanners.report import ALREADY_STORED, PUT_AWAY

A = TypeVar("A")
STORED = "stored"
_BATCH_DRAFTS = 100
_BATCH_CHARACTERS = 64_000  # a search waits while a batch is indexed
_PATIENCE_SECONDS = 120


class NotSaved(EngramError):
    """The fault lies with Engram's own store, and not with what was being read."""


class Delivery:
    def __init__(self, home: Home, *, dry_run: bool) -> None:
        self._home = home
        self._dry_run = dry_run
        self._batch: list[Draft] = []
        self._commands: list[HistoryLine] = []
        self._characters = 0
        self._sender = ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None
        self._outcomes: Counter[str] = Counter()
        self._put_away: set[str] | None = None
        self.absorbed: dict[str, str] = {}  # keys, each with the one that now holds its text
        self.retired: set[str] = set()  # the keys of parts that their chats no longer have
        self.last_stored: str | None = None

    def add(self, draft: Draft, *, unless_recorded: HistoryLine | None = None) -> None:
        """`unless_recorded` describes a command that the shell hook may have recorded already."""
        self._batch.append(draft)
        self.retired.discard(draft["body"]["key"])
        if unless_recorded:
            self._commands.append(unless_recorded)
        self._characters += len(draft["body"]["text"])
        if len(self._batch) >= _BATCH_DRAFTS or self._characters >= _BATCH_CHARACTERS:
            self._start()

    def finish(self) -> Counter[str]:
        """Wait until all is on disk. Counts what was `STORED`, and each reason for not storing."""
        self._start()
        self._wait()
        if self.absorbed and not self._dry_run:
            self.ask(ScanAbsorb(keys=self.absorbed))
        if self.retired and not self._dry_run:
            self.ask(ScanRetire(keys=[*self.retired]))
        self.absorbed, self.retired, self._put_away = {}, set(), None
        outcomes, self._outcomes = self._outcomes, Counter()
        return outcomes

    def is_put_away(self, key: str) -> bool:
        return key_id(None, key) in self.require_daemon()

    def require_daemon(self) -> set[str]:
        """Gives the memories that are put away, or raises `NotRunning`: the spool cannot tell."""
        if self._put_away is None:
            answer = self.ask(ScanPutAway())
            self._put_away = set(answer["memories"] if answer else ())
        return self._put_away

    def ask(self, request: Request[A]) -> A | None:
        """The daemon's answer, or nothing where there is no store yet to ask about."""
        try:
            return client.ask(self._home, request, timeout=_PATIENCE_SECONDS)
        except client.NotRunning:
            if os.path.exists(self._home.log):
                raise
            return None

    def _start(self) -> None:
        batch, commands = self._batch, self._commands
        self._batch, self._commands, self._characters = [], [], 0
        self._wait()
        if batch:
            self._sending = self._sender.submit(self._send, batch, commands)

    def _wait(self) -> None:
        sending, self._sending = self._sending, None
        try:
            if sending:
                sending.result()
        except EngramError as error:
            raise NotSaved(str(error)) from error

    def _send(self, batch: list[Draft], commands: list[HistoryLine]) -> None:
        if commands and (answer := self.ask(ScanCommands(commands=commands))):
            known = answer["known"]
            self._outcomes.update(known.values())
            batch = [draft for draft in batch if draft["id"] not in known]
        if self._dry_run:
            self._outcomes[STORED] += len(batch)
        elif batch:
            self._save(batch)

    def _save(self, batch: list[Draft]) -> None:
        try:
            results = self._results(batch)
        except Refused:
            if len(batch) == 1:
                self._outcomes["refused by the policy, or purged"] += 1
            for draft in batch if len(batch) > 1 else ():
                self._save([draft])
            return
        for result in results:
            if result["status"] == "duplicate":
                self._outcomes[PUT_AWAY if "note" in result else ALREADY_STORED] += 1
            else:
                self._outcomes[STORED] += 1
            if result["status"] == STORED:
                self.last_stored = result["id"]

    def _results(self, batch: list[Draft]) -> list[Saved]:
        """A scan can wait for the daemon longer than the safe save would."""
        try:
            answer = client.ask(self._home, ScanDrafts(drafts=batch), timeout=_PATIENCE_SECONDS)
        except Unavailable:
            return save(self._home, batch, autostart=False)
        return answer["results"]
