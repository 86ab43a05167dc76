"""What the bot sends. It never names a parse mode, so stored text is never read as markup."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence

from telegram import (
    Bot,
    BotCommandScopeChat,
    CallbackQuery,
    ForceReply,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    Message,
    ReplyParameters,
)
from telegram.error import TelegramError

from buffer.cli.terminal import one_line, printable
from buffer.excerpts import excerpt
from buffer.kinds import DELIBERATE_KINDS
from buffer.phrases import local_time, marks
from buffer.records import Memory

Reply = Callable[[Bot], Awaitable[object]]
Buttons = Mapping[str, str]  # label: callback data

MESSAGE_UNITS = 4096
WHOLE_TEXT = 20_000  # characters; the rest of a longer memory is for the computer
_TOAST_CHARACTERS = 190
_NO_PREVIEW = LinkPreviewOptions(is_disabled=True)  # or Telegram would fetch stored addresses


def to_chat(
    chat: int,
    text: str,
    markup: InlineKeyboardMarkup | ForceReply | None = None,
    *,
    topic: int | None = None,
    answering: int | None = None,
) -> list[Reply]:
    quoted = ReplyParameters(answering, allow_sending_without_reply=True) if answering else None
    parts = list(split(text))

    def send(number: int) -> Reply:
        return _text(
            "sendMessage",
            chat_id=chat,
            text=parts[number],
            message_thread_id=topic,
            reply_parameters=quoted if number == 0 else None,
            reply_markup=markup if number == len(parts) - 1 else None,
        )

    return [send(number) for number in range(len(parts))]


def _text(method: str, **params: object) -> Reply:
    """The answer stays unparsed: one that the library cannot read is no failure to send."""
    return lambda bot: bot.do_api_request(method, params | {"link_preview_options": _NO_PREVIEW})


def menu(chat: int, commands: Sequence[tuple[str, str]]) -> Reply:
    """A nicety, which is tried once so that it never holds up a reply."""

    async def offer(bot: Bot) -> None:
        with contextlib.suppress(TelegramError):
            await bot.set_my_commands(commands, BotCommandScopeChat(chat))

    return offer


def keyboard(*rows: Buttons) -> InlineKeyboardMarkup:
    return InlineKeyboardMarkup(
        [
            [InlineKeyboardButton(label, callback_data=data) for label, data in row.items()]
            for row in rows
            if row
        ]
    )


def toast(press: CallbackQuery, text: str = "") -> Reply:
    """Every press needs one, or its button keeps spinning."""
    shown = one_line(text, _TOAST_CHARACTERS)
    return lambda bot: bot.answer_callback_query(press.id, shown or None, show_alert=bool(shown))


def rewrite(press: CallbackQuery, text: str, *rows: Buttons) -> list[Reply]:
    """Answer a press by changing the message that bears the button."""
    assert press.message
    chat, message = press.message.chat.id, press.message.message_id
    shown = {"text": next(split(text)), "reply_markup": keyboard(*rows)}
    return [toast(press), _text("editMessageText", chat_id=chat, message_id=message, **shown)]


def topic_of(message: object) -> int | None:
    """A reply in an ordinary group has a thread id too, but is in no topic."""
    if isinstance(message, Message) and message.is_topic_message:
        return message.message_thread_id
    return None


def split(text: str) -> Iterator[str]:
    """Counted in UTF-16 units, which is safe however Telegram counts."""
    while text := text.strip("\n"):
        units = text[:MESSAGE_UNITS].encode("utf-16-le", "replace")[: 2 * MESSAGE_UNITS]
        end = len(units.decode("utf-16-le", "ignore"))
        if end < len(text):
            breaks = (text.rfind(gap, end // 2, end) for gap in ("\n\n", "\n", " "))
            end = next((at + 1 for at in breaks if at > 0), end)
        if text[:end].strip():
            yield text[:end]
        text = text[end:]


def cards(memories: Sequence[Memory]) -> str:
    return "\n\n".join(map(card, memories))


def card(memory: Memory, characters: int = 1000) -> str:
    day = local_time(memory["at"], "%Y-%m-%d")
    labels = filter(None, [memory["kind"], memory["trust"], memory["project"], memory["agent"]])
    text = printable(excerpt(memory, characters))
    if len(text) > characters:
        text = f"{text[:characters]}… ({len(text) - characters:,} more characters)"
    lines = [one_line(" · ".join([memory["id"][:8], *labels, day, *marks(memory)])), text]
    lines += [one_line(f"{name}: {value}", characters) for name, value in _details(memory).items()]
    return "\n".join(lines)


def _details(memory: Memory) -> dict[str, str]:
    """What it says besides its text, such as a reason or a date. A capture's is mere plumbing."""
    if memory["kind"] not in DELIBERATE_KINDS:
        return {}
    fields = {name: value for name in ("tags", "expires") if (value := memory.get(name))}
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in (fields | memory["data"]).items()
    }
