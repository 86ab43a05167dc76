"""One chat as each agent writes it: a refused edit, an edit, a failed command, and an answer."""

import json

from tests.scanners.histories import NOON, database, iso, lines, write

ASK, ANSWER, ERROR, REASON = "Sort the imports", "Sorted.", "fatal: no rule", "Leave a.py alone"
CWD, AT, MS = "/work/shop", iso(NOON), NOON * 1000
CALLS = [("1", "edit", {"path": "a.py"}), ("2", "edit", {"path": "b.py"})]
CALLS += [("3", "shell", {"command": "make"})]
USES = [{"type": "tool_use", "id": i, "name": name, "input": given} for i, name, given in CALLS]
TASK = ".config/Code/User/globalStorage/{}/tasks/7/ui_messages.json"


def text(words):
    return [{"type": "text", "text": words}]


def event(kind, **data):
    return {"type": kind, "id": kind, "timestamp": AT, "data": data}


def qwen(kind, *parts, **fields):
    line = {"uuid": str(fields), "sessionId": "s", "timestamp": AT, "type": kind, "cwd": CWD}
    return line | {"message": {"parts": list(parts)}} | fields


def response(call, **told):
    return {"functionResponse": {"id": call, "response": told}}


def kiro(kind, *blocks):
    return {"kind": kind, "data": {"content": [{"kind": k, "data": d} for k, d in blocks]}}


def kiro_turn(kind, content, said="", calls=()):
    place = {"env_state": {"current_working_directory": CWD}}
    uses = [{"id": i, "name": name, "args": given} for i, name, given in calls]
    user = {"content": {kind: content}, "env_context": place, "timestamp": AT}
    return {"user": user, "assistant": {"ToolUse": {"content": said, "tool_uses": uses}}}


def shown(*messages):
    return [
        {
            "ts": MS + n,
            "type": how,
            how: kind,
            "text": said if type(said) is str else json.dumps(said),
        }
        for n, (how, kind, said) in enumerate(messages)
    ]


def sent(request):
    return "say", "api_req_started", {"request": request}


def entry(role, content, **fields):
    message = {"role": role, "content": content} | fields
    return {"type": "message", "id": role, "timestamp": AT, "message": message}


