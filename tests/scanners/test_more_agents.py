"""The agents and shells whose files `more_agents.py` writes, and telling their files apart."""

import subprocess
import time
from collections import Counter
from pathlib import Path

from scanners import recognise
from tests.scanners.histories import (
    NOON,
    database,
    editor,
    lines,
    memories,
    scan,
    stored,
    take_in,
    transcript,
    turn,
    write,
)
from tests.scanners.more_agents import (
    AIDER,
    ANSWER,
    ASK,
    CHATS,
    CWD,
    ERROR,
    EVENTS,
    GOOSE,
    KIRO_STATE,
    MS,
    REASON,
    TASK,
    event,
    put,
    result,
    shown,
    text,
)


def put_all():
    write(Path.home() / ".kiro/sessions/cli/s.json", {"cwd": CWD})
    write(Path.home() / ".cline/data/sessions/s/s.json", {"cwd": CWD})
    write(Path.home() / ".kimi-code/sessions/w/s/state.json", {"workDir": CWD})
    return {put(Path.home() / place, values): name for place, (name, values) in CHATS.items()}


def test_each_keeps_what_was_said_and_done_and_import_knows_its_files(box):
    paths = put_all()
    reports = scan(box)
    assert {n: r["stored"] for n, r in reports.items() if r["files"]} == Counter(paths.values())
    assert [r for r in reports.values() if r["errors"] or "unknown record" in r["reasons"]] == []
    for memory in memories(box):
        data = memory["data"]
        corrects = REASON in str(
            CHATS[data["pointer"].split("#")[0].removeprefix(f"{Path.home()}/")]
        )
        turns = [f"Q: {ASK}", *[f"Q (correcting): {REASON}"] * corrects, f"A: {ANSWER}"]
        assert memory["text"].split("\n\n") == turns, memory
        assert (data["files"], data["commands"]) == (["b.py"], ["make"]), memory
        assert data["errors"][-1].endswith(ERROR), memory
    for path, name in paths.items():
        report = take_in(box, path)[name]
        assert (report["found"], report["stored"]) == (1, 0), path
        path.touch()
    assert not any(report["stored"] for report in scan(box).values())
    assert not any(report["stored"] for report in scan(box, again=True).values())


def test_none_gives_up_an_ignored_folder(box):
    box.configure(f'[embedding]\nmodel = "none"\n[capture]\nignore_folders = ["{CWD}"]\n')
    put_all()
    scan(box)
    assert [memory["source"] for memory in memories(box)] == ["aider"]  # which ran elsewhere


def test_vs_codes_two_copies_of_a_chat_are_one_memory(box):
    storage = editor("Code") / "workspaceStorage/w"
    write(storage / "GitHub.copilot-chat/transcripts/s.jsonl", lines(*EVENTS))
    assert scan(box, "copilot")["stored"] == 1
    request = {"requestId": "r", "message": {"text": ASK}, "response": [{"value": "In order."}]}
    write(storage / "chatSessions/s.json", {"sessionId": "s", "requests": [request]})
    for again in (False, True):
        scan(box, "copilot", again=again)
        assert stored(box) == [f"Q: {ASK}\n\nA: In order."]


def test_roos_refusals_are_in_its_other_file(box):
    edit = ("ask", "tool", {"tool": "appliedDiff", "path": "a.py"})
    messages = shown(("say", "text", ASK), edit, ("say", "user_feedback", REASON))
    messages += [shown(("say", "text", ANSWER))[0] | {"ts": MS + 9}]
    path = write(Path.home() / TASK.format("rooveterinaryinc.roo-cline"), messages)
    denial = {"role": "user", "ts": MS + 5, "content": [result("1", '{"status":"denied"}')]}
    write(path.with_name("api_conversation_history.json"), [denial])
    write(path.with_name("history_item.json"), {"workspace": CWD})
    scan(box, "roo")
    (memory,) = memories(box)
    assert memory["text"] == f"Q: {ASK}\n\nQ (correcting): {REASON}\n\nA: {ANSWER}"
    assert (memory["data"]["cwd"], memory["data"].get("files")) == (CWD, None)


