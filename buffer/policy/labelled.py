"""Secrets that a name gives away: in assignments, long flags, query strings and sentences."""

from __future__ import annotations

from buffer.policy import sentences
from buffer.policy.names import MAYBE_CREDENTIAL, PASSWORD, STEMS, Label, label_of, word_set
from buffer.policy.values import (
    GLANCE,
    ID_PREFIXES,
    Value,
    is_placeholder,
    is_random,
    is_secret_literal,
    looks_generated,
    looks_like_a_password,
)
from buffer.policy.view import LETTERS, WORD, Bounds, Span, View

_TRIGGERS = (*STEMS, "sig")
_QUERY_NAMES = ("key", "sig", "signature", "x-amz-signature", "x-goog-signature", "sessionid")
_OPERATORS = (":=", "=>", "?=", "===", "==", "=", ":", "<-")
_PREFIXED_QUOTES = tuple(prefix + quote for prefix in "bfru$NE@" for quote in "\"'")
_CELL_LEADS = (" | ", "\t")
# Besides those: `setPassword("x")`, and the fallback in `env.PASSWORD || "x"`.
_LEADS = (*(lead + quote for lead in ("(", " || ", " ?? ") for quote in "\"'"), *_CELL_LEADS)
_STRING_TYPES = word_set("str string &str bytes secretstr text const final readonly static none")
_SETTERS = ("ENV ", "setenv ", "SetEnv ", "setx ", "set ", "#define ", "-x ", "-gx ", "-Ux ")


def find(view: View) -> list[Span]:
    lower = view.lower
    stems = [stem for stem in _TRIGGERS if stem in lower]
    if not stems:
        return []
    spans = []
    position = 0
    for start, end in sorted({word for stem in stems for word in view.words_holding(stem)}):
        if start < position:
            continue
        if label := _label(view, start, end):
            bounds = (
                _value_of(view.text, start, end, label)
                or _default(view, start, end, label)
                or (None if label.qualified else _random_word_after(view, end))
            )
        else:
            label = MAYBE_CREDENTIAL
            is_key = lower[start:end] == "key" and not lower.endswith("public ", 0, start)
            bounds = _random_word_after(view, end) if is_key else None
        if bounds and bounds[0] < bounds[1]:
            spans.append((*bounds, label.name))
            position = bounds[1]
    return spans


def _label(view: View, start: int, end: int) -> Label | None:
    name = view.text[start:end]
    before = view.lower[start - 1 : start]
    if before == "/" and name.lower() == "passwd":
        return None
    if before == ";" and name.lower() == "pwd":  # In an ODBC connection string.
        return PASSWORD
    if before in ("?", "&") and name.lower() in _QUERY_NAMES:
        return MAYBE_CREDENTIAL
    if name.lower() == "key":  # "API key" and "api.key" are one name.
        qualifier = view.lower[max(start - 16, 0) : start].replace(".", " ").split()[-1:]
        return label_of(" ".join([*qualifier, "key"])) if before in (" ", ".") else None
    return label_of(name)


def _random_word_after(view: View, end: int) -> Bounds | None:
    """The secret in "token X" or "my key is X", where X is too random to be anything else."""
    ahead = view.text[end : end + GLANCE]
    rest = ahead.removeprefix(" is").lstrip(" :=\"'`")
    word = rest[: len(rest) - len(rest.lstrip(WORD + "/+"))]
    if len(word) < 20 or word.islower() or word.isupper() or word.startswith(ID_PREFIXES):
        return None
    if rest == ahead or word.count("/") * 12 > len(word) or not is_random(word.encode()):
        return None
    return Value(view.text, end + len(ahead) - len(rest)).bounds()


def _value_of(text: str, start: int, end: int, label: Label) -> Bounds | None:
    """The secret that belongs to the name at `start:end`."""
    ahead = text[end : end + GLANCE]
    if opening := _element_opening(text, start, ahead):
        value = Value(text, end + opening, stops="<")
        return _literal(value, label) if text.startswith("</", value.end) else None
    rest = _past_name(ahead)
    operator = next((each for each in _OPERATORS if rest.startswith(each)), "")
    if not operator and label.qualified:
        return _argument(text, start, end, label)
    if not operator:
        return _argument(text, start, end, label) or sentences.told(text, start, end, label)
    if text.endswith("${", 0, start):
        operator = rest[:2]
        if operator not in (":-", ":="):
            return None
    elif ahead.startswith("= ") and text[start:end].isupper():
        return None  # `PASSWORD= command` sets it to nothing.
    return _assigned(text, (start, end), operator, end + len(ahead) - len(rest), label)


