"""Rich messages and checklists as plain ones with Markdown text, before the library parses them."""

from __future__ import annotations

import re
from typing import Any

from buffer.records import Foreign

HELD_MEDIA = "held_media"  # a field of our own, which the library leaves in `api_kwargs`
TAGS = OPEN, CLOSE = "<private>", "</private>"
# The fields of a rich block or text that hold words, in reading order. Going by them, and not
# by the type, also reads types that are newer than this code.
_WORDS = ("summary", "text", "expression", "alternative_text", "button")
_SEQUENCES = ("blocks", "items", "buttons")
_FOOTNOTES = ("caption", "credit")
_MEDIA = ("photo", "video", "animation", "audio", "voice_note", "document", "location")
_ENTITIES = {"text": "entities", "caption": "caption_entities"}


def update(raw: Foreign) -> Foreign:
    if message := raw.get("message"):
        if changed := _changed_checklist(message):
            return {"update_id": raw["update_id"], "edited_message": _message(changed)}
        return raw | {"message": _message(message)}
    if message := raw.get("edited_message"):
        return raw | {"edited_message": _message(message)}
    return raw


def inserted(message: Foreign, at: int, words: str) -> Foreign:
    """With ASCII `words` put into its text or caption. Telegram counts `at` in UTF-16 units."""
    field = "text" if message.get("text") else "caption"
    text = _units(message[field])
    entities = [dict(entity) for entity in message.get(_ENTITIES[field], ())]
    for entity in entities:
        if at <= entity["offset"]:
            entity["offset"] += len(words)
        elif at < entity["offset"] + entity["length"]:
            entity["length"] += len(words)
    longer = text[: 2 * at] + _units(words) + text[2 * at :]
    return message | {
        field: longer.decode("utf-16-le", "surrogatepass"),
        _ENTITIES[field]: entities,
    }


def length(text: str) -> int:
    return len(_units(text)) // 2


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _message(raw: Foreign) -> Foreign:
    message = _with_backticks(dict(raw))
    if target := message.get("reply_to_message"):
        message["reply_to_message"] = _message(target)
    if rich := message.pop("rich_message", None):
        if text := _block(rich):
            message |= {"text": text, "entities": []}
        message[HELD_MEDIA] = _holds_media(rich)
    if checklist := message.get("checklist") or message.pop("checklist_tasks_added", None):
        lines = [checklist.get("title"), *map(_task, checklist["tasks"])]
        message["text"] = "\n".join(filter(None, lines))
    return message


def _with_backticks(message: Foreign) -> Foreign:
    """Apps strip them from code. Around a tag they must come back, or a mention would count."""
    for field, name in _ENTITIES.items():
        text = _units(message.get(field, "")).lower()
        code = [each for each in message.get(name, ()) if each["type"] == "code"]
        for entity in sorted(code, key=lambda each: -each["offset"]):
            start, end = entity["offset"], entity["offset"] + entity["length"]
            if text[2 * start : 2 * end] in map(_units, TAGS):
                message = inserted(inserted(message, end, "`"), start, "`")
    return message


def _changed_checklist(notice: Foreign) -> Foreign | None:
    """Tasks that were added or ticked come as a notice. It counts as an edit of the list."""
    change = notice.get("checklist_tasks_added") or notice.get("checklist_tasks_done") or {}
    message = change.get("checklist_message") or {}
    if "checklist" not in message or message.get("from") != notice.get("from"):
        return None
    tasks = {
        task["id"]: task for task in [*message["checklist"]["tasks"], *change.get("tasks", ())]
    }
    for number in tasks.keys() & change.get("marked_as_done_task_ids", ()):
        tasks[number] = tasks[number] | {"completion_date": notice["date"]}
    for number in tasks.keys() & change.get("marked_as_not_done_task_ids", ()):
        tasks[number] = tasks[number] | {"completion_date": 0}
    checklist = message["checklist"] | {"tasks": list(tasks.values())}
    return message | {"checklist": checklist, "edit_date": notice["date"]}


def _task(task: Foreign) -> str:
    return f"- {_box(task.get('completion_date'))}{task['text']}"


def _box(ticked: object) -> str:
    return "[x] " if ticked else "[ ] "


def _block(node: Any) -> str:
    if not isinstance(node, dict):
        return _inline(node)
    rows = (" | ".join(map(_inline, row)) for row in node.get("cells", ()))
    lines = [_inline(node), *(f"| {row} |" for row in rows)]
    lines += [_block(part) for name in _SEQUENCES for part in node.get(name, ())]
    lines += [_block(node.get(name)) for name in _FOOTNOTES]
    text = "\n".join(filter(None, lines))
    if "label" in node:
        bullet = node["label"] if any(map(str.isalnum, node["label"])) else "-"
        box = _box(node.get("is_checked")) if node.get("has_checkbox") else ""
        return f"{bullet} {box}" + text.replace("\n", "\n  ")
    return text


def _inline(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if not isinstance(node, dict):
        return node if isinstance(node, str) else ""
    words = "".join(_inline(node.get(name)) for name in _WORDS)
    if words and node.get("type") in ("code", "pre"):
        fence = "`" + max(re.findall("`+", words), key=len, default="")
        if node["type"] == "pre":
            return f"``{fence}{node.get('language', '')}\n{words}\n``{fence}"
        return f"{fence} {words} {fence}" if "`" in words else f"`{words}`"
    return f"[{words}]({node['url']})" if node.get("url", words) != words else words


def _holds_media(node: Foreign) -> bool:
    inner = [*node.get("blocks", ()), *node.get("items", ())]
    return any(name in node for name in _MEDIA) or any(map(_holds_media, inner))
