"""One sync: pull, then push, a page at a time. Any step may be repeated after a crash."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING, Any, TypeVar

import apsw
import orjson

from buffer import clock
from buffer.api.sync import Synced
from buffer.errors import EngramError, Refused, Unavailable
from buffer.events import FORMAT_VERSION
from buffer.records import Event
from engram.features.sync import outgoing
from engram.features.sync.address import Address
from engram.features.sync.cursor import MARK, Cursor
from engram.features.sync.errors import Offline, Rewound
from engram.service.taking_in import take_in
from engram.store import foreign, log_format, rewrites
from engram.store.authority import confirmed_ids
from engram.store.locality import Locality
from engram.store.regaining import held_in_doubt, held_whole

if TYPE_CHECKING:
    from engram.features.sync.postgres import Replica
    from engram.service.core import Service

T = TypeVar("T")
PATIENCE_SECONDS = 90
_EVENTS_A_PUSH = 5000
_MOST_FRESH_STARTS = 3


class Link:
    """A replica, driven from the event loop. A server that stops answering is hung up on."""

    def __init__(self, address: Address) -> None:
        try:
            from engram.features.sync import postgres
        except ImportError as error:
            raise Refused(
                "sync needs the postgres extra: install 'engram-bus[postgres]', then `engram stop`"
            ) from error
        self.replica: Replica = postgres.Replica(address)
        self._address = address
        self._thread = ThreadPoolExecutor(1, "sync")

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        future = asyncio.wrap_future(self._thread.submit(work, *arguments))
        try:
            while not future.done():
                answers = self.replica.answers
                await asyncio.wait([future], timeout=PATIENCE_SECONDS)
                if not future.done() and self.replica.answers == answers:
                    raise Offline(f"{self._address} did not answer in {PATIENCE_SECONDS} s")
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        """Without waiting, so that a daemon can stop in the middle of a connection attempt."""
        self._thread.submit(self.replica.close)
        self._thread.shutdown(wait=False)


@asynccontextmanager
async def connected(address: Address) -> AsyncIterator[Link]:
    link = await asyncio.to_thread(Link, address)  # the driver is slow to import
    try:
        await link.run(link.replica.open)
        yield link
    except (asyncio.CancelledError, Offline):
        link.replica.hang_up()
        raise
    finally:
        link.close()


async def synchronise(service: Service, address: Address) -> Synced:
    """Its outcome, good or bad, is kept with the cursor for `status`."""
    if service.log.damage:
        raise Unavailable(f"{service.log.damage}; run `engram doctor --repair`")
    with closing(log_format.open_for_reading(service.home.log)) as log:
        exchange = _Exchange(service, log)
        cursor = exchange.cursor
        try:
            answer = await exchange.run(address)
        except EngramError as error:
            cursor.error, cursor.offline = str(error), isinstance(error, Offline)
            await exchange.save()
            raise
        cursor.synced, cursor.error, cursor.offline = clock.now(), None, False
        await exchange.save()
    return answer


class _Exchange:
    def __init__(self, service: Service, log: apsw.Connection) -> None:
        self.cursor = Cursor.read(log)
        self._service = service
        self._log = log  # a connection of its own sees only what is committed
        self._pushed = self._pulled = 0

    async def run(self, address: Address) -> Synced:
        self._locality = Locality(self._service.home)
        if self.cursor.rules != self._locality.rules:  # what was kept back may now be due
            self.cursor.pushed, self.cursor.rules = 0, self._locality.rules
        async with connected(address) as self._link:
            for fresh_starts in range(_MOST_FRESH_STARTS):
                try:
                    await self._pull()
                    await self._push()
                except Rewound:
                    self.cursor.start_over()
                else:
                    return {
                        "replica": str(address),
                        "pushed": self._pushed,
                        "pulled": self._pulled,
                        "pulled_in_all": self.cursor.gained,
                        "started_over": bool(fresh_starts),
                        "notices": self._notices(),
                    }
        raise Unavailable(f"the rows of {address} keep changing; is it being restored?")

    async def save(self) -> None:
        async with self._service.writer.exclusive():
            await self._service.log.set_mark(MARK, self.cursor.encoded())

    async def _pull(self) -> None:
        cursor, log = self.cursor, self._service.log
        while page := await self._link.run(self._link.replica.pull, cursor):
            events, unknown = await self._link.run(self._sift, page)
            before = log.position
            added, skipped = await self._take_in(unknown)
            self._pulled += added
            cursor.gained += added
            if cursor.pushed == before == log.position - added:  # no need to offer these back
                cursor.pushed = log.position
            cursor.stand_on(*page[-1][:2])
            # A purge that was kept back is due after all, once another home shares its memory.
            await self._offer([], await self._link.run(self._purges_kept_back, events))
            cursor.pulled = max(cursor.pulled, page[-1][0])
            cursor.skipped += skipped + len(page) - len(events)
            await self.save()

    async def _push(self) -> None:
        through = self._service.log.position
        while self.cursor.pushed < through:
            position, shared, purges = await self._link.run(self._next_to_push)
            await self._offer(shared, purges)
            self.cursor.pushed = position
            await self.save()

    async def _offer(self, shared: list[Event], purges: list[Event]) -> None:
        if not (purges or shared):
            return
        cursor = self.cursor
        claims = await self._link.run(outgoing.without_rights, self._log, shared + purges)
        added, last = await self._link.run(self._link.replica.push, cursor, shared, purges, claims)
        self._pushed += added
        if cursor.pulled == last.row - added:  # no need to fetch these back
            cursor.pulled = last.row
        cursor.stand_on(last.row, last.stamp)

    async def _take_in(self, events: list[Event]) -> tuple[int, int]:
        """How many were added, and how many were no events at all."""
        try:
            return await take_in(self._service, events, keep_trust=True) if events else 0, 0
        except Refused:
            sound = await asyncio.to_thread(lambda: list(filter(_is_sound, events)))
        return await take_in(self._service, sound, keep_trust=True), len(events) - len(sound)

    def _sift(self, page: list[tuple[int, str, str]]) -> tuple[list[Event], list[Event]]:
        """The page's events, and those that the log lacks or may not hold whole.

        Among the latter are the versions that the page ratifies, which may be blank here.
        """
        events = [event for _, _, line in page if (event := _parsed(line))]
        known = held_whole(self._log, [event["id"] for event in events])
        unknown = [event for event in events if event["id"] not in known]
        ratified = confirmed_ids(event for event in unknown if event["type"] == "confirmed")
        return events, self._link.replica.with_ids(held_in_doubt(self._log, ratified)) + unknown

    def _purges_kept_back(self, events: list[Event]) -> list[Event]:
        purges = rewrites.bearing_on(self._log, rewrites.memories_of(events)).events
        return self._locality.split(self._log, purges)[1] if purges else []

    def _next_to_push(self) -> tuple[int, list[Event], list[Event]]:
        after = self.cursor.pushed
        page = log_format.page_of(self._log, log_format.SELECT_AFTER, after, _EVENTS_A_PUSH)
        events = outgoing.with_ratified(self._log, [orjson.loads(line) for _, line in page])
        shared, purges = self._locality.split(self._log, events)
        # The log's own rows are masked some time after their redaction is committed.
        return page[-1][0], rewrites.bearing_on(self._log, ()).applied(shared), purges

    def _notices(self) -> list[str]:
        notices = [
            f"No project is called {typed!r} yet, so local_projects keeps nothing back for it."
            for typed in self._locality.unmatched(self._log)
        ]
        if self.cursor.skipped:
            notices.append(f"{self.cursor.skipped} rows of the replica are not events.")
        if self._link.replica.in_the_clear:
            notices.append("The connection is not encrypted, which the URL's sslmode allows.")
        return notices


def _parsed(line: str) -> Event | None:
    try:
        event: Event = orjson.loads(line)
        version, texts = event["v"], (event["id"], event["body"].get("memory", ""))
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    if isinstance(version, int) and version > FORMAT_VERSION:  # skipping it would lose it for good
        raise Refused(f"the replica holds events of format {version}; upgrade Engram")
    return event if all(isinstance(text, str) for text in texts) else None


def _is_sound(event: Event) -> bool:
    try:
        foreign.with_policy(foreign.checked(event))
    except Refused:
        return False
    return True
