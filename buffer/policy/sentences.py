"""Secrets told in English: "the db password is hunter2", but not "the password is wrong"."""

from __future__ import annotations

from buffer.policy.names import PASSWORD, Label, word_set
from buffer.policy.values import GLANCE, Value, is_placeholder, is_secret_literal, looks_generated
from buffer.policy.view import DIGITS, Bounds

_VERBS = word_set("is was are be becomes became remains = : - -> \u2013 \u2014")
_FILLERS = word_set("now still just currently actually always simply literally")
_CHANGES = word_set("set reset change changed update updated rotate rotated switched defaults")
_PREPOSITIONS = word_set("for of on to at in from")
_AUXILIARIES = word_set("has have had been got will should must")
_FUNCTION_WORDS = _PREPOSITIONS | word_set(
    "a an the this that these those it its my your our their his her i you we they he she me us"
    " them is are was were be been being has have had do does can cannot could may might must"
    " shall should will would not no never and or but if so as by with without via per than then"
    " when where which what who why how while because unless until into inside under over behind"
    " about after before between within through also only too very all any both each either some"
    " there here now else every whenever"
)
_PREDICATES = word_set(
    "wrong right correct incorrect valid invalid weak strong bad good fine ok okay safe unsafe"
    " secure insecure long short empty blank same different new old unknown known secret private"
    " public optional mandatory necessary present absent set unset reset sent kept read shown"
    " given taken written chosen hidden forgotten stolen broken gone lost left put held made"
    " found built case case-sensitive sensitive plain plaintext cleartext clear random simple easy"
    " hard complex unique temporary default something anything nothing everything whatever one"
    " part important ready out up down due stale live active dead elsewhere somewhere below above"
    " longer shorter stronger weaker better worse more less enough see use ask check enter type"
    " field prompt option flag argument parameter value file text user username name login hash"
    " again first last next today tomorrow yesterday always often sometimes already still just"
    " fix add remove handle allow make support update change send sends requires needs"
    " rotate expire expires leave keep contact minimum maximum least days weeks months characters"
    " ascii unicode utf-8 utf8 base64 sha1 sha256 sha-256 sha512 md5 bcrypt scrypt argon2"
    " argon2id pbkdf2 aes256 aes-256 oauth2 1password"
)
_DERIVED_ENDINGS = ("ed", "ing", "ly", "able", "ible", "less", "-only", "n't")
_AFTER_A_PASSWORD = word_set("and but for on in at because so if now btw until - # //")
# "Decision on the password: ..." goes on to a remark.
_TOPICS = tuple(
    f"{word} {article}"
    for word in ("on", "about", "About", "regarding", "Regarding", "of", "re", "Re")
    for article in ("the ", "our ", "my ", "your ")
)
_NEVER_VERBS = ("pw", "psk")  # unlike `pass`, `pin` and the command `pwd`
_POINTERS = (_PREPOSITIONS - {"to"}) | word_set(
    "see ask use check same not what whatever kept rotate better stronger longer only also"
)
_PROGRAMS = word_set(
    "npm npx pnpm yarn node bun make just docker kubectl helm psql mysql python uv poetry go cargo"
    " bundle rails rake php java mvn gradle sh bash sudo env ssh git gpg borg restic terraform"
)
_CLAUSE_ENDS = (
    "\n",
    "\\n",
    ". ",
    ", ",
    "; ",
    "? ",
    " #",
    " //",
    " (",
    " - ",
    "' ",
    '"',
    "`",
    " |",
    " &&",
)
_PUNCTUATION = ".,;:!?()\"'`*"
_FURTHEST_VERB = 8


def is_ordinary(word: str) -> bool:
    """Whether `word` is one that talk about a password would use."""
    word = word.strip(_PUNCTUATION)
    lower = word.lower()
    if lower in _FUNCTION_WORDS or lower in _PREDICATES or not any(map(str.isalnum, word)):
        return True
    head, _, participle = lower.rpartition("-")
    if head in _PREDICATES and participle.isalpha() and participle.endswith("ed"):
        return True  # base64-encoded
    is_version = "." in word and not word.strip(DIGITS + "v.")
    if is_version or word.lstrip(DIGITS) in ("-character", "-digit", "-byte", "-bit"):
        return True
    return word == lower and word.endswith(_DERIVED_ENDINGS) and not looks_generated(word)


