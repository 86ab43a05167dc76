"""Finding the date and the repeat that a piece of English mentions. `grammar` then reads them."""

from __future__ import annotations

import re

from buffer.dates.disguises import holiday_in, loose_time_in, undisguised
from buffer.dates.words import CLOCK, COUNT, DAY_OF_MONTH, MONTH, ORDINAL, PART_OF_DAY, WEEKDAY
from buffer.errors import Refused

# Not part of a word, path, address or version, and not a possessive.
_START, _END = r"(?<![\w/.:@#=-])", r"(?![\w/@'’-]|[.:]\w)"
_PERIOD = r"(?:days?|weeks?|months?|years?)"
_AFTER_PREPOSITION = r"(?:(?<=\bon )|(?<=\bby )|(?<=\bdue ))"
_NOT_PAST = r"(?<!\blast )(?<!\bsince )"
_CALENDAR = (
    rf"(?:{DAY_OF_MONTH}(?:(?:, |[ -])(?:19|2\d)\d\d)?"
    r"|\d{4}-\d\d-\d\d(?:T[\d:]+(?:Z|[+-][\d:]+)?)?|\d{4}/\d\d?/\d\d?|\d\d?[-/.]\d\d?[-/.]20\d\d)"
)
_SPAN_OF_TIME = (
    r"(?P<from>(?P<hour>\d\d?)(?::\d\d)?) ?(?P<half>[ap]m)? ?(?:-|–|to) ?"
    r"(?P<last>\d\d?)(?::\d\d)? ?(?P<last_half>[ap]m)"
)
_ZONE = r"(?: (?-i:UTC|GMT|[A-Z]{1,2}[SD]T|[CEMP]T|[CEW]ET))?"
_TIME = rf"(?:(?:at |@ ?)?{CLOCK}{_ZONE})"
_DAY = "|".join(
    (
        rf"(?:{WEEKDAY}\.?,? (?:the )?)?{_CALENDAR}",
        rf"{WEEKDAY},? the {ORDINAL}",
        rf"(?:this coming|this|coming|next) {WEEKDAY}",
        rf"{WEEKDAY}(?=,? {_TIME})",
        rf"{_AFTER_PREPOSITION}(?:{WEEKDAY}|\d\d?/\d\d?(?:/\d\d)?)",
        rf"{_AFTER_PREPOSITION}the {ORDINAL}(?! (?!at |monthly|(?:of )?(?:each|every) )\w)",
        rf"(?!(?-i:sat|sun|wed)\b){WEEKDAY}(?<=day)|(?<=\w )(?!(?-i:sat|sun|wed)\b){WEEKDAY}",
        r"(?:the )?day after tomorrow|today|tonight|tomorrow|tmrw|end of (?:the |this )?month",
        rf"this {PART_OF_DAY}|(?<=\bby )(?:eod|end of (?:the )?day)(?!,? \w)",
        rf"(?:with)?in {COUNT}(?:{_PERIOD}|hours?|minutes?|mins?)",
        rf"{COUNT}{_PERIOD} from (?:now|today|\w+day)",
        rf"(?:next|this) (?:week|weekend|month|year|{MONTH})",
    )
)
_REPEAT = (
    rf"(?:every|each) (?:{COUNT}(?:{_PERIOD}|[dwmyh]|mo|hours?)|(?:other )?{WEEKDAY}"
    rf"|{_PERIOD}|{PART_OF_DAY}|weekday|fortnight|quarter)"
    rf"|on (?:{WEEKDAY}|weekday)(?<=day)s|(?:{WEEKDAY}|weekday)(?<=day)s(?=,? {_TIME})"
    r"|(?:daily|weekly|biweekly|fortnightly|monthly|quarterly|yearly|annually)"
    r"(?=\W*$| (?:on|at|from|starting) )"
)
_MENTION = re.compile(
    rf"{_START}(?:(?P<repeat>{_REPEAT})|{_NOT_PAST}(?P<day>{_DAY})"
    rf"|(?P<span>{_SPAN_OF_TIME}{_ZONE})|(?P<time>{_TIME})"
    rf"|(?P<hour_only>at \d\d?(?=\W*$| (?:on|with|in|to|about|o'clock|{_DAY})\b))){_END}",
    re.IGNORECASE,
)
# In a text whose mentions are each replaced by NUL: words that would change what those mean.
_UNREAD = re.compile(
    rf"\b(?:(?!sat\b|sun\b|wed\b){WEEKDAY}s?\b(?!['’])|week(?:end|day)s?\b"
    rf"|{MONTH} \d\d?\b|(?:half|quarter) (?:past|to) \d+|\d\d?h\d\d\b|at \d\d[0-5][05]\b"
    rf"|\d\d? ?[ap]m\b|{_PERIOD} (?:before|after)(?= \0)|(?:first|second|third|fourth)(?= \0 of\b))"
    r"|(?<=\0 )after next\b",
    re.IGNORECASE,
)
_ENDS = re.compile(r"\b(?:until|till|through|except)\b", re.IGNORECASE)
_PART = re.compile(
    rf"\0,? (?:in the |at )?({PART_OF_DAY})\b|\b({PART_OF_DAY}),? \0|^(?:dinner|supper)\b",
    re.IGNORECASE,
)


