"""The paths that a chat's actions reached, as opposed to those that they only talked of."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from buffer.shell_syntax import from_program
from scanners.records import Action
from scanners.shell_grammar import Simple, simple_commands

_SHELLS = frozenset("sh bash zsh dash ksh fish pwsh powershell eval su".split())
_WRAPPERS = frozenset("timeout stdbuf ionice npx bunx uvx".split())
_INTERPRETER = re.compile(r"(?:python|node|ruby|perl|php|deno|bun|Rscript|sqlite|duckdb)[\d.]*")
_PRINTERS = frozenset("echo printf emit engram".split())
# Their first operand is a pattern or a program, unless an option gave that.
_MATCHERS = frozenset("grep egrep fgrep zgrep rg ag ack sed awk gawk jq yq".split())
# Every operand of these is a file. Another program's must look like one.
_READERS = _MATCHERS | frozenset(
    "cat tac bat head tail less more nl wc cut sort uniq paste diff cmp xxd od hexdump strings "
    "base64 zcat source . cp mv ln rm tee touch tar zip unzip rsync ls tree find stat du".split()
)
_TAKES_TEXT = re.compile(
    r"-a?m|--(?:message|title|body|description|notes|grep|regexp|ignore|exclude[\w-]*)|-i?name"
)
_MATCHER_TAKES_TEXT = re.compile(r"-[ABCeg]|--i?glob|--type|--max-count|--context")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_BRACES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")
_LITERAL = re.compile(r"""(?=["']([^"'\n]+)["'])""")
_PATH_SHAPED = re.compile(r"(?:~|\.\.?)?/.*|\S*(?:/|\.[A-Za-z]\w{0,7})|\.\w\S*")
_LABEL = re.compile(r"[\w.-]*(?:=@?|[:@](?!//))")  # --file=x, if=x, HEAD:x, curl's @x
_LONGEST_PATH = 4096
_MOST_MATCHES = 1000
_DEEPEST = 8


def reached(actions: Iterable[Action], cwd: str | None) -> Iterator[str]:
    """Absolute paths. Where the folder is unknown, relative ones are put under the root."""
    start = left_in = cwd or "/"
    for action in actions:
        folder = _resolved(action.cwd or "", start)
        yield folder
        paths = (*action.changed, *action.read, *action.touched)
        yield from (_resolved(path, folder) for path in paths)
        yield from _Shell(folder).operands(action.mentioned, are_files=False)
        if script := action.command or action.keys:
            # Some agents keep one shell, and some start each command afresh.
            for each in [folder] if action.cwd else dict.fromkeys([start, left_in]):
                shell = _Shell(each)
                yield from shell.run(script)
                left_in = shell.folder


class _Shell:
    def __init__(self, folder: str, variables: dict[str, str] | None = None, depth: int = 0):
        self.folder, self._depth = folder, depth
        self._variables = dict(variables or {"HOME": os.path.expanduser("~")})

    def run(self, script: str) -> Iterator[str]:
        commands = simple_commands(script)
        feeds_xargs = any("xargs" in command.words for command in commands)
        outer: list[str] = []  # the folder to go back to after each subshell
        for command in commands:
            if command.depth < len(outer):
                self.folder = outer[command.depth]
            outer = (outer + [self.folder] * _DEEPEST)[: min(command.depth, _DEEPEST)]
            yield from self._nested(command.inner)
            yield from self.operands(command.files, are_files=True)
            yield from self._simple(command, feeds_xargs)

    def operands(self, words: Iterable[str], *, are_files: bool) -> Iterator[str]:
        for word in (each for given in words for each in self._spellings(given)):
            path, first = _resolved(word, self.folder), word.partition("/")[0]
            is_there = os.path.lexists(os.path.join(self.folder, first))
            if are_files or is_there or _PATH_SHAPED.fullmatch(word):
                yield path
            if any(wildcard in word for wildcard in "*?["):
                pattern = _resolved(word, glob.escape(self.folder))
                yield from islice(glob.iglob(pattern), _MOST_MATCHES)

    def _simple(self, command: Simple, feeds_xargs: bool) -> Iterator[str]:
        program, words = self._program(command.words)
        name = os.path.basename(program)
        if program:  # what is set for a program is for it to open
            settings = filter(_ASSIGNMENT.fullmatch, command.words[: -len(words) - 1])
            yield from self.operands(settings, are_files=False)
        if "/" in program:
            yield from self.operands([program], are_files=True)
        if name in ("cd", "pushd"):
            target = next((word for word in words if not word.startswith("-")), "~")
            back = self._variables.get("OLDPWD", self.folder)
            self._variables["OLDPWD"] = self.folder
            self.folder = back if "-" in words else _resolved(self._expanded(target), self.folder)
            yield self.folder
        elif name == "popd":
            self.folder = self._variables.get("OLDPWD", self.folder)
        elif name not in _PRINTERS or feeds_xargs:
            yield from self.operands(_operands(name, words), are_files=name in _READERS)
            names = [os.path.basename(word) for word in command.words]
            if shell := next((n for n, each in enumerate(names, 1) if each in _SHELLS), None):
                yield from self._nested([*command.words[shell:], *command.fed])
            if any(map(_INTERPRETER.fullmatch, names)):
                literals = _LITERAL.findall("\n".join([*command.words, *command.fed]))
                yield from self.operands(dict.fromkeys(literals), are_files=False)

    def _program(self, words: list[str]) -> tuple[str, list[str]]:
        """The first word that is no assignment, `sudo` or the like; and the words after it."""
        for at, word in enumerate(words):
            if assigned := _ASSIGNMENT.fullmatch(word):
                self._variables[assigned[1]] = self._expanded(assigned[2])
            elif _is_program(word):
                return word, words[at + 1 :]
        return "", []

    def _nested(self, scripts: list[str]) -> Iterator[str]:
        for script in scripts if self._depth < _DEEPEST else ():
            yield from _Shell(self.folder, self._variables, self._depth + 1).run(script)

    def _spellings(self, word: str) -> list[str]:
        word = self._expanded(word)
        if label := _LABEL.match(word):
            words = [word[label.end() :], *([] if "=" in label[0] else [word])]
        else:
            word = word.removeprefix("file://")
            words = [] if word.startswith("-") else [word]
        if words and (braces := _BRACES.search(first := words[0])):
            before, after = first[: braces.start()], first[braces.end() :]
            words += [before + choice + after for choice in braces[1].split(",")]
        return [each for each in words if each and each.isprintable() and "://" not in each]

    def _expanded(self, word: str) -> str:
        known = self._variables | {"PWD": self.folder} if "$" in word else {}
        expanded = _VARIABLE.sub(lambda v: known.get(v[1] or v[2], v[0]), word[:_LONGEST_PATH])
        return expanded[:_LONGEST_PATH]


def _is_program(word: str) -> bool:
    if word in _WRAPPERS or word in ("export", "local") or word[:1].isdigit():
        return False
    return from_program(f"{word} x") != "x"


def _operands(program: str, words: list[str]) -> Iterator[str]:
    """Without patterns, messages and what is named only to be left out."""
    if program == "git" and "grep" in words[:2]:
        program, words = "grep", words[words.index("grep") + 1 :]
    matches = program in _MATCHERS
    awaits_pattern = matches and not {"-e", "-f", "--regexp", "--files"} & set(words)
    prunes, is_text = "-prune" in words, False
    for at, word in enumerate(words):
        option, has_value, _ = word.partition("=")
        if is_text:
            is_text = False
        elif (
            _TAKES_TEXT.fullmatch(option)
            or (matches and _MATCHER_TAKES_TEXT.fullmatch(option))
            or (word == "-path" and (words[at - 1] in ("-not", "!") or prunes))
        ):
            is_text = not has_value
        elif awaits_pattern and not word.startswith("-"):
            awaits_pattern = False
        elif not word.startswith(("!", ":!", ":^", ":(exclude)")):
            yield word


def _resolved(path: str, folder: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser(path)
    return os.path.normpath(os.path.join("/", folder, path))[:_LONGEST_PATH]
