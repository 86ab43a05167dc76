"""The replica's URL. It may hold a password, so no message repeats it."""

from __future__ import annotations

import os
from urllib.parse import parse_qsl, quote, unquote

from buffer import durable, state_file
from buffer.errors import Refused
from buffer.home import Home

_FILE = "sync.json"
_SCHEMES = ("postgresql", "postgres")
_SECRET_OPTIONS = ("password", "sslpassword")


class Address:
    def __init__(self, typed: str) -> None:
        scheme, _, rest = typed.strip().removeprefix("\ufeff").partition("://")
        if scheme.lower() not in _SCHEMES or not rest.isprintable():
            raise Refused("the replica's URL must look like postgresql://user@host/database")
        self._login, _, self._place = rest.rpartition("@")
        if "@" in self._login or "/" in self._login or "?" in self._login.partition(":")[0]:
            # The driver would take part of the password for a host, and print it.
            raise Refused("in the URL's user name, password and options, write @ as %40, / as %2F")
        self.url = f"postgresql://{rest}"

    def __str__(self) -> str:
        user = self._login.partition(":")[0]
        return f"postgresql://{user}{'@' if user else ''}{self._place.partition('?')[0]}"

    @property
    def has_password(self) -> bool:
        return bool(self._login.partition(":")[2]) or "password" in self._options()

    def with_password(self, password: str) -> Address:
        joint = "&" if "?" in self._place else "?"
        return Address(f"{self.url}{joint}password={quote(password, safe='')}")

    def without_secrets(self, message: str) -> str:
        options = self._options()
        typed = self._login.partition(":")[2]
        secrets = [typed, unquote(typed), *(options.get(name, "") for name in _SECRET_OPTIONS)]
        for secret in filter(None, secrets):
            message = message.replace(secret, "***")
        return message

    def _options(self) -> dict[str, str]:
        return dict(parse_qsl(self._place.partition("?")[2].replace("+", "%2B")))


def load(home: Home) -> Address | None:
    remedy = "run `engram sync setup` again"
    return state_file.read(home.path(_FILE), lambda stored: Address(str(stored["url"])), remedy)


def save(home: Home, address: Address) -> None:
    state_file.write(home.path(_FILE), {"url": address.url})


def is_set(home: Home) -> bool:
    return os.path.exists(home.path(_FILE))


def remove(home: Home) -> bool:
    was_set = is_set(home)
    durable.remove(home.path(_FILE))
    return was_set


def is_exposed(home: Home) -> bool:
    return is_set(home) and bool(os.stat(home.path(_FILE)).st_mode & 0o077)
