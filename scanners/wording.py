"""Telling what a person or an agent said from what their tools put around it."""

from __future__ import annotations

import re

from buffer import policy

_INJECTED_TAGS = (
    "engram-context|system[-_]reminder|system_notification|task-notification|ide_[a-z_]{1,30}|"
    "local-command-[a-z]{1,30}|bash-(?:input|stdout|stderr)|command-message|user-prompt-submit-hook|"
    "teammate-message|environment_context|user_instructions|user_shell_command|user_action|"
    "turn_aborted|subagent_notification|recommended_plugins|codex_internal_context|skill|"
    "in-app-browser-context|session_context|hook_context|state_snapshot|user_info|"
    "additional_data|attached_files|uploaded_files|grok:render"
)
_INJECTED = re.compile(rf"<({_INJECTED_TAGS})(?:\s[^<>]{{0,300}})?>")
_CLOSING = re.compile(rf"</({_INJECTED_TAGS})>")
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_REQUEST = re.compile(r"<(user_query|USER_REQUEST)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_AFTER_CONTEXT = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_SLASH_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)
_ATTACHED = "--- Content from referenced files ---"
_HARNESS_OPENINGS = (
    *("[Request interrupted", "Stop hook feedback:", "# AGENTS.md instructions"),
    *("Caveat: The messages below were generated", "System: Please continue."),
    *("This session is being continued from", "Another language model started to solve"),
    *("[Previous conversation summary]", "I ran the following shell command:\n```"),
)
_TYPED_COMMAND = re.compile(  # in Claude Code, Codex and Gemini CLI
    r"<bash-input>(.*?)(?:</bash-input>|\Z)"
    r"|<user_shell_command>\s*(?:<command>)?(.*?)(?:</command>|</user_shell_command>|\Z)"
    r"|\AI ran the following shell command:\n```sh\n(.*?)(?:\n```|\Z)",
    re.DOTALL,
)
_MENTION = re.compile(r'(?<!\S)@(?:\[([^][\n]{1,300})\]|"([^"\n]{1,300})|([^\s#,;:?!]+))')
_GO_ON = "continue|go|going|proceed|carry|resume|next|again|retry|do|y|yes|yeah|yep|yup|sure"
_PLEASANTRIES = (
    "on|ahead|keep|try|it|that|ok|okay|k|kk|alright|right|fine|please|pls|no|n|nope|stop|done|"
    "sounds|looks|lgtm|good|great|nice|cool|perfect|awesome|got|hi|hello|hey|bye|"
    "thanks|thank|you|thx|ty|cheers"
)
_CEREMONY = re.compile(rf"\W*(?:(?:{_GO_ON}|{_PLEASANTRIES})\b\W*){{0,5}}", re.IGNORECASE)
_ASKS_FOR_MORE = re.compile(rf"\b(?:{_GO_ON})\b", re.IGNORECASE)
_ERROR_WORDS = re.compile(r"error|fail|exception|fatal|panic|denied|not found|no such", re.I)
_ERROR_NOISE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|</?tool_use_error>|^Exit code:? \d+$", re.M)
_NOT_AN_ERROR = ("The user doesn't want to", "[Request interrupted")
_MOST_MASKED = 200_000
_LONGEST_ERROR = 240


def request_in(text: str) -> str:
    """What the person typed, or "" if all of it is injected."""
    if "<" in text:
        text = _without_injected(text)
        if wrapped := _REQUEST.search(text):
            text = wrapped[2]
        elif is_slash_command(text):
            parts = dict(_SLASH_COMMAND.findall(text))
            text = f"{parts.get('name', '')} {parts.get('args', '')}"
    text = _AFTER_CONTEXT.split(text)[-1].partition(_ATTACHED)[0].strip()
    return "" if text.startswith(_HARNESS_OPENINGS) else text


def commands_typed_in(text: str) -> list[str]:
    """What the person ran with `!`, which agents record as a message."""
    return ["".join(groups) for groups in _TYPED_COMMAND.findall(text)]


def mentions_in(request: str) -> list[str]:
    return ["".join(groups).rstrip(".") for groups in _MENTION.findall(request)]


def is_slash_command(text: str) -> bool:
    return text.lstrip().startswith(("<command-name>", "<command-message>", "<command-args>"))


def reply_in(text: str) -> str:
    if "<" in text:
        text = _without_injected(_THINKING.sub("", text))
    return text.replace("[REDACTED]", "").strip()


def _without_injected(text: str) -> str:
    """A tag that is never closed was cut off if it ends its line, and is only talked of if not."""
    closed = {tag[1]: tag.start() for tag in _CLOSING.finditer(text)}
    kept, start = [], 0
    for tag in _INJECTED.finditer(text):
        if tag.start() < start:
            continue
        if closed.get(tag[1], 0) >= tag.end():
            kept.append(text[start : tag.start()])
            start = text.index(f"</{tag[1]}>", tag.end()) + len(f"</{tag[1]}>")
        elif text.startswith(("\n", "\r\n"), tag.end()):
            return "".join(kept) + text[start : tag.start()]
    return "".join(kept) + text[start:]


def is_ceremony(request: str) -> bool:
    return len(request) < 50 and _CEREMONY.fullmatch(request) is not None


def asks_for_more(ceremony: str) -> bool:
    return _ASKS_FOR_MORE.search(ceremony) is not None


def error_in(output: str) -> str:
    """The line of a failed call's output that says most about it."""
    if output.startswith(_NOT_AN_ERROR):
        return ""
    lines = _ERROR_NOISE.sub("", reply_in(masked(output[:_MOST_MASKED]))).strip().split("\n")
    telling = next((line for line in reversed(lines) if _ERROR_WORDS.search(line)), None)
    return shortened((telling or lines[0]).strip(), _LONGEST_ERROR)


def masked(text: str) -> str:
    """Text that can be stored. Mask before cutting, which could part a secret from its label."""
    return policy.mask(text.replace("\0", "").encode(errors="replace").decode())[0]


def excerpt(text: str, room: int) -> str:
    """Masked, and if it is too long its start and its end."""
    if len(text) > _MOST_MASKED:
        return shortened(masked(text[:_MOST_MASKED]), room)
    text = masked(text).strip()
    return text if len(text) <= room else f"{text[: room * 2 // 3]} […] {text[-room // 3 :]}"


def shortened(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[:room]}…"
