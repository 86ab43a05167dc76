"""YAML front matter."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import orjson
import yaml

from buffer.errors import Refused
from buffer.records import Foreign

_LONGEST = 512 * 1024
_FIELD = re.compile(r"^(?=[^\s#-])", re.MULTILINE)
_MOST_SALVAGED = 200
_NOT_TEXT = re.compile(r"|~|null|true|false|-?(?:0|[1-9]\d*)(?:\.\d+(?:e[-+]\d+)?)?", re.I)


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        """A few aliases can stand for gigabytes, and a tag can ask for any conversion."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent) or event.tag not in (None, "!"):
            raise yaml.YAMLError("it uses an alias or a tag")
        return super().compose_node(parent, index)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """YAML 1.1 would read `12:30` as 750, `010` as 8 and `no` as false."""
        if kind is yaml.ScalarNode and not _NOT_TEXT.fullmatch(value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def parse(source: str) -> Foreign:
    """As plain JSON. A date stays as it was typed."""
    if len(source) > _LONGEST:
        raise Refused("its front matter is too long")
    try:
        loaded = yaml.load(source, _Loader) or {}
        fields = orjson.loads(orjson.dumps(loaded, option=orjson.OPT_NON_STR_KEYS))
    except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Refused("its front matter is not valid YAML") from error
    if not isinstance(fields, dict):
        raise Refused("its front matter is not a set of fields")
    return fields


def salvage(source: str) -> Foreign:
    """Field by field, where the whole is no YAML. A broken one, as `a: b: c`, is taken as text."""
    fields: Foreign = {}
    for field in _FIELD.split(source[:_LONGEST])[:_MOST_SALVAGED]:
        try:
            fields |= parse(field)
        except Refused:
            name, *value = re.split("[:=]", field, maxsplit=1)
            fields[" ".join(name.split())] = " ".join("".join(value).split())
    return fields


def render(fields: Mapping[str, object], body: str) -> bytes:
    """Empty fields are left out."""
    kept = {name: value for name, value in fields.items() if value}
    header = yaml.dump(kept, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)
    return f"---\n{header}---\n\n{body}\n".encode()
