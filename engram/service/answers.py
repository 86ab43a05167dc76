"""What an answer says about its own completeness. A partial answer never passes for a whole one."""

from __future__ import annotations

from buffer import spool
from buffer.phrases import plural
from buffer.typed import cast

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from buffer.api.reading import Answer
    from buffer.api.request import Remarks
    from buffer.home import Home

    Read = TypeVar("Read", bound=Remarks)


def with_notices(
    answer: Read, home: Home, notices: list[str], *, unindexed: int, unembedded: int = 0
) -> Read:
    waiting = spool.summary(home)
    counts = [
        ("Not yet in the log: {}.", waiting["pending"], "buffered save"),
        ("Set aside: {}; see `engram doctor`.", waiting["rejected"], "unreadable spool file"),
        ("Not yet indexed: {}.", unindexed, "change"),
        ("Found by words but not yet by meaning: {}.", unembedded, "memory"),
    ]
    own: Remarks = answer
    notices = [*own.get("notices", []), *notices]
    notices += [sentence.format(plural(count, noun)) for sentence, count, noun in counts if count]
    answer["notices"] = notices
    answer["pending"] = {"spool": waiting["pending"], "index": unindexed, "embedding": unembedded}
    if "advice" in answer:
        advised = cast("Answer", answer)
        advised["advice"] = " ".join([advised["advice"], *notices])
    return answer
