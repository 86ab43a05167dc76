"""The stream of events, which the daemon serves itself."""

from __future__ import annotations

from buffer.api.request import Parameters, field


class Events(Parameters):
    """The log `after` a position, or its `last` events, as JSON Lines. Each has its `seq`."""

    after: int = field(0, between=(0, 2**62))
    last: int | None = field(None, between=(0, 2**62))
    follow: bool = True
