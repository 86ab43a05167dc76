"""A chat that reached a denied path is skipped, by whatever means; one that named it is kept."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buffer.policy.paths import matching_glob
from scanners.reach import reached
from scanners.records import Action
from scanners.tools import action
from tests.sandbox import WORDS_ONLY
from tests.scanners.histories import (
    NOON,
    append,
    claude,
    composer,
    database,
    editor,
    iso,
    lines,
    memories,
    said,
    scan,
    stored,
    take_in,
    transcript,
    turn,
    vscdb,
    write,
)

GLOBS = ["~/shop/finance", "legal", "*.ledger", "~/my papers"]
DENY = f"{WORDS_ONLY}[policy]\ndeny = {json.dumps(GLOBS)}\n"
IGNORE = f'{WORDS_ONLY}[capture]\nignore_folders = ["~/client"]\n'
REACHING = r"""
cat finance/q1.csv
head -n 5 ./finance/q1.csv | wc -l
grep -A 3 -i total ~/shop/finance/q1.csv
grep -rn -e total finance
grep -f finance/q1.csv README.md
rg total legal
sed -n 1,5p "$HOME/shop/finance/q1.csv"
source ${HOME}/shop/finance/env
. legal/env
wc -l <finance/q1.csv
echo total >>legal/new
make 2> legal/log
cd finance && cat q1.csv
cd src; cat ../finance/q1.csv
cd && cat shop/finance/q1.csv
(cd /tmp && ls); cat finance/q1.csv
cd /tmp; cd -; cat finance/q1.csv
bash -lc 'cd .. && cat shop/finance/q1.csv'
sudo -u me sh -c "bash -c 'cat legal'"
timeout 5 env A=1 /bin/cat legal
echo "total: $(cat finance/q1.csv)"
echo `cat finance/q1.csv`
diff <(sort finance/q1.csv) README.md
cat $(true) legal
D=finance; cat $D/q1.csv
export D=~/shop; cat "$D"/fin'ance'/q1.csv
BOOK=2026.ledger make report
cat fin*/q?.csv
cat {src,finance}/q1.csv
cat ~/my\ papers/will
cat link/q1.csv
for f in finance/*; do cat "$f"; done
echo finance/q1.csv | xargs cat
find finance -name '*.csv' -exec cat {} +
git show HEAD:finance/q1.csv
git -C finance log
curl -d @finance/q1.csv localhost
report --input=2026.ledger
dd if=finance/q1.csv
./finance/report
python3 -c "print(open('finance/q1.csv').read())"
python3 - <<'EOF'⏎print(open("finance/q1.csv").read())⏎EOF
bash <<EOF⏎cat legal⏎EOF
cat > notes <<EOF⏎it's done⏎EOF⏎cat legal
cat > notes <<EOF⏎$(cat legal)⏎EOF
true # it's fine⏎cat \⏎  legal
"""
MENTIONING = r"""
echo finance/q1.csv >> .gitignore
printf '%s\n' legal
git commit -m finance
git commit -am "Ignore finance/q1.csv"
git commit -m "$(cat <<'EOF'⏎Never cat finance/q1.csv⏎EOF⏎)"
gh pr create --title finance --body 'see legal/notes.md'
grep -rn finance src
grep -A 3 finance/q1.csv README.md
git grep -n finance
rg -g '!finance' -e legal src
sed 's/legal/finance/' README.md
tar cf all.tar --exclude finance --exclude=legal src
find . -name '*.ledger' -not -path './finance/*'
git checkout feature/legal
npm run legal
curl https://example.com/legal/terms.html
curl --url=https://example.com/legal/terms.html
cat README.md # not finance/q1.csv
cat > notes <<'EOF'⏎cat finance/q1.csv $(cat legal)⏎EOF
cd /tmp && cat finance/q1.csv
cat finance.md src/*
python3 -c "print('legal')"
"""


@pytest.fixture
def shop():
    folder = Path.home() / "shop"
    write(folder / "finance/q1.csv", "")
    write(folder / "src/main.py", "")
    (folder / "link").symlink_to("finance")
    return str(folder)


def is_denied(shop, *actions):
    return any(matching_glob(path, GLOBS) for path in reached(actions, shop))


@pytest.mark.parametrize("line", REACHING.strip().split("\n"))
def test_a_command_that_reaches_a_path(shop, line):
    assert is_denied(shop, Action(command=line.replace("⏎", "\n")))


@pytest.mark.parametrize("line", MENTIONING.strip().split("\n"))
def test_a_command_that_only_mentions_it(shop, line):
    assert not is_denied(shop, Action(command=line.replace("⏎", "\n")))


@given(st.lists(st.sampled_from([*"'\"`$(){}<>|&;\\\n\0 #*[~=,-", "<<", "cd ", "sh -c ", "a"])))
def test_any_text_can_be_read_as_a_command(pieces):
    assert all(path[0] == "/" for path in reached([Action(command="".join(pieces))], "/absent"))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("shell", {"command": ["cat", "../my papers/will"]}),
        ("shell", {"command": ["/bin/zsh", "-l", "-c", "cat legal"]}),
        ("exec_command", '{"cmd": "cat ../finance/q1.csv", "workdir": "src"}'),
        ("exec", 'await tools.exec_command({cmd: "cat \\"legal\\""})'),
        ("write_stdin", {"chars": "cat legal\n"}),
        ("run_shell_command", {"command": "cat q1.csv", "dir_path": "finance"}),
        ("run_command", {"CommandLine": "cat q1.csv", "Cwd": "~/shop/finance"}),
        ("Bash", {"command": "cat legal; apply_patch <<E\n*** Begin Patch\n*** Add File: a\nE"}),
        ("Monitor", {"command": "tail -f legal"}),
        ("Grep", {"pattern": "total", "path": "finance"}),
        ("read_many_files", {"paths": ["README.md", "finance/q1.csv"]}),
        ("Read", {"file_path": "~/shop/finance/q1.csv"}),
    ],
)
def test_each_shape_of_a_call(shop, tool, arguments):
    assert is_denied(shop, action(tool, arguments))


def test_a_shell_may_stay_in_its_folder_between_calls(shop):
    assert is_denied(shop, Action(command="cd .."), Action(command="cat shop/finance/q1.csv"))


def test_only_the_exchanges_that_drew_on_a_denied_file_are_skipped(box, shop):
    box.configure(DENY)

    def ran(number, command, cwd=shop):
        ask, answer = turn(number, cwd=shop).splitlines(keepends=True)
        call = [{"type": "tool_use", "name": "Bash", "input": {"command": command}}]
        return ask + lines(claude("assistant", call, cwd=cwd)) + answer

    typed = claude("user", "<bash-input>cat finance/q1.csv</bash-input>", cwd=shop)
    chat = ran(1, "cat finance/q1.csv") + ran(2, "echo finance") + ran(3, "cat ../finance/a", "src")
    path = write(transcript(), chat + ran(4, "source .env && make") + lines(typed))
    scan(box, "claude-code")
    attached = claude("user", "sum up @finance/q1.csv, please", "u", cwd=shop)
    for more in (turn(5, cwd=shop), turn(6, cwd=shop), lines(attached)):
        append(path, more)
        scan(box, "claude-code")
    assert stored(box) == said(2, 4, 6)
    assert [each["data"].get("commands") for each in memories(box)] == [
        ["echo finance"],
        None,
        None,
    ]


def codex_chat(cwd):
    def event(kind, **fields):
        return {"type": "event_msg", "timestamp": iso(NOON), "payload": {"type": kind, **fields}}

    def pair(n):
        return [
            event("user_message", message=f"question {n}"),
            event("agent_message", message=f"answer {n}"),
        ]

    ran = {"command": ["bash", "-lc", "cat legal"], "exit_code": 1, "stderr": "error: wages"}
    told = "<user_shell_command>\n<command>\ncat legal\n</command>\n</user_shell_command>"
    return lines(
        {"type": "session_meta", "payload": {"id": "t", "cwd": cwd}},
        *(*pair(1), event("exec_command_end", source="user_shell", **ran), *pair(2)),
        *(event("user_message", message=told), *pair(4), *pair(3)),
    )


def gemini_chat(_):
    told = "I ran the following shell command:\n```sh\ncat legal\n```\n\nThis produced: wages"
    turns = [(kind, f"{word} {n}") for n in (1, 2, 3) for kind, word in SIDES]
    turns.insert(2, ("user", told))
    messages = [{"id": str(n), "type": k, "content": text} for n, (k, text) in enumerate(turns)]
    return lines({"sessionId": "t", "projectHash": "h"}, *messages)


SIDES = (("user", "question"), ("gemini", "answer"))


@pytest.mark.parametrize("chat", [codex_chat, gemini_chat])
def test_the_persons_own_command_bars_the_answer_after_it(box, shop, chat):
    box.configure(DENY)
    take_in(box, write(box.folder / "chat.jsonl", chat(shop)))
    assert stored(box) == said(1, 3)
    assert not box.files_holding("wages")


def test_the_persons_own_command_in_opencode(box, shop):
    box.configure(DENY)
    told = {"type": "text", "text": "The following tool was executed by the user", "synthetic": 1}
    ran = {"type": "tool", "tool": "bash", "state": {"input": {"command": "cat legal"}}}
    parts = [{"text": f"{word} {n}", "type": "text"} for n in (1, 2, 3) for _, word in SIDES]
    parts[2:2] = [told, ran]
    storage = Path.home() / ".local/share/opencode/storage"
    for n, part in enumerate(parts):
        message = {
            "id": f"m{n}",
            "role": ("user", "assistant")[n % 2],
            "time": {"created": NOON + n},
        }
        write(storage / f"message/t/m{n}.json", message)
        write(storage / f"part/m{n}/p.json", part)
    scan(box, "opencode")
    assert stored(box) == said(1, 3)


def test_copilots_reads_and_its_terminals_folder(box, shop):
    box.configure(DENY)
    uri = {"scheme": "file", "path": f"{shop}/finance"}
    calls = [
        {"invocationMessage": "Thinking"},
        {"invocationMessage": {"uris": {"file:///": uri}}},
        {"toolSpecificData": {"commandLine": {"original": "cat q1.csv"}, "cwd": uri}},
    ]
    requests = [
        {
            "message": {"text": f"question {n}"},
            "response": [call | {"kind": "toolInvocationSerialized"}, {"value": f"answer {n}"}],
        }
        for n, call in enumerate(calls)
    ]
    write(editor("Code") / "globalStorage/emptyWindowChatSessions/t.json", {"requests": requests})
    scan(box, "copilot")
    assert stored(box) == said(0)


def test_cursors_table_of_headers_gives_a_chat_its_folder(box):
    box.configure(IGNORE)
    folders = {name: box.repository(name) for name in ("shop", "client")}
    for name, folder in folders.items():
        write(editor() / f"workspaceStorage/{name}/workspace.json", {"folder": folder.as_uri()})
    named = {n: {"workspaceIdentifier": {"uri": {"fsPath": str(f)}}} for n, f in folders.items()}
    headers = [
        *(("c0", "shop", {}), ("c1", "gone", named["shop"]), ("c2", "empty-window", None)),
        *(("c3", "client", b"{\xff"), ("c4", None, named["client"])),
    ]
    chats = [composer(f"c{n}", f"question {n}", f"answer {n}") for n in range(5)]
    path = editor() / "globalStorage/state.vscdb"
    vscdb(path, chats={key: row for chat in chats for key, row in chat.items()})
    schema = "CREATE TABLE composerHeaders (composerId TEXT PRIMARY KEY, workspaceId, value)"
    database(path, schema, composerHeaders=headers)
    assert scan(box, "cursor")["reasons"] == {"denied or ignored path": 2}
    projects = {each["text"]: each.get("project") for each in memories(box)}
    assert projects == dict(zip(said(0, 1, 2), ["shop", "shop", None], strict=True))


def test_a_chat_of_no_known_folder_is_skipped_whole_if_its_files_lie_in_an_ignored_one(box):
    box.configure(IGNORE)
    file = f"{Path.home()}/client/a.py"
    context = {"fileSelections": [{"uri": {"path": file}}]}
    attaching = {"type": 1, "text": "and this one?", "context": context}
    chats = composer("c1", "question 1", "answer 1", attaching) | composer(
        "c2", "question 2", "answer 2"
    )
    vscdb(editor() / "globalStorage/state.vscdb", chats=chats)
    read = claude("assistant", [{"type": "tool_use", "name": "Read", "input": {"path": file}}])
    path = write(transcript(), turn(3) + turn(4) + lines(read) + turn(5))
    scan(box, "cursor", "claude-code")
    append(path, turn(6))
    scan(box, "claude-code")
    assert stored(box) == said(2)