def told(text: str, start: int, end: int, label: Label) -> Bounds | None:
    """The secret in the sentence around the name at `start:end`."""
    ahead = text[end : end + GLANCE].partition("\n")[0]
    behind = text[max(start - GLANCE, 0) : start].rpartition("\n")[2]
    if ahead.startswith((" ", "'s ")):
        offset = _after_verb(ahead, changed=not _CHANGES.isdisjoint(behind.lower().split()[-6:]))
        if offset and not ahead[offset:].strip():
            return on_next_line(text, end + len(ahead)) if label.certain else None
        if offset:
            value = Value(text, end + offset)
            if bounds := stated(text, value, (start, end), label, after_colon=False):
                return bounds
        elif (label.certain or text[start:end].lower() in _NEVER_VERBS) and (
            bounds := _adjacent(text, end + 1, label)
        ):
            return bounds
    return _told_first(behind, start) if label is PASSWORD else None


def stated(
    text: str, value: Value, named: Bounds, label: Label, *, after_colon: bool
) -> Bounds | None:
    """The secret that starts at `value`, unless the words there only talk about one."""
    if value.quoted:
        is_secret = not value.text.startswith(" ") and is_secret_literal(value.text, label)
        return value.bounds() if is_secret else None
    word = value.text
    if is_placeholder(word) or "://" in word:
        return None
    if word.startswith(("<", "{", "(", "[", "/")) and not (label.certain and looks_generated(word)):
        return None
    name, words = text[named[0] : named[1]], _clause(text, value.start)
    if not words:
        return None
    if name.lower() == "pin" and word.isdigit() and 4 <= len(word) <= 8:
        return value.bounds()
    is_topic = after_colon and text.endswith(_TOPICS, 0, named[0])
    if not label.certain or is_topic:
        return value.bounds() if looks_generated(word) and not is_ordinary(word) else None
    is_phrase = name.lower().endswith("phrase")
    if label is PASSWORD and _is_phrase(words, is_called_one=is_phrase):
        return value.start, max(value.bounds()[1], _clause_end(text, value.start))
    if is_ordinary(word):
        return None
    if looks_generated(word) or (word[0].isalpha() and word[-1].isdigit()):
        return value.bounds()
    stands_alone = len(words) == 1 or words[1].lower() in _AFTER_A_PASSWORD
    is_plausible = len(word) >= 4 and (after_colon or label is PASSWORD)
    return value.bounds() if stands_alone and is_plausible else None


def on_next_line(text: str, position: int) -> Bounds | None:
    """A generated-looking word that has the next line, or a code fence, to itself."""
    ahead = text[position : position + GLANCE]
    value = Value(text, position + len(ahead) - len(ahead.lstrip().removeprefix("```").lstrip()))
    word = value.text
    is_alone = not text[value.end : value.end + GLANCE].partition("\n")[0].strip("\"'`\r ")
    is_setting = "=" in word.rstrip("=") or "(" in word
    if is_alone and not is_setting and looks_generated(word) and not is_placeholder(word):
        return value.bounds()
    return None


def _after_verb(ahead: str, changed: bool) -> int:
    """The offset after "is" in " for the router is now x", or 0 if nothing is being stated."""
    if ahead.startswith("'s "):
        return 3
    offset = 0
    result = 0
    in_aside = False
    for raw in ahead.split(" ")[: _FURTHEST_VERB + 1]:
        offset += len(raw) + 1
        word = raw.lower().removesuffix(":") or raw
        in_aside = in_aside or (not result and word.startswith(("(", "[")))
        if word in _CHANGES:
            changed, result = True, 0
        elif word in _VERBS or (changed and word == "to") or (in_aside and raw.endswith(":")):
            result = offset
        elif result:
            if word.endswith("ed") and word.isalpha() and ": " in ahead[offset:]:
                result, in_aside = 0, True  # "is generated for root: x"
                continue
            if word and word not in _FILLERS:
                break
            result = offset
        elif word in _PREPOSITIONS or word in ("i", "we"):
            in_aside = True
        elif raw.endswith((".", ",", ";", "?")) or not (
            in_aside or not word or word in _AUXILIARIES
        ):
            break
    return result


