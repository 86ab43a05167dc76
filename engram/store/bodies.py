"""Taking fields out of an event's body by name, which a type checker cannot follow."""

from __future__ import annotations

from buffer.records import Body
from buffer.typed import cast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping


def only(body: Mapping[str, object], names: Iterable[str]) -> Body:
    return cast(Body, {name: body[name] for name in names if name in body})


def apart_from(body: Mapping[str, object], names: Collection[str]) -> Body:
    return cast(Body, {name: value for name, value in body.items() if name not in names})


def ids_in(body: Body, names: Iterable[str]) -> list[str]:
    """`names` are of lists of ids."""
    return [id_ for name in names for id_ in cast("list[str]", body.get(name, ()))]
