"""JSON through the standard library's C core. Importing `json` itself would double `emit`.

That core is private, so `json` takes over on a Python where it fails a trial.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _ScannerSettings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def _reject(value: object) -> None:
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


_TRIAL, _WRITTEN = {"b": ["\xe9\n", 1.5], "a": None}, '{"b": ["\xe9\\n", 1.5], "a": null}'
try:
    import _json

    _scan: Any = _json.make_scanner(_ScannerSettings)  # type: ignore[arg-type]
    _encode: Any = _json.make_encoder(
        None, _reject, _json.encode_basestring, None, ": ", ", ", False, False, False
    )
    if "".join(_encode(_TRIAL, 0)) != _WRITTEN or _scan(_WRITTEN, 0)[0] != _TRIAL:
        raise TypeError
except (ImportError, AttributeError, TypeError):
    import json

    _scan = json.JSONDecoder().raw_decode
    _encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).iterencode


def dumps(value: object) -> str:
    return "".join(_encode(value, 0))


def loads(data: bytes) -> Any:
    """Parse JSON that Engram wrote. Users' files go through `json`, which explains its errors."""
    try:
        return _scan(data.decode(), 0)[0]
    except (StopIteration, SystemError) as error:  # how the core fails without `json` loaded
        raise ValueError("not JSON") from error
