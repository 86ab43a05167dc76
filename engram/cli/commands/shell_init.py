"""`engram shell-init`"""

from __future__ import annotations

from buffer.cli.command import Args, Command
from emitters.shell.scripts import hook_script


def shell_init(args: Args) -> None:
    print(hook_script(args.words[0].strip().lower()), end="")


SHELL_INIT = Command(
    "Print the hook that records your shell's commands.",
    shell_init,
    arguments="bash|zsh|fish",
    example='eval "$(engram shell-init bash)"    # at the end of ~/.bashrc\n'
    'eval "$(engram shell-init zsh)"     # in ~/.zshrc\n'
    "engram shell-init fish | source     # in ~/.config/fish/config.fish",
)
