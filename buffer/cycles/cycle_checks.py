"""What a cycle accepts. A step must read back just what was put, so nothing is ever masked."""

from __future__ import annotations

from buffer import wire
from buffer.errors import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from buffer.home import Home

MAX_VALUE_BYTES = 1024 * 1024
TOO_LARGE = "the value is over the limit of 1 MiB; put it in a file and hand on the path"
_LONGEST_LABEL = 200


def spelled(text: str, what: str) -> str:
    label = text.strip()
    if not 0 < len(label) <= _LONGEST_LABEL or not label.isprintable():
        raise Refused(f"a {what} must be 1 to {_LONGEST_LABEL} printable characters")
    if label.startswith(("/", "\\")) or ".." in label.replace("\\", "/").split("/"):
        raise Refused(f"a {what} cannot be a path that leads out of its folder: {label!r}")
    return label


def storable_label(text: str, what: str) -> str:
    _refuse_secrets(label := spelled(text, what), what)
    return label


def check_value(key: str, value: object) -> None:
    try:
        size = len((value if isinstance(value, str) else wire.dumps(value)).encode())
    except UnicodeEncodeError as error:
        raise Refused("the value is not valid UTF-8") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise Refused(f"the value is not plain JSON: {error}") from error
    if size > MAX_VALUE_BYTES:
        raise Refused(TOO_LARGE)
    _refuse_secrets({key: value}, "value")


def refuse_redacted(home: Home, **parts: object) -> None:
    for what, value in parts.items() if home.holds_redacted([*parts.values()]) else ():
        if home.holds_redacted(value):
            raise _holds_secret(what, "redacted")


def _refuse_secrets(value: object, what: str) -> None:
    from buffer import policy

    if found := policy.scrub(value)[1]:
        raise _holds_secret(what, ", ".join(found))


def _holds_secret(what: str, sort: str) -> Refused:
    return Refused(
        f"the {what} holds a secret ({sort}), so nothing was written; "
        "hand secrets on through the environment"
    )
