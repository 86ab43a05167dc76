"""The private JSON core, and `json` in its place on a Python where that has changed."""

import pytest

_CHANGES = {
    "none": "",
    "other arguments": "_json.make_encoder = lambda markers: None",
    "other meaning": "_json.make_encoder = lambda *_: lambda value, depth: ['{}']",
    "gone": "sys.modules['_json'] = None",
}
_TRIAL = """
from buffer import wire
print(wire.dumps(wire.loads('{"a": ["\\u00e9", 1.5, true]}'.encode())))
for bad in (lambda: wire.loads(b"{"), lambda: wire.dumps(float("nan"))):
    try:
        bad()
    except ValueError:
        print("refused")
"""


@pytest.mark.parametrize("change", _CHANGES)
def test_json_is_the_same_whatever_becomes_of_the_core(box, change):
    done = box.run("python", "-c", f"import sys, json, _json\n{_CHANGES[change]}\n{_TRIAL}")
    assert done.stdout == '{"a": ["\u00e9", 1.5, true]}\nrefused\nrefused\n'
