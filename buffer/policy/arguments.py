"""What is handed to a command, of any program, that says in its own words that it takes a secret.

`echo X | gh secret set NAME`, `ssm put-parameter --name /db/password --value X`,
`rabbitmqctl change_password app X`, `tool -u me -p X`.
"""

from __future__ import annotations

from buffer.policy.names import CREDENTIAL, PASSWORD, STEMS, label_of, split_name, word_set
from buffer.policy.sentences import is_ordinary
from buffer.policy.values import GLANCE, Value, is_placeholder, looks_like_a_password
from buffer.policy.view import DIGITS, WORD, Bounds, Span, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# Telling words besides the names that have a label. The first kind is followed by NAME and X.
_ACCOUNTS = word_set("add_user add-user create_user create-user authenticate_user")
_TELLING = word_set("login keychain unlock kinit cryptsetup redact securestring useradd adduser")
_NOUNS = word_set("secret secrets password passphrase pass token auth credential credentials login")
_SETTERS = word_set("set put add create change reset update insert store config hash encrypt")
_GETTERS = word_set("get show list ls describe delete rm remove read view print revoke lookup fill")
# What these are given is text to work on, or a file's name.
_TEXT_TOOLS = word_set(
    "grep egrep rg ag sed awk tee cat wc head tail less sort cut tr jq git echo printf ls cd cp mv"
    " mkdir touch find vim man pip npm go pytest make"
)
_VALUE_FLAGS = ("--value", "--body", "--plaintext", "--from-literal")
_USER_FLAGS = ("-u", "-U", "--user", "--username")
_SUBCOMMANDS = _SETTERS | word_set("generic tls docker-registry")
_PROSE = word_set("the is are was and or but to with for of in that this it as if when then by")
_FEEDERS = ("echo", "printf")

TRIGGERS = (*STEMS, *_TELLING, "_user", "-user", "net use", "sudo -s", " -u ")
_SIGNS = (*_FEEDERS, "<<", " -p ", " -w ", "--value", "net use", "auth ")
_LONGEST_WORD = 80
_TOKEN = (
    r"""\\\r?\n|(<<<|<<-?|\|\|?|&&|;(?!\S)|[`\n<>]|\$\()"""
    r"""|(?:(?<!\w\w)(?:"[^"\n]{0,512}+"|'[^'\n]{0,512}+')|\\ |\$(?!\()|&(?!&)|;(?=\S)"""
    r"""|[^\s|;&`<>$])++"""
)

_known: dict[str, bool] = {}
_MOST_KNOWN = 32_768


class _Command:
    """The words of one command, and how it is joined to the one before: `|`, `<<<` or otherwise."""

    __slots__ = ("bounds", "joint", "words")

    def __init__(self, joint: str) -> None:
        self.joint = joint
        self.words: list[str] = []  # without their quotes
        self.bounds: list[Bounds] = []


def find(view: View) -> list[Span]:
    lower, starts = view.lower, set()
    if not (triggers := [each for each in TRIGGERS if each in lower]):
        return []
    lower = lower.replace("\\\n", "  ")  # a backslash joins lines
    for trigger in triggers:
        end = 0
        while (position := lower.find(trigger, end)) >= 0:
            starts.add(lower.rfind("\n", 0, position) + 1)
            end = _line_end(lower, position)
    lines = [(start, _line_end(lower, start)) for start in starts]
    return [
        (*bounds, "password")
        for start, end in lines
        if _may_be_a_command(lower[start:end])
        for bounds in _secrets(view.text, start, end)
    ]


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _may_be_a_command(line: str) -> bool:
    """Spares prose and most code the cost of `re`."""
    if any(sign in line for sign in _SIGNS):
        return True
    words = [word.strip("`\"'") for word in line.split() if "(" not in word]
    telling = [word for word in words[:-1] if _tells(word)]
    return bool(telling) and (_sets(words) or any(map(_is_an_action, telling)))


def _secrets(text: str, start: int, end: int) -> Iterator[Bounds]:
    fed: list[Bounds] = []  # what an `echo` has sent down this pipeline
    takes_a_secret, delimiter = False, ""
    for command in _commands(text, start, end):
        words, bounds, joint = command.words, command.bounds, command.joint
        if takes_a_secret and joint == "<<<":
            yield from _literals(text, bounds[:1])
        elif takes_a_secret and joint.startswith("<<") and words:
            delimiter = words[0]
        takes_a_secret = _takes_a_secret(words)
        if joint == "|" and takes_a_secret:
            yield from _literals(text, fed)
        if joint != "|" or takes_a_secret:
            fed = []
        if feeder := next((n + 1 for n, word in enumerate(words) if word in _FEEDERS), 0):
            given = zip(words[feeder:], bounds[feeder:], strict=True)
            fed = [place for word, place in given if not word.startswith(("-", "%"))]
        if words and (words[0] not in _TEXT_TOOLS or "config" in words[:2]):
            yield from _literals(text, [*_after_flags(text, command), *_positional(text, command)])
        for word, (first, last) in zip(words, bounds, strict=True):
            if " " in word and (quote := text[last - 1]) in "\"'":  # as in `ssh host "..."`
                yield from _secrets(text, text.index(quote, first) + 1, last - 1)
    if delimiter and text.startswith("\n", end):
        body = end + 1, _line_end(text, end + 1)
        if text.startswith(delimiter, body[1] + 1):  # a here-document of one line
            yield from _literals(text, [body])


def _commands(text: str, start: int, end: int) -> list[_Command]:
    """A word of prose ends a command too, so that one is found within a sentence."""
    import re

    commands = [_Command("")]
    for token in re.compile(_TOKEN).finditer(text, start, end):
        if token[1] or token[0] in _PROSE:
            commands.append(_Command(token[0]))
        elif not token[0].endswith("\n"):
            commands[-1].words.append(token[0].strip("\"'"))
            commands[-1].bounds.append(token.span())
    return commands


