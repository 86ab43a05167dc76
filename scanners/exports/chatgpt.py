"""ChatGPT's `conversations.json`. A chat is a tree, whose other branches are edits and retries."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buffer.records import Foreign
from scanners.records import Prompt, Record, Reply, each, moment, text_of

# Citations and cards stand between private-use characters. An entity's card holds a name.
_WIDGET = re.compile('\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201')


def chat(conversation: Foreign) -> Iterator[Record]:
    nodes: dict[str, Foreign] = conversation["mapping"]
    thread, title = (
        conversation.get("conversation_id") or conversation["id"],
        conversation.get("title"),
    )
    branch: dict[str, Foreign] = {}
    node = conversation.get("current_node") or next(reversed(nodes), None)
    while node in nodes and node not in branch:
        branch[node] = nodes[node]
        node = nodes[node].get("parent")

    def records(node: str) -> Iterator[Record]:
        message = branch[node].get("message")
        if not message or (message.get("metadata") or {}).get(
            "is_visually_hidden_from_conversation"
        ):
            return
        role, content = message["author"]["role"], message["content"]
        if content["content_type"] not in ("text", "multimodal_text"):
            return
        text = text_of(content.get("parts"))
        at = moment(message.get("create_time") or conversation.get("create_time"))
        if role == "user":
            text = text if text.strip() or not any(content["parts"]) else "[attachment]"
            yield Prompt(text, thread, f"{thread}/{node}", at, title=title)
        elif role == "assistant" and message.get("recipient") in (None, "all"):
            yield Reply(_WIDGET.sub(r"\1", text), at)

    return each(reversed(branch), records)
