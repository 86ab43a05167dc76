"""The passages of a hit as one text, for a person or a model to read."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from buffer.api.reading import Passage
    from buffer.records import Memory

_LABELS = {
    "person": "Q: ",
    "correcting": "Q (correcting): ",
    "agent": "A: ",
    "command": "$ ",
    "failure": "Failed: ",
    "text": "",
}
_REQUEST = 60


def excerpt(memory: Memory, room: int) -> str:
    """A hit's best passages, as many as fit `room` characters and at least one.

    A text that fits is whole, as is that of a memory that no search found.
    """
    found: Any = memory.get("passages")
    passages: list[Passage] = found or []
    if not passages or (len(memory["text"]) <= room and passages[0]["start"] is not None):
        return memory["text"]
    count = 1
    while count < len(passages) and len(woven(memory, passages[: count + 1])) <= room:
        count += 1
    return woven(memory, passages[:count])


def woven(memory: Memory, passages: Sequence[Passage]) -> str:
    """In the order of the text, after the opening of an exchange's request. `…` marks each gap."""
    text = memory["text"]
    labelled = text.startswith(("Q: ", "Q (", "A: "))
    spans = sorted(
        (start, start + len(each["text"]), _LABELS[each["part"]] * labelled)
        for each in passages
        if (start := each["start"]) is not None
    )
    request = text[: spans[0][0] if spans else None][: _REQUEST + 1].partition("\n\n")[0]
    if memory["kind"] == "exchange" and text.startswith("Q") and request not in _LABELS.values():
        if len(request) > _REQUEST:
            request = request[: max(request.rfind(" "), _REQUEST // 2)]
        spans.insert(0, (0, len(request), _LABELS["person"] * labelled))
    shown, reached, speaker = "", 0, ""
    for start, end, label in spans:
        between = text[reached:start]
        if between.strip() in ("", label.strip()):
            shown += between
        elif label == speaker or not label:
            shown += " … " if shown else "… "
        else:
            opens_turn = between.endswith(f"\n\n{label}")
            shown += f"{' …' * bool(shown)}\n{label}{'' if opens_turn else '… '}"
        shown += text[start:end]
        reached, speaker = end, label
    if text[reached:].strip():
        shown += " …"
    done = [_LABELS[each["part"]] + each["text"] for each in passages if each["start"] is None]
    return "\n".join([shown, *done]).lstrip("\n")
