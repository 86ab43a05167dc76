"""A forget that arrives by sync reaches what was derived meanwhile."""

from tests.engram.replica.homes import events, join, memories, sync, write
from tests.engram.test_forgetting_derived import derived


def test_homes_agree_on_what_went_and_on_what_came_back(url, box, other_box):
    other, source = other_box(), write(box, "source")
    join(url, box, other)
    sync(box, other)
    box.call("forget", id=source, person=True)
    derived(other, "note", source, agent="user", trust="confirmed")
    sync(box, other, box)
    assert memories(box) == memories(other) == []
    box.call("restore", id=source, person=True)
    sync(other, box, other, box)
    assert memories(box) == memories(other) == ["note", "source"]
    assert events(box) == events(other)
