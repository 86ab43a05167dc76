"""`[distillation]` in `config.toml`."""

from __future__ import annotations

from dataclasses import dataclass, field

from buffer import clock
from buffer.config import Config
from buffer.errors import Refused
from buffer.home import Home
from engram.local_server import checked_url

_TABLE = "distillation"
_OLLAMA = "http://127.0.0.1:11434"
_SMALLEST_PROMPT = 500


@dataclass(frozen=True, slots=True)
class Settings:
    url: str  # without /v1
    model: str
    idle_seconds: float
    timeout_seconds: float
    prompt_characters: int
    api_key: str = field(repr=False)


def read_settings(home: Home) -> Settings | None:
    """None while no model is named. A server or model that may not see the text is refused."""
    config = Config(home)
    if not (model := config.get(_TABLE, "model", "").strip()):
        return None
    url = config.get(_TABLE, "url", _OLLAMA).strip()
    allow_remote = config.get(_TABLE, "allow_remote", False)
    idle, timeout = config.get(_TABLE, "idle", "30m"), config.get(_TABLE, "timeout", "5m")
    prompt_characters = config.get(_TABLE, "prompt_characters", 6000)
    api_key = config.get(_TABLE, "api_key", "").strip()
    try:
        if prompt_characters < _SMALLEST_PROMPT:
            raise Refused(f"prompt_characters must be at least {_SMALLEST_PROMPT}")
        return Settings(
            checked_url(url, model, allow_remote=allow_remote).removesuffix("/v1"),
            model,
            clock.parse_duration(idle),
            clock.parse_duration(timeout),
            prompt_characters,
            api_key,
        )
    except Refused as refusal:
        raise Refused(f"{config.path}: [{_TABLE}] {refusal}") from refusal
