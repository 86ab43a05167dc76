"""Which hooks the person has turned off, under `[hooks]` in `config.toml`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home


def is_on(home: Home, hook: str) -> bool:
    """A hook cannot wait for the TOML parser to load, unless the file may speak of it."""
    try:
        with open(home.config, "rb") as file:
            written = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return True
    if b"hooks" not in written or hook.encode() not in written:
        return True
    from buffer.config import Config

    return Config(home).get("hooks", hook, True)
