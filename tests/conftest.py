"""Every test runs in a scratch HOME, with no agent's variables, and leaves no daemon behind."""

import os
import signal
import tempfile
from itertools import count
from pathlib import Path

import pytest

from buffer import caller
from scanners.machine import VARIABLES
from tests.sandbox import BIN, WORDS_ONLY, Sandbox

# Shared between tests and runs, so that the model and the vendor rules are prepared once.
CACHE = Path(tempfile.gettempdir()) / f"engram-tests-{os.getuid()}"
_SETTING_PREFIXES = ("ENGRAM_", "XDG_", "CLAUDE", "CODEX", "CURSOR", "GEMINI", "GIT_CONFIG")
_PLACES = set(VARIABLES) - {"HOME", "SHELL"}  # of histories
_SETTINGS = (*caller.AGENT_VARIABLES, *caller.TERMINAL_VARIABLES, "NO_COLOR", *_PLACES)


def pytest_configure():
    """`nohup` and `&` ignore signals, and the programs that tests start would inherit that.

    A handler that does nothing keeps the run itself as deaf as it was, and is not inherited.
    """
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(_SETTING_PREFIXES) or name in _SETTINGS:
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each process compiles anew
    settings = {
        "HOME": tmp_path,
        "ENGRAM_HOME": tmp_path / "engram",
        "ENGRAM_AUTOSTART": 0,
        "HF_HUB_CACHE": CACHE / "models",
        "KF_RULE_CACHE_DIR": CACHE / "rules",
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "TERM": "xterm",
        "TZ": "UTC",
        **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def box(tmp_path):
    """The scratch home. It searches by words only, which keeps its daemon quick to start."""
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture
def model_box(box):
    """The scratch home, with the real model loaded."""
    box.configure("")
    assert box.call("drain")["model"]["state"] == "ready"
    return box


@pytest.fixture
def other_box(tmp_path):
    """Makes further homes."""
    made, numbers = [], count(1)

    def make(config=WORDS_ONLY, folder=None):
        made.append(Sandbox(folder or tmp_path / f"m{next(numbers)}", config))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.close()
