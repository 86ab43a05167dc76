"""The two ways in which a replica normally lets a home down."""

from buffer.errors import Unavailable


class Offline(Unavailable):
    """It cannot be reached now. Nothing needs mending."""


class Rewound(Exception):
    """The row that the cursor stood on has changed: the replica was wiped, restored or swapped."""
