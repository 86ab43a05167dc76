"""A token reads nothing that was forgotten or rejected, or has expired."""

import json

import pytest

from buffer import clock
from buffer.observation import draft
from engram.net import tokens
from tests.engram.daemon.test_network import begin, send, serving
from tests.sandbox import texts

HIDDEN = "zanzibar"


@pytest.fixture
def port(box):
    with serving(box, "--listen", "0") as number:
        yield number


@pytest.fixture
def token(box):
    return tokens.create(box.home, "laptop", read_only=False)["token"]


def write(box, text, trust="evidence", expires=None, **fields):
    event = draft({"text": text, **fields}, box.home, source="test", trust=trust)
    event["body"] |= {"expires": expires} if expires else {}
    return box.call("drafts", drafts=[event])["results"][0]["id"]


def stream(port, token):
    with begin(port, "/v1/events?follow=0", token=token) as response:
        return [json.loads(line) for line in response]


def test_no_read_gives_hidden_text_and_the_rest_is_still_served(box, port, token):
    text, fields = f"word {HIDDEN}", {"why": HIDDEN, "tags": [HIDDEN]}
    past = write(box, f"{text} one", key="anew", **fields)
    old = write(box, "word of old")
    lapsing = write(box, f"{text} before its end")
    dropped = write(box, f"{text} to do", kind="task", due="tomorrow")
    then = clock.now()
    box.call("forget", id=dropped)
    forgotten = write(box, f"{text} two", key="anew", **fields)
    box.call("feedback", id=forgotten, vote="stale", note=f"see {HIDDEN}")
    box.call("forget", id=forgotten)
    write(box, "word anew", key="anew")
    kept = write(box, "word of today", "confirmed", replaces=old)
    box.call("feedback", id=kept, vote="useful", note="a fair note")
    rejected = write(box, text, replaces=kept, **fields)
    box.call("reject", id=rejected, person=True)
    task = write(box, text, "confirmed", kind="task")
    tick = box.call("done", id=task, asker="agent")["id"]
    box.call("forget", id=task, person=True)
    expired = write(box, text, replaces=lapsing, expires=clock.now(), **fields)

    hidden = (past, forgotten, rejected, task, tick, lapsing, expired)
    others = {"show": {"around": True}, "feedback": {"vote": "stale"}}
    for name in ("show", "history", "similar", "done", "feedback", "restore"):
        for id_ in hidden:
            answer = send(port, f"/v1/{name}", {"id": id_, **others.get(name, {})}, token)
            assert HIDDEN not in str(answer), (name, hidden.index(id_))
            assert "unknown parameter" not in str(answer)
    for id_ in hidden:
        assert send(port, "/v1/observations", {"text": "x", "replaces": id_}, token)[0] == 404
    reads = {"search": {"query": "word"}, "recent": {}, "timeline": {}}
    for name, params in [
        *reads.items(),
        *((name, params | {"as_of": then}) for name, params in reads.items()),
        ("context", {}),
        ("agenda", {"text": True}),
        ("brief", {"text": True}),
    ]:
        status, answer = send(port, f"/v1/{name}", params, token)
        assert (status, HIDDEN in str(answer)) == (200, False), (name, params)
    assert send(port, "/v1/agenda", {"text": True, "as_of": then}, token)[0] == 400
    asked = {"query": HIDDEN, "as_of": then}
    assert send(port, "/v1/search", asked, token)[1]["verdict"] == "none"
    call = {"name": "show", "arguments": {"id": rejected}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    json_headers = {"Accept": "application/json", "Content_Type": "application/json"}
    assert "rejected" in str(answer := send(port, "/mcp", request, token, **json_headers))
    assert HIDDEN not in str(answer)

    events = stream(port, token)
    own = [json.loads(line) for line in box.http("GET", "/v1/events?follow=0")[1].splitlines()]
    assert HIDDEN not in str(events)
    assert [each["id"] for each in events] == [each["id"] for each in own][: len(events)]
    assert {each["id"] for each in events if each["body"].get("withheld")} > set(hidden)
    history = send(port, "/v1/history", {"id": kept}, token)[1]
    for answer in (events, history):
        assert all(each in str(answer) for each in ("word of old", "word of today", "a fair note"))
    assert texts(send(port, "/v1/recent", {"as_of": then}, token)[1]) == ["word of old"]
    assert HIDDEN in str(box.call("history", id=forgotten))  # its owner still sees it


def test_a_token_restores_only_what_it_forgot_itself(box, port, token):
    theirs, its_own = write(box, HIDDEN), write(box, "mine")
    box.call("forget", id=theirs)
    send(port, "/v1/forget", {"id": its_own}, token)
    assert send(port, "/v1/restore", {"id": theirs}, token)[0] == 403
    assert send(port, "/v1/restore", {"id": its_own}, token)[0] == 200
    assert [each["body"].get("text") for each in stream(port, token)[:2]] == [None, "mine"]


def test_a_token_gets_no_fingerprint_of_a_redacted_secret(box, port, token):
    box.call("redact", secret=HIDDEN)
    assert [each["body"] for each in stream(port, token)] == [
        {"trust": "evidence", "withheld": True}
    ]
