"""Commands described as data, for parsing, help and completion.

`argparse` would take longer to import than `emit` may take to run.
"""

from __future__ import annotations

import gc
import os
import sys

from buffer.cli.terminal import warn
from buffer.errors import EngramError, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Container, Iterator, Sequence
    from typing import NoReturn


class Option:
    """`Option("-n --limit N", ...)` takes a value, `"--tag T..."` repeats, `"--json"` is a flag."""

    def __init__(self, spelling: str, summary: str, choices: Sequence[str] = ()) -> None:
        self.spelling = spelling
        self.summary = summary
        self.choices = choices
        self.flags = [word for word in spelling.split() if word.startswith("-")]
        self.name = self.flags[-1].lstrip("-").replace("-", "_")
        self.takes_value = not spelling.endswith(self.flags[-1])
        self.repeats = spelling.endswith("...")


JSON = Option("--json", "print JSON")


class Args:
    """A parsed command line: its options by name, and the other arguments as `words`."""

    def __init__(self, options: Sequence[Option]) -> None:
        self.options = options
        self.words: list[str] = []
        self._given: dict[str, list[str]] = {option.name: [] for option in options}

    def add(self, option: Option, value: str) -> None:
        self._given[option.name].append(value)

    def has(self, name: str) -> bool:
        return bool(self._given[name])

    def text(self, name: str) -> str:
        """The last value given, or else the empty text."""
        return self._given[name][-1] if self.has(name) else ""

    def texts(self, name: str) -> list[str]:
        return self._given[name]

    def number(self, name: str, default: int) -> int:
        typed = self.text(name) if self.has(name) else str(default)
        if not typed.isdecimal() or len(typed) >= 20:
            raise UsageError(f"--{name} takes a whole number")
        return int(typed)

    def pairs(self, name: str) -> dict[str, str]:
        split = [pair.partition("=") for pair in self._given[name]]
        if not all(key.strip() and equals for key, equals, _ in split):
            raise UsageError(f"--{name} takes KEY=VALUE")
        return {key.strip(): value for key, _, value in split}


class Command:
    """`run` may give an exit code.

    `arguments` is the usage text and the rule: `ID` needs one word, `[ID]` allows one, and `...`
    any number. With `passes_on`, options end at the first word after the required ones.
    """

    def __init__(
        self,
        summary: str,
        run: Callable[[Args], int | None] | None = None,
        *,
        example: str,
        arguments: str = "",
        options: Sequence[Option] = (),
        subcommands: dict[str, Command] | None = None,
        passes_on: bool = False,
    ) -> None:
        self.summary = summary
        self.run = run
        self.example = example
        self.arguments = arguments
        self.options = options
        self.subcommands = subcommands or {}
        self.passes_on = passes_on

    def execute(self, name: str, argv: Sequence[str]) -> int:
        if argv and argv[0] in self.subcommands:
            return self.subcommands[argv[0]].execute(f"{name} {argv[0]}", argv[1:])
        try:
            if (args := self.parse(argv)) is None:
                from buffer.cli.help import help_text

                print(help_text(name, self))
                return 0
            if self.run is None:
                raise UsageError(f"choose one of: {', '.join(self.subcommands)}")
            return self.run(args) or 0
        except UsageError as error:
            from buffer import policy

            # It may quote an argument, and stderr often ends up in a log or a transcript.
            raise UsageError(f"{policy.mask(str(error))[0]}\nSee `{name} --help`.") from error

    def parse(self, argv: Sequence[str]) -> Args | None:
        """None if help was asked for."""
        by_flag = {flag: option for option in self.options for flag in option.flags}
        expected = [word for word in self.arguments.split() if word != "--"]
        required = [word for word in expected if not word.startswith("[")]
        args = Args(self.options)
        words = args.words
        remaining = iter(argv)
        for word in remaining:
            flag, inline, value = word.partition("=")
            if word[:2] in by_flag and word[2:].isdigit():  # -n5
                flag, inline, value = word[:2], "=", word[2:]
            if word == "--":
                words.extend(remaining)
            elif word in ("-h", "--help"):
                return None
            elif option := by_flag.get(flag):
                if inline and not option.takes_value:
                    raise UsageError(f"{option.flags[-1]} takes no value")
                args.add(option, value if inline else _next_value(option, remaining, by_flag))
            elif _looks_like_option(flag):
                hint = "; put -- before text that starts with -" if expected else ""
                raise UsageError(f"unknown option {flag}{_meant(flag, by_flag)}{hint}")
            else:
                words.append(word)
                if self.passes_on and len(words) >= len(required):
                    words.extend(remaining)
        if len(words) < len(required):
            raise UsageError(f"{required[len(words)].rstrip('.')} is missing")
        if len(words) > len(expected) and "..." not in self.arguments:
            choices = f"; choose one of: {', '.join(self.subcommands)}" if self.subcommands else ""
            extra = words[len(expected)]
            hint = _meant(extra, self.subcommands) + choices
            raise UsageError(f"unexpected argument {extra!r}{hint}")
        return args


def _meant(typed: str, known: Collection[str]) -> str:
    from buffer.cli.help import nearest

    return f" (did you mean {close}?)" if (close := nearest(typed, known)) else ""


def _looks_like_option(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-")[:1].isalpha() and word.split() == [word]


def _next_value(option: Option, remaining: Iterator[str], flags: Container[str]) -> str:
    if not option.takes_value:
        return ""
    value = next(remaining, None)
    if value is None or value in flags:  # such as `--why $UNSET --json`
        hint = f"; to give it {value}, write {option.flags[-1]}={value}" if value else ""
        raise UsageError(f"{option.flags[-1]} needs a value{hint}")
    return value


def run_program(program: str, body: Callable[[], int]) -> NoReturn:
    """Run a command line to its exit code, turning expected failures into one line on stderr."""
    gc.set_threshold(50_000)  # bulk work makes few cycles, and by default looks for them too often
    try:
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:  # closed by the caller, as with `2>&-`
                setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
        code = body()
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(0)
    except (EngramError, OSError) as error:
        warn(f"{program}: {_cause(error)}")
        code = error.exit_code if isinstance(error, EngramError) else 1
    except KeyboardInterrupt:
        code = 130
    sys.exit(code)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
