"""The running bot. It receives, sends and does its chores apart, so that none holds up another."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from telegram import Update
from telegram.error import BadRequest, ChatMigrated, Forbidden, TelegramError

from buffer.errors import EngramError
from buffer.events import key_id
from buffer.home import Home
from buffer.records import Foreign
from emitters.telegram import chores, dispatch, plain, settings, state
from emitters.telegram.api import Api, fault_of, log
from emitters.telegram.recording import NotSaved
from emitters.telegram.replies import Reply, to_chat

_LONG_POLL_SECONDS = 25
_TRIAL_POLL_SECONDS = 2  # after a fault, so that its end is soon seen
_IDLE_SECONDS = 0.2  # for a server that answers an empty poll at once
_WATCH_SECONDS = 1
_CHORE_SECONDS = 20
_SEND_ATTEMPTS = 8
_PARTING_SECONDS = 3


def run(home: Home, until: Callable[[], bool] = lambda: False) -> None:
    """Serve until a signal comes, the token is removed, or `until` holds."""
    token = settings.token(home)
    lock = state.take_lock(home)
    try:
        asyncio.run(Runner(home, token).serve(until))
    except EngramError:
        raise
    except Exception:
        log.exception("the bot stopped")  # Python's own traceback would not hide the token
        raise EngramError("the bot stopped on the error above") from None
    finally:
        os.close(lock)


class Runner:
    def __init__(self, home: Home, token: str) -> None:
        self.home = home
        self.api = Api(home, token)
        self.state = state.load(home)
        self.state.connected, self.state.faults = False, {}
        self.outbox: asyncio.Queue[Reply] = asyncio.Queue()

    async def serve(self, until: Callable[[], bool]) -> None:
        self._save_state()
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        async with asyncio.TaskGroup() as group:
            sending = group.create_task(self._send())
            others = [group.create_task(work) for work in (self._receive(), self._do_chores())]
            while settings.is_set_up(self.home) and not (stopping.is_set() or until()):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), _WATCH_SECONDS)
            for task in others:
                task.cancel()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.outbox.join(), _PARTING_SECONDS)
            sending.cancel()
        await self.api.close()

    async def _receive(self) -> None:
        """An offset confirms, so it is sent only once all before it is on disk.

        It is sent once and then dropped, because ids can start lower after a quiet week.
        """
        failures, offset = 0, None
        while True:
            try:
                if (token := settings.token(self.home)) != self.api.token:
                    old, self.api = self.api, Api(self.home, token)
                    offset, self.state.connected = None, False  # it may be another bot's
                    await old.close()
                if not self.state.connected:
                    await self._connect()
                wait = _TRIAL_POLL_SECONDS if failures else _LONG_POLL_SECONDS
                updates = await self.api.updates(offset, wait)
                news = [await self._take(update) for update in updates]
                offset = updates[-1]["update_id"] + 1 if updates else None
            except Exception as error:
                failures, offset = failures + 1, None
                self.state.connected = False
                await self._back_off("receiving", error, failures)
            else:
                failures = 0
                self._recover("receiving")
                if not any(news):
                    await asyncio.sleep(_IDLE_SECONDS)

    async def _connect(self) -> None:
        username = await self.api.username()
        if username != settings.load(self.home).bot:
            with settings.changing(self.home) as changed:
                changed.bot = username
        if not self.state.faults:
            log.info("connected as @%s", username)
        self.state.connected = True
        self._save_state()

    async def _take(self, raw: Foreign) -> bool:
        """Handle an update unless that was done before a crash or a lost confirmation."""
        mark = _mark_of(self.api.token, raw)
        if mark in self.state.handled:
            return False
        try:
            update = Update.de_json(plain.update(raw), self.api.bot)
        except Exception as error:
            outcome = self._skip(raw, error)
        else:
            outcome = await asyncio.to_thread(dispatch.handle, self.home, self.api.token, update)
        for reply in outcome.replies:
            self.outbox.put_nowait(reply)
        unknown = outcome.strangers.items() - self.state.strangers.items()
        for who, name in unknown:
            log.info("ignored %s, id %s, who is not allowed", name, who)
            self.state.note_stranger(who, name)
        if outcome.admitted:
            self.state.mark_handled(mark)
        if outcome.admitted or unknown:
            self._save_state()
        return True

    def _skip(self, raw: Foreign, error: Exception) -> dispatch.Outcome:
        """Trying again would hold up every later message, so the sender is told instead."""
        problem = f"an update that could not be read was skipped ({type(error).__name__})"
        log.error(problem)
        self.state.fail("reading", "unreadable", problem, "upgrade Engram, and restart the bot")
        message, chosen = _message_in(raw), settings.load(self.home)
        chat, sender = message.get("chat", {}).get("id"), message.get("from", {})
        words = str(message.get("text") or message.get("caption"))
        is_for_the_bot = chat == sender.get("id") or words.startswith("/")
        is_allowed = chosen.knows(chat) and chosen.knows(sender.get("id"))
        if not (is_for_the_bot and is_allowed) or sender.get("is_bot"):
            return dispatch.Outcome()
        text = "A message could not be read, and was not saved. Send it again as plain text."
        return dispatch.Outcome(to_chat(chat, text))

    async def _send(self) -> None:
        while True:
            await self._deliver([await self.outbox.get()])
            self.outbox.task_done()

    async def _deliver(self, replies: Sequence[Reply], activity: str = "sending") -> bool:
        """False if it is worth trying again later."""
        for reply in replies:
            for attempt in count(1):
                try:
                    await reply(self.api.bot)
                except (BadRequest, Forbidden, ChatMigrated) as error:  # as when it is blocked
                    log.warning("Telegram refused a reply: %s", error)
                except TelegramError as error:
                    if attempt < _SEND_ATTEMPTS:
                        await self._back_off(activity, error, attempt)
                        continue
                    log.warning("gave up on a reply: %s", error)
                    self.state.faults.pop(activity, None)  # nothing may come to try again with
                    self._save_state()
                    return False
                except Exception:
                    log.exception("a reply failed")
                    return False
                self._recover(activity)
                break
        return True

    async def _do_chores(self) -> None:
        while True:
            for chore in chores.ALL:
                try:
                    await self._send_each(chore(self.home, self.state))
                except Exception as error:
                    log.warning("%s failed: %s", chore.__name__, error)
            await asyncio.sleep(_CHORE_SECONDS)

    async def _send_each(self, chore: Iterator[chores.Due]) -> None:
        while due := await asyncio.to_thread(next, chore, None):
            if due.replies and await self._deliver(due.replies, "notifying"):
                due.done()
                self._save_state()

    async def _back_off(self, activity: str, error: Exception, failures: int) -> None:
        fault = fault_of(error)
        known = self.state.faults.get(activity)
        if not known or known["problem"] != fault.problem:
            log.warning("%s; %s", fault.problem, fault.remedy)
            self.state.fail(activity, fault.kind, fault.problem, fault.remedy)
            self._save_state()
            if isinstance(error, NotSaved):
                for reply in chores.to_owner(self.home, f"A message waits, unsaved: {error}"):
                    self.outbox.put_nowait(reply)
        await asyncio.sleep(fault.pause(failures))

    def _recover(self, activity: str) -> None:
        if self.state.faults.pop(activity, None):
            log.info("%s works again", activity)
            self._save_state()

    def _save_state(self) -> None:
        try:
            state.save(self.home, self.state)
        except OSError as error:  # a full disk; event ids still make a redelivery land once
            log.warning("the bot's state could not be saved: %s", error)


def _message_in(raw: Foreign) -> Foreign:
    return raw.get("message") or raw.get("edited_message") or {}


def _mark_of(token: str, raw: Foreign) -> str:
    """Update ids alone can repeat: they start anew at random, and on another server."""
    message, press = _message_in(raw), raw.get("callback_query") or {}
    ids = (raw["update_id"], message.get("message_id"), message.get("date"), press.get("id"))
    return key_id(token.partition(":")[0], repr(ids))[:16]