def _element_opening(text: str, start: int, ahead: str) -> int:
    """How far on the content starts, in `<password a="b">x` or a plist's key and string."""
    attributes, closed, rest = ahead.partition(">")
    if attributes == "</key" and rest.lstrip().startswith("<string>"):
        return ahead.index("<string>") + len("<string>")
    is_tag = closed and text.endswith("<", 0, start) and attributes[:1] in ("", " ")
    return len(attributes) + 1 if is_tag else 0


def _assigned(text: str, name: Bounds, operator: str, position: int, label: Label) -> Bounds | None:
    """The secret after the `operator` at `position`."""
    position += len(operator)
    ahead = text[position : position + GLANCE]
    rest = ahead.removeprefix("** ").lstrip(" \t")
    spaced = rest != ahead
    if rest.startswith(_PREFIXED_QUOTES):
        rest = rest[1:]
    position += len(ahead) - len(rest)
    line = rest.partition("\n")[0].rstrip()
    if operator == ":" and line in ("|", "|-", ">", ">-"):
        return _block_scalar(text, name[0], position) if label.certain else None
    if not line:
        return sentences.on_next_line(text, position) if label.certain else None
    value = Value(text, position, stops="&#" if text.endswith(("?", "&"), 0, name[0]) else "")
    if value.quoted:
        return _literal(value, label)
    # Settings files start a line with the name; code indents it or puts `self.` first.
    in_statement = spaced and operator != ":" and text.endswith(tuple(" \t.\"'"), 0, name[0])
    if operator.startswith("==") or _is_code(text, value, spaced, in_statement):
        return None
    if spaced and not label.qualified:
        return sentences.stated(text, value, name, label, after_colon=True)
    bounds = _literal(value, label)
    return bounds and sentences.with_further_words(text, bounds, text[name[0] : name[1]])


def _default(view: View, start: int, end: int, label: Label) -> Bounds | None:
    """The value that a declaration gives further on: `variable "token" { default = "x" }`."""
    ahead = view.lower[end : end + 2 * GLANCE]
    between, found, rest = ahead.partition("default")
    sign = rest.removeprefix("_value").removeprefix("value").lstrip("\"' ")
    if not (found and sign.startswith(("=", ":", "("))):
        return None
    line = view.lower[max(start - GLANCE, 0) : start].rpartition("\n")[2]
    if not _is_one_declaration(line, between):
        return None
    value = Value(view.text, end + len(ahead) - len(sign[1:].lstrip(" >")))
    is_literal = value.quoted or looks_like_a_password(value.text) or sign.startswith(": ")
    return _literal(value, label) if is_literal and not sentences.is_ordinary(value.text) else None


def _is_one_declaration(before: str, after: str) -> bool:
    """Given its line up to the name, and what follows: no bracket or outdent has ended it."""
    if not after.lstrip("\"' ").startswith(("{", ":", ",", "=")):
        return False
    if after.count("}") >= max(after.count("{"), 1) or after.count(")") > after.count("("):
        return False
    indent = len(before) - len(before.lstrip())
    is_argument = after.startswith(('",', "',"))  # and the next ones are level with it
    depths = (len(line) - len(line.lstrip()) for line in after.split("\n")[1:] if line)
    return all(depth > indent or (is_argument and depth == indent) for depth in depths)


def _past_name(ahead: str) -> str:
    """Skip what may stand between a name and its operator: `"] `, `**`, `: str `."""
    rest = ahead.lstrip("\\\"'`]*").lstrip(" \t")
    annotation, equals, assigned = rest.removeprefix(":").partition("=")
    declared = annotation.lower().replace("&'", "").replace("[", " ").replace("]", " ").split()
    if equals and all(word in _STRING_TYPES or word in ("|", "optional") for word in declared):
        return equals + assigned if annotation.strip() else rest
    return rest


def _literal(value: Value, label: Label) -> Bounds | None:
    # In `input("Password: ")` the quote closes a string and opens none.
    closes = value.quoted and value.text.startswith((" ", ")", ",", "+", ";", "]", "}"))
    if closes and not looks_generated(value.text):
        return None
    if value.text.startswith((":", "\\n")) or not is_secret_literal(value.text, label):
        return None
    return value.bounds()


