"""The layout of the activity chart: stacked bars, in percentages of the plot."""

from __future__ import annotations

import math
from itertools import accumulate

from buffer.api.browsing import Chart
from buffer.api.request import MOST_HITS

_COLOURS = 6
_GRID_LINES = 4
_DATES_SHOWN = 4


def chart(activity: Chart) -> dict[str, object]:
    """Authors past the last colour share one series, which has no name."""
    series = [each["counts"] for each in activity["authors"][:_COLOURS]]
    if rest := [each["counts"] for each in activity["authors"][_COLOURS:]]:
        series.append([*map(sum, zip(*rest, strict=True))])
    columns = list(zip(*series, strict=True))
    step = _round_step(max(map(sum, columns)) / _GRID_LINES)
    unit, width = 100 / (step * _GRID_LINES), 100 / len(columns)

    def authors_of(index: int, number: int) -> list[str]:
        """Of one part of a bar. Nobody, if they are more than a filter takes."""
        sharing = activity["authors"][index : index + 1 if index < _COLOURS else None]
        names = [each["agent"] for each in sharing if each["counts"][number]]
        return names if len(names) <= MOST_HITS else []

    def bar(number: int, counts: tuple[int, ...]) -> dict[str, object]:
        parts = [
            {"series": index, "count": count, "y": 100 - top * unit, "height": count * unit}
            | {"authors": authors_of(index, number)}
            for index, (count, top) in enumerate(zip(counts, accumulate(counts), strict=True))
            if count
        ]
        every = math.ceil(len(columns) / _DATES_SHOWN)
        dated = number % every == every // 2
        return {**activity["periods"][number], "x": number * width, "parts": parts, "dated": dated}

    return {
        "names": [each["agent"] for each in activity["authors"][:_COLOURS]],
        "series": series,
        "width": width,
        "bars": [bar(number, counts) for number, counts in enumerate(columns)],
        "grid": [(line * step, 100 - line * step * unit) for line in range(_GRID_LINES + 1)],
    }


def _round_step(least: float) -> int:
    magnitude: int = 10 ** max(math.floor(math.log10(least)), 0)
    return next(n * magnitude for n in (1, 2, 3, 4, 5, 6, 8, 10) if n * magnitude >= least)
