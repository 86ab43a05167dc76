"""Words that rule each other out. To a model, staging's port is all but production's."""

from __future__ import annotations

import re

import numpy as np

from engram.recall.by_words import WordIndex
from engram.recall.catalog import Mask, Rows

# In each group, every string holds the names of one thing.
_GROUPS = (
    ("production prod", "staging", "development dev local locally localhost"),
    ("linux ubuntu debian", "macos mac osx", "windows"),
    ("ios iphone", "android"),
    ("frontend", "backend"),
    ("chrome chromium", "firefox", "safari"),
)
_WORD = re.compile("[a-z]+")


def about_a_rival(query: str, rows: Rows, index: WordIndex) -> Mask:
    """The rows that name another of a group, and none that the query asks about."""
    said = set(_WORD.findall(query.lower()))
    found = np.zeros(len(rows), np.bool_)
    for group in _GROUPS:
        if asked := [names for names in group if said.intersection(names.split())]:
            found |= index.holds_any(" ".join(group), rows) & ~index.holds_any(
                " ".join(asked), rows
            )
    return found
