"""Each kind of thing that people and agents say, in each source that records it."""

import io
import json

import pytest

from scanners import exports, recognise
from scanners.exchanges import Digest
from scanners.published import published_by
from scanners.records import Cursor, Item, Unit
from tests.scanners.histories import NOON, claude, composer, iso, lines, vscdb, write

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def digested(records, cursor=None):
    def items(exchange):
        return exchange.items("a", Unit("p", "", list, NOON), lambda _: False, lambda _: False)

    for record in Digest(cursor or Cursor(), items).of(records):
        if isinstance(record, Unit):
            yield from digested(record.read(Cursor()))
        elif isinstance(record, Item):
            yield record.fields


def read(path):
    cursor = Cursor()
    return list(digested(recognise.source_of(str(path))[1](str(path), cursor), cursor))


@pytest.fixture
def chat(tmp_path):
    return lambda *records: read(write(tmp_path / "chat.jsonl", lines(*records)))


def exported(content):
    return texts(digested(exports.recognised(io.BytesIO(json.dumps(content).encode()))[1]))


def texts(exchanges):
    return [each["text"].split("\n\n") for each in exchanges]


def ask(text, uuid="u1", **fields):
    return claude("user", text, uuid, cwd="/shop", **fields)


def say(text):
    return claude("assistant", text)


def call(id_, name, **given):
    return claude("assistant", [{"type": "tool_use", "id": id_, "name": name, "input": given}])


