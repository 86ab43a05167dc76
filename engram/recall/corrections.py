"""Where the person put an agent right, in an exchange."""

from __future__ import annotations

import re

from buffer.exchange import turns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.records import Memory

_LONGEST_PLAIN = 600  # a longer request is a brief or a paste, whatever words it has
_PUTS_RIGHT = re.compile(
    r"(?:^|[.!?;,:]\s+|\n)(?:please |and |but |also )?"
    r"(?:no[,.!]|nope\b|wrong\b|not (?:that|like|there)\b|stop\b|never\b(?! mind)|always\b"
    r"|do(?:n['’]?t| not)\b(?! (?:know|worry|understand|remember))|that['’]?s (?:wrong|not)\b"
    r"|i (?:said|told you)\b|we (?:never|always|do(?:n['’]?t| not))\b"
    r"|you (?:should(?:n['’]?t| not)|must|forgot|broke)\b)"
    r"|\binstead\b",
    re.IGNORECASE,
)
# Typed while the agent worked, but only to follow along.
_ASKS = re.compile(r"(?:what|how|where|when|is|are|did|does)\b[^.!\n]*$", re.IGNORECASE)


def puts_right(words: str) -> bool:
    return _PUTS_RIGHT.search(words) is not None


def corrections_in(exchange: Memory) -> list[str]:
    """What interrupted the agent, and short requests that are worded as a correction."""
    text = exchange["text"]
    own = turns(text)[bool(exchange["data"].get("part")) :]  # a later part repeats the request
    said = ((who, text[start:end]) for who, start, end in own if who != "agent")
    return [
        words
        for who, words in said
        if (who == "correcting" and not _ASKS.match(words))
        or (len(words) <= _LONGEST_PLAIN and puts_right(words))
    ]
