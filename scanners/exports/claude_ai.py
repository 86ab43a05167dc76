"""Claude.ai's `conversations.json`."""

from __future__ import annotations

from collections.abc import Iterator

from buffer.records import Foreign
from scanners.records import Prompt, Record, Reply, Skip, each, moment, text_of


def chat(conversation: Foreign) -> Iterator[Record]:
    thread, title = conversation["uuid"], conversation.get("name")

    def records(message: Foreign) -> Iterator[Record]:
        at, blocks = moment(message.get("created_at")), message.get("content") or []
        # `text` runs thinking and the answer together, so it serves only where blocks are missing.
        text = text_of(blocks) if blocks else text_of(message["text"])
        attached = [*(message.get("attachments") or ()), *(message.get("files") or ())]
        if message["sender"] == "human" and not text.strip():
            text = " ".join(f"[{file['file_name']}]" for file in attached if file.get("file_name"))
        if not text.strip():
            yield Skip("empty message")
        elif message["sender"] == "human":
            yield Prompt(text, thread, f"{thread}/{message['uuid']}", at, title=title)
        else:
            calls = [i for i, block in enumerate(blocks) if block.get("type") == "tool_result"]
            yield Reply((calls and text_of(blocks[calls[-1] :])) or text, at)

    return each(conversation["chat_messages"], records)