def result(id_, output, *beside, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id_, "content": output, "is_error": failed}
    return claude("user", [block, *({"type": "text", "text": each} for each in beside)], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def queued(text, uuid):
    attachment = {"type": "queued_command", "prompt": text}
    return {"type": "attachment", "attachment": attachment, "uuid": uuid, "sessionId": "s1"}


def test_a_refused_or_failed_edit_changes_nothing_and_the_reason_is_kept(chat):
    (found,) = chat(
        ask("add a retry"),
        *(call(name, "Edit", file_path=f"/shop/{name}.py") for name in ("vendor", "stale", "wrap")),
        call("rm", "Bash", command="rm -r build"),
        result("vendor", f"{REFUSAL} The way on, the user said:\nwrap it", failed=True),
        result("stale", "<tool_use_error>No such string</tool_use_error>", failed=True),
        result("wrap", "written"),
        result("rm", REFUSAL, failed=True),
        say("Wrapped."),
    )
    assert texts([found]) == [["Q: add a retry", "Q (correcting): wrap it", "A: Wrapped."]]
    data = {"files": ["wrap.py"], "errors": ["No such string"], "cwd": "/shop", "pointer": "p"}
    assert found["data"] == data


def test_calls_that_share_an_id_are_still_two(chat):
    refused = call("1", "Edit", file_path="/shop/a.py"), result("1", REFUSAL, failed=True)
    (found,) = chat(ask("mend it"), *refused, call("1", "Write", file_path="/shop/b.py"))
    assert found["data"]["files"] == ["b.py"]


def test_what_is_typed_during_the_work_is_kept_once(chat):
    found = chat(
        ask("speed it up"),
        say("The join is the slow part."),
        call("1", "Bash", command="make bench"),
        *(queue("enqueue", each) for each in ("keep the column", "and the index", "then ship it")),
        result("1", "12 s", "staging is called quince"),
        *[queue("remove")] * 2,
        queued("and the index", "q1"),
        say("Done."),
        queue("dequeue"),
        ask("then ship it", "u2"),
        queue("enqueue", "taken back"),
        queue("popAll"),
    )
    remarks = ("staging is called quince", "keep the column", "and the index")
    corrections = [f"Q (correcting): {each}" for each in remarks]
    assert texts(found) == [
        ["Q: speed it up", "A: The join is the slow part.", *corrections, "A: Done."],
        ["Q: then ship it"],
    ]


@pytest.mark.parametrize("told", [{}, {"toolUseResult": {"answers": {"Which?": 'the "new" one'}}}])
def test_approved_plans_and_answers_to_questions(chat, told):
    question = {"question": "Which?", "options": [{"label": "Old", "description": "slow"}]}
    answered = 'User has answered your questions: "Which?"="the "new" one". You can now continue.'
    found = chat(
        ask("plan the move"),
        call("1", "AskUserQuestion", questions=[question]),
        result("1", answered, **told),
        call("2", "ExitPlanMode", plan="Use offsets."),
        result("2", REFUSAL, failed=True),
        call("3", "ExitPlanMode", plan="Use cursors."),
        result("3", "User has approved your plan."),
    )
    turns = ["A: Which?\n- Old: slow", 'Q: the "new" one', "A: Use cursors."]
    assert texts(found) == [["Q: plan the move", *turns]]


def test_a_short_reply_stays_with_its_question(chat):
    found = chat(
        *(ask("pick a queue"), say("Redis or SQS?"), ask("the second", "u2"), say("Shall I push?")),
        *(ask("no", "u3"), say("Anything else?"), ask("fix login", "u4")),
    )
    turns = ["A: Redis or SQS?", "Q: the second", "A: Shall I push?", "Q: no", "A: Anything else?"]
    assert texts(found) == [["Q: pick a queue", *turns], ["Q: fix login"]]


@pytest.mark.parametrize(
    "notice",
    [
        "<task-notification>\nb1\n</task-notification>\nFull transcript available at: /tmp/b1",
        "<agent-notification>\na3\n</agent-notification>",
        "<goal_context>\nCarry on.\n</goal_context>",
        "Operation stopped by hook: the branch is locked",
    ],
)
def test_a_programs_notice_is_no_request(chat, notice):
    work = ask(notice, "u2"), say("All passed.")
    assert texts(chat(ask("test it"), say("Running."), *work)) == [
        ["Q: test it", "A: Running.", "A: All passed."]
    ]
    assert texts(chat(*work)) == [["Q: [no request]", "A: All passed."]]
    assert chat(work[0]) == []


def test_work_that_no_ordinary_request_started(chat):
    goal = ask("<command-name>/goal</command-name><command-args>tidy up</command-args>")
    printed = ask("<local-command-stdout>Goal set</local-command-stdout>", "u2")
    assert texts(chat(goal, printed, say("Tidied."))) == [["Q: /goal tidy up", "A: Tidied."]]
    for start in (ask("So far…", isCompactSummary=True), ask("continue")):
        assert texts(chat(start, say("Tidied."))) == [["Q: [no request]", "A: Tidied."]]
    footer = "If you need specific details from before exiting plan mode, read: /tmp/a.jsonl"
    assert texts(chat(ask(f"Do this plan\n\n{footer}"))) == [["Q: Do this plan"]]


def test_a_failure_keeps_its_telling_lines_and_what_came_next(chat):
    broken = "compiling\ncart.go:3:1: undefined: Total\nFAIL\n"
    steps = [
        ask("make it build"),
        *(call("1", "Bash", command="go test ./..."), result("1", broken, failed=True)),
        *(call("2", "Bash", command="cat cart.go"), result("2", "error: only text in a file")),
        *(call("3", "Bash", command="go test ./... 2>&1 | tail"), result("3", broken)),
        *(call("4", "Edit", file_path="/shop/cart.go"), call("5", "Bash", command="go mod tidy")),
        call("6", "Bash", command="go test ./..."),
    ]
    failure = {"command": "go test ./...", "error": "cart.go:3:1: undefined: Total"}
    failure["then"] = ["edit cart.go", "go mod tidy"]
    for ending, cured in (([], False), ([result("6", "ok"), say("It builds.")], True)):
        failures = chat(*steps, *ending)[0]["data"]["failures"]
        assert (len(failures), failures[0]) == (2, failure | {"cured": cured})


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ('git add . && git commit -m "Cut it\n\nIt was \\"slow\\"."', 'Cut it\n\nIt was "slow".'),
        ("git commit -m \"$(cat <<'EOF'\nCut it\n\nCo-Authored-By: x\nEOF\n)\" && ls", "Cut it"),
        ("gh pr create --title 'Cut' --body-file - <<EOF\nIt was slow\nEOF", "Cut\n\nIt was slow"),
        ("git commit -m 'Cut it' && python -m 'other'\ncat >a <<EOF\nfile\nEOF", "Cut it"),
        ("cat >a <<EOF\nfile\nEOF", ""),
    ],
)
def test_what_an_agent_writes_for_people_through_a_command(chat, command, text):
    assert published_by(command) == text
    (found,) = chat(ask("ship it"), *(call(id_, "Bash", command=command) for id_ in "12"))
    assert found["text"] == "Q: ship it" + (text and f"\n\nA: {text}")


