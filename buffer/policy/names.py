"""Which variable, field and flag names announce a secret."""

from __future__ import annotations


class Label:
    """What a name says about its value. Unless `certain`, the value must look the part too.

    A `qualified` name goes on after its telling word, so its value may be a setting about a secret.
    """

    __slots__ = ("certain", "name", "qualified")

    def __init__(self, name: str, *, certain: bool, qualified: bool = False) -> None:
        self.name = name
        self.certain = certain
        self.qualified = qualified


PASSWORD = Label("password", certain=True)
CREDENTIAL = Label("credential", certain=True)
MAYBE_PASSWORD = Label("password", certain=False)
MAYBE_CREDENTIAL = Label("credential", certain=False)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STEMS = (
    *("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "psk", "pin", "sess"),
    *("_pat", "-pat"),
)
"""Every name that has a label holds one of these."""

_LONGEST_NAME = 80
_PASSWORD_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "passwort", "sshpass", "requirepass"),
    *("storepass", "keypass"),
)
_SHORT_FOR_PASSWORD = word_set("pass pwd pw psk pin masterauth")
_ACCOUNTS = word_set(
    "db database mysql pg postgres redis mongo rabbitmq smtp mail email ftp ssh ldap proxy admin"
    " root user login auth wifi wpa vpn card bank atm sim bind"
)
_CREDENTIAL_ENDINGS = (
    *("apikey", "secretkey", "accesskey", "privatekey", "masterkey", "accountkey", "authkey"),
    *("encryptionkey", "signingkey", "licensekey", "subscriptionkey", "sharedkey", "clientkey"),
    *("apitoken", "accesstoken", "authtoken", "refreshtoken", "bearertoken", "bottoken"),
    *("sessiontoken", "privatetoken", "securitytoken", "clientsecret", "apisecret", "appsecret"),
    *("jwtsecret", "sessionsecret", "webhooksecret", "signingsecret", "sharedsecret"),
    *("ghpat", "githubpat", "gitlabpat", "devopspat"),
)
_VAGUE = word_set(
    "auth authorization credential credentials creds cookie secrets phpsessid jsessionid"
)
# Words after the telling one that leave its meaning alone: DB_PASSWORD_PROD.
_QUALIFIERS = word_set(
    "prod production dev staging test live old new value base data plain hex b confirmation string"
)
# Words after it that name something about the secret: TOKEN_URL, password_min_length.
_ABOUT = word_set(
    "url uri endpoint host domain address addr port path file filename dir folder name names id ids"
    " arn ref var env header field param prefix suffix type kind format method mode scheme provider"
    " backend store algorithm alg algo hash hashed hasher digest encoder encoding cipher policy"
    " regex pattern length len size min max count limit budget usage rate cost ttl timeout expiry"
    " expires expiration lifetime age days seconds ms at date time version label placeholder prompt"
    " hint help message msg text title error input button form class model symbol enabled required"
    " reset changed rotation strength complexity command cmd helper sock socket stdin fd"
    " fingerprint user username email issuer audience scope scopes source location region index"
    " list cache authentication validator validation manager strategy engine"
    " storage separator delimiter"
)
# Words before it that make it something else: next_page_token, PRIMARY_KEY, has_password.
_HARMLESS = word_set(
    "max min num next prev page continuation cancel cancellation eos bos pad unk sep cls start"
    " end stop public pub publishable primary foreign sort cache partition idempotency gpg"
    " has is use ask no show hide require allow forgot per"
)

_known: dict[str, Label | None] = {}
_MOST_KNOWN = 32_768


def label_of(name: str) -> Label | None:
    if len(name) > _LONGEST_NAME:
        return None
    try:
        return _known[name]
    except KeyError:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        label = _known[name] = _classify(name)
        return label


def _classify(name: str) -> Label | None:
    words = split_name(name)
    while words and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or name in ("PWD", "OLDPWD"):
        return None
    if label := _by_last_word(words, name):
        return label
    if words[-1] in _ABOUT or not _HARMLESS.isdisjoint(words[:1]):
        return None
    for count in range(len(words) - 1, 0, -1):
        label = _by_last_word(words[:count], name)
        if words[count - 1] == "key" and name.isupper():
            label = label or MAYBE_CREDENTIAL
        if label is MAYBE_PASSWORD and not name.isupper():  # first_pass_output
            continue
        if label and words[count] not in _ABOUT and words[count - 1] not in _VAGUE:
            is_clear = label.certain and name.isupper()
            return Label(label.name, certain=is_clear, qualified=True)
    return None


def _by_last_word(words: list[str], name: str) -> Label | None:
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if before in _HARMLESS:
        return None
    if last.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if last in _SHORT_FOR_PASSWORD:
        return PASSWORD if before in _ACCOUNTS else MAYBE_PASSWORD
    if any(
        last.endswith(end) and last.removesuffix(end) in _ACCOUNTS for end in ("pass", "pwd", "pw")
    ):
        return PASSWORD
    if (before + last).endswith(_CREDENTIAL_ENDINGS):
        return CREDENTIAL
    if last.endswith(("secret", "token")):
        return CREDENTIAL if name.isupper() or name.startswith("--") else MAYBE_CREDENTIAL
    if last in _VAGUE or (before and (last == "pat" or (last == "key" and name.isupper()))):
        return MAYBE_CREDENTIAL
    return None


def split_name(name: str) -> list[str]:
    """The lower-case words of a snake, kebab or camel case name, without its digits."""
    if name.isalpha() and name.islower():
        return [name]
    spaced = []
    previous = ""
    for character in name:
        if character.isupper() and previous.islower():
            spaced.append(" ")
        spaced.append(" " if not character.isalpha() else character)
        previous = character
    return "".join(spaced).lower().split()
