"""The OpenAPI 3.1 document, made from the declarations in `buffer.api`."""

from __future__ import annotations

from functools import cache
from inspect import cleandoc
from typing import Any

import orjson
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from buffer import __version__
from buffer.api.events import Events
from buffer.api.request import LOCAL, READ, WRITE, Parameters
from buffer.api.status import HomeStatus
from buffer.api.writing import Observation
from buffer.records import Event
from engram.net.exchange import Failure
from engram.net.query_string import takes
from engram.service.registry import ROUTES
from engram.service.validation import model_of

_Part = dict[str, object]
_ABOUT = (
    "Served on `daemon.sock` in the home without a token, and on a TCP port with one. "
    "`x-access` says who may call: `read` any token, `write` a read-write one, `local` the socket "
    "alone. Operations that are `local` serve Engram's own commands, and may change."
)
_ACCESS = {READ: "read", WRITE: "write", LOCAL: "local"}
_ERRORS = {
    "400": "The input is bad. Nothing was written.",
    "401": "The port needs a token.",
    "403": "This caller may not do that.",
    "404": "Nothing has that id or name.",
    "409": "The memory is no longer as `seen` says. Nothing was written.",
    "413": "The body is too large.",
    "500": "The operation failed.",
    "503": "The daemon cannot serve now.",
}


@cache
def document() -> bytes:
    bodies = {
        kind: Observation if kind.keeps_others else model_of(kind) for kind in ROUTES.values()
    }
    answers = {kind: kind.argument for kind in bodies}  # type: ignore[attr-defined]
    shapes = [*bodies.values(), *answers.values(), model_of(Events), Event, HomeStatus, Failure]
    refs, named = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in dict.fromkeys(shapes)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )

    def content(shape: object, media_type: str = "application/json") -> _Part:
        return {"content": {media_type: {"schema": refs[shape, "validation"]}}}

    def query(kind: type[Parameters]) -> _Part:
        schema = named["$defs"][refs[model_of(kind), "validation"]["$ref"].rpartition("/")[2]]
        return {"parameters": _query_parameters(kind, schema)}

    paths: dict[str, _Part] = {}
    for route, kind in sorted(ROUTES.items()):
        shared = _operation(kind.__doc__, kind.access, content(answers[kind]))
        shared["tags"] = [kind.__module__.rpartition(".")[2]]
        body = {"requestBody": content(bodies[kind])}
        paths[f"/v1/{route}"] = {"post": shared | body | {"operationId": route}}
        if kind.access == READ:
            paths[f"/v1/{route}"]["get"] = shared | query(kind) | {"operationId": f"get-{route}"}
    stream = _operation(Events.__doc__, READ, content(Event, "application/x-ndjson"))
    failing = {"503": {"description": "Health is `failing`.", **content(HomeStatus)}}
    itself: _Part = {"content": {"application/json": {"schema": {"type": "object"}}}}
    others = {
        "/v1/events": ("events", stream | query(Events)),
        "/healthz": ("health", _operation("The status.", READ, content(HomeStatus), **failing)),
        "/v1/openapi.json": ("openapi", _operation("This document.", READ, itself)),
    }
    paths |= {path: {"get": each | {"operationId": name}} for path, (name, each) in others.items()}
    components = {
        "schemas": named["$defs"],
        "responses": {
            status: {"description": meaning, **content(Failure)}
            for status, meaning in _ERRORS.items()
        },
        "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    }
    info = {"title": "Engram", "version": __version__, "description": _ABOUT}
    return orjson.dumps(
        {"openapi": "3.1.0", "info": info, "paths": paths, "components": components}
    )


def _operation(about: str | None, access: int, answer: _Part, **others: _Part) -> _Part:
    errors = {status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS}
    return {
        "description": cleandoc(about or ""),
        "x-access": _ACCESS[access],
        "security": [] if access == LOCAL else [{"token": [_ACCESS[access]]}, {}],
        "responses": {"200": {"description": "The answer.", **answer}, **errors, **others},
    }


def _query_parameters(kind: type[Parameters], schema: JsonSchemaValue) -> list[_Part]:
    pairs = {"type": "array", "items": {"type": "string"}, "description": "Each is KEY=VALUE."}
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "schema": pairs if takes(kind, name, dict) else field,
        }
        for name, field in schema["properties"].items()
        if name != "here"  # which only a body can hold
    ]


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        """A request. Its fields' titles are phrases for refusals, and no names."""
        made = super().model_schema(schema)
        for field in made["properties"].values():
            field.pop("title", None)
            if field.get("default") is None:
                field.pop("default", None)
        return made | {"additionalProperties": False}
