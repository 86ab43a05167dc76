"""The English that dates are made of, as patterns and as numbers."""

from __future__ import annotations

import re

WEEKDAY = (
    r"(?:mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:rs?|rsday)?|fri(?:day)?"
    r"|sat(?:urday)?|sun(?:day)?)"
)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
ORDINAL = r"\d\d?(?:st|nd|rd|th)"
DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
DAY_OF_MONTH = rf"(?:{MONTH}\.?[ -](?:the )?{DAY_NUMBER}|{DAY_NUMBER}\.?[ -](?:of )?{MONTH})"
CLOCK = r"(?:\d\d?(?:[:.]\d\d){0,2} ?[ap](?:m|\.m\.?)|\d\d?(?::\d\d){1,2}|noon|midday|midnight)"
_NUMBERS = {"a": 1, "an": 1, "other": 2} | {
    word: number
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1
    )
}
COUNT = rf"(?:\d{{1,5}} ?|(?:{'|'.join(_NUMBERS)}) )"
UNIT = r"(?:min(?:ute)?s?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?|mo(?:nth)?s?|y(?:(?:ea)?rs?)?|m)"  # noqa: E501
PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
_DAY_NAMES = "mon tue wed thu fri sat sun".split()
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()
LONGEST = 100


class Unclear(Exception):
    """Its message completes a sentence that begins with what was typed."""


def plain(value: object) -> str:
    return " ".join(str(value).lower().replace(",", " ").split())


def weekday_number(name: str) -> int:
    return _DAY_NAMES.index(name[:3])


def month_number(name: str) -> int:
    return _MONTH_NAMES.index(name[:3]) + 1


def span_in(text: str) -> tuple[int, str] | None:
    """The count and the unit of `3d` or `two weeks`."""
    if not (match := re.fullmatch(rf"({COUNT})({UNIT})", text)):
        return None
    count, unit = match[1].strip(), match[2]
    if unit == "m":
        raise Unclear(f"could be minutes or months; write {count}min or {count}mo")
    short = "min" if unit.startswith("min") else "mo" if unit.startswith("mo") else unit[0]
    return _NUMBERS.get(count) or int(count), short
