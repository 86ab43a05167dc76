"""Reading a Telegram message: whose words it holds, its command, its tags and its links."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from itertools import takewhile

from telegram import Chat, Message, MessageEntity, User

from buffer import policy
from buffer.observation import MAX_TAGS
from buffer.policy.code import code_in
from buffer.policy.private import drop_private
from emitters.telegram import plain

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
_HASHTAG = re.compile(r"(?<![\w/&#])#([^\s#]+)")
_LITERAL: list[str | None] = [MessageEntity.CODE, MessageEntity.PRE, MessageEntity.URL]
_NOTICES = (
    *("pinned_message", "message_auto_delete_timer_changed", "chat_background_set"),
    *("forum_topic_created", "forum_topic_edited", "write_access_allowed"),
)


@dataclass
class Command:
    name: str
    addressee: str | None
    argument: str


def text_of(message: Message) -> str:
    return message.text or message.caption or ""


def is_notice(message: Message) -> bool:
    """Of a change to the chat, or of a live location's move. Nobody meant it to be saved."""
    has_moved = message.edit_date and message.location
    return bool(has_moved or any(getattr(message, name) for name in _NOTICES))


def holds_media(message: Message) -> bool:
    return bool(message.caption or message.api_kwargs.get(plain.HELD_MEDIA))


def command_of(message: Message) -> Command | None:
    """A forwarded command is somebody's text, not an order."""
    match = _COMMAND.fullmatch(text_of(message).strip())
    if not match or not is_own_words(message):
        return None
    return Command(match[1].lower(), match[2], match[3] or "")


def is_own_words(message: Message) -> bool:
    is_open_to_others = message.checklist and message.checklist.others_can_add_tasks
    if is_open_to_others and message.chat.type != Chat.PRIVATE:
        return False
    return not (message.forward_origin or message.via_bot or message.sender_chat)


def replied_to(message: Message) -> Message | None:
    """Every message in a forum topic is a reply to the topic's opening, which does not count."""
    target = message.reply_to_message
    return target if target and not target.forum_topic_created else None


def author_of(message: Message) -> str:
    origin = message.forward_origin
    if origin is None:
        return name_of(message.via_bot or message.sender_chat or message.from_user)
    sources = (getattr(origin, name, None) for name in ("sender_user", "sender_chat", "chat"))
    return name_of(next(filter(None, sources), getattr(origin, "sender_user_name", None)))


def name_of(who: User | Chat | str | None) -> str:
    """Never a bare name: anyone can call themselves `user` or `codex`."""
    if isinstance(who, User | Chat) and who.username:
        return f"@{who.username}"
    if isinstance(who, User | Chat):
        who = who.full_name or getattr(who, "title", None)
    return f"{policy.mask(who or 'someone')[0]} (Telegram)"


def tags_of(message: Message, public: str) -> list[str]:
    """`public` is its text after the policy, so that no private span or secret becomes a tag."""
    code = [public[start:end] for start, end in code_in(public)]
    for literal in [*_entities(message, _LITERAL).values(), *code]:
        public = public.replace(literal, " ")
    words = ("".join(takewhile(_is_tag_character, word)) for word in _HASHTAG.findall(public))
    tags = (word for word in words if any(map(str.isalpha, word)) and len(word) <= 256)
    return list(dict.fromkeys(tags))[:MAX_TAGS]


def links_of(message: Message, public: str) -> list[str]:
    """The addresses behind linked words, which the plain text lacks.

    Words that are also in a private span may have their link from there.
    """
    linked = _entities(message, [MessageEntity.TEXT_LINK])
    text = text_of(message)
    kept = drop_private(text)
    return [
        entity.url
        for entity, words in linked.items()
        if entity.url and words in public and kept.count(words) >= text.count(words)
    ]


def _entities(message: Message, types: list[str | None]) -> dict[MessageEntity, str]:
    return message.parse_entities(types) if message.text else message.parse_caption_entities(types)


def _is_tag_character(character: str) -> bool:
    return character == "_" or unicodedata.category(character)[0] in "LMN"
