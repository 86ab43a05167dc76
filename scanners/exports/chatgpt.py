"""ChatGPT's `conversations.json`. A chat is a tree, whose other branches are edits and retries."""

from __future__ import annotations

from collections.abc import Iterator

from buffer.records import Foreign
from scanners.files import parse
from scanners.records import Prompt, Record, Reply, each, moment, text_of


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
        if not message:
            return
        about = message.get("metadata") or {}
        at = moment(message.get("create_time") or conversation.get("create_time"))
        if report := _research_report(about):
            yield Reply(report, at)
        if about.get("is_visually_hidden_from_conversation"):
            return
        role, content = message["author"]["role"], message["content"]
        text = text_of(content.get("parts"))
        if role == "assistant" and str(message.get("recipient")).startswith("canmore."):
            yield Reply(_canvas(text or text_of(content.get("text"))), at)
        if content["content_type"] not in ("text", "multimodal_text"):
            return
        if role == "user":
            text = text if text.strip() or not any(content["parts"]) else "[attachment]"
            yield Prompt(text, thread, f"{thread}/{node}", at, title=title)
        elif role == "assistant" and message.get("recipient") in (None, "all"):
            yield Reply(text, at)

    return each(reversed(branch), records)


def _canvas(call: str) -> str:
    """The text that a call writes into a canvas."""
    given = parse(call) or {}
    changes = [change.get("replacement") for change in given.get("updates") or ()]
    return text_of([given.get("name"), given.get("content"), *changes])


def _research_report(about: Foreign) -> str:
    """Deep research keeps it in the state of its widget."""
    state = (about.get("chatgpt_sdk") or {}).get("widget_state")
    state = parse(state) if isinstance(state, str) else state
    report = state.get("report_message") if isinstance(state, dict) else None
    return text_of(report["content"].get("parts")) if report else ""
