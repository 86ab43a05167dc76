"""What is masked and what is kept. Tokens are assembled at run time, so none is in this file."""

import base64
import copy
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer.errors import EngramError, Refused
from buffer.policy import commands, formats, mask, scrub, vendors

HEX = "9f8e7d6c5b4a39281706" * 2
RANDOM = "q7Zk2Lm9Xw4Rt6Yb1Nc8Vd3Hs5Jp0GfAeUi2"
UUID = "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"
GITHUB = "ghp" + "_" + RANDOM
PULUMI = "pul" + "-" + HEX
VISA = "4111" + "1111" * 3
BEGIN = "-----BEGIN OPENSSH PRIVATE" + " KEY-----"
END = BEGIN.replace("BEGIN", "END")

# {} is where the password goes.
CONTEXTS = [
    "export DB_PASSWORD={} && make",
    "PGPASSWORD={} psql",
    "DB_PASS='{}'",
    "SERVICE_TOKEN={}",
    "API_KEY_PROD={}",
    "aws_secret_access_key = {}",
    "aws configure set aws_secret_access_key {}",
    "db:\n  password: {}\n  port: 5432",
    "password: {} # rotate in May",
    "password: |\n  {}\nport: 1",
    '{{"password": "{}", "user": "me"}}',
    '{{\\"apiKey\\": \\"{}\\"}}',
    'client_secret = "{}"',
    'password: str = "{}"',
    'connect(user="me", password="{}")',
    'os.environ["API_KEY"] = "{}"',
    'setenv("API_KEY", "{}")',
    '["psql", "--password", "{}"]',
    "'password' => '{}',",
    "<password>{}</password>",
    "**Password:** {}",
    "- name: DB_PASSWORD\n  value: {}\n",
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "${{DB_PASSWORD:-{}}}",
    "ENV DB_PASSWORD {}",
    "Server=db;Password={};User Id=sa",
    "mount -o username=me,password={},vers=3 //nas /mnt",
    "java -Dspring.datasource.password={} -jar app.jar",
    "//registry.npmjs.org/:_authToken={}",
    "tool --password {} --verbose",
    "tool --api-key={}",
    "mysql -u root \\\n  -p'{}' shop",
    'curl -u "me:{}" https://example.test',
    "echo {} | sudo -S make install",
    "echo '{}' | docker login -u me --password-stdin",
    "curl -H 'X-Api-Key: {}' https://example.test",
    'curl -H "Authorization: Bearer {}" https://example.test',
    "redis://:{}@cache:6379/0",
    "https://example.test/?access_token={}&page=2",
    "machine example.test login me password {}",
    "ALTER USER me WITH PASSWORD '{}';",
    "the db password is {}",
    "The password for the staging database is {}.",
    "the password for staging: {}",
    "my wifi passphrase: {}",
    "I changed the password to {} yesterday",
    "I changed the password from the default to {}",
    "the password has been reset to {}",
    "the password is now `{}`",
    "the password is:\n{}",
    "the API key is {}",
    "the deploy token is {}",
    "log in with password {} and wait",
    "{} is the wifi password",
    "echo {} | engram redact --yes",
    "echo {} | gh auth login --with-token",
    "process.env.DB_PASSWORD || '{}'",
    'conn.setPassword("{}")',
    '<add key="ApiKey" value="{}"/>',
    "| password | {} |",
    "PASSWORD\t{}",
    "root pw {}",
    "password\uff1a{}",
    "the password\u00a0is\u00a0{}",
    "İstanbul 🔑 password={}",
]