def _clause(text: str, position: int) -> list[str]:
    """The words from `position` to the end of the clause or line."""
    words = []
    for word in text[position : position + GLANCE].partition("\n")[0].split(" "):
        bare = word.rstrip(".,;?)\"'`\r")
        if bare:
            words.append(bare)
        if bare != word or not word:
            break
    return words


def _is_phrase(words: list[str], *, is_called_one: bool) -> bool:
    """Whether a clause reads as a passphrase: mostly words that talk about one would not use.

    Unless it is called a passphrase, it must open with two such words before any grammar.
    """
    plain = []
    for word in words:
        is_grammar = not word[0].isalnum() or word.lower() in _FUNCTION_WORDS
        if word.startswith(("-", "#", "(")) or (is_grammar and not is_called_one):
            break
        plain.append(word)
    unusual, rest = sum(not is_ordinary(word) for word in plain), words[len(plain) :]
    if not rest or rest[0].lower() in _AFTER_A_PASSWORD:
        may_be_one = True
    elif rest[0].isalpha():
        may_be_one = unusual == len(plain) and not all(map(is_ordinary, rest))
    else:  # a sign, unless it opens a command's flag
        may_be_one = unusual >= 3 and not rest[0].startswith("-")
    if not may_be_one or unusual < 2:
        return False
    first = plain[0]
    if looks_generated(first) and not is_called_one:
        return unusual >= 3 and "".join(plain[1:]).isalpha()
    points_away = first.endswith(_DERIVED_ENDINGS) or first.lower() in _POINTERS
    return not is_ordinary(first) or (unusual >= 3 and not points_away)


def _clause_end(text: str, position: int) -> int:
    while True:  # a passphrase may be longer than a glance
        glance = text[position : position + GLANCE]
        ends = [end for stop in _CLAUSE_ENDS if (end := glance.find(stop)) >= 0]
        if ends or position + GLANCE >= len(text):
            return position + len(glance[: min(ends, default=GLANCE)].rstrip(" .,;?)\"'`\r"))
        position += GLANCE - 2


def with_further_words(text: str, bounds: Bounds, name: str) -> Bounds:
    """`PASSPHRASE=correct horse battery staple`, but not `PASSWORD=x make deploy`."""
    words = _clause(text[bounds[0] : bounds[0] + GLANCE].partition(" #")[0], 0)
    if not _PROGRAMS.isdisjoint(words[1:2]):
        return bounds
    is_called_one = name.lower().endswith("phrase")
    is_plain = all(word.isalnum() if is_called_one else word.isalpha() for word in words)
    if (
        is_plain
        and len(words) >= 4 - is_called_one
        and _is_phrase(words, is_called_one=is_called_one)
    ):
        return bounds[0], max(bounds[1], _clause_end(text, bounds[0]))
    return bounds


def _adjacent(text: str, position: int, label: Label) -> Bounds | None:
    """The secret in "log in with password hunter2"."""
    value = Value(text, position)
    word = value.text
    if value.quoted:
        is_secret = word[:1].isalnum() and " " not in word and not text.startswith("`", position)
        is_secret = (is_secret and not is_ordinary(word)) or looks_generated(word)
    else:
        is_secret = looks_generated(word) and word[0].isalnum() and not is_ordinary(word)
        is_secret = is_secret and not any(symbol in word for symbol in "(/=")
    return value.bounds() if is_secret and is_secret_literal(word, label) else None


def _told_first(behind: str, name_start: int) -> Bounds | None:
    """The secret in "hunter2 is the wifi password" and "use hunter2 as the password"."""
    for link in (" is the ", " is my ", " is our ", " as the ", " as my ", " as your ", " as "):
        head, found, qualifiers = behind.rpartition(link)
        if not found or qualifiers.count(" ") > 2:
            continue
        raw = head.rpartition(" ")[2]
        word = raw.strip("\"'`")
        if looks_generated(word) and not is_ordinary(word) and not is_placeholder(word):
            start = name_start - len(behind) + len(head) - len(raw) + raw.index(word)
            return start, start + len(word)
    return None
