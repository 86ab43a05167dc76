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
    "[Previous conversation summary]",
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
_DECIDES = re.compile(rf"\b(?:{_GO_ON}|ok|okay|please|no|n|nope|stop|good|lgtm)\b", re.IGNORECASE)
_NOTICE = re.compile(
    r"<(agent-notification|bash-notification|goal_context|hook_prompt|heartbeat|"
    r"background-task-[a-z]{1,20}|system-message|system_message)\b.*?(?:</\1>|\Z)\s*",
    re.DOTALL,
)
_FOOTER = re.compile(
    r"^(?:Read the output file to retrieve the result: |Full transcript available at: "
    r"|If you need specific details from before exiting plan mode"
    r"|If this plan can be broken down into multiple independent tasks"
    r"|Implement the plan as specified, it is attached for your reference"
    r"|To-do's from the plan have already been created).*",
    re.MULTILINE,
)
_NOTICE_OPENINGS = (
    *("Operation stopped by hook", "Your task is to create a detailed summary of the conversation"),
    *("Continue from where you left off.", "Continue if you have next steps", "Unknown skill: "),
    *("Unknown slash command: ", "Warning: apply_patch was requested via", "Tool loaded."),
    *("Warning: The maximum number of unified exec", "@agent Continue: ", "@agent Try Again"),
    "I ran the following shell command:\n```",
)
_QUESTION = re.compile(r"[?？](?!\w)|\b(?:let me know which|if you want|say the word)\b", re.I)
_OPEN_OFFER = re.compile(
    r"anything else|\b(?:what|how)\b[^.?]{0,60}\b(?:help|assist|work on)", re.I
)
_CHOICE = re.compile(r"(?:yes|yeah|yep|no|nope|ok|sure|option|both|neither|the|go with|\d)\b", re.I)
_ANNOUNCEMENT = re.compile(
    r"(?:(?:Now|Next|First|OK|Good|Great|Perfect)[,.!]? )*(?:let me|let's|I'll|I will) "
    r"(?:also |first |now )?(?:look|check|read|see|run|search|find|verify|explore|examine)\b"
    r"(?:(?!because|since| so | but )[^.;:—\n]|\.\w)*[.:]?",
    re.IGNORECASE,
)
_CITATION = re.compile("【[^【】\n]{0,80}†[^【】\n]{0,200}】|[\ue203\ue204\ue206]")
_GEMINI_CITATION = re.compile(r"\[cite_start\]| ?\[cite: [\d, -]{1,80}\]")
_ARTIFACT_TAG = re.compile(
    r"</?(?:antArtifact|xaiArtifact|proposed_plan)\b[^<>]{0,500}>"
    r"|<(antThinking|oai-mem-citation)>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
# Citations and cards stand between private-use characters. An entity's card holds a name.
_WIDGET = re.compile('( ?)\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201')
_LONGEST_SHORT_REPLY, _MOST_WORDS_OF_A_CHOICE = 50, 4
_MOST_MASKED = 200_000
_OF_A_WORD = "".join(map(chr, range(33, 127)))


def request_in(text: str) -> str:
    """A message without what is injected around it. Keys are made of this: see `typed_in`."""
    if "<" in text:
        text = _without_injected(text)
        if wrapped := _REQUEST.search(text):
            text = wrapped[2]
        elif is_slash_command(text):
            parts = dict(_SLASH_COMMAND.findall(text))
            text = f"{parts.get('name', '')} {parts.get('args', '')}"
    text = _AFTER_CONTEXT.split(text)[-1].partition(_ATTACHED)[0].strip()
    return "" if text.startswith(_HARNESS_OPENINGS) else text


def typed_in(request: str) -> str:
    """Without a program's notices. New ones go here, where they change no exchange's key."""
    start = 0
    while notice := _NOTICE.match(request, start):
        start = notice.end()
    request = request[start:]
    return "" if request.startswith(_NOTICE_OPENINGS) else _FOOTER.sub("", request).strip()


def commands_typed_in(text: str) -> list[str]:
    """What the person ran with `!`, which agents record as a message."""
    return ["".join(groups) for groups in _TYPED_COMMAND.findall(text)]


def mentions_in(request: str) -> list[str]:
    return ["".join(groups).rstrip(".") for groups in _MENTION.findall(request)]


def is_slash_command(text: str) -> bool:
    return text.lstrip().startswith(("<command-name>", "<command-message>", "<command-args>"))


def is_command_output(text: str) -> bool:
    return text.startswith("<local-command-stdout>")


def reply_in(text: str) -> str:
    if "<" in text:
        text = _ARTIFACT_TAG.sub("", _without_injected(_THINKING.sub("", text)))
    if "[cite" in text:
        text = _GEMINI_CITATION.sub("", text)
    if not text.isascii():
        text = _CITATION.sub("", _WIDGET.sub(_named_in, text))
    return text.replace("[REDACTED]", "").strip()


def _named_in(widget: re.Match[str]) -> str:
    return widget[1] + widget[2] if widget[2] else ""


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


def decides(ceremony: str) -> bool:
    return _DECIDES.search(ceremony) is not None


def asks(reply: str) -> bool:
    """In its last paragraph, or in the one before a closing list of choices."""
    *_, before, last = ["", *reply[-1000:].split("\n\n")]
    ending = before + last if last.startswith(("1.", "- ")) else last
    return bool(_QUESTION.search(ending)) and not _OPEN_OFFER.search(ending)


def is_short_reply(words: str) -> bool:
    """Such as "the second one", which means nothing apart from its question."""
    is_short = len(words.encode(errors="replace")) <= _LONGEST_SHORT_REPLY
    if not is_short or words.endswith(("?", "？")) or words.startswith("/"):
        return False
    return len(words.split()) <= _MOST_WORDS_OF_A_CHOICE or _CHOICE.match(words) is not None


def announces(reply: str) -> bool:
    """Such as "Let me read the tests", which the next call says as well."""
    return len(reply) < 100 and _ANNOUNCEMENT.fullmatch(reply) is not None


def masked(text: str) -> str:
    """Text that can be stored. Mask before cutting, which could part a secret from its label."""
    return policy.mask(text.replace("\0", "").encode(errors="replace").decode())[0]


def excerpt(text: str, room: int) -> str:
    """Masked, and if it is too long its start and its end."""
    if len(text) > _MOST_MASKED:
        start = masked(text[:_MOST_MASKED])  # it may name a message, so its cut never changes
        return start if len(start) <= room else f"{start[:room]}…"
    text = masked(text).strip()
    return text if len(text) <= room else f"{text[: room * 2 // 3]} […] {text[-room // 3 :]}"


def shortened(text: str, room: int) -> str:
    """A word is not cut, since a redaction would not know the start of a secret."""
    if len(text) <= room:
        return text
    start = text[: room + 1]
    return f"{start.rstrip(_OF_A_WORD)[:room].rstrip() or start[:room]}…"
