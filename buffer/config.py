"""`config.toml`, which is optional."""

from __future__ import annotations

from buffer import clock
from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from buffer.home import Home
    from buffer.records import Foreign

    T = TypeVar("T")

SETTINGS = {
    "audit": "keep",
    "capture": "ignore_commands ignore_folders command_ttl",
    "distillation": "model url allow_remote idle timeout prompt_characters api_key",
    "embedding": "model url allow_remote revision file pooling query_prefix document_prefix",
    "hooks": "start prompt failure file",
    "policy": "deny",
    "scan": "every",
    "server": "listen hosts",
    "sync": "local_kinds local_projects",
    "telegram": "api_url",
}


class Config:
    def __init__(self, home: Home) -> None:
        self.path = home.config
        self.tables: Foreign = {}
        try:
            with open(self.path, encoding="utf-8-sig") as file:
                import tomllib

                self.tables = tomllib.loads(file.read())
        except (FileNotFoundError, NotADirectoryError):
            pass
        except ValueError as error:
            raise Refused(f"{self.path} is not valid TOML: {error}") from error
        self._refuse_unknown()

    def _refuse_unknown(self) -> None:
        """A misspelt or misplaced rule would let in what it was meant to keep out."""
        for table, section in self.tables.items():
            if table not in SETTINGS or not isinstance(section, dict):
                tables = ", ".join(f"[{each}]" for each in SETTINGS)
                raise Refused(f"{self.path}: {table!r} is not one of the tables {tables}")
            names = SETTINGS[table].split()
            if unknown := section.keys() - names:
                raise Refused(
                    f"{self.path}: [{table}] has no {min(unknown)!r}, only {', '.join(names)}"
                )

    def get(self, table: str, name: str, default: T) -> T:
        """A setting, which must have the type of its default. Lists hold strings."""
        value: T = self.tables.get(table, {}).get(name, default)
        if type(value) is not type(default) or (
            isinstance(value, list) and not all(isinstance(item, str) for item in value)
        ):
            raise Refused(f"{self.path}: [{table}] {name} must look like {default!r}")
        return value

    def duration(self, table: str, name: str, default: str) -> float:
        """In seconds."""
        text = self.get(table, name, default)
        try:
            return clock.parse_duration(text)
        except Refused as error:
            raise Refused(f"{self.path}: [{table}] {name}: {error}") from error

    def denied_globs(self) -> list[str]:
        return self.get("policy", "deny", list[str]())