def test_codex(chat):
    def line(kind, **payload):
        return {"timestamp": iso(NOON), "type": kind, "payload": payload}

    def ran(id_, name, given, output):
        return [
            line("response_item", type="function_call", name=name, arguments=given, call_id=id_),
            line("response_item", type="function_call_output", output=output, call_id=id_),
        ]

    head = "Chunk ID: 1\nWall time: 1 seconds\nProcess"
    patch = "*** Begin Patch\n*** Update File: a.py\n*** End Patch"
    asked, answered = {"questions": [{"question": "Why?"}]}, {"answers": {"q": {"answers": ["CI"]}}}
    (found,) = chat(
        line("event_msg", type="task_started"),
        line("event_msg", type="user_message", message="lint it"),
        *ran("1", "exec_command", '{"cmd": "grep x a"}', f"{head} exited with code 1\nOutput:\n"),
        *ran("2", "exec_command", '{"cmd": "make"}', f"{head} running with session ID 7\n"),
        *ran("3", "apply_patch", patch, "patch rejected by user"),
        line("event_msg", type="user_message", message="leave the tests as they are, please"),
        *ran("4", "write_stdin", '{"session_id": 7}', f"{head} exited with code 2\nOutput:\nno cc"),
        *ran("5", "request_user_input", json.dumps(asked), json.dumps(answered)),
    )
    correction = "Q (correcting): leave the tests as they are, please"
    assert texts([found]) == [["Q: lint it", correction, "A: Why?", "Q: CI"]]
    assert (found["data"]["errors"], found["data"].get("files")) == (["no cc"], None)
    assert found["data"]["failures"][0]["command"] == "make"


def test_an_early_rollout_names_its_folder_in_a_message(chat):
    said = ("<environment_context>\n<cwd>/shop</cwd>\n</environment_context>", "rename the cart")
    (found,) = chat(
        {"id": "t", "timestamp": iso(NOON), "instructions": None},
        *({"type": "message", "role": "user", "content": [{"text": each}]} for each in said),
    )
    assert (found["text"], found["data"]["cwd"]) == ("Q: rename the cart", "/shop")


@pytest.mark.parametrize("again", ["", "-again"])
def test_gemini_keeps_what_compression_drops(chat, again):
    def message(id_, kind, text, **fields):
        return {"id": id_, "type": kind, "content": text, **fields}

    output = {"output": "Output: no cc\nExit Code: 2\nProcess Group PGID: 1"}
    ran = {"name": "run_shell_command", "args": {"command": "make"}}
    calls = [
        {"name": "write_file", "args": {"file_path": "/a"}, "status": "cancelled"},
        ran | {"result": [{"functionResponse": {"response": output}}]},
    ]
    shortened = [
        message("s", "user", "<state_snapshot>so far</state_snapshot>"),
        message("t", "gemini", "Got it. Thanks for the additional context!"),
        *(message(f"3{again}", "user", "second"), message(f"4{again}", "gemini", "Two.")),
    ]
    found = chat(
        {"sessionId": "g", "projectHash": "h"},
        *(message("1", "user", "first"), message("2", "gemini", "One.", toolCalls=calls)),
        *(message("3", "user", "second"), message("4", "gemini", "Two.")),
        {"$set": {"messages": shortened}},
        message("5", "gemini", "More."),
    )
    assert texts(found) == [["Q: first", "A: One."], ["Q: second", "A: Two.", "A: More."]]
    assert (found[0]["data"]["errors"], found[0]["data"].get("files")) == (["no cc"], None)


