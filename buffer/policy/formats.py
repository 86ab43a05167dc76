"""Secrets that their own form gives away: vendor tokens, key blocks, URLs and headers.

A pattern is compiled only when its trigger is in the text. To stay linear, an unbounded repeat
either ends the pattern or can start only once in a run of its own characters.
"""

from __future__ import annotations

from buffer.policy.values import is_placeholder
from buffer.policy.view import Span, View


class Format:
    """`pattern` finds the secret, as its group if it has one. `sample` is (context, secret)."""

    __slots__ = ("name", "pattern", "sample", "triggers")

    def __init__(self, name: str, triggers: str, pattern: str, sample: tuple[str, str]) -> None:
        self.name = name
        self.triggers = triggers.split("|")
        self.pattern = pattern
        self.sample = sample


def _filler(length: int) -> str:
    """Samples are assembled so that no scanner takes this file for a leak."""
    return ("Ab3dE6gH9k" * 10)[:length]


def _prefixed(name: str, prefixes: str, shortest: int, body: str = r"[\w-]") -> Format:
    escaped = prefixes.replace(".", r"\.")
    # The prefix leads, because `re` searches quickly for a literal; the boundary is checked after.
    starts = "|".join(rf"{prefix}(?:{_boundary(prefix)})" for prefix in escaped.split("|"))
    sample = prefixes.partition("|")[0] + _filler(shortest).upper()
    return Format(name, prefixes, rf"(?:{starts}){body}{{{shortest},}}+", ("{}", sample))


def _boundary(prefix: str) -> str:
    """No letter or digit comes before `prefix`, other than that of an escape such as \\n."""
    return rf"(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[23][0-9A-F]{prefix})"


_ALNUM = "[A-Za-z0-9]"
_HAS_DIGIT_OR_CAPITAL = r"(?=[\w-]{0,40}[0-9A-Z])"

TOKENS = (
    _prefixed("github-token", "ghp_|gho_|ghu_|ghs_|ghr_", 16, _ALNUM),
    _prefixed("github-token", "github_pat_", 22),
    _prefixed("gitlab-token", "glpat-|gldt-|glrt-|glptt-|glcbt-", 16),
    _prefixed("anthropic-key", "sk-ant-", 12),
    _prefixed("openai-key", "sk-proj-|sk-svcacct-|sk-admin-", 12),
    _prefixed("slack-token", "xoxb-|xoxp-|xoxa-|xoxs-|xoxr-|xoxe-|xoxc-|xapp-1-", 12),
    _prefixed("stripe-key", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", 10, _ALNUM),
    _prefixed("google-key", "AIza", 30),
    _prefixed("google-token", "ya29.|GOCSPX-", 20),
    _prefixed("npm-token", "npm_", 30, _ALNUM),
    _prefixed("pypi-token", "pypi-Ag", 20),
    _prefixed("huggingface-token", "hf_", 28, _ALNUM),
    _prefixed("age-key", "AGE-SECRET-KEY-", 20),
    _prefixed("digitalocean-token", "dop_v1_|doo_v1_|dor_v1_", 32),
    _prefixed("docker-token", "dckr_pat_", 20),
    _prefixed("vault-token", "hvs.|hvb.", 24),
    _prefixed("shopify-token", "shpat_|shpss_|shpca_", 24),
    _prefixed("linear-key", "lin_api_", 24),
    _prefixed("notion-token", "ntn_", 32, _ALNUM),
    _prefixed("groq-key", "gsk_", 32, _ALNUM),
    _prefixed("xai-key", "xai-", 32, _ALNUM),
    _prefixed("tailscale-key", "tskey-", 24),
    _prefixed("engram-token", "engram_", 48, _ALNUM),
    Format(
        "aws-key-id",
        "AKIA|ASIA",
        rf"A[KS]IA(?:{_boundary('A[KS]IA')})[A-Z0-9]{{16,}}+",
        ("{}", "AKIA" + _filler(16).upper()),
    ),
    Format(
        "aws-secret",
        "AKIA|ASIA",
        r"A[KS]IA[A-Z0-9]{16}(?s:.{0,80}?)(?<![\w/+])"
        r"(?=[a-z0-9/+]{0,39}[A-Z])([A-Za-z0-9/+]{40})(?![\w/+])",
        ("AKIA" + _filler(16).upper() + ",{}", _filler(19) + "/" + _filler(20)),
    ),
    Format(
        "api-key",
        "sk-",
        rf"sk-(?:{_boundary('sk-')}){_HAS_DIGIT_OR_CAPITAL}(?=[\w-]{{0,24}}?{_ALNUM}{{10}})"
        r"[\w-]{12,}+|sk-(?<!\wsk-)[a-z]{20,}+",
        ("{}", "sk-" + _filler(14) + ".tail0000"),
    ),
    Format(
        "sendgrid-key",
        "SG.",
        r"SG\.[\w-]{16,32}+\.[\w-]{16,}+",
        ("{}", "SG." + _filler(22) + "." + _filler(43)),
    ),
    Format(
        "jwt",
        "eyJ",
        r"eyJ(?:(?<![\w-]eyJ)|(?<=\\[nrt]eyJ)|(?<=%[23][0-9A-F]eyJ))"
        r"[\w-]{8,}+\.[\w-]{3,}+\.?[\w-]*+(?<!\.)",
        ("{}", "eyJ" + _filler(17) + ".eyJ" + _filler(30) + "." + _filler(43)),
    ),
    Format(
        "telegram-token",
        ":AA|/bot",
        r"(?<!\d)\d{6,12}+(?::|%3A)(?:AA[\w-]{20,}+|[\w-]{34,35}+(?![\w-]))",
        ("https://api.telegram.org/bot{}/getMe", "123456789" + ":AA" + _filler(33)),
    ),
)
"""Each holds a long word, and goes on as far as the word does."""

_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+)"
_GAP = r"(?:[\s>\"',]|\\{1,2}[rn]){1,40}+"
_KEY_KIND = r"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?"
_QUOTE = r"""\\?["']?"""

