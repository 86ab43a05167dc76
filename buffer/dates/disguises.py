"""Names that look like dates, and times that look like numbers, in jotted English."""

from __future__ import annotations

import re

from buffer.dates.words import DAY_OF_MONTH, MONTH, PART_OF_DAY, WEEKDAY

_FULL_DAY = rf"(?i:{WEEKDAY}(?<=day))"
_NEAR_DAY = r"(?i:today|tonight|tomorrow|tmrw)"
_CAPITAL_DAY = rf"(?=[A-Z][a-z])(?:{_FULL_DAY}|{_NEAR_DAY})"
# What may follow a date. Any other word after "Sat" or "the Friday" is what that describes.
_AFTER_A_DATE = (
    rf"(?i:(?:{PART_OF_DAY}|{MONTH}|{WEEKDAY}|{_NEAR_DAY}|noon|midday|midnight|at|on|in|by|to|for"
    r"|from|with|and|or|but|if|the|of|after|before|about|around|re|next|this|every|until|please"
    r"|eod|am|pm|i|we)\b)"
)
_OTHER_WORD = rf"(?= (?!{_AFTER_A_DATE})[^\W\d])"
_NOT_LED_IN = r"(?i:(?<!\bon )(?<!\bby )(?<!\bdue )(?<!\bthis )(?<!\bnext )(?<!\bevery ))"
_HOLIDAY = (
    r"(?i:(?:black|good) friday|(?:cyber|easter|whit) monday|(?:easter|palm|mothering) sunday"
    r"|(?:shrove|fat|giving) tuesday|ash wednesday|maundy thursday"
    r"|holy saturday)"
)
_NAMES = re.compile(
    rf"\b(?:{_HOLIDAY}"
    r"|(?i:(?:usa|psychology) today|today show|(?:tgi|freaky) friday|(?:ruby|taco) tuesday"
    r"|sunday times|saturday night live|friday night lights|march madness)"
    rf"|(?<=\w ){_NOT_LED_IN}(?i:sat|sun){_OTHER_WORD}"  # Sun cream
    rf"|(?i:(?<=\bthe )|(?<=\ba )|(?<=\bmy )|(?<=\bour ))"  # the Friday report
    rf"(?:{_FULL_DAY}{_OTHER_WORD}|(?i:sat|sun)\b(?! \d))"
    r")\b"
)
# These go by capitals, which say nothing in a text that is all capitals, or a title.
_NAMES_BY_CASE = re.compile(
    rf"\b(?:{_NOT_LED_IN}(?:SAT|SUN)\b(?!,? (?:at |@ ?)?\d)"
    rf"|(?P<doubtful>(?:(?<=\w )|(?=\w+ Night )){_NOT_LED_IN}{_CAPITAL_DAY}(?: Night| Morning)?"
    rf"{_OTHER_WORD}(?= [A-Z][a-z]))|(?<=[a-z] )(?:Today|Tomorrow){_OTHER_WORD}"
    r"|(?<= )[A-Z]\w+ (?:Today|Daily|Weekly|Monthly|Quarterly))\b"
)
_DAY = rf"(?:{WEEKDAY}|{_NEAR_DAY}|{DAY_OF_MONTH}|\d\d?(?:st|nd|rd|th)|(?:week)?day)"
_DOTTED = re.compile(
    r"(?<![\w.,:/$€£-])(?:[01]?\d|2[0-3])(?P<mark>[.h])[0-5]\d(?![\w%€]|[.,:-]\d| ?[ap]\.?m\b)",
    re.IGNORECASE,
)
_BEFORE_A_TIME = re.compile(rf"\b{_DAY},? (?:at )?$", re.IGNORECASE)
_AFTER_A_TIME = re.compile(rf",? (?:on |this |next |every )?(?:the )?{_DAY}\b", re.IGNORECASE)
_OF_AMOUNTS = re.compile(
    r"[$€£]|\b(?:pay|owe|transfer|send|refund|buy|sell|bill|invoice|fee|price|costs?|euros?|eur"
    r"|dollars?|usd|pounds?|gbp|version|upgrade|update|install|release|ship|deploy|bump|migrate"
    r"|chapter|section|exercise|page|room)\b",
    re.IGNORECASE,
)
_LOOSE_TIME = re.compile(
    r"(?<![\w.,:/$€£#-])(?:(?:[01]?\d|2[0-3])(?:[.,][0-5]\d| ?(?:h|uhr|o['’]?clock|-?ish))"
    r"|(?:[01]\d|2[0-3])[0-5][05](?: ?hrs)?|(?:at|around|about|half) \d\d?"
    r"|(?<=\0 )\d\d?(?: ?- ?\d\d?)?(?=\W*$))(?![\w%€]|[.,:]\d)",
    re.IGNORECASE,
)


def undisguised(text: str) -> str:
    """`text` at the same length, with names blanked out and `14.30` as `14:30` if it is a time."""

    def blank(name: re.Match[str]) -> str:
        return "x" * len(name[0])

    if re.search(r"\b[a-z]", text):
        text = _NAMES_BY_CASE.sub(blank, text)
    text = _NAMES.sub(blank, text)
    return _DOTTED.sub(_as_clock, text)


def holiday_in(text: str) -> str:
    """One that is given as the date, as in "by Good Friday"."""
    found = re.search(rf"(?i:\b(?:on|by|due|before) )({_HOLIDAY})\b", text)
    return found[1] if found else ""


def doubtful_name_in(text: str) -> str:
    """A day taken for part of a name, which it may not be: "meet Ana Friday Starbucks"."""
    return next((each[0] for each in _NAMES_BY_CASE.finditer(text) if each["doubtful"]), "")


def loose_time_in(rest: str) -> str:
    """What may be a time of day, in a text whose dates are each replaced by NUL."""
    found = _LOOSE_TIME.search(rest)
    return found[0] if found else ""


def _as_clock(number: re.Match[str]) -> str:
    before = number.string[max(number.start() - 60, 0) : number.start()]
    after = number.string[number.end() : number.end() + 30]
    beside_a_day = _BEFORE_A_TIME.search(before) or _AFTER_A_TIME.match(after)
    clause = re.split(r"[.,;] ", before)[-1] + re.split(r"[.,;] ", after)[0]
    is_round = number[0].endswith(("0", "5"))
    is_time = (
        number["mark"] != "."
        or (before.lower().endswith((" at ", "@ ")) and (beside_a_day or is_round))
        or (beside_a_day and is_round and not _OF_AMOUNTS.search(clause))
    )
    return number[0].replace(number["mark"], ":") if is_time else number[0]
