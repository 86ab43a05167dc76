"""A shell script as the simple commands in it, with their quoting undone. Nothing is run."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_DOUBLE_QUOTED = r'"(?:\\.|[^"\\])*+"'
_TOKEN = re.compile(
    r"[ \t\r]+|\\\n|#[^\n]*|(?P<redirect>\d?(?:<<<|<<-?|[<>]&|>>|>\||[<>](?!\())|&>>?)"
    r"|(?P<operator>[$<>]?\(|[;&|)`\n])"
    rf"""|(?P<word>(?:\\.|'[^']*'|{_DOUBLE_QUOTED}|\$(?!\()|[^ \t\r\n;&|()`<>$])++)""",
    re.DOTALL,
)
_QUOTING = re.compile(rf"\\(.)|\$?'([^']*)'|({_DOUBLE_QUOTED})", re.DOTALL)
_ESCAPE = re.compile(r'\\([$`"\\])')
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\(((?:[^()]|\([^()]*+\))*+)|`([^`]*)`)")


@dataclass
class Simple:
    depth: int  # of the subshell that it runs in
    words: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that it is redirected from or to
    fed: list[str] = field(default_factory=list)  # here-documents and here-strings
    inner: list[str] = field(default_factory=list)  # scripts substituted inside quotes


def simple_commands(script: str) -> list[Simple]:
    """Some are empty. Bad syntax is read as well as it can be."""
    commands, at, redirect = [Simple(0)], 0, ""
    outer: list[tuple[str, Simple]] = []  # what opened each subshell, and in which command
    awaited: list[tuple[Simple, str]] = []  # here-documents, which start on the next line
    current = commands[0]
    while token := _TOKEN.search(script, at):
        at, text = token.end(), token[0]
        if token["redirect"]:
            redirect = text.lstrip("0123456789")
        elif token["word"]:
            if redirect in ("<<", "<<-"):
                awaited.append((current, text))
            else:
                into = current.fed if redirect == "<<<" else current.files
                (into if redirect else current.words).append(_unquoted(text, current))
            redirect = ""
        elif token["operator"]:
            if outer and (text == ")" or text == outer[-1][0] == "`"):
                current = outer.pop()[1]
                continue
            if text[-1] in "(`":
                outer.append((text, current))
                redirect = ""
            while text == "\n" and awaited:
                at = _take_document(script, at, *awaited.pop(0))
            commands.append(current := Simple(len(outer)))
    return commands


def _take_document(script: str, start: int, command: Simple, marker: str) -> int:
    bare = _unquoted(marker, command)
    end = re.compile(rf"^[ \t]*{re.escape(bare)}\r?$|\Z", re.MULTILINE).search(script, start)
    assert end
    command.fed.append(body := script[start : end.start()])
    if bare == marker:
        command.inner += _substituted(body)
    return end.end()


def _unquoted(word: str, command: Simple) -> str:
    def plain(quoted: re.Match[str]) -> str:
        if not quoted[3]:
            return (quoted[1] or "").strip("\n") or quoted[2] or ""
        command.inner += _substituted(quoted[3][1:-1])
        return _ESCAPE.sub(r"\1", quoted[3][1:-1])

    return _QUOTING.sub(plain, word)


def _substituted(text: str) -> list[str]:
    return [modern or ticked for modern, ticked in _SUBSTITUTION.findall(text)]