_IDENTIFIED = r"IDENTIFIED (?:WITH \w{1,40} )?BY"

SETTINGS = (
    Format(
        "private-key",
        "private key-|private key block-",
        # With no END line, the block was cut: it goes as far as the lines look like a key.
        rf"-----BEGIN {_KEY_KIND}-----(?:(?:[^-*]|-(?!----)){{16,16384}}+-----END {_KEY_KIND}-----"
        rf"|(?:(?:{_GAP})?{_KEY_LINE})++(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?! \w))?"
        rf"|{_GAP}[A-Za-z0-9+/=]++$)",
        ("{}", "-----BEGIN RSA PRIVATE" + " KEY-----\n" + _filler(64) + "\n" + _filler(9)),
    ),
    Format(
        "private-key",
        "-----end ",
        # The start was cut. Other blocks match too, without the group, so each is read once.
        rf"(?<![A-Za-z0-9+/=])(?:((?:[A-Za-z0-9+/=]{{16,}}+{_GAP})++(?:[A-Za-z0-9+/=]++{_GAP})?"
        rf"-----END {_KEY_KIND}-----)|(?:[A-Za-z0-9+/=]{{16,}}+{_GAP})++)",
        ("{}", _filler(64) + "\n" + _filler(8) + "\n-----END PRIVATE" + " KEY-----"),
    ),
    Format(
        "private-key",
        "private-lines:",
        r"Private-Lines: \d++\s++([A-Za-z0-9+/=]{16,}+(?:\s++[A-Za-z0-9+/=]++(?!-))*+)",
        ("Private-Lines: 1\n{}\nPrivate-MAC: 00", _filler(44)),
    ),
    Format(
        "webhook",
        "hooks.slack.com/|/api/webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|/api/webhooks(?=/\d{8}))"
        r"/([\w/-]{16,}+)",
        ("https://hooks.slack.com/services/{}", "T0000/B0000/" + _filler(24)),
    ),
    Format(
        "authorization",
        "|".join("authorization" + after for after in (":", "=", " =", '"', "'", "\\")),
        rf"(?i:authorization){_QUOTE}\]?[ \t]{{0,8}}[:=,][ \t]{{0,8}}{_QUOTE}"
        r"(?:(?i:bearer|basic|token|bot|apikey|api-key|negotiate|ntlm) {1,8}"
        r"(?!(?:token|header|auth|authentication|scheme|credentials)\b)"
        r"|(?=[\w+/.-]{0,40}\d)(?=[\w+/-]{16}))([\w~+/:|=-]{3,}+(?:\.[\w~+/=-]++)*+)",
        ("curl -H 'Authorization: Basic {}'", "bWU6cHc="),
    ),
    Format(
        "authorization",
        "bearer ",
        r"(?i:bearer) (?=[\w.~+/-]{0,40}\d)([\w~+/=-][\w.~+/=-]{11,}+)",
        ("send Bearer {} with it", _filler(20)),
    ),
    Format(
        "cookie",
        "cookie:|cookie\":|cookie':|--cookie ",
        rf"(?i:cookie{_QUOTE}:|--cookie) ?{_QUOTE}"
        r"""([\w.-]{1,64}+=(?![$<{*])(?:="[^\s";]{0,256}+"|[^\s;"'\\])++"""
        r"""(?:; ?[\w.-]{1,64}+=[^\s;"'\\]*+)*+)""",
        ("curl -H 'Cookie: {}' x", "theme=dark; sid=" + _filler(12)),
    ),
    Format(
        "password",
        "identified by |identified with ",
        # Unquoted, it must follow a statement's own words, or be in capitals: prose says it too.
        rf"(?:(?i:(?:user|to) \S{{1,128}}+ {_IDENTIFIED})|{_IDENTIFIED}|(?i:{_IDENTIFIED})(?= '))"
        r""" (?!(?i:random|values|password|an?|the|its)\s)["']?"""
        r"""((?<=["'])[^"'\n]{1,256}+|[^\s;"']{1,256}+)""",
        ("CREATE USER me IDENTIFIED BY '{}';", "open sesame"),
    ),
    Format(
        "password",
        "@tcp(",
        r"""(?<![\w.-])[\w.-]{1,64}+:([^\s"']{1,128})@tcp\(""",
        ("root:{}@tcp(db:3306)/shop", "p@ss"),
    ),
    Format(
        "password",
        "sqlplus |jdbc:oracle:",
        r"""(?:sqlplus (?:-\w{1,8} )?|jdbc:oracle:\w{1,8}:)\w{1,64}+/([^\s@"']{1,128}+)""",
        ("sqlplus scott/{}@orcl", "tiger"),
    ),
    Format(
        "password",
        ":5432:",  # a line of .pgpass
        r"""[\w*]:5432:(?!\d)[\w*-]{1,64}+:[\w*.@-]{1,64}+:([^\s"']{1,256}+)""",
        ("db.test:5432:shop:app:{}", "swordfish"),
    ),
    Format(
        "password",
        "auth=(|auth(|login(|credential(|credentials(|authenticate(|getconnection(",
        # The last argument of a call that logs in, after the account.
        r"(?i:auth=?|login|credentials?|authenticate|getconnection)\((?:[^,()\n]{1,128}+, ?){1,2}"
        r"""["']([^"'\n]{1,256}+)["']\)""",
        ("requests.get(url, auth=('me', '{}'))", "swordfish"),
    ),
    Format(
        "password",
        "convertto-securestring ",
        r"""(?i:convertto-securestring (?:-(?:string|asplaintext|force) ){0,3})"""
        r"""["']([^"'\n]{1,256}+)""",
        ("ConvertTo-SecureString '{}' -AsPlainText -Force", "swordfish"),
    ),
    Format(
        "password",
        "login:|creds |credentials ",
        # A pair, if its second half has a capital and a digit, as no path or remark would.
        r"(?i:login:|creds |credentials )[^\n/]{0,40}?[\w.@-] ?/ ?"
        r"(?=[^\s/]{0,64}[A-Z])(?=[^\s/]{0,64}\d)(?!OAuth)([^\s/.,;]{8,64}+)(?!/|\.\w)",
        ("staging login: admin / {}", "Tr0ub4dor"),
    ),
    Format(
        "credential",
        "vault login |cargo login ",
        r"(?:vault|cargo) login (?=[\w.]{0,64}[A-Z0-9])(\w[\w.-]{15,}+)",
        ("cargo login {}", _filler(32)),
    ),
)
"""Their triggers are in lower case, and are looked for in any case."""

