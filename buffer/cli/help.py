"""The text of `--help`, and what a mistyped word may have meant."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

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


def nearest(typed: str, known: Collection[str]) -> str:
    """The word that was misspelt or cut short, or else the empty text."""
    import difflib

    typed = typed[:60].lower()
    by_letters = {word.lstrip("-"): word for word in known}
    if (letters := typed.lstrip("-")) in by_letters:
        return by_letters[letters]
    begun = [word for word in by_letters if len(letters) > 2 and word.startswith(letters)]
    swapped = [word for word in by_letters if sorted(word) == sorted(letters)]
    close = begun or swapped or difflib.get_close_matches(letters, by_letters, n=1, cutoff=0.7)
    return by_letters[close[0]] if close else ""


def table(rows: list[tuple[str, str]], width: int = 0) -> str:
    width = width or max(len(left) for left, _ in rows)
    return "\n".join(f"  {left:{width}}  {right.splitlines()[0]}" for left, right in rows)
