"""What the policy costs: imports, awkward text, and false alarms on real text."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from buffer.policy import commands, formats, mask, scrub
from tests.sandbox import shared_data

ROOT = Path(__file__).resolve().parents[2]
LARGEST_TEXT = 256 * 1024

ORDINARY_USE = """
import os, sys
before = set(sys.modules)
from buffer.policy import denied, scrub
scrub([
    "the password is stored in the vault; token expired; max_tokens=4096",
    "git show 9f8e7d6c5b4a392817069f8e7d6c5b4a39281706 -- tools/build/generate_report.py",
    {"key": "claude-code/3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c", "at": "2024-05-08T13:56:00Z"},
    "AbstractSingletonProxyFactoryBean2 toolu_01Xw4Rt6Yb1Nc8Vd3Hs5Jp0G https://example.test/a",
    "the authorization step of the task-runner-configuration is slow",
])
denied("notes/today.md", ["~/finance/**"])
print(*(name for name in set(sys.modules) - before if not name.startswith("buffer")))
"""


def test_ordinary_text_imports_nothing():
    result = subprocess.run(
        [sys.executable, "-S", "-c", ORDINARY_USE],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.split() == ["__future__"]


RULES = formats.TOKENS + formats.SETTINGS + formats.URLS
AWKWARD = [
    *("a", "4", "4111 ", "DE89 ", " ", "aB3", "<private>", "[secret:", "://a:@", "://a:b", "sk-"),
    *("password=", "password ", "password is ", 'password="', "token=a(", "password: |\n "),
    *("--password ", "mysql -p$", 'curl -u "', "eyJ-", "Cookie: a=", "Bearer ", "echo a | sudo"),
    *("-----BEGIN PRIVATE" + " KEY-----", "A" * 64 + "\n", "q7Zk2Lm9Xw4Rt6Yb1Nc8Vd3H.", "pw="),
    *(
        "secret set a ",
        "echo a | login ",
        "echo \u201c ",
        "login <<a ",
        "login -p ",
        "'-p', ",
        "- -p\n",
    ),
    *(
        "passphrase: ox ",
        "token_a=",
        "pw: default ",
        "%3Dpw",
        "senha ",
        "密码是",
        "login \"'a ",
        "auth(",
    ),
    *("`<private>` ", "`<private>a` </private>", "```\n<private>\n", "`", "` `` <private>"),
]
TRIGGERS = " ".join(trigger for rule in RULES for trigger in rule.triggers)
PROGRAMS = " ".join(program for program, _ in commands.PROGRAMS)


@pytest.mark.parametrize("unit", AWKWARD)
def test_awkward_text_does_not_hang(unit):
    """The opening words make every rule run over the rest."""
    text = f"@ - {TRIGGERS} {PROGRAMS} " + unit * (LARGEST_TEXT // len(unit))
    masked, _ = mask(text)
    assert mask(masked) == (masked, [])


@pytest.mark.parametrize("corpus", ["commands", "conversations"])
def test_only_passwords_change_in_the_recall_data(corpus):
    path = shared_data("recall", corpus, "memories.jsonl")
    memories = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    changed = [(memory["text"], names) for memory in memories if (names := scrub(memory)[1])]
    assert [
        text
        for text, names in changed
        if names != ["password"] or not ("password=" in text or "mysql" in text)
    ] == []
