"""The text of `--help`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.cli.command import Command


def help_text(name: str, command: Command) -> str:
    usage = [name, "COMMAND" if command.subcommands and not command.run else ""]
    usage += ["[options]" if command.options else "", command.arguments]
    sections = [f"usage: {' '.join(filter(None, usage))}", command.summary]
    if command.subcommands:
        rows = [(word, sub.summary) for word, sub in command.subcommands.items()]
        sections.append(f"commands:\n{table(rows)}")
    if command.options:
        rows = [(option.spelling, option.summary) for option in command.options]
        sections.append(f"options:\n{table(rows)}")
    examples = "\n".join(f"  {line}" for line in command.example.splitlines())
    return "\n\n".join([*sections, f"example:\n{examples}"])


def table(rows: list[tuple[str, str]], width: int = 0) -> str:
    width = width or max(len(left) for left, _ in rows)
    return "\n".join(f"  {left:{width}}  {right.splitlines()[0]}" for left, right in rows)