def _tells(word: str) -> bool:
    """Whether a program, a subcommand, a flag or the name of an entry speaks of secrets."""
    if len(word) > _LONGEST_WORD or word.strip(WORD + "/:.") or word.endswith((":", ".")):
        return False
    if (tells := _known.get(word)) is None:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        parts = split_name(word)
        is_listed = word in _ACCOUNTS or not _TELLING.isdisjoint([*parts, word.lower()])
        tells = _known[word] = is_listed or any(map(label_of, (word, *parts[:1], *parts[-1:])))
    return tells


def _is_an_action(word: str) -> bool:
    """Such as `change_password` and `mkpasswd`, whose arguments end with the password."""
    is_program = word.islower() and word[0] != "-" and word[-1].isalpha() and word not in _NOUNS
    return word in _ACCOUNTS or (is_program and label_of(word) is PASSWORD)


def _sets(words: list[str]) -> bool:
    return any(
        not _SETTERS.isdisjoint(word.replace("_", "-").replace(":", "-").split("-"))
        for word in words
    )


def _takes_a_secret(words: list[str]) -> bool:
    if "sudo" in words and any(word.startswith("-S") for word in words):
        return True
    if not words or words[0] in _TEXT_TOOLS or not _GETTERS.isdisjoint(words):
        return False
    return any(_tells(word) for word in words if "." not in word)


def _after_flags(text: str, command: _Command) -> Iterator[Bounds]:
    words, bounds = command.words, command.bounds
    is_told = has_user = False
    is_about_secrets = _takes_a_secret(words)
    for index, word in enumerate(words):
        flag, equals, value = word.partition("=")
        start, end = bounds[index]
        if equals:
            start = text.index("=", start) + 1
        elif index + 1 < len(words):
            value, (start, end) = words[index + 1], bounds[index + 1]
        if word in _TEXT_TOOLS or word in ("ssh", "scp", "run"):
            is_told = has_user = False  # another program's flags follow
        if not value or value.startswith("-"):
            flag = ""
        if is_about_secrets and (flag in _VALUE_FLAGS or (flag == "-b" and "gh" in words[:2])):
            is_named = flag == "--from-literal" and "=" in value
            yield (text.index("=", start) + 1 if is_named else start), end
        elif flag in ("-p", "-P", "-w") and (is_told or (has_user and flag != "-w")):
            is_word = is_told and not is_ordinary(value) and "/" not in value
            if looks_like_a_password(value) or (is_word and value.strip(DIGITS + ":.")):
                yield start, end
        is_told = is_told or ("." not in word and _tells(word))
        has_user = has_user or flag in _USER_FLAGS


def _positional(text: str, command: _Command) -> list[Bounds]:
    """The value in `secrets set NAME X`, `secrets set NAME=X` and `change_password NAME X`."""
    words, bounds = command.words, command.bounds
    is_net = words[:2] in (["net", "user"], ["net", "use"])
    at = 1 if is_net else next((n for n, word in enumerate(words) if _tells(word)), -1)
    if at < 0 or not _GETTERS.isdisjoint(words):
        return []
    name, sets = words[at], _sets(words[: at + 3])
    is_redis = name == "AUTH" or (name == "auth" and "redis-cli" in words[:at])
    is_action = is_net or _is_an_action(name)
    given = _operands(words, at) if sets or is_redis or is_action else []
    values = {n: words[n].partition("=")[2].strip("\"'") for n in given if sets}
    if assigned := [bounds[n] for n, value in values.items() if looks_like_a_password(value)]:
        return [(text.index("=", start) + 1, end) for start, end in assigned]
    if not 0 < len(given) <= 4:
        return []
    last, has_name = words[given[-1]], len(given) > 1
    if is_ordinary(last) or "=" in last.rstrip("=") or len(last) < 4:
        return []
    # A lone operand is an account or an entry, unless the telling word was that or a subcommand.
    is_entry = at > 0 and words[at - 1] != "sudo" and name not in _NOUNS and name[0] != "-"
    if looks_like_a_password(last):
        is_mixed = not (last.islower() or last.isupper())
        is_secret = has_name or (is_entry and not is_net) or (is_action and is_mixed)
    elif has_name:  # a plain word, where the command leaves no doubt of its place
        is_secret = (is_action and "_" in name) or (sets and words[given[0]].isupper())
        is_secret = is_secret and len(given) == 2 and "/" not in last
    else:
        is_secret = is_entry and sets and label_of(name) in (PASSWORD, CREDENTIAL)
    is_stand_in = last.islower() and "_" in last and label_of(last)  # as in `new_password`
    return [bounds[given[-1]]] if (is_secret or is_redis) and not is_stand_in else []


def _operands(words: list[str], after: int) -> list[int]:
    """The places of the words that are no subcommand, flag or flag's value. Code has none."""
    found = []
    for index in range(after + 1, len(words)):
        word, before = words[index], words[index - 1]
        if word and not word.strip("=!:+?"):
            return []
        follows_a_flag = before.startswith("-") and before[-1].isalpha() and "=" not in before
        if not (word in _SUBCOMMANDS or word.startswith(("-", "/")) or follows_a_flag):
            found.append(index)
    return found


def _literals(text: str, places: list[Bounds]) -> Iterator[Bounds]:
    for start, end in places:
        value = Value(text, start)
        if not is_placeholder(value.text) and len(value.text) > 1:
            is_read = value.quoted and len(value.text) < GLANCE
            yield value.start, min(value.end, end) if is_read else end