def _argument(text: str, start: int, end: int, label: Label) -> Bounds | None:
    """The value in `--password x`, `ENV API_KEY x`, `set("API_KEY", "x")` or a name/value pair."""
    ahead = text[end : end + GLANCE]
    between, found, _ = ahead.partition("value")
    behind = text[max(start - 9, 0) : start]
    is_entry = "name" in behind or "key" in behind or "type=" in behind
    if found and is_entry and not between.strip(" \r\n,\"'"):
        position = end + len(between)
        return _value_of(text, position, position + len(found), label)
    if ahead.startswith(('", "', "', '")):
        value = Value(text, end + 3)
        is_flag = text.startswith("--", start) and not value.text.startswith("-")
        is_variable = text[start:end].isupper()
        is_call = text.endswith(("('", '("', "('#", '("#'), 0, start) and (
            looks_generated(value.text) or (is_variable and not value.text.isupper())
        )
        return _literal(value, label) if is_flag or is_call else None
    if lead := next((each for each in _LEADS if ahead.startswith(each)), ""):
        value = Value(text, end + len(lead.rstrip("\"'")))
        is_setter = lead.startswith("(") and text.startswith("set", start)
        is_secret = (is_setter or looks_generated(value.text)) and not sentences.is_ordinary(
            value.text
        )
        is_secret = is_secret and (lead not in _CELL_LEADS or _is_last_cell(text, start, value))
        return _literal(value, label) if is_secret else None
    is_flag = text.startswith("-", start)
    is_setting = text.endswith(_SETTERS, 0, start) and (
        text[start:end].isupper() or "_" in text[start:end]
    )
    if not ahead.startswith(" "):
        return None
    value = Value(text, end + len(ahead) - len(ahead.lstrip(" ")))
    if not (is_flag or is_setting):  # `enable secret X`: a line that ends with the value
        is_last = text[value.end : value.end + 1] in ("", "\n") and not label.qualified
        word = value.text
        # Doubled, so that eight characters are enough to judge by.
        is_mixed = word.isalnum() and looks_generated(word) and is_random(word.encode() * 2)
        return (
            value.bounds()
            if is_last and is_mixed and word not in (word.lower(), word.upper())
            else None
        )
    if value.quoted:
        return _literal(value, label)
    if value.text.startswith(("-", "|", "<", ">", "&")) or not (bounds := _literal(value, label)):
        return None
    whole = sentences.with_further_words(text, bounds, text[start:end])
    return None if whole == bounds and sentences.is_ordinary(value.text) else whole


def _is_last_cell(text: str, name_start: int, value: Value) -> bool:
    """In a row of a name and a value. A longer one is more likely a list of columns."""
    line_start = text[max(name_start - GLANCE, 0) : name_start].rpartition("\n")[2]
    rest = text[value.end : value.end + GLANCE].partition("\n")[0]
    is_row = not line_start or line_start.startswith("|")
    return is_row and not rest.strip("`\"' |\r") and "(" not in value.text


def _is_code(text: str, value: Value, spaced: bool, in_statement: bool) -> bool:
    """Whether a bare value is an expression: a call, an attribute or a variable."""
    word = value.text
    tail = word.lstrip(WORD + ".:")
    if tail.startswith(("(", "[", "{")):
        is_closed = tail.endswith((")", "]")) or text.startswith(("'", '"', ","), value.end)
        is_method = "." in word.removesuffix(tail) or "=" in tail or tail.startswith("[")
        return not looks_generated(word) or len(tail) == 1 or (is_closed and (spaced or is_method))
    if word.startswith(("self.", "this.", "process.env.", "os.")):
        return True
    if word.strip(LETTERS + "_.") or looks_generated(word):
        return text.startswith(" | None", value.end)
    names_a_secret = label_of(word) is not None
    if (
        in_statement
        or text.startswith((")", "}", ", ", ",\n"), value.end)
        or text[value.end : value.end + 2] == ","
    ):
        return names_a_secret or len(word) <= 3 or not (word.isalpha() and word[1:].islower())
    return names_a_secret and "." in word


def _block_scalar(text: str, name_start: int, position: int) -> Bounds | None:
    """The lines of a YAML block: those indented further than its key."""
    window = text[max(name_start - GLANCE, 0) : name_start]
    indent = " " * (len(window.rpartition("\n")[2]) + 1)
    start = end = text.find("\n", position)
    while 0 <= end < len(text) and text.startswith(indent, end + 1):
        end = text.find("\n", end + 1)
        end = len(text) if end < 0 else end
    block = text[start:end].lstrip()
    return None if is_placeholder(block) else (end - len(block), end)
