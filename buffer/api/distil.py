"""Notes from conversations."""

from __future__ import annotations

from buffer.api.request import Request
from buffer.api.status import DistilState


class Distil(Request[DistilState]):
    """Work through the queue now, without waiting for conversations to go quiet."""

    route = "distil"