def test_cursor(tmp_path):
    def tool(name, given, **fields):
        return {"type": 2, "toolFormerData": {"name": name, "rawArgs": json.dumps(given), **fields}}

    answers = json.dumps({"answers": [{"questionId": "q", "freeformText": "by date"}]})
    rows = composer(
        "c",
        "plan it",
        tool("ask_question", {"questions": [{"prompt": "Sorted how?"}]}, result=answers),
        tool("create_plan", {"plan": "Sort first."}),
        {"type": 1, "text": "Build what the plan says", "isSimulatedMsg": True},
        tool("edit_file", {"target_file": "/a"}, userDecision="rejected"),
        "Stopped.",
    )
    (found,) = read(vscdb(tmp_path / "state.vscdb", chats=rows))
    turns = ["A: Sorted how?", "Q: by date", "A: Sort first.", "A: Stopped."]
    assert (texts([found]), found["data"].get("files")) == ([["Q: plan it", *turns]], None)


def test_copilot(chat):
    def ran(command, confirmed=True, **details):
        details["commandLine"] = {"original": command}
        kind = "toolInvocationSerialized"
        return {"kind": kind, "isConfirmed": confirmed, "toolSpecificData": details}

    response = [
        {"kind": "questionCarousel", "questions": [{"title": "Where?"}], "data": {"q": "staging"}},
        ran("rm -r build", {"type": 0}),
        ran("make", terminalCommandState={"exitCode": 2}, terminalCommandOutput={"text": "no cc"}),
    ]
    request = {"message": {"text": "deploy it"}, "response": response}
    (found,) = chat({"kind": 0, "v": {"requests": [request]}})
    assert texts([found]) == [["Q: deploy it", "A: Where?", "Q: staging"]]
    assert (found["data"]["commands"], found["data"]["errors"]) == (["make"], ["no cc"])


def test_claude_ai_has_artifacts_pastes_and_retries():
    def message(uuid, parent, text, *blocks, **fields):
        sender = "human" if uuid.startswith("h") else "assistant"
        content = [{"type": "text", "text": text}, *blocks]
        linked = {"uuid": uuid, "parent_message_uuid": parent}
        return {"sender": sender, "content": content, **linked, **fields}

    artifact = {"type": "tool_use", "name": "artifacts", "input": {"content": "Keep 35 days."}}
    attached = [
        {"file_name": "paste.txt", "extracted_content": "Why does it die?"},
        {"file_name": "ledger.csv", "extracted_content": "file_noise"},
    ]
    messages = [
        message("h1", None, "write a policy"),
        *(message("a0", "h1", "Thrown away."), message("a1", "h1", "Here.", artifact)),
        *(message("h2", "a1", "", attachments=attached), message("a2", "h2", "A timeout.")),
        message("a3", "h1", "Retried."),
    ]
    assert exported([{"uuid": "c", "chat_messages": messages}]) == [
        ["Q: write a policy", "A: Here.", "A: Keep 35 days.", "A: Retried."],
        ["Q: Why does it die?", "A: A timeout."],
    ]


def test_chatgpt_has_canvases_reports_and_citation_marks():
    def message(role, text, **fields):
        content = {"content_type": "text", "parts": [text]}
        return {"author": {"role": role}, "content": content, **fields}

    state = json.dumps({"report_message": message("assistant", "A report.")})
    messages = [
        message("user", "when do they ripen?"),
        message("assistant", "\ue203In May.\ue204 \ue200cite\ue202t\ue201\ue206 Pick【3†source】."),
        message("assistant", '{"content": "A canvas."}', recipient="canmore.create_textdoc"),
        message("tool", "output_noise", metadata={"chatgpt_sdk": {"widget_state": state}}),
    ]
    mapping = {str(n): {"parent": str(n - 1), "message": each} for n, each in enumerate(messages)}
    assert exported([{"id": "c", "mapping": mapping}]) == [
        ["Q: when do they ripen?", "A: In May. Pick.", "A: A canvas.", "A: A report."]
    ]
