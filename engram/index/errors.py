"""What stays the same when an error comes back: the words of its telling lines.

Paths, numbers and ids are left out. Names stay, since `No module named yaml` is not cured by what
cured `No module named requests`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from buffer.records import Document
from buffer.shell_syntax import from_program, simple_commands

ERROR_FACET, COMMAND_FACET = "error:", "failing:"
_MOST_HEADLINES = 3
_FEW_LINES = 5  # a failure this short starts with its cause, in whatever words
_MOST_WORDS = 24
_LONGEST_LINE = 1000

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,9}://(?:[^\s/@]*@)?([\w.-]*)[^\s'\"]*")
_EXTENSIONS = (
    "py|go|rs|[cm]?[jt]sx?|java|kt|rb|php|cs|c|h|cc|cpp|hpp|swift|scala|exs?|sh|sql|vue|"
    "json|ya?ml|toml|ini|cfg|conf|xml|txt|md|csv|log|lock|sock|db|html|css"
)
_PATH = re.compile(
    r"(?<![\w.~@+/\\-])(?:[A-Za-z]:(?=\\))?"
    rf"(?:[\w.~@+-]*+[/\\][\w.~@+/\\-]*+|[\w.-]+\.(?:{_EXTENSIONS})(?![\w(]|\.\w))"
)
_WORD = re.compile(r"\w++(?:[.-]\w++)*+")
_PART = re.compile(r"[^\W_]+")
# Digits that name something: E0308, TS2345, psycopg2.
_NAME_WITH_DIGITS = re.compile(r"[A-Z]{1,5}\d{3,5}|(?![a-fA-F]+\d)[^\W\d]{3,}\d{1,2}")
_STATUS = re.compile(r"(?i)\b(status(?: code)?|https?(?:/[\d.]+)?|error|returned):? ([45]\d\d)\b")
_TAG_OR_CUT_WORD = re.compile(r"^(?:\[[^\]]{1,40}\] )+|(?<!\S)\S*…$")
_ZSH_NOT_FOUND = re.compile(r"command not found: (\S+)")
_ABOUT_ITS_PATH = re.compile(
    r"(?i)no such file|not found|(?:not|n't) (?:find|exist|resolve)|no required module|enoent"
)

# From the most telling: a named error or a compiler's message, then any talk of failure.
_NAMED = re.compile(
    r"\w(?:Error|Exception)\b[:(\[ ]|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| \w+\d)?:)|^E {2,}\S"
    r"|\.\w{1,5}:\d+(?::\d+)?: (?!warning|note|in \S+$)"
)
_TROUBLE = re.compile(
    r"(?i)error|\berr\b|fail|exception|fatal|panic|denied|refused|not found|no such|cannot|can't|"
    r"could ?n[o']t|unable|invalid|missing|undefined|unknown|unexpected|timed out|already|"
    r"not (?:permitted|allowed|recognized|running|installed|exist)|no module|no space"
)
# What tools print around any error, and the source that a traceback quotes.
_WRAPPING = re.compile(
    r"(?i)^\W*(?:raise|throw|except|catch|return|assert|if|def|at|hint|note|help|usage|ok)\b|"
    r'^File "|\bwarn(?:ing)?\b|make(?:\[\d+\])?: \*\*\*|complete log of|could not compile|'
    r"aborting due to|not read from remote|failed to push some|while (?:importing|loading)|"
    r"during handling|direct cause|non-zero exit|lifecycle|subprocess-exited|for more information|"
    r"^(?:\[\S+\] )?[$>+] |^(?:=== run|--- pass|fail\s+\S+\s+[\d\[(]|exit code|on branch)|"
    r"process group|(?:task|command|script|job|build) failed\W*(?:with|$)"
)
_LABEL = re.compile(
    r"e|err|npm|fatal|panic|(?:ba|z)?sh|line|output|uncaught|\S*(?:error|exception)"
)
_STOCK = frozenset(
    "a an the of in on to at is was be by for with or and no not such file directory found "
    "command exit exited code status error errors errno err fail failed failure failures fatal "
    "passed skipped test tests traceback most recent call last assert assertionerror true false "
    "none expected got want permission denied os e s ms during collection collecting interrupted "
    "build setup short summary info total suites issues bash zsh sh line killed".split()
)


class Failure(NamedTuple):
    """`then` is None where the commands that followed are memories of their own."""

    command: str
    error: str
    then: list[str] | None


def failures_of(memory: Document) -> Iterator[Failure]:
    """A command that failed, or those of an exchange that passed in the end."""
    data = memory["data"]
    if memory["kind"] == "command" and str(data.get("exit", 0)) != "0":
        yield Failure(memory["text"], str(data.get("output") or ""), None)
    elif memory["kind"] == "exchange" and isinstance(listed := data.get("failures"), list):
        for each in listed:  # anyone may save an exchange, so its data may have any shape
            if isinstance(each, dict) and isinstance(each.get("then"), list):
                command, error = (str(each.get(name) or "") for name in ("command", "error"))
                steps = list(map(str, each["then"]))
                if changed := _until_it_passed_changed(command, steps):
                    yield Failure(command, error, changed)
                elif each.get("cured"):
                    yield Failure(command, error, steps)


def _until_it_passed_changed(command: str, steps: list[str]) -> list[str]:
    """The cure may be the command itself, with `sudo` or a variable before it."""
    bare = bare_command(command)
    passed = (place for place, step in enumerate(steps, 1) if bare_command(step) == bare)
    return [] if command.endswith("…") else steps[: next(passed, 0)]  # a cut one may be any


def facets_of_failure(failure: Failure) -> set[str]:
    by_error = {ERROR_FACET + each for each in headlines(failure.error)}
    return by_error | {COMMAND_FACET + bare_command(failure.command)}


def bare_command(command: str) -> str:
    """Without `sudo`, variables and the like, which a cure may add."""
    parts = map(from_program, simple_commands(command[:_LONGEST_LINE]))
    return " ; ".join(" ".join(part.replace("2>&1", "").split()) for part in parts)


def headlines(output: str) -> dict[str, str]:
    """The lines that say most about a failure, each by its words. Stock phrases say nothing."""
    lines = [line for line in lines_of(output) if not _WRAPPING.search(line)]
    plain = lines[:1] if len(lines) <= _FEW_LINES else []
    for telling in (filter(_NAMED.search, lines), filter(_TROUBLE.search, lines), plain):
        if found := {core: line for line in telling if (core := _core(line))}:
            return dict(list(found.items())[:_MOST_HEADLINES])
    return {}


def lines_of(output: str) -> list[str]:
    lines = (line.strip()[:_LONGEST_LINE] for line in _COLOURS.sub("", output).splitlines())
    return list(dict.fromkeys(filter(None, lines)))


def sounds_wrong(line: str) -> bool:
    return bool(_TROUBLE.search(line) or _NAMED.search(line))


def words_of(line: str) -> list[str]:
    line = _URL.sub(r" \1 ", _ZSH_NOT_FOUND.sub(r"\1: command not found", line))
    line = _STATUS.sub(r"\1 HTTP\2", line)
    words = _words(_PATH.sub(_name_of if _ABOUT_ITS_PATH.search(line) else " ", line))
    return words if own_words(words) else _words(_PATH.sub(_name_of, line))


def own_words(words: list[str]) -> set[str]:
    return {word for word in words if word not in _STOCK and not _LABEL.fullmatch(word)}


def _core(line: str) -> str:
    """Without the label that it starts with, which people leave out when they quote it."""
    words = words_of(_TAG_OR_CUT_WORD.sub("", line))
    while len(words) > 3 and _LABEL.fullmatch(words[0]):
        del words[0]
    del words[_MOST_WORDS:]
    return " ".join(words) if len(words) > 1 and own_words(words) else ""


def _name_of(path: re.Match[str]) -> str:
    return " " + path[0].replace("\\", "/").rstrip("/.").rpartition("/")[2] + " "


def _words(line: str) -> list[str]:
    return [word.lower() for each in _WORD.findall(line) if (word := _without_numbers(each))]


def _without_numbers(word: str) -> str:
    if word.isalpha():
        return word
    parts = _PART.findall(word)
    kept = [p for p in parts if p.isalpha() or _NAME_WITH_DIGITS.fullmatch(p)]
    if len(kept) < len(parts):  # an id, of which some parts may happen to have no digit
        kept = [part for part in kept if part.lower().strip("abcdef")]
    return "_".join(kept)
