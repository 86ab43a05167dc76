"""No reader crashes on what it is given."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buffer.errors import Refused
from scanners import exports, sources
from scanners.documents.readers import READERS
from scanners.exchanges import Digest
from scanners.records import Cursor, Item, Unit
from scanners.sources import (
    antigravity,
    atuin,
    bash,
    claude_code,
    cline_tasks,
    codex,
    copilot,
    fish,
    gemini_cli,
    goose,
    kiro,
    local_history,
    nushell,
    openclaw,
    opencode,
    powershell,
    windsurf,
    zsh,
)
from scanners.sources.cursor import cli, editor, transcripts
from tests.scanners.histories import NOON, claude, composer, database, iso, lines, vscdb, write
from tests.scanners.more_agents import CHATS, put

QUICK = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
TEXT = "a text"  # in the seeds, wherever a person or a program is free to write anything
AT = iso(NOON)
BLOCKS = [{"type": "text", "text": TEXT}]
CALL = {"type": "tool_use", "name": "Edit", "input": {"file_path": "a.py", "command": TEXT}}


def from_file(read, name="chat.jsonl", spell=lambda records: lines(*records)):
    def reader(content):
        path = write(Path(name).absolute(), content if type(content) is bytes else spell(content))
        return read(str(path), Cursor())

    return reader


def from_export(content):
    found = exports.recognised(io.BytesIO(content if type(content) is bytes else dumped(content)))
    return found[1] if found else []


def dumped(value):
    return json.dumps(value).encode()


def from_database(read, fill):
    def reader(rows):
        path = Path("chat.db").absolute()
        path.unlink(missing_ok=True)
        return read(str(fill(path, rows)), Cursor())

    return reader


def cursor_rows(path, values):
    keys = composer("c", "", "", "")
    return vscdb(path, chats=dict(zip(keys, map(dumped, values), strict=False)))


def cli_rows(path, values):
    blobs = {bytes([number]) * 32: dumped(each) for number, each in enumerate(values)}
    root = b"".join(b"\x0a\x20" + name for name in blobs)
    return database(
        path,
        "CREATE TABLE meta (key, value); CREATE TABLE blobs (id PRIMARY KEY, data)",
        meta=[("0", dumped({"latestRootBlobId": "root"}).hex())],
        blobs=[("root", root), *((name.hex(), data) for name, data in blobs.items())],
    )


def opencode_rows(path, values):
    roles = ["user", "assistant"] * len(values)
    return database(
        path,
        "CREATE TABLE session_v2 (id, parent_id, directory);"
        "CREATE TABLE session_message (id, session_id, seq, time_created, type, data)",
        session_v2=[("s", None, "/a")],
        session_message=[
            (f"m{n}", "s", n, NOON, roles[n], dumped(v)) for n, v in enumerate(values)
        ],
    )


def atuin_rows(path, values):
    cells = [json.dumps(each) if abs_or_zero(each) >= 2**63 else each for each in values]
    schema = "CREATE TABLE history (command, timestamp, exit, duration, cwd, deleted_at)"
    return database(path, schema, history=[([*cells, *[None] * 6][:6])])


def abs_or_zero(value):
    return abs(value) if isinstance(value, int) else 0


def codex_line(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def chatgpt_node(parent, role):
    content = {"content_type": "text", "parts": [TEXT]}
    message = {"author": {"role": role}, "create_time": NOON, "content": content}
    return {"parent": parent, "message": message}


def read_saves(path, cursor):
    return local_history.read(path, cursor, "vscode", lambda _: False)


TOOL_STATE = {"input": {"command": TEXT}, "metadata": {"exit": 1}, "output": TEXT}
COPILOT_REQUEST = {"requestId": "r", "timestamp": NOON, "message": {"text": TEXT}, "response": []}
GEMINI_CALL = {"name": "shell", "args": {"command": TEXT}, "status": "error", "result": []}
# Each reader, and a small history of its format that gives a memory.
FORMATS = {
    "claude-code": (
        from_file(claude_code.read),
        [
            claude("user", TEXT, "u", cwd="/a"),
            claude("assistant", [*BLOCKS, CALL]),
            claude("user", [{"type": "tool_result", "is_error": True, "content": TEXT}]),
        ],
    ),
    "codex": (
        from_file(codex.read),
        [
            codex_line("session_meta", id="t", cwd="/a", git={"repository_url": "a@b:c"}),
            codex_line("event_msg", type="user_message", message=TEXT),
            codex_line("response_item", type="message", role="user", content=BLOCKS),
            codex_line("response_item", type="function_call", name="shell", arguments=TEXT),
            codex_line("response_item", type="function_call_output", output=TEXT),
            codex_line("event_msg", type="patch_apply_end", changes={"a.py": {}}),
        ],
    ),
    "gemini-cli": (
        from_file(gemini_cli.read),
        [
            {"sessionId": "s", "projectHash": "ab"},
            {"$set": {"messages": [{"id": "1", "type": "user", "content": BLOCKS}]}},
            {"id": "2", "type": "gemini", "content": TEXT, "toolCalls": [GEMINI_CALL]},
        ],
    ),
    "copilot": (
        from_file(copilot.read),
        [
            {"kind": 0, "v": {"sessionId": "s", "requests": [COPILOT_REQUEST]}},
            {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": TEXT}]},
            {"kind": 1, "k": ["requests", 0, "result"], "v": {"errorDetails": {"message": TEXT}}},
        ],
    ),
    "antigravity": (
        from_file(antigravity.read),
        [
            {"type": "USER_INPUT", "created_at": AT, "content": TEXT},
            {"type": "PLANNER_RESPONSE", "created_at": AT, "tool_calls": [GEMINI_CALL]},
        ],
    ),
    "windsurf": (
        from_file(windsurf.read),
        [
            {"type": "user_input", "user_input": {"user_response": TEXT}},
            {"type": "run_command", "run_command": {"command": TEXT, "exit_code": 1}},
        ],
    ),
    "cursor transcript": (
        from_file(transcripts.read),
        [
            {"role": "user", "message": {"content": BLOCKS}},
            {"role": "assistant", "message": {"content": [*BLOCKS, CALL]}},
        ],
    ),
    "local-history": (
        from_file(read_saves, "entries.json", lambda values: dumped(next(iter(values), None))),
        [{"resource": "file:///a/b.py", "entries": [{"id": "a", "timestamp": NOON * 1000}] * 2}],
    ),
    "cursor editor": (
        from_database(editor.read, cursor_rows),
        list(
            composer(
                "c",
                *(TEXT, TEXT),
                {"type": 2, "toolFormerData": {"name": "edit", "rawArgs": "{}", "params": "{}"}},
                workspaceIdentifier={"id": "w", "uri": {"fsPath": "/a"}},
            ).values()
        ),
    ),
    "cursor cli": (
        from_database(cli.read, cli_rows),
        [{"role": "user", "content": TEXT}, {"role": "assistant", "content": [*BLOCKS, CALL]}],
    ),
    "opencode": (
        from_database(opencode.read, opencode_rows),
        [
            {"text": TEXT},
            {"content": [*BLOCKS, {"type": "tool", "name": "bash", "state": TOOL_STATE}]},
        ],
    ),
    "atuin": (from_database(atuin.read, atuin_rows), [TEXT, NOON * 10**9, -1, 5, "/a"]),
    "chatgpt": (
        from_export,
        [
            {
                "id": "c",
                "title": TEXT,
                "mapping": {"a": chatgpt_node("b", "user"), "b": chatgpt_node("a", "assistant")},
            }
        ],
    ),
    "claude-ai": (
        from_export,
        [{"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "content": BLOCKS}]}],
    ),
    "gemini": (
        from_export,
        [{"header": "Gemini", "title": TEXT, "time": AT, "safeHtmlItem": [{"html": TEXT}]}],
    ),
    "grok": (
        lambda chats: from_export({"conversations": chats}),
        [
            {
                "conversation": {"id": "c", "title": TEXT},
                "responses": [{"response": {"_id": "r", "sender": "human", "message": TEXT}}],
            }
        ],
    ),
}


def from_place(place, read):
    return lambda values: read(str(put(Path(place).absolute(), values)), Cursor())


READERS_BY_FILE = {
    "data.sqlite3": kiro.read_database,
    "ui_messages.json": cline_tasks.read,
    "sessions.db": goose.read_database,
    "openclaw-agent.sqlite": openclaw.read_database,
}
for place, (name, seed) in CHATS.items():
    if name not in ("roo", "kilo"):
        file = Path(place).name
        reader = READERS_BY_FILE.get(file) or sources.module(name).read
        FORMATS[f"{name} {file}"] = (from_place(file, reader), seed)
TAKEOUT = b'<div class="outer-cell"><p class="mdl-typography--title">Gemini</p>'
OF_BYTES = {
    "bash": from_file(bash.read),
    "zsh": from_file(zsh.read),
    "fish": from_file(fish.read),
    "powershell": from_file(powershell.read),
    "nushell": from_file(nushell.read),
    "jsonl": from_file(claude_code.read),
    "cursor text": from_file(transcripts.read, "chat.txt"),
    "export": from_export,
    "takeout": lambda content: from_export(TAKEOUT + content),
    **{end: lambda content, end=end: READERS[end](io.BytesIO(content)) for end in READERS},
}
FRAGMENTS = [
    *("<goal_context>", "</goal_context>", "<antThinking>", "git commit -F - <<a\n"),
    *("<skill>", "<skill ", "</skill>", "<ide_", "<user_query>", "<command-args>", "<think>"),
    *("<engram-context>", "## My request:", "*** Begin Patch\n", "*** Add File: ", "user:\n"),
    *("[Thinking]\n ", '<div class="content-cell', '<div class="content-cell">', "<br>", "<b>"),
    *("#1780000000\n", ": 1780000000:0;", "- cmd: ", "  when: 1\n", "\\\n", "---\n", "# a\n", "a:"),
    *("\x1b[", "\x83", "\n", " ", "a", "@", "[", '{"a":', '"', "$(", "ok ", "é", "\0", "> "),
]
ODD_VALUES = [None, True, 0, -1, 1.5, 10**400, "", "\0", "\ud83d", "/\0", "//[", [], [None], {}]


def never(_):
    return False


def items(records):
    unit = Unit("pointer", "", list, NOON)
    for record in Digest(Cursor(), lambda each: each.items("agent", unit, never, never)).of(
        records
    ):
        if isinstance(record, Unit):
            yield from items(record.read(Cursor()))
        elif isinstance(record, Item):
            assert isinstance(record.fields["text"], str)
            yield record


def read(reader, content):
    """A refusal names its cause. Any other error is a crash."""
    try:
        return list(items(reader(content)))
    except Refused as refusal:
        return str(refusal)


def places(value, path=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value)
    for step, part in inside:
        yield (*path, step)
        if isinstance(part, dict | list):
            yield from places(part, (*path, step))


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


@pytest.mark.parametrize("name", FORMATS)
@QUICK
@given(data=st.data())
def test_no_record_of_another_shape_crashes_a_reader(name, data):
    reader, seed = FORMATS[name]
    odd = st.sampled_from([each for each in ODD_VALUES if name != "atuin" or each != "\ud83d"])
    values = st.recursive(odd, lambda v: st.lists(v, max_size=2) | st.builds(dict, text=v))
    place = data.draw(st.sampled_from(list(places(seed))))
    read(reader, replaced(seed, place, data.draw(values)))


def test_each_seed_gives_a_memory():
    assert {name: len(read(*each)) for name, each in FORMATS.items()} == dict.fromkeys(FORMATS, 1)


@QUICK
@given(st.lists(st.sampled_from(FRAGMENTS).map(str.encode) | st.binary(max_size=8), max_size=30))
def test_no_bytes_crash_a_reader(pieces):
    for reader in OF_BYTES.values():
        read(reader, b"".join(pieces))


def test_long_runs_of_a_fragment_crash_no_reader():
    for fragment in FRAGMENTS:
        text = fragment * (4000 // len(fragment))
        assert len(read(FORMATS["claude-code"][0], [claude("user", text, "u")])) <= 1
        for name in ("bash", "zsh", "fish", "cursor text", "takeout", ".md"):
            read(OF_BYTES[name], text.encode())
