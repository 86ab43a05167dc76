"""The token, and who may use the bot. The command line and the running bot both change these."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypedDict

from buffer import durable, locks, policy
from buffer.config import Config
from buffer.errors import Refused
from buffer.home import Home
from buffer.project import is_path
from emitters.telegram import files

NOT_SET_UP = "the Telegram bot is not set up; run `engram telegram setup`"
_TOKEN = re.compile(r"\d+:[\w-]{8,}", re.ASCII)
_LONGEST_PROJECT_NAME = 200


class Pairing(TypedDict):
    sha256: str
    expires: float


@dataclass
class Settings:
    """Ids are Telegram's, as text. A group's is negative, and a private chat's is its person's."""

    bot: str = ""  # its username
    owner: str | None = None
    owner_name: str = ""
    pairing: Pairing | None = None
    allowed: dict[str, str] = field(default_factory=dict)  # id: name
    projects: dict[str, str] = field(default_factory=dict)  # `chat` or `chat/topic`: project
    brief_at: str | None = None

    def knows(self, who: int) -> bool:
        return str(who) == self.owner or str(who) in self.allowed

    def allow(self, who: str, name: str = "", project: str | None = None) -> None:
        if who == self.owner:
            raise Refused("that is the owner, who is always allowed")
        if project:
            self.projects[who] = project_name(project)
        if is_group(who) and who not in self.projects:
            raise Refused("a group sees one project only; name it")
        self.allowed[who] = name or self.allowed.get(who, "")

    def deny(self, who: str) -> None:
        if who == self.owner:
            raise Refused("that is the owner; `engram telegram setup --pair` names another")
        if self.allowed.pop(who, None) is None:
            raise Refused(f"{who} is not among those allowed")
        self.projects = {
            place: name for place, name in self.projects.items() if place.split("/")[0] != who
        }


def is_group(chat: str) -> bool:
    return chat.startswith("-")


def project_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or is_path(name) or len(name) > _LONGEST_PROJECT_NAME or policy.mask(name)[1]:
        raise Refused("give a project's name, not a path, a secret or a whole text")
    return name


def is_set_up(home: Home) -> bool:
    return os.path.exists(files.path_of(home, "token"))


def load(home: Home) -> Settings:
    return files.read(files.path_of(home, "settings.json"), Settings) or Settings()


@contextmanager
def changing(home: Home) -> Iterator[Settings]:
    with locks.Held(files.path_of(home, "settings.lock")):
        yield (settings := load(home))
        files.write(files.path_of(home, "settings.json"), settings)


def parse_token(typed: str) -> str:
    token = typed.removeprefix("\ufeff").strip()
    if not _TOKEN.fullmatch(token):
        raise Refused("that is not a bot token; @BotFather gives one like 123456789:AAE…")
    return token


def token(home: Home) -> str:
    if not is_set_up(home):
        raise Refused(NOT_SET_UP)
    with open(files.path_of(home, "token"), encoding="utf-8", errors="replace") as file:
        return parse_token(file.read())


def save_token(home: Home, token: str) -> None:
    durable.write_file(files.path_of(home, "token"), f"{token}\n".encode())


def remove(home: Home) -> None:
    """Without its token a running bot stops."""
    for name in ("token", "settings.json"):
        durable.remove(files.path_of(home, name))


def without_token(text: str, token: str) -> str:
    """The policy knows Telegram's usual tokens. This one must go whatever its shape."""
    marker = "[secret:telegram-token]"
    return text.replace(token, marker).replace(token.partition(":")[2], marker)


def api_url(home: Home) -> str:
    url = Config(home).get("telegram", "api_url", "https://api.telegram.org").strip().rstrip("/")
    if not url.lower().startswith(("https://", "http://")):
        raise Refused(f"{home.config}: [telegram] api_url must start with https:// or http://")
    return url