def test_import_takes_exported_chats_and_stores_that_are_no_transcripts(box):
    folder, info = box.folder / "in", {"id": "m", "role": "user", "time": {"created": MS}}
    write(folder / "a.json", {"id": "s", "working_dir": CWD, "conversation": GOOSE})
    write(folder / "b.json", KIRO_STATE)
    write(
        folder / "c.json", {"info": {"id": "s"}, "messages": [{"info": info, "parts": text(ASK)}]}
    )
    write(folder / "d.md", AIDER.replace("  \n", "\r\n"))
    write(folder / "storage/message/t/n.json", info | {"id": "n"})
    write(folder / "storage/part/n/p.json", text("Sort them again")[0])
    database(
        folder / "kilo.db",
        "CREATE TABLE session_v2 (id, parent_id, directory);"
        "CREATE TABLE session_message (id, session_id, seq, time_created, type, data)",
        session_v2=[("s", None, CWD)],
        session_message=[("m", "s", 0, MS, "user", {"text": ASK})],
    )
    counts = {name: each["stored"] for name, each in take_in(box, folder).items() if each["found"]}
    assert counts == {"goose": 1, "kiro": 1, "opencode": 2, "aider": 1, "kilo": 1}


def test_an_imported_local_history_gives_up_no_ignored_folder(box):
    box.configure(f'[embedding]\nmodel = "none"\n[capture]\nignore_folders = ["{CWD}"]\n')
    for name, folder in (("a", CWD), ("b", "/work/site")):
        index = {
            "resource": f"file://{folder}/{name}.py",
            "entries": [{"id": name, "timestamp": MS}],
        }
        write(box.folder / "in" / name / "entries.json", index)
    take_in(box, box.folder / "in")
    assert ["b.py" in text for text in stored(box)] == [True]


def test_a_committed_aider_history_is_only_imported(box):
    shop = box.repository("shop")
    path = write(shop / ".aider.chat.history.md", AIDER)
    subprocess.run(["git", "-C", shop, "add", "-f", path], check=True)
    assert "another person's" in str(scan(box, "aider", folder=str(shop))["reasons"])
    assert take_in(box, path)["aider"]["stored"] == 1


def test_powershell_nushell_and_atuins_folder_and_authors(box):
    home, now = Path.home(), int(time.time())
    history = "\ufeffGet-Item a |`\r\n  Remove-Item\r\n$env:API_TOKEN = 'kept9Out7Zq'\r\n"
    write(home / ".local/share/powershell/PSReadLine/ConsoleHost_history.txt", history)
    write(
        home / ".config/nushell/history.txt", "open a<\\n>| get b\n$env.API_TOKEN = 'kept9Out7Zq'\n"
    )
    database(
        home / ".config/nushell/history.sqlite3",
        "CREATE TABLE history (command_line, start_timestamp, exit_status, duration_ms, cwd)",
        history=[("make nu", now * 1000, 2, 1500, CWD), ("make old", None, None, None, None)],
    )
    write(home / ".config/atuin/config.toml", 'data_dir = "$HOME/kept"')
    runs = [
        ("make a", "codex", "h:dev", None),
        ("make b", "pi", "h:pi", None),
        ("make c", "Bot", "", 2),
    ]
    database(
        home / "kept/history.db",
        "CREATE TABLE history (command, author, hostname, author_kind, timestamp, exit, duration,"
        " cwd, deleted_at)",
        history=[(*run, now * 10**9, 0, 1, CWD, None) for run in runs],
    )
    scan(box, "shell")
    found = {memory["text"]: memory for memory in memories(box)}
    assert found.keys() >= {"Get-Item a |\n  Remove-Item", "open a\n| get b", "make old"}
    assert (found["make nu"]["data"]["exit"], found["make nu"]["data"]["duration"]) == (2, 1.5)
    assert [found[f"make {each}"]["agent"] for each in "abc"] == ["codex", "user", "bot"]
    assert box.files_holding("kept9Out7Zq") == []


def test_import_takes_a_single_chat_and_names_what_it_cannot_read(box):
    chat = {"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": ASK}]}
    assert take_in(box, write(box.folder / "one.json", chat))["claude-ai"]["stored"] == 1
    for cause, content in {
        "JSON Lines with the fields speaker, said": {"speaker": "me", "said": ASK},
        "looks like codex's": {"timestamp": NOON, "type": "other", "payload": {}},
    }.items():
        assert (
            cause
            in box.engram("import", write(box.folder / "a.jsonl", lines(content)), code=1).stderr
        )
    other = write(box.folder / "b.json", {"executionId": "e", "chat": []})
    assert recognise.format_of(str(other)) == "a chat of the Kiro editor"


def test_files_that_are_not_understood_show_in_status(box):
    write(transcript("good"), turn(1))
    path = write(transcript("odd"), turn(2) + lines(*[{"type": "new"}] * 10))
    unasked = write(
        Path.home() / ".copilot/session-state/s.jsonl",
        lines(event("assistant.message", content="Hi")),
    )
    for _ in range(2):
        box.engram("scan", "claude-code", "copilot-cli")
    summary = box.json("status", code=None)["scans"]["summary"]
    assert f"1 file of claude-code not understood, as {path}" in summary
    assert str(unasked) in summary
