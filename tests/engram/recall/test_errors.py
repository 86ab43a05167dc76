"""Which two outputs are the same error."""

import pytest

from engram.index.errors import bare_command, headlines

TRACEBACK = """Traceback (most recent call last):
  File "{0}/app.py", line {1}, in <module>
    raise ValueError("a line of source")
ModuleNotFoundError: No module named '{2}'"""
NPM = "npm ERR! {}\nnpm ERR! A complete log of this run can be found in: /home/a/.npm/1.log"
PUSH = "{}\nfatal: Could not read from remote repository."
SAME = [
    (TRACEBACK.format("/home/a", 3, "yaml"), TRACEBACK.format("C:\\src", 90, "yaml")),
    (
        "Error: listen EADDRINUSE: address already in use :::3000",
        "\x1b[31mError: listen EADDRINUSE: address already in use :::8080\x1b[0m\r\n",
    ),
    ("cmd/a.go:30:8: undefined: packp.New", "internal/b/c.go:7:15: undefined: packp.New"),
    ("error: container 3f9a1c2e77b0 is unhealthy", "error: container 0be1d4aa9c13 is unhealthy"),
    (
        "FATAL: lock 123e4567-e89b-12d3-a456-426614174000 is held by req_8fK2mQ",
        "FATAL: lock 9b2f1c3a-dead-4e21-8f00-aa14174000bc is held by req_x9Y77a",
    ),
    ("zsh:1: command not found: go", "bash: line 4: go: command not found"),
    (
        "FileNotFoundError: [Errno 2] No such file or directory: '/tmp/a1/seed.sql'",
        "FileNotFoundError: [Errno 2] No such file or directory: '/var/b/seed.sql'",
    ),
    ("[12:00:01] No version is set for command node", "No version is set for command node"),
    ("curl: (7) Failed to connect to http://db:1/a", "curl: (7) Failed to connect to http://db/b"),
]
DIFFERENT = [
    (TRACEBACK.format("/a", 3, "yaml"), TRACEBACK.format("/a", 3, "requests")),
    (TRACEBACK.format("/a", 3, "boto3"), TRACEBACK.format("/a", 3, "psycopg2")),
    ("cat: a/seed.sql: No such file or directory", "cat: a/notes.md: No such file or directory"),
    ("bash: ./deploy.sh: Permission denied", "bash: ./backup.sh: Permission denied"),
    ("error: request ended with status 401", "error: request ended with status 503"),
    ("a.ts(1,2): error TS2345: bad type", "a.ts(1,2): error TS2322: bad type"),
    (NPM.format("Missing script: dev"), NPM.format("code ERESOLVE")),
    (
        PUSH.format("ssh: Could not resolve hostname h"),
        PUSH.format("Permission denied (publickey)"),
    ),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_paths_numbers_and_ids_may_differ(one, other):
    assert headlines(one).keys() == headlines(other).keys() != set()


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_names_and_codes_may_not(one, other):
    first, second = headlines(one), headlines(other)
    assert first
    assert second
    assert first.keys().isdisjoint(second)


@pytest.mark.parametrize(
    "output",
    [
        "Exit code 1",
        "make: *** [Makefile:3: test] Error 1",
        "FAIL\nFAIL\texample.com/shop/cart\t0.01s\nexit status 1",
        "E   AssertionError: assert 1 == 2\n=== 1 failed, 3 passed in 0.2s ===",
    ],
)
def test_what_any_failure_prints_identifies_none(output):
    assert headlines(output) == {}


def test_a_command_is_the_same_with_what_a_cure_puts_before_it():
    assert bare_command("sudo  CC=clang make  all 2>&1") == bare_command("make all")
    assert bare_command("make all") != bare_command("make test")
