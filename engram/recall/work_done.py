"""What captures say about work: which commands are trivia, which still fail, and which worked."""

from __future__ import annotations

import re
from itertools import takewhile

from buffer.capture import OWN_COMMANDS, TRIVIA
from buffer.shell_syntax import from_program, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from buffer.records import Data, Memory

_LOOKING = frozenset(
    (
        *TRIVIA,
        *OWN_COMMANDS,
        *"cat bat less more head tail wc du df tree stat file which whereis type whoami date echo "
        "printf grep egrep rg ag find fd sort uniq cut tr awk jq nl diff ps pgrep top htop free "
        "uptime uname man tldr sleep true test [ vi vim nvim nano emacs code open mkdir touch "
        "printenv".split(),
    )
)
_LOOKING_WITH = {
    "git": "status diff log show branch blame add rev-parse remote ls-files ls-tree grep reflog",
    "gh": "api",
    "docker": "ps images logs",
    "kubectl": "get describe logs",
    "sed": "-n",
}
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|\bcommand -v \S+")  # neither is a step of its own
_NO_VERDICT = ("", "127", "130", "141", "146", "148")  # unknown, mistyped, or cut short
_CHECKS = ("test", "spec", "build", "lint", "check", "vet", "make", "mypy", "tsc", "clippy", "jest")
_ONCE = ("git", "gh", "rm", "mv", "cp", "kill", "chmod")


def is_trivia(command: str) -> bool:
    """It only looks around, so neither its running nor its failing says where work stands."""
    words = (from_program(part).split() for part in _steps(command))
    return all(
        program in _LOOKING
        or (rest and rest[0] in _LOOKING_WITH.get(program, "").split())
        or (program == "gh" and rest[1:2] in (["view"], ["list"], ["diff"]))
        or rest[-1:] in (["--help"], ["--version"], ["version"])
        for program, *rest in filter(None, words)
    )


class Run:
    """`outcome` is empty if it passed, else the error or the exit code.

    `task` is what it does, such as `go test`, and `targets` are what it does that to.
    """

    def __init__(self, memory: Memory, command: str, outcome: str) -> None:
        self.memory, self.command, self.outcome = memory, command, outcome
        self.task: list[tuple[str, ...]] = []
        self.targets: set[str] = set()
        for part in _steps(command):
            if not is_trivia(part):
                program, *words = from_program(part.rpartition("exec -- ")[2]).split() or [""]
                verbs = list(takewhile(_is_verb, words))
                self.task.append((program, *verbs))
                self.targets.update(filter(_is_target, words[len(verbs) :]))

    @property
    def is_check(self) -> bool:
        words = (word for step in self.task if step[0] not in _ONCE for word in step)
        return any(check in word for word in words for check in _CHECKS)

    def covers(self, other: Run) -> bool:
        """`pytest` covers `pytest -k refund`, and not the reverse."""
        return set(other.task) <= set(self.task) and self.targets <= other.targets


def still_failing(memories: Iterable[Memory]) -> list[Run]:
    """The latest failure of each task that nothing has passed since.

    An agent tries much that fails and is then dropped, so only its checks count, and its last step.
    """
    runs, failing = _runs(memories), list[Run]()
    passed: list[Run] = []
    for run in runs:
        if not run.outcome:
            passed.append(run)
        elif (
            (run.memory["kind"] == "command" or run.is_check or run is runs[0])
            and all(run.task != each.task for each in failing)
            and not any(each.covers(run) for each in passed)
        ):
            failing.append(run)
    return failing


def that_worked(memories: Iterable[Memory]) -> list[Run]:
    """The widest run of each task that last passed, checks first. Commits and the like are done."""
    runs = [run for run in _runs(memories) if "…" not in run.command]
    latest = {run.command: run for run in reversed(runs)}
    widest: dict[str, Run] = {}
    for run in sorted(runs, key=lambda each: (not each.is_check, len(each.targets))):
        if not latest[run.command].outcome and not any(step[0] in _ONCE for step in run.task):
            widest.setdefault(str(run.task), latest[run.command])
    return list(widest.values())


def _runs(memories: Iterable[Memory]) -> list[Run]:
    """In these commands and exchanges, the latest first, without trivia."""
    newest = sorted(memories, key=lambda each: each["at"], reverse=True)
    return [run for memory in newest for run in reversed(_runs_in(memory)) if run.task]


def _runs_in(memory: Memory) -> list[Run]:
    data = memory["data"]
    if memory["kind"] == "command":
        code = str(data.get("exit", ""))
        outcome = "" if code == "0" else f"exit {code}"
        return [] if code in _NO_VERDICT else [Run(memory, memory["text"], outcome)]
    failures = [each for each in _listed(data, "failures") if isinstance(each, dict)]
    if data.get("errors") and not failures:  # it is unknown which command failed
        return []
    errors = {
        str(each.get("command", "")): "" if each.get("cured") else each.get("error") or "an error"
        for each in failures
    }
    commands = list(map(str, _listed(data, "commands")))
    in_order = [*(each for each in errors if each not in commands), *commands]
    return [Run(memory, each, str(errors.get(each, ""))) for each in in_order]


def _steps(command: str) -> list[str]:
    return simple_commands(_SUBSTITUTION.sub("", command.removesuffix(" …")))


def _listed(data: Data, field: str) -> list[object]:
    value = data.get(field)
    return value if isinstance(value, list) else []


def _is_verb(word: str) -> bool:
    return word[0].isalpha() and word.replace("-", "").replace(":", "").isalnum()


def _is_target(word: str) -> bool:
    return word not in (".", "./...") and not word.startswith("-") and ">" not in word
