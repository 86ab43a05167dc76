"""What `typing` would give, for modules that cannot afford to import it.

mypy sees the real names. At run time they are stand-ins, and annotations stay strings until the
daemon asks for them, to check a request or to describe its API.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any
    from typing import Generic as Generic
    from typing import TypedDict as TypedDict
    from typing import TypeVar as TypeVar
    from typing import cast as cast
    from typing import dataclass_transform as dataclass_transform
    from typing import final as final
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):
            cls.optional = () if total else tuple(cls.__annotations__)

        def __new__(cls, *arguments, **fields):
            return dict(*arguments, **fields)

        @classmethod
        def __get_pydantic_core_schema__(cls, _, handler):
            from typing import NotRequired

            from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

            if "real" not in vars(cls):
                hints = hints_of(cls)
                optional = {name for base in cls.__mro__ for name in getattr(base, "optional", ())}
                cls.real = TypedDict(
                    cls.__name__, hints | {name: NotRequired[hints[name]] for name in optional}
                )
            return handler.generate_schema(cls.real)

    class Generic:
        def __class_getitem__(cls, argument):
            return type(cls.__name__, (cls,), {"argument": argument})

    def TypeVar(name, **_):  # noqa: N802
        return name

    def cast(_, value):
        return value

    def final(cls):
        return cls

    def dataclass_transform(**_):
        return lambda cls: cls


def hints_of(cls: type) -> dict[str, Any]:
    """The annotations, as types. They may use these names without importing them at run time."""
    import sys
    import typing

    names = "Any ClassVar Literal Mapping NotRequired Sequence".split()
    known = {name: getattr(typing, name) for name in names}
    for base in cls.__mro__:
        for name, value in vars(sys.modules[base.__module__]).items():
            if isinstance(value, str) and name[0].isupper() and not name.isupper():
                known[name] = eval(value, dict(known))  # an alias, which is written in quotes
    return typing.get_type_hints(cls, localns=known, include_extras=True)
