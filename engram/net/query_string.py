"""Parameters from a query string or a form, where every value is text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args, get_origin

from buffer.api.request import Parameters
from buffer.errors import Refused
from buffer.records import Foreign
from engram.service.validation import flags_of, model_of

_TRUTH = {"true": True, "1": True, "on": True, "false": False, "0": False}


def params_of(kind: type[Parameters], pairs: Iterable[tuple[str, str]]) -> Foreign:
    """A name that is given twice has a list, and an object is given as `name=KEY=VALUE`."""
    given: dict[str, list[str]] = {}
    for name, value in pairs:
        given.setdefault(name, []).append(value)
    params: Foreign = {}
    for name, values in given.items():
        if takes(kind, name, dict):
            params[name] = dict(_key_and_value(name, each) for each in values)
        else:
            params[name] = values if len(values) > 1 or takes(kind, name, list) else values[0]
    return with_flags(kind, params)


def with_flags(kind: type[Parameters], params: Foreign) -> Foreign:
    """With `true` and `false` in words made what they say."""
    words = {name: str(params[name]).lower() for name in flags_of(kind) & params.keys()}
    return params | {name: _TRUTH[word] for name, word in words.items() if word in _TRUTH}


def takes(kind: type[Parameters], name: str, container: type) -> bool:
    field = model_of(kind).model_fields.get(name)
    hint = field.annotation if field else None
    return container in map(get_origin, (hint, *get_args(hint)))


def _key_and_value(name: str, pair: str) -> tuple[str, str]:
    key, equals, value = pair.partition("=")
    if not (key.strip() and equals):
        raise Refused(f"{name} must be written as KEY=VALUE")
    return key.strip(), value
