"""The readers of dates, jotted text and front matter answer or refuse."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from buffer import jots
from buffer.dates import due_dates
from buffer.dates import moments as dates
from buffer.errors import Refused
from engram.features.vault import mirror_file, note
from engram.store.projects import Projects

NOW = 1.8e9
QUICK = settings(deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))

DATE = [
    *("next ", "fri", "friday ", "mar ", "at ", "in ", "every ", "daily", "pm", "days", "th"),
    *("0", "1", "31", "2027", "9999", "٣", "²", "/", ":", "-", ".", ",", " ", "T", "Z", "+"),
]
JOTTED = [*DATE, "buy ", "was ", " and ", ", ", ". A", "; ", "\n", "(", '"', "todo:", "?", "- "]
YAML = [
    *("a: ", "tags: ", "project: ", "promoted_from: ", "memory: ", "heading: ", "data: ", "<<: "),
    *("- ", "? ", "[", "]", "{", "}", ", ", '"', "'", "\\U", "ffffffff", "&a ", "*a", "|", "#"),
    *("!!int ", "!!timestamp ", "1", ":1", ".5", "2027-13-45", " ", "\t", "\n", "\r", "\n---"),
]


def read_note(header):
    note.memories_of_note(f"---\na: b\n{header}\n---\ntext", "thread", "n.md", "/n.md", Projects())


def read_mirror_file(header):
    content = f"---\na: b\n{header}\n---\ntext".encode()
    mirror_file.marked_memory(content)
    mirror_file.edit_in(content)


READERS = {
    "due": (lambda text: due_dates.resolved({"due": text, "zone": "Europe/Berlin"}, NOW), DATE),
    "every": (lambda text: due_dates.resolved({"every": text}, NOW), DATE),
    "since": (lambda text: dates.moment_of(text, end_of_day=True), DATE),
    "dump": (lambda text: jots.memories_in(text, NOW), JOTTED),
    "note": (read_note, YAML),
    "mirror": (read_mirror_file, YAML),
}


def phrases(words, most):
    return st.lists(st.sampled_from(words), max_size=most).map("".join)


@pytest.mark.parametrize("name", READERS)
def test_any_text_is_read_or_refused(name):
    read, words = READERS[name]

    @settings(QUICK, max_examples=150)
    @given(phrases(words, most=8) | st.text(max_size=20))
    @example("b: !!timestamp soon")
    @example('b: "\\Uffffffff"')
    @example("b: 1" + ":1" * 200 + ".5")
    @example("b: " + "[" * 2000)
    @example("daily" + " " * 16_000 + "x")
    @example("b: 1" + ":1" * 8000)
    def check(text):
        with suppress(Refused):
            read(text)

    check()
