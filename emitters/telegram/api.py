"""The connection to the Bot API, its failures in plain words, and a log that hides the token."""

from __future__ import annotations

import logging
import warnings
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from telegram import Bot
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from buffer import policy
from buffer.cli.terminal import one_line, printable
from buffer.home import Home
from buffer.records import Foreign
from emitters.telegram import settings

log = logging.getLogger("engram.telegram")
_UPDATES = ("message", "edited_message", "callback_query")
_PATIENCE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 60
_tokens: set[str] = set()  # every one that this process has used


class Api:
    """The library's `Updater` is not used: it confirms updates before they are handled."""

    def __init__(self, home: Home, token: str) -> None:
        _tokens.add(token)
        self.token = token
        self._http = HTTPXRequest(read_timeout=_PATIENCE_SECONDS, connect_timeout=_PATIENCE_SECONDS)
        base_url = f"{settings.api_url(home)}/bot"
        self.bot = Bot(token, base_url, request=self._http, get_updates_request=self._http)

    async def close(self) -> None:
        await self._http.shutdown()

    async def username(self) -> str:
        return str((await self._raw("getMe", {}))["username"])

    async def updates(self, offset: int | None, wait: int) -> list[Foreign]:
        """Unparsed, so that one update which the library cannot read does not block the rest."""
        params = {"offset": offset, "timeout": wait, "allowed_updates": _UPDATES}
        return list(await self._raw("getUpdates", params, wait))

    async def _raw(self, method: str, params: Foreign, wait: int = 0) -> Any:
        return await self.bot.do_api_request(method, params, read_timeout=wait + _PATIENCE_SECONDS)


@dataclass
class Fault:
    kind: str
    problem: str
    remedy: str
    retry_after: float | None = None

    def pause(self, failures: int) -> float:
        return self.retry_after or min(2 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS)


def fault_of(error: Exception) -> Fault:
    cause = one_line(without_secrets(str(error) or type(error).__name__), 200)
    if isinstance(error, RetryAfter):
        wait = error.retry_after
        seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
        problem = f"Telegram asked the bot to wait {seconds:g} s (429)"
        return Fault("rate-limited", problem, "nothing: the bot waits, then goes on", seconds)
    if isinstance(error, Conflict):
        remedy = "stop the other program or its webhook, or give Engram a bot of its own"
        return Fault("conflict", f"another program reads this bot's updates (409): {cause}", remedy)
    if isinstance(error, InvalidToken):
        remedy = "get a new one from @BotFather and run `engram telegram setup`"
        return Fault("token-refused", "Telegram refused the bot's token (401)", remedy)
    kept = "the bot keeps trying, and Telegram keeps messages for 24 hours"
    if isinstance(error, TelegramError):
        return Fault(
            "offline", f"Telegram cannot be reached: {cause}", f"check the network; {kept}"
        )
    return Fault("stuck", f"the Telegram bot cannot go on: {cause}", f"mend that; {kept}")


def without_secrets(text: str) -> str:
    for token in _tokens:
        text = settings.without_token(text, token)
    return policy.mask(text)[0]


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(without_secrets(super().format(record)))


def start_logging(*, verbose: bool = False, quiet: bool = False) -> None:
    """The library's debug lines stay off even when verbose: they hold whole messages."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.INFO if verbose else logging.WARNING)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    warnings.filterwarnings("ignore", category=PTBUserWarning)
