"""`engram shell-init`"""

from __future__ import annotations

from buffer.cli.command import Args, Command, Option
from emitters.shell.scripts import hook_script, key_script


def shell_init(args: Args) -> None:
    script = hook_script(shell := args.words[0].strip().lower())
    print(script + (key_script(shell, args.text("key")) if args.has("key") else ""), end="")


SHELL_INIT = Command(
    "Print the hook that records your shell's commands.",
    shell_init,
    arguments="bash|zsh|fish",
    options=[Option("--key KEY", "also search past commands with this key, such as alt-j")],
    example='eval "$(engram shell-init bash)"    # at the end of ~/.bashrc\n'
    'eval "$(engram shell-init zsh)"     # in ~/.zshrc\n'
    "engram shell-init fish | source     # in ~/.config/fish/config.fish",
)