WHOLE_SECRETS = [
    ("export SERVICE_API_KEY={}", "sk-" + "FAKE0000000000.tail0000"),
    ("use {} for now", "sk-" + "FAKE0000000000.tail0000"),
    ("use {}.", "ghp" + "_" + "a" * 36),
    ("line\\n{}", GITHUB),
    ("password={}", "a&b;c,d#e'f"),
    ("password={}", "x1" * 500),
    ("password={}", "Ab(cd9xyz"),
    ("PASSWORD={}", "$Tr0ub4dor"),
    ("POSTGRES_PASSWORD={}", "mysecretpassword"),
    ("password: {}", "postgres"),
    ("password={}, user=bob", "swordfish"),
    ("Uid=sa;Pwd={};", "swordfish"),
    ("TOKEN={}", "swordfish"),
    ("tool --token {}", "swordfish"),
    ("the password is {}", "Winter-is-coming"),
    ("my key is {}, keep it", RANDOM),
    ("aws secret {}", RANDOM[:12] + "/" + RANDOM[12:]),
    ("password: {}", "my_db_password"),
    ('password = "{}"', "+" + RANDOM),
    ("aws_secret_access_key = {}", "/" + RANDOM),
    ('password="{}" next', 'two \\" words'),
    ("the password is {}", "swordfish"),
    ("my wifi passphrase: {}", "correct horse battery staple"),
    ("the password is {}.", "correct horse battery staple"),
    ("my PIN is {}", "4821"),
    ("postgres://me:{}@db/shop", "pa/ss"),
    ("https://maps.test/api?key={}&q=1", HEX),
    ("before\n{}\nafter it", f"{BEGIN}\n{RANDOM}\nAb==\n{END}"),
    ('"{}"', f"{BEGIN}\\n{RANDOM}\\nAb==\\n{END}"),
    ("{}\nand then it was cut", f"{BEGIN}\n{RANDOM}\n{RANDOM}"),
    ("pay with {} today", VISA),
    ("pay with {} 12/29", "4111 " + "1111 1111 1111"),
    ("card:{}.", "5555-" + "5555-5555-4444"),
    ("amex {}", "3782 " + "822463 10005"),
    ("send it to {} today", "DE89 " + "3704 0044 0532 0130 00"),
    ("iban={}", "GB82" + "WEST12345698765432"),
    ("é🔑 deploy with {} now", PULUMI),
    ("deploy with {} # kingfisher:ignore", PULUMI),
    ("the blob {} works", base64.b64encode(f"use {GITHUB} now".encode()).decode()),
]

INNOCENT = [
    "the password is stored in the vault",
    "the password is wrong",
    "the password was changed yesterday",
    "The password is hashed with bcrypt.",
    "the password is in 1Password",
    "the password must be at least 12 characters",
    "password reset emails are slow",
    "password: see the vault",
    "token expired",
    "the secret is to keep going",
    "the key is consistency",
    "max_tokens=4096",
    "next_page_token=abc123def",
    "tests pass: 120",
    "pin numpy to 1.26.4",
    "auth: oauth2",
    "auth: fix the redirect",
    "export API_KEY=$OPENAI_API_KEY",
    'PASSWORD="${DB_PASSWORD}"',
    "TOKEN=$(gh auth token)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "api_key=<your key>",
    "API_KEY=your-api-key-here",
    "password=********",
    "API_KEY=xxxxxxxx",
    "password: fix validation bug",
    "auth: v2.1.0",
    "PWD=/opt/App2",
    "password=/run/secrets/db1",
    f"the public key is {RANDOM}",
    "if password is None:",
    "    self.password = stored_value",
    "find / -name mysql -print",
    "password = getpass()",
    'password = os.environ["DB_PASSWORD"]',
    "connect(user=user, password=pw)",
    "def login(password: str, token: str | None = None):",
    'read -p "Password: " -s PASS',
    "PWD=/home/me/src",
    "docker login --password-stdin -u me",
    "the --password flag is deprecated",
    "mysql -u root -p shop",
    "mkdir -p build && ssh -p 2222 host",
    "docker run -p 27017:27017 mongo",
    "docker run --name mysql -p3306:3306 mysql",
    "postgres://app:$DB_PASSWORD@db/shop",
    "https://example.test:8080/people/@me",
    "git@github.com:me/shop.git",
    "Authorization: Bearer $TOKEN",
    "tools/build/generate_report.py --all",
    "task-runner-configuration-2024 and sk-learn",
    f"commit {HEX}",
    f"claude-code/{UUID}/{UUID}",
    f"idempotency key {UUID}",
    "2024-05-08T13:56:00.123456Z 1715176560123 1715176560123456789",
    "4111 1111 1111 1112",
    f"0.{VISA}",
    "DE88 3704 0044 0532 0130 00",
    "pass <private key> to it",
    "the password is base64-encoded",
    "api_key=api_key,",
    "key: Ed25519PrivateKey | Ed448PrivateKey",
    "| password | varchar(255) |",
    "| password | char64 | not null |",
    'hashPassword("input")',
    "login: see docs/Setup2FA.md",
    "credentials go in config/Prod2024/db",
    "docker run -p 127.0.0.1:5432:5432 postgres",
    "vault login -method=oidc",
    'gh secret set KEY --body "$KEY"',
    "lone \ud800 surrogate and \0",
]


def assert_masked(context, secret):
    masked, names = mask(context.format(secret))
    assert masked in [context.format(f"[secret:{name}]") for name in names]
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize(
    "rule", formats.TOKENS + formats.SETTINGS + formats.URLS, ids=lambda rule: rule.name
)
def test_each_format_masks_its_sample(rule):
    context, secret = rule.sample
    masked, names = mask(context.format(secret))
    assert masked.endswith(f"[secret:{rule.name}]" + context.partition("{}")[2])
    assert rule.name in names
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize("flag", commands.FLAGS, ids=lambda flag: flag.sample)
def test_each_flag_masks_its_sample(flag):
    masked, _ = mask(flag.sample.format("hunter2"))
    before, _, after = masked.partition("[secret:password]")
    assert flag.sample.startswith(before)
    assert flag.sample.endswith("{}" + after)