def mentions(text: str) -> list[re.Match[str]]:
    found = list(_MENTION.finditer(undisguised(text)))
    # Alone, 16:10 may as well be a ratio or a verse.
    bare = [each for each in found if re.fullmatch(r"[\d:]+", each[0])]
    return [] if len(bare) == len(found) else found


def without_mentions(text: str) -> str:
    for each in reversed([*_MENTION.finditer(undisguised(text))]):
        text = f"{text[: each.start()]} {text[each.end() :]}"
    return text


def unread_time_in(text: str) -> str:
    """What may be its time of day, though `dates_in` did not take it for one."""
    return loose_time_in(_MENTION.sub("\0", undisguised(text)))


def dates_in(text: str) -> dict[str, str]:
    """`due` and `every` in the text's own words, where it has them."""
    found = mentions(text)
    days = [each[0] for each in found if each["day"]]
    times = [_start_of(each) for each in found if not (each["day"] or each["repeat"])]
    repeats = [each[0] for each in found if each["repeat"]]
    for several in (days, times, repeats):
        if len(several) > 1:
            raise Refused(f"it mentions both {several[0]!r} and {several[1]!r}")
    if not days and (holiday := holiday_in(text)):
        raise Refused(f"the date of {holiday!r} is not known; write it like 9 Jan")
    rest = _MENTION.sub("\0", undisguised(text))
    unread = (
        (found and _UNREAD.search(rest))
        or (repeats and _ENDS.search(rest))
        or (times and not days and re.search(r"\b\d\d?/\d\d?\b", rest))
    )
    if unread:
        raise Refused(f"it is unclear how {unread[0]!r} bears on {found[0][0]!r}")
    weekday = re.search(rf"\b({WEEKDAY})s?$", "".join(repeats), re.IGNORECASE)
    if times and (part := _PART.search(rest)):
        times.append(part[1] or part[2] or "evening")
    elif times:  # as in "every night at 9:30"
        times += re.findall(PART_OF_DAY, "".join(repeats).lower())
    due = " ".join([*(days or ([weekday[1]] if weekday else [])), *times])
    return {name: said for name, said in (("due", due), ("every", "".join(repeats))) if said}


def _start_of(mention: re.Match[str]) -> str:
    """`2-3pm` starts at 2pm, and `11-1pm` at 11am."""
    if not mention["span"]:
        return mention[0]
    half = mention["half"] or mention["last_half"]
    if not mention["half"] and int(mention["hour"]) % 12 > int(mention["last"]) % 12:
        half = "am" if half.lower() == "pm" else "pm"
    return mention["from"] + half + mention.string[mention.end("last_half") : mention.end()]
