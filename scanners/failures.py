"""What a failed tool call says, and what the agent did about it."""

from __future__ import annotations

import re

from buffer.shell_syntax import only_looks
from scanners import wording

_MOST_READ = 200_000
_LONGEST_LINE = 240
_MOST_LINES = 4
_NOISE = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|</?tool_use_error>"
    r"|^[ \t]*(?:(?:Error: )?Exit [Cc]ode:? -?\d+|Process exited with code -?\d+"
    r"|(?:Std(?:out|err)|Output):"
    r"|(?:Chunk ID|Wall time|Original token count|Total output lines|Created At|Completed At): .*"
    r"|The command failed with exit code:? -?\d+)\r?$",
    re.MULTILINE,
)
_TELLING = re.compile(
    r"error|fail|exception|fatal|panic|denied|not found|no such|cannot|can't|unable|undefined"
    r"|unknown|invalid|refused|timed out|not permitted|^\S+\.\w+:\d+(?::\d+)?: "
)
# Lines that only say that something failed, or that something did not.
_EMPTY = re.compile(r"\W*(?:fail(?:ed|ures?)?|errors?)\W*$|fail\t|ok\s|=== run|--- pass|.* passed$")
_REFUSED = re.compile(
    r"(?:Error: )?(?:The user (?:doesn't want to|rejected|dismissed)|\[Request interrupted"
    r"|Permission (?:for this tool use|to use \w+) (?:was|has been) denied|\[Operation Cancelled\]"
    r"|(?:exec command |patch )?(?:rejected|aborted) by user"
    r"|User (?:rejected|denied)|Plan rejected)"
)
_REASON = re.compile(r"(?:the user said|reason for the rejection|(?:following|User) feedback):\s")
_AFTER_REASON = "\n\nNote: The user's next message"
_HIDES_STATUS = re.compile(r"[|;\n]")
_SURE_SIGN = re.compile(
    r"\n(?:\s{0,8}--- FAIL: |FAIL(?:ED)?\s|Traceback \(most recent|panic: "
    r"|fatal: |npm (?:ERR!|error) "
    r"|(?:error|ERROR|Error)(?:\[\w+\])?: |make\S{0,5}: \*\*\* |\S{1,200}\.go:\d+:\d+: "
    r"|\S{1,200}:? (?:- )?error(?: TS\d+)?: )"
)
_AROUND_A_COMMAND = re.compile(r"^cd \S+ && |\s2>&1|\s\|\s*(?:tail|head)\b[^|;&]*$")


def is_refusal(output: str) -> bool:
    """Agents record that the person said no as a failure of the call."""
    return _REFUSED.match(output) is not None


def reason_in(refusal: str) -> str:
    """What the person typed with it."""
    found = _REASON.search(refusal, 0, 500)
    return refusal[found.end() :].partition(_AFTER_REASON)[0] if found else ""


def is_hidden_in(output: str, command: str) -> bool:
    """`make | tail` ends well whatever `make` did."""
    hides = _HIDES_STATUS.search(command) and not only_looks(command)
    return bool(hides and _SURE_SIGN.search(f"\n{output[:_MOST_READ]}"))


def telling_lines(output: str) -> list[str]:
    """The first lines that name a fault, which mostly hold its cause, and the last."""
    text = _NOISE.sub("", wording.reply_in(wording.masked(output[:_MOST_READ])))
    lines = list(dict.fromkeys(filter(None, map(str.strip, text.split("\n")))))
    starts = ((line, line[:_LONGEST_LINE].lower()) for line in lines)
    telling = [line for line, start in starts if _TELLING.search(start) and not _EMPTY.match(start)]
    kept = telling[:-1][: _MOST_LINES - 1] + telling[-1:] or lines[:1]
    return [wording.shortened(line, _LONGEST_LINE) for line in kept]


def gist_of(command: str) -> str:
    """What stays the same when an agent runs a command again."""
    return _AROUND_A_COMMAND.sub("", command.strip()[:2000]).strip()
