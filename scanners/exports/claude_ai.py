"""Claude.ai's `conversations.json`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buffer.records import Foreign
from scanners.exports.retries import Message, in_order
from scanners.records import Prompt, Record, Reply, Skip, each, moment, text_of
from scanners.tools import action

_PASTE = re.compile(r"|paste(?:d[ _-](?:text|content))?[\d ()_-]*(?:\.txt)?", re.IGNORECASE)


def chat(conversation: Foreign) -> Iterator[Record]:
    thread, title = conversation["uuid"], conversation.get("name")
    messages: list[Message] = []

    def note(message: Foreign) -> Iterator[Record]:
        at, blocks = moment(message.get("created_at")), message.get("content") or []
        noted = Message(message.get("uuid"), message.get("parent_message_uuid"), [])
        # `text` runs thinking and the answer together, so it serves only where blocks are missing.
        text = text_of(blocks) if blocks else text_of(message["text"])
        if message["sender"] != "human":
            noted.records += [Reply(said, at) for said in _said(blocks or [text]) if said.strip()]
        else:
            attached = [*(message.get("attachments") or ()), *(message.get("files") or ())]
            names = " ".join(f"[{file['file_name']}]" for file in attached if file.get("file_name"))
            noted.only_pasted = not (text.strip() or names)
            if typed := "\n\n".join([text, *_pasted(attached)]).strip() or names:
                noted.records += [Prompt(typed, thread, f"{thread}/{noted.id}", at, title=title)]
        if noted.records:
            messages.append(noted)
        else:
            yield Skip("empty message")

    yield from each(conversation["chat_messages"], note)
    yield from in_order(messages)


def _pasted(attached: list[Foreign]) -> list[str]:
    """A long paste becomes an attachment. Files that were uploaded stay out."""
    pastes = (file for file in attached if _PASTE.fullmatch(file.get("file_name") or ""))
    return [text_of(file.get("extracted_content")) for file in pastes]


def _said(blocks: list[Foreign | str]) -> Iterator[str]:
    """The texts between tool calls, and the artifacts."""
    texts: list[Foreign | str] = []
    for block in blocks:
        texts.append(block)
        if isinstance(block, dict) and block.get("type") == "tool_use":
            yield text_of(texts)
            yield action(block.get("name") or "", block.get("input")).said
            texts = []
    yield text_of(texts)
