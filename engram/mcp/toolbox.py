"""The modules in `tools/`, as MCP tools with schemas kept short."""

from __future__ import annotations

import importlib
import pkgutil

from mcp import types
from pydantic.json_schema import JsonSchemaValue

from buffer.api.request import Parameters
from buffer.records import Foreign
from engram.mcp import tools
from engram.mcp.call import Call
from engram.net.query_string import with_flags
from engram.service.validation import model_of, validated

_NOT_AN_AGENTS = ("here", "only_project")  # Engram's own callers set these


class Tool:
    def __init__(self, name: str) -> None:
        module = importlib.import_module(f"{tools.__name__}.{name}")
        self._function = getattr(module, name)
        self._arguments: type[Parameters] = module.Arguments
        for each in _NOT_AN_AGENTS:
            self._arguments.fields.pop(each, None)
        writes = {"destructive_hint": getattr(module, "DESTRUCTIVE", False)}
        hint = {"read_only_hint": True} if module.READ_ONLY else writes
        self.listing = types.Tool(
            name=name,
            description=" ".join(self._function.__doc__.split()),
            input_schema=_short(model_of(self._arguments).model_json_schema()),
            annotations=types.ToolAnnotations.model_validate(hint | {"open_world_hint": False}),
        )

    def run(self, call: Call, arguments: Foreign) -> str:
        given = validated(self._arguments, with_flags(self._arguments, arguments))
        return str(self._function(call, given))


def load_tools() -> dict[str, Tool]:
    return {module.name: Tool(module.name) for module in pkgutil.iter_modules(tools.__path__)}


def _short(schema: JsonSchemaValue) -> JsonSchemaValue:
    """An agent pays for it in every chat. Of a choice of types, only the plainest is named."""
    properties = {}
    for name, field in schema["properties"].items():
        field |= field.pop("anyOf", [{}])[0]
        kept = ("type", "items", "enum", "default", "description")
        properties[name] = {key: field[key] for key in kept if field.get(key)}
    required = {"required": schema["required"]} if "required" in schema else {}
    return {"type": "object", "properties": properties, **required}
