import pytest

from buffer.errors import Refused
from engram.features.vault import front_matter


@pytest.mark.parametrize(
    "typed", ["12:30", "010", "no", "On", "0x1F", "1_000", "2027-13-45", "2027-01-09 14:00:00", "="]
)
def test_a_value_that_only_old_yaml_converts_stays_as_typed(typed):
    assert front_matter.parse(f"field: {typed}") == {"field": typed}


def test_numbers_truth_and_blanks_keep_their_types():
    assert front_matter.parse("a: [5, -2.5, true, False]\nb:") == {
        "a": [5, -2.5, True, False],
        "b": None,
    }


@pytest.mark.parametrize("source", ["a: &x [1]\nb: *x", "a: !!int 1:1", "a: [", "- a"])
def test_aliases_tags_and_broken_yaml_are_refused(source):
    with pytest.raises(Refused, match="front matter"):
        front_matter.parse(source)


def test_a_broken_field_is_text_and_costs_no_other():
    source = "title: Sloe: a guide\ntags:\n- fruit\nphone: 555 0142\nsee: *other\n"
    fields = {"title": "Sloe: a guide", "tags": ["fruit"], "phone": "555 0142", "see": "*other"}
    assert front_matter.salvage(source) == fields