def result(call, content, failed=False):
    return {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": failed}


def loop(kind, **fields):
    return {"type": "context.append_loop_event", "time": MS, "event": {"type": kind} | fields}


def kimi_message(words, origin):
    message = {"role": "user", "content": text(words), "origin": {"kind": origin}}
    return {"type": "context.append_message", "time": MS, "message": message}


def goose(role, content):
    return {"role": role, "created": NOON, "content": content}


def goose_result(call, words, failed):
    value = {"content": text(words), "isError": failed}
    return {"type": "toolResponse", "id": call, "toolResult": {"value": value}}


def pi(request):
    uses = [{"type": "toolCall", "id": i, "name": name, "arguments": a} for i, name, a in CALLS]
    return [
        {"type": "session", "id": "s", "timestamp": AT, "cwd": CWD},
        entry("user", text(request)),
        entry("assistant", uses),
        entry("toolResult", text(""), toolCallId="1", isError=True),
        entry("toolResult", text(f"{ERROR}\nCommand exited with code 2"), toolCallId="3"),
        entry("assistant", text(ANSWER)),
    ]


EVENTS = [
    event("session.start", sessionId="s", context={"cwd": CWD}),
    event("user.message", content=ASK),
    event("user.message", content="A skill", source="skill-pdf"),
    *(event("tool.execution_start", toolCallId=i, toolName=n, arguments=a) for i, n, a in CALLS),
    event("permission.completed", toolCallId="1", result={"kind": "denied", "feedback": REASON}),
    event("tool.execution_complete", toolCallId="3", result={"content": f"{ERROR}\nExit code: 2"}),
    event("assistant.message", content=ANSWER),
]
SHOWN = shown(
    ("say", "text", ASK),
    sent(f"<environment_details>\n# Current Working Directory ({CWD}) Files"),
    ("ask", "tool", {"tool": "editedExistingFile", "path": "a.py"}),
    ("say", "user_feedback", REASON),
    sent("[replace_in_file for 'a.py'] Result:\nThe user denied this operation."),
    ("ask", "tool", {"tool": "appliedDiff", "path": "b.py"}),
    sent("[replace_in_file for 'b.py'] Result:\nSaved."),
    ("ask", "command", "make"),
    sent(f"[execute_command for 'make'] Result:\nExit code: 2\n{ERROR}"),
    ("say", "completion_result", ANSWER),
)
GOOSE = [
    goose("user", text(ASK)),
    goose(
        "assistant",
        [
            {"type": "toolRequest", "id": i, "toolCall": {"value": {"name": n, "arguments": a}}}
            for i, n, a in CALLS
        ],
    ),
    goose("user", [goose_result("1", "The user has declined to run this tool.", False)]),
    goose("user", [goose_result("3", ERROR, True)]),
    goose("assistant", text(ANSWER)),
]
KIRO_STATE = {
    "conversation_id": "s",
    "history": [
        kiro_turn("Prompt", {"prompt": ASK}, calls=CALLS[:1]),
        kiro_turn(
            "CancelledToolUses",
            {"prompt": REASON, "tool_use_results": [{"tool_use_id": "1", "content": []}]},
            calls=CALLS[1:],
        ),
        kiro_turn(
            "ToolUseResults",
            {
                "tool_use_results": [
                    {
                        "tool_use_id": "3",
                        "status": "Success",
                        "content": [{"Json": {"exit_status": "2", "stderr": ERROR}}],
                    }
                ]
            },
            ANSWER,
        ),
    ],
}
AIDER = f"""
# aider chat started at 2026-05-28 10:00:00

> Aider v0.86.2__

#### /add b.py__
> Added b.py to the chat__

#### /architect {ASK}__

#### {ASK}__

{ANSWER}

#### {ANSWER}__

b.py
```python
<<<<<<< SEARCH
import b, a
=======
import a, b
>>>>>>> REPLACE
```

> Applied edit to b.py__
> Running make__
> litellm.APIError: {ERROR}__
""".replace("__", "  ")
# By where they are kept: each one's source, and its lines, or the one value of its file or row.
CHATS = {
    ".copilot/session-state/s/events.jsonl": ("copilot-cli", EVENTS),
    ".qwen/projects/p/chats/s.jsonl": (
        "qwen-code",
        [
            qwen("user", {"text": ASK}, {"text": "<qwen:user-prompt-submit-context>A hook"}),
            qwen(
                "assistant",
                *({"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in CALLS),
            ),
            qwen("tool_result", response("1"), toolCallResult={"status": "cancelled"}),
            qwen("user", {"text": REASON}, subtype="mid_turn_user_message"),
            qwen("user", {"text": "A task ended"}, subtype="notification"),
            qwen("tool_result", response("3", output=f"{ERROR}\nError: (none)\nExit Code: 2")),
            qwen("assistant", {"text": "Hm", "thought": True}, {"text": ANSWER}),
        ],
    ),
    ".kiro/sessions/cli/s.jsonl": (
        "kiro",
        [
            kiro("Prompt", ("text", ASK)),
            kiro("AssistantMessage", *(("toolUse", u | {"toolUseId": u["id"]}) for u in USES)),
            *(
                kiro(
                    "ToolResults", ("toolResult", {"toolUseId": i, "status": "error", "content": c})
                )
                for i, c in (("1", []), ("3", [{"data": ERROR}]))
            ),
            kiro("AssistantMessage", ("text", ANSWER)),
        ],
    ),
    ".local/share/kiro-cli/data.sqlite3": ("kiro", [KIRO_STATE]),
    TASK.format("saoudrizwan.claude-dev"): ("cline", [SHOWN]),
    TASK.format("rooveterinaryinc.roo-cline"): ("roo", [SHOWN]),
    TASK.format("kilocode.kilo-code"): ("kilo", [SHOWN]),
    ".cline/data/sessions/s/s.messages.json": (
        "cline",
        [
            {"version": 1, "updated_at": AT, "sessionId": "s"}
            | {
                "messages": [
                    {"role": "user", "content": text(f'<user_input mode="act">{ASK}</user_input>')},
                    {"role": "assistant", "content": USES[:2]},
                    {"role": "assistant", "content": [USES[2] | {"input": {"commands": ["make"]}}]},
                    {"role": "user", "content": [result("1", "", True)]},
                    {
                        "role": "user",
                        "content": [result("3", [{"success": False, "error": ERROR}])],
                    },
                    {"role": "assistant", "content": text(ANSWER)},
                ]
            }
        ],
    ),
    ".local/share/zed/threads/threads.db": (
        "zed",
        [
            {"User": {"content": [{"Text": ASK}]}},
            {
                "Agent": {
                    "content": [*({"ToolUse": use} for use in USES), {"Text": ANSWER}],
                    "tool_results": {
                        "1": result("1", {"Text": "Permission to run tool denied by user"}, True),
                        "3": result("3", [{"Text": f"{ERROR}\nExit code: 2"}]),
                    },
                }
            },
        ],
    ),
    ".local/share/goose/sessions/sessions.db": ("goose", GOOSE),
    ".local/share/goose/sessions/t.jsonl": (
        "goose",
        [{"working_dir": CWD, "message_count": 5}, *GOOSE],
    ),
    ".continue/sessions/s.json": (
        "continue",
        [
            {"sessionId": "s", "workspaceDirectory": f"file://{CWD}"}
            | {
                "history": [
                    {"message": {"role": "user", "content": text(ASK)}},
                    {
                        "message": {"role": "assistant", "content": ANSWER},
                        "toolCallStates": [
                            {"toolCallId": i, "toolCall": {"function": {"name": n, "arguments": a}}}
                            | {"status": status, "output": [{"content": ERROR}]}
                            for (i, n, a), status in zip(
                                CALLS, ("canceled", "done", "errored"), strict=True
                            )
                        ],
                    },
                ]
            }
        ],
    ),
    ".factory/sessions/p/s.jsonl": (
        "droid",
        [
            {"type": "session_start", "id": "s", "cwd": CWD},
            entry("user", text(ASK) + text(f"Contents of {CWD}/c.py (lines 1-2 of 2):\nimport a")),
            entry("assistant", USES),
            entry(
                "user", [result("1", "Tool execution cancelled by user"), result("3", ERROR, True)]
            ),
            entry("assistant", text(ANSWER)),
        ],
    ),
    ".local/share/amp/threads/T-1.json": (
        "amp",
        [
            {"v": 1, "id": "T-1", "created": MS, "env": {"initial": {"trees": [{"uri": CWD}]}}}
            | {
                "messages": [
                    {"role": "user", "content": text(ASK)},
                    {"role": "assistant", "content": USES},
                    *(
                        {
                            "role": "user",
                            "content": [{"type": "tool_result", "toolUseID": i, "run": run}],
                        }
                        for i, run in (
                            ("1", {"status": "rejected-by-user"}),
                            ("3", {"status": "done", "result": {"output": ERROR, "exitCode": 2}}),
                        )
                    ),
                    {"role": "assistant", "content": text(ANSWER)},
                ]
            }
        ],
    ),
    ".pi/agent/sessions/p/s.jsonl": ("pi", pi(f'<file name="c.py">import a</file>\n{ASK}')),
    ".openclaw/agents/main/agent/openclaw-agent.sqlite": (
        "openclaw",
        pi(f"Sender (untrusted metadata):\n```json\n{{}}\n```\n\n[Thu 2026-05-28 10:00 UTC] {ASK}"),
    ),
    ".kimi-code/sessions/w/s/agents/main/wire.jsonl": (
        "kimi-code",
        [
            {"type": "metadata", "protocol_version": "1.4", "created_at": MS},
            kimi_message(ASK, "user"),
            kimi_message("A reminder", "injection"),
            *(loop("tool.call", toolCallId=i, name=n, args=a) for i, n, a in CALLS),
            loop(
                "tool.result",
                toolCallId="1",
                result={"output": f'Tool "Edit" was not run because of a no. Reason: {REASON}'},
            ),
            loop("tool.result", toolCallId="3", result={"output": ERROR, "isError": True}),
            loop("content.part", part=text(ANSWER)[0]),
        ],
    ),
    ".aider.chat.history.md": ("aider", [AIDER]),
}


def put(path, values):
    """In the form that its name stands for."""
    path.unlink(missing_ok=True)
    dumped = [json.dumps(value) for value in values]
    if path.name == "threads.db":
        try:
            from compression import zstd
        except ImportError:
            from backports import zstd
        packed = zstd.compress(json.dumps({"messages": values}).encode())
        schema = "CREATE TABLE threads (id, updated_at, data_type, data, folder_paths)"
        return database(path, schema, threads=[("s", AT, "zstd", packed, CWD)])
    if path.name == "data.sqlite3":
        schema = "CREATE TABLE conversations_v2 (conversation_id, value, updated_at)"
        return database(path, schema, conversations_v2=[("s", dumped[0], MS)])
    if path.name == "openclaw-agent.sqlite":
        schema = "CREATE TABLE transcript_events (session_id, seq, event_json)"
        return database(path, schema, transcript_events=[("s", *row) for row in enumerate(dumped)])
    if path.name == "sessions.db":
        schema = "CREATE TABLE sessions (id, working_dir);"
        schema += "CREATE TABLE messages (id, session_id, role, created_timestamp, content_json)"
        rows = [
            (n, "s", str(one.get("role")), NOON, json.dumps(one.get("content")))
            for n, one in enumerate(values)
            if isinstance(one, dict)
        ]
        return database(path, schema, sessions=[("s", CWD)], messages=rows)
    if path.suffix == ".md":
        return write(path, str(values[0]).encode(errors="replace"))
    return write(path, lines(*values))