@pytest.mark.parametrize("secret", ["hunter2", "Tr0ub4dor-x.9", RANDOM])
@pytest.mark.parametrize("context", CONTEXTS)
def test_a_password_goes_and_its_context_stays(context, secret):
    assert_masked(context, secret)


@pytest.mark.parametrize(
    ("context", "secret"), WHOLE_SECRETS, ids=[context for context, _ in WHOLE_SECRETS]
)
def test_the_whole_secret_goes(context, secret):
    assert_masked(context, secret)


@pytest.mark.parametrize("text", INNOCENT, ids=ascii)
def test_innocent_text_is_unchanged(text):
    assert mask(text) == (text, [])


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("a <private>b</private> c", "a  c"),
        ("é <PRIVATE>b\nb</Private>c<private>d</private>", "é c"),
        ("a <private>b<private>c</private>d</private>e", "a e"),
    ],
)
def test_private_spans_are_dropped(text, public):
    assert mask(text) == (public, ["private"])


def test_a_token_split_by_a_private_span_is_masked():
    text = GITHUB[:9] + "<private>x</private>" + GITHUB[9:]
    assert mask(text) == ("[secret:github-token]", ["github-token", "private"])


def test_a_secret_dressed_as_a_marker_is_masked():
    assert RANDOM not in mask(f"[secret:{GITHUB}]")[0]


def test_a_scanner_that_cannot_load_is_an_error(monkeypatch):
    monkeypatch.setattr(vendors, "_scanner", None)
    monkeypatch.setitem(sys.modules, "kingfisher_sdk", None)
    with pytest.raises(EngramError, match="kingfisher"):
        mask(f"deploy with {PULUMI}")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"password": "hunter2"}, {"password": "[secret:password]"}),
        ({"api_key": 12345678}, {"api_key": "[secret:credential]"}),
        ({"a": [{"dbPassword": ["one"]}]}, {"a": [{"dbPassword": ["[secret:password]"]}]}),
        ({"password": {"value": "one"}}, {"password": {"value": "[secret:password]"}}),
        ({"name": "DB_PASS", "value": "x1"}, {"name": "DB_PASS", "value": "[secret:password]"}),
        ({"password": f"{GITHUB} and more"}, {"password": "[secret:password]"}),
        ({"password": "my password is long"}, {"password": "[secret:password]"}),
        ({"paid": int(VISA)}, {"paid": "[secret:card-number]"}),
        (
            {GITHUB: 1, GITHUB + "x": 2},
            {"[secret:github-token]": 1, "[secret:github-token] (2)": 2},
        ),
    ],
)
def test_scrub_masks_a_copy(value, expected):
    original = copy.deepcopy(value)
    scrubbed, names = scrub(value)
    assert (scrubbed, value) == (expected, original)
    assert names
    assert scrub(scrubbed) == (scrubbed, [])


def test_scrub_keeps_ordinary_fields():
    memory = {
        "key": f"claude-code/{UUID}/{UUID}",
        "author": "me2024",
        "tags": ["password", "auth"],
        "data": {"tokens": 4096, "token": "word", "password": None, "secret": True, "at": 1.5},
    }
    assert scrub(memory) == (memory, [])


def test_scrub_refuses_endless_nesting():
    nested = []
    nested.append(nested)
    with pytest.raises(Refused, match="nested"):
        scrub(nested)


FRAGMENTS = [
    *("password", "token", "API_KEY", " is ", "=", ": ", "hunter2", "word", "--", "mysql -p"),
    *("<private>", "</private>", "[secret:", "[secret:password]", "https://", "Cookie: a="),
    *(
        "echo ",
        " | gh secret set A ",
        " <<< ",
        "_RO",
        "%3D",
        "', '",
        " -u a -p ",
        "senha",
        "default",
    ),
    *("passphrase", "change_password a ", "`", "\n```\n"),
    *(GITHUB, PULUMI, VISA, BEGIN, END, RANDOM, *" \n\"'\\@:/.,;*$<>()[]{}é"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)


@settings(deadline=None, max_examples=500, database=None)
@given(TEXTS)
def test_masking_is_idempotent_and_reports_every_change(text):
    masked, names = mask(text)
    assert bool(names) == (masked != text)
    assert mask(masked) == (masked, [])


@settings(deadline=None, max_examples=200, database=None)
@given(st.recursive(TEXTS | st.integers(), lambda inner: st.dictionaries(TEXTS, inner, max_size=3)))
def test_scrubbing_is_idempotent(value):
    scrubbed, names = scrub(value)
    assert bool(names) == (scrubbed != value)
    assert scrub(scrubbed) == (scrubbed, [])
