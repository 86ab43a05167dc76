"""`engram model`"""

from __future__ import annotations

from pathlib import Path

from buffer import durable
from buffer.api.upkeep import Drain
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import print_json, printable
from buffer.config import Config
from buffer.errors import Unavailable, UsageError
from buffer.home import Home
from engram.cli import shared
from engram.cli.progress import downloading, progress_line, watching_the_daemon
from engram.cli.status_text import problem_text
from engram.recall.model_choices import CHOICES, DEFAULT, NO_MODEL

_SUMMARIES = {name: each.summary for name, each in CHOICES.items()} | {NO_MODEL: "by words only"}


def model(args: Args) -> None:
    home = Home()
    if not args.words:
        _list(Config(home), args)
        return
    if (name := args.words[0].lower()) not in _SUMMARIES:
        raise UsageError(
            f"choose one of {', '.join(_SUMMARIES)}, or name another model under [embedding] in "
            f"{home.config}"
        )
    Config(home)  # refuses a broken file before anything is downloaded
    if name != NO_MODEL:
        _fetch(name)
    _configure(home, name)
    with watching_the_daemon(home):
        status = shared.do(Drain(), timeout=None)
    lines = [f"the model is now {name}", *map(problem_text, status["problems"])]
    shared.output(args, status, "\n".join(lines))


def _list(config: Config, args: Args) -> None:
    current = config.get("embedding", "model", DEFAULT)
    current = next((name for name, each in CHOICES.items() if each.repository == current), current)
    if args.has("json"):
        print_json({"current": current, "choices": _SUMMARIES})
        return
    for name, summary in (_SUMMARIES | {current: _SUMMARIES.get(current, "your own")}).items():
        print(printable(f"{'*' if name == current else ' '} {name:13} {summary}"))


def _fetch(name: str) -> None:
    """Here and not in the daemon, which keeps its model until the new one is known to load."""
    from engram.recall.model import ModelSettings
    from engram.recall.model_files import load_model

    try:
        with progress_line() as progress:
            load_model(
                ModelSettings.named(name), lambda *so_far: progress.show(downloading(*so_far))
            )
    except Exception as error:  # the libraries have no common error type
        raise Unavailable(
            f"the model is unchanged, as {CHOICES[name].repository} could not be loaded: {error}"
        ) from error


def _configure(home: Home, name: str) -> None:
    """The other settings under [embedding] described the old model, so they go."""
    import tomlkit

    path = Path(home.config).resolve()
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    table = document.setdefault("embedding", {})
    table["model"] = name
    for setting in table.keys() - {"model"}:
        del table[setting]
    durable.write_file(str(path), tomlkit.dumps(document).encode())


MODEL = Command(
    "List the search models, or switch to one. Search goes on working meanwhile.",
    model,
    arguments="[NAME]",
    options=[JSON],
    example="engram model multilingual",
)
