"""Checking a request against its declaration, once, as it enters the service."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from types import GenericAlias
from typing import Annotated, Any, TypeVar, get_args, get_origin

import pydantic
from pydantic import BeforeValidator, SkipValidation, StrictBool, StringConstraints

from buffer.api.request import LOCAL, MOST_HITS, REQUIRED, Caller, Field, Parameters, Request
from buffer.errors import Forbidden, NotFound, Refused
from buffer.records import Foreign
from buffer.typed import hints_of
from engram.service import registry

P = TypeVar("P", bound=Parameters)
_models: dict[type[Parameters], type[pydantic.BaseModel]] = {}
_Text = Annotated[str, StringConstraints(strip_whitespace=True)]


def requested(
    route: str, params: Foreign, *, person: bool = False, access: int = LOCAL
) -> Request[Any]:
    """The request that a caller with these rights has made."""
    if (kind := registry.ROUTES.get(route)) is None:
        raise NotFound(f"there is no operation {route[:60]!r}")
    if access < kind.access:
        raise Forbidden(f"this caller may not use {route}")
    request = validated(kind, params)
    request.caller = Caller(request.asker, person=person, access=access)
    return request


def validated(kind: type[P], params: Foreign) -> P:
    """A null counts as absent. The refusal quotes no value, which the policy has not seen."""
    given = {name: value for name, value in params.items() if value is not None}
    unknown = given.keys() - kind.fields.keys()
    if unknown and not getattr(kind, "keeps_others", False):
        name = min(unknown)[:60]
        (nearest,) = get_close_matches(name.lower(), kind.fields, 1, cutoff=0)
        raise Refused(f"unknown parameter {name!r}; the nearest is {nearest!r}")
    try:
        checked = model_of(kind).model_validate(given)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] in ("missing", "string_too_short"):
            raise Refused(f"the {name} is empty") from None
        expected = model_of(kind).model_fields[name].title
        raise Refused(
            f"{name} must be {expected}" if expected else f"{name}: {fault['msg']}"
        ) from None
    return kind(**given | {name: getattr(checked, name) for name in checked.model_fields_set})


def model_of(kind: type[Parameters]) -> type[pydantic.BaseModel]:
    if kind not in _models:
        _models[kind] = _model(kind)
    return _models[kind]


def _model(kind: type[Parameters]) -> type[pydantic.BaseModel]:
    hints = hints_of(kind)
    fields: dict[str, Any] = {}
    for name, field in kind.fields.items():
        annotation, expected = _rule(hints[name], field)
        default = ... if field.default is REQUIRED else field.default
        summary = field.option.summary if field.option else None
        fields[name] = annotation, pydantic.Field(default, title=expected, description=summary)
    return pydantic.create_model(kind.__name__, **fields)


def flags_of(kind: type[Parameters]) -> set[str]:
    """The parameters that are true or false, which a query string or a form spells in words."""
    return {name for name, each in model_of(kind).model_fields.items() if each.annotation is bool}


def _rule(hint: Any, field: Field) -> tuple[Any, str | None]:
    """The type to check by, and how to say what it takes."""
    if field.checked_later:
        if get_origin(hint) is Sequence:
            return GenericAlias(list, Annotated[get_args(hint)[0], SkipValidation]), "a list"
        return Annotated[hint, SkipValidation], None
    if field.between:
        lowest, highest = field.between
        bounds = pydantic.Field(ge=lowest, le=highest, strict=True)
        expected = f"a whole number from {lowest} to {highest}"
        return Annotated[int, bounds, BeforeValidator(_as_number)], expected
    if hint is bool:
        return StrictBool, "true or false"
    if hint is str:
        filled = StringConstraints(min_length=1 if field.must_be_filled else None)
        return Annotated[str if field.verbatim else _Text, filled], "a string"
    if get_origin(hint) is Sequence:
        most = pydantic.Field(max_length=MOST_HITS)
        expected = f"a string or a list of at most {MOST_HITS} strings"
        listed = BeforeValidator(_as_list, json_schema_input_type=str | list[str])
        return Annotated[list[_Text], most, listed], expected
    if hint == str | float:
        return str | pydantic.StrictFloat, "a time, as text or in seconds since 1970"
    return hint, None


def _as_number(value: object) -> object:
    if isinstance(value, float) and value.is_integer():  # JSON has one kind of number
        return int(value)
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 20 else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value
