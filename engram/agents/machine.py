"""Wiring that is no agent's: the shell's hook, and services that keep Engram running."""

from __future__ import annotations

import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

from buffer.errors import Refused
from buffer.home import Home
from engram.agents.edits import Block, Whole
from engram.agents.paths import engram_command, located, located_all
from engram.agents.wiring import Steps

_STARTUP_FILES = {
    "bash": "~/.bashrc",
    "zsh": "{zsh}/.zshrc",
    "fish": "{config}/fish/config.fish",
}
_BASH_PROFILES = [
    "~/.bash_profile",
    "~/.bash_login",
    "~/.profile",
]  # it reads the first that exists
SHELLS = tuple(_STARTUP_FILES)
SERVICES = {"engram": ["serve", "--replace"], "engram-telegram": ["telegram"]}
_UNIT = """\
[Unit]
Description=Engram: {name}

[Service]
ExecStart={command}
Environment={home}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""


def login_shell() -> str:
    if (shell := Path(os.environ.get("SHELL", "")).name) not in SHELLS:
        raise Refused(f"$SHELL is {shell or 'not set'}; the shell hook is for {', '.join(SHELLS)}")
    return shell


def shell_steps(shell: str, *, removing: bool = False) -> Steps:
    init = shlex.join([engram_command(), "shell-init", shell])
    line = f"{init} | source" if shell == "fish" else f'eval "$({init})"'
    steps: Steps = [(shell, Block(located(_STARTUP_FILES[shell]), line, "# {}"))]
    if shell == "bash" and sys.platform == "darwin":  # Terminal's login shells skip .bashrc
        in_use = located([*_BASH_PROFILES, _BASH_PROFILES[0]])
        guarded = f'case "$-:${{BASH-}}" in *i*:*/bash) {line} ;; esac'  # sh reads .profile too
        profiles = located_all(_BASH_PROFILES) if removing else [in_use]
        steps += [(shell, Block(profile, guarded, "# {}")) for profile in profiles]
    return steps


def wanted_services(home: Home) -> list[str]:
    from emitters.telegram.settings import is_set_up

    return list(SERVICES) if is_set_up(home) else ["engram"]


def service_steps(name: str, home: Home) -> Steps:
    argv = [engram_command(), *SERVICES[name]]
    if sys.platform == "darwin":
        agent = {
            "Label": name,
            "ProgramArguments": argv,
            "EnvironmentVariables": {"ENGRAM_HOME": home.root},
            "StandardErrorPath": home.daemon_log,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
        }
        text = plistlib.dumps(agent).decode()
    else:
        command = " ".join(map(_systemd_word, argv))
        text = _UNIT.format(
            name=argv[1], command=command, home=_systemd_word(f"ENGRAM_HOME={home.root}")
        )
    return [(name, Whole(service_file(name), text))]


def service_file(name: str) -> Path:
    if sys.platform == "darwin":
        return located(f"~/Library/LaunchAgents/{name}.plist")
    return located(f"{{config}}/systemd/user/{name}.service")


def switch_service(name: str, *, on: bool) -> None:
    """Its file must be in place. Raises `Refused` with the command to run by hand."""
    if sys.platform == "darwin":
        commands = [["launchctl", "load" if on else "unload", "-w", str(service_file(name))]]
    else:
        verbs = [["daemon-reload"], ["enable" if on else "disable", "--now", f"{name}.service"]]
        commands = [["systemctl", "--user", *verb] for verb in verbs]
    try:
        for command in commands:
            done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
        if sys.platform == "darwin" and _is_loaded(name) != on:
            raise OSError(done.stderr or "it had no effect")
    except (OSError, subprocess.SubprocessError) as error:
        cause = (getattr(error, "stderr", None) or str(error)).strip()
        raise Refused(f"`{shlex.join(commands[-1])}` is still to be run: {cause}") from error


def _is_loaded(name: str) -> bool:
    """`launchctl load` and `unload` exit with 0 even when they fail."""
    listed = subprocess.run(
        ["launchctl", "list", name], capture_output=True, check=False, timeout=60
    )
    return listed.returncode == 0


def _systemd_word(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))