URLS = (
    Format(
        "password",
        "://",
        r"""://[^\s:/"'\[]{0,128}+:"""
        r"""([^\s/"]{1,4096}|(?!\d++[/?,"'])[^\s@"']{1,256})@(?=[\w\[${/])""",
        ("postgres://app:{}@db:5432/shop", "p@ss:w0rd"),
    ),
    Format(
        "credential",
        "://",
        r"://(?=[\w-]{0,40}\d)([\w-]{20,256}+)(?::|:x-oauth-basic)?@",
        ("https://{}@git.test/shop.git", _filler(40)),
    ),
)
"""These need an @ as well."""

_LONG_WORD = b"w" * 14


def _by_trigger(formats: tuple[Format, ...]) -> list[tuple[str, Format]]:
    return [(trigger, each) for each in formats for trigger in each.triggers]


_TOKEN_TRIGGERS = _by_trigger(TOKENS)
_SETTING_TRIGGERS = _by_trigger(SETTINGS)


def find(view: View) -> list[Span]:
    text, lower = view.text, view.lower
    formats = [each for trigger, each in _SETTING_TRIGGERS if trigger in lower]
    if "@" in text and "://" in text:
        formats += URLS
    if _LONG_WORD in view.words:
        formats += [
            each
            for trigger, each in _TOKEN_TRIGGERS
            if trigger in text and _could_open_a_token(text, trigger)
        ]
    if not formats:
        return []
    return [span for each in dict.fromkeys(formats) for span in _matches(view, each)]


def _could_open_a_token(text: str, trigger: str) -> bool:
    """Spares `task-runner` the cost of importing `re` for its `sk-`."""
    if not trigger[0].isalpha():
        return True
    return any(
        not before[-1:].islower() or not before[-1].isascii() or before[-2:-1] == "\\"
        for before in text.split(trigger)[:-1]
    )


def _matches(view: View, wanted: Format) -> list[Span]:
    import re

    pattern = re.compile(wanted.pattern, re.ASCII)
    is_token = wanted in TOKENS
    spans = []
    position = 0
    while match := pattern.search(view.text, position):
        start, end = match.span(pattern.groups)
        position = match.end()
        if is_token:
            position = end = view.token_end(end)
        elif start < 0 or is_placeholder(view.text[start:end]):
            continue
        spans.append((start, end, wanted.name))
    return spans
