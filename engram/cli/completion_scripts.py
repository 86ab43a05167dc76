"""Completion scripts, written from the commands' own descriptions."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from buffer.cli.command import Command

Tree = dict[str, Command]  # by the words that lead to each, as in "engram project list"


def walk(name: str, command: Command) -> Iterator[tuple[str, Command]]:
    yield name, command
    for word, subcommand in command.subcommands.items():
        yield from walk(f"{name} {word}", subcommand)


def bash(tree: Tree) -> str:
    cases = []
    for name, command in sorted(tree.items(), key=lambda pair: -len(pair[0])):
        flags = [flag for option in command.options for flag in option.flags]
        cases += [
            f"    '{name} '*'|{option.flags[-1]}') words='{' '.join(option.choices)}' ;;"
            for option in command.options
            if option.choices
        ]
        words = " ".join(command.subcommands)
        cases.append(f"    '{name} '*) words='{words}' flags='{' '.join(flags)} --help' ;;")
    return "\n".join(
        [
            "_engram_complete() {",
            '  local current="${COMP_WORDS[COMP_CWORD]}" words= flags=',
            '  local line="${COMP_WORDS[*]}" previous="${COMP_WORDS[COMP_CWORD-1]}"',
            '  case "${COMP_WORDS[0]##*/} ${line#* } |$previous" in',
            *cases,
            "  esac",
            '  case "$current" in -*) words="$flags" ;; esac',
            '  COMPREPLY=($(compgen -W "$words" -- "$current"))',
            "}",
            "complete -o default -F _engram_complete engram emit",
        ]
    )


def zsh(tree: Tree) -> str:
    return "\n".join(
        [
            "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -u; }",
            "autoload -Uz bashcompinit && bashcompinit",
            bash(tree),
        ]
    )


def fish(tree: Tree) -> str:
    lines = []
    for name, command in tree.items():
        program, *path = name.split()
        inside = [f"__fish_seen_subcommand_from {word}" for word in path]

        def complete(conditions: list[str], rest: str, summary: str, program: str = program) -> str:
            when = f" -n {shlex.quote('; and '.join(conditions))}" if conditions else ""
            return f"complete -c {program}{when} {rest} -d {shlex.quote(summary.splitlines()[0])}"

        unchosen = [f"not __fish_seen_subcommand_from {' '.join(command.subcommands)}"]
        for word, subcommand in command.subcommands.items():
            lines.append(complete(inside + unchosen, f"-f -a {word}", subcommand.summary))
        for option in command.options:
            flags = [f"-l {f[2:]}" if f.startswith("--") else f"-s {f[1:]}" for f in option.flags]
            values = f"-x -a '{' '.join(option.choices)}'" if option.choices else "-r"
            rest = " ".join([*flags, values] if option.takes_value else flags)
            lines.append(complete(inside, rest, option.summary))
    return "\n".join(lines)


SHELLS = {"bash": bash, "zsh": zsh, "fish": fish}
