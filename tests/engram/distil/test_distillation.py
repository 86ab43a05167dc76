import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from buffer.errors import EngramError, Refused
from engram.features.distil.queue import Queue
from engram.features.distil.settings import read_settings
from engram.recall.model import ModelSettings
from engram.recall.server_model import ServerModel
from tests.engram.distil.chat_server import ChatServer, completion
from tests.sandbox import WORDS_ONLY, eventually, texts

POOL = "Why does checkout time out? The zanzibar connection pool was capped at 5."
PORT = "Which port does staging use? Staging listens on 5433 behind the bouncer."
POOL_NOTE = {"type": "root_cause", "text": "The zanzibar connection pool was capped at 5."}
PORT_NOTE = {"type": "fact", "text": "Staging listens on port 5433."}


@pytest.fixture
def make_server():
    made = []

    def make():
        made.append(ChatServer())
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def server(box, make_server):
    server = make_server()
    server.notes = [POOL_NOTE, PORT_NOTE]
    configure(box, url=f"{server.url}/v1/")
    return server


def configure(box, **settings):
    lines = [
        f"{name} = {json.dumps(value)}" for name, value in ({"model": "tiny"} | settings).items()
    ]
    box.configure("\n".join([WORDS_ONLY, "[distillation]", *lines]))


def converse(box, *said, **fields):
    fields = {
        "kind": "exchange",
        "thread": "chat-1",
        "project": "shop",
        "at": "2026-05-08",
    } | fields
    saved = box.save(*({"text": text, **fields} for text in said))
    return [each["id"] for each in saved]


def notes(box):
    return box.call("recent", source="distillation", limit=100)["hits"]


def test_a_finished_conversation_becomes_linked_evidence_by_itself(box, server):
    server.notes.append({"type": "decision", "text": "We will rewrite everything in Haskell."})
    pool, port = converse(box, POOL, PORT)
    converse(box, "Is this conversation still going on?", thread="chat-2", at=None)
    box.start()
    eventually(lambda: box.call("status")["distil"]["distilled"])

    found = {note["text"]: note for note in notes(box)}
    assert found.keys() == {POOL_NOTE["text"], PORT_NOTE["text"]}
    cause = found[POOL_NOTE["text"]]
    assert (cause["trust"], cause["project"], cause["thread"]) == ("evidence", "shop", "chat-1")
    assert (cause["kind"], cause["tags"]) == ("fact", ["root_cause"])
    assert cause["data"] == {"derived_from": [pool], "distilled_by": "tiny"}
    assert found[PORT_NOTE["text"]]["data"]["derived_from"] == [port]
    assert sorted(*server.prompts) == [PORT, POOL]
    box.kill()
    state = box.json("status")["distil"]
    assert (state["notes"], state["pending"], state["dropped"]["grounding"]) == (2, 1, 1)
    assert "2 notes from 2 exchanges, 1 dropped" in box.engram("status").stdout


def test_a_job_survives_a_kill_blocks_no_request_and_is_done_once(box, server):
    converse(box, POOL, PORT)
    server.may_answer.clear()
    box.start()
    eventually(lambda: server.prompts)
    assert box.call("observations", text="written meanwhile")["status"] == "stored"
    assert box.call("drain")["memories"] == 3
    assert texts(box.call("search", query="meanwhile")) == ["written meanwhile"]
    box.kill()
    server.may_answer.set()

    assert box.json("distil")["notes"] == 2
    box.call("distil")
    box.kill()
    for path in box.path.glob("distillation.db*"):  # as if it died before it could tick the job off
        path.unlink()
    assert box.call("distil")["pending"] == 0
    assert (len(server.prompts), len(notes(box))) == (2, 2)


def test_a_conversation_that_goes_on_is_continued_without_repeats(box, server):
    converse(box, POOL)
    box.call("distil")
    box.call("forget", id=notes(box)[0]["id"])
    later = f"{PORT} As before, the zanzibar connection pool was capped at 5."
    converse(box, later)
    assert box.call("distil")["dropped"]["repeat"] == 1
    assert server.prompts == [[POOL], [later]]
    assert [note["text"] for note in notes(box)] == [PORT_NOTE["text"]]


def test_purging_a_source_purges_its_notes_alone(box, server):
    pool, _ = converse(box, POOL, PORT)
    box.call("distil")
    box.call("purge", id=pool)
    box.call("distil")
    assert [note["text"] for note in notes(box)] == [PORT_NOTE["text"]]
    assert box.files_holding("zanzibar") == []


def test_a_source_purged_while_the_model_works_leaves_no_note(box, server):
    pool, _ = converse(box, POOL, PORT)
    server.may_answer.clear()
    box.start()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(box.call, "distil")
        eventually(lambda: server.prompts)
        box.call("purge", id=pool)
        server.may_answer.set()
        running.result()
    assert server.prompts[1:] == [[PORT]]
    assert [note["text"] for note in notes(box)] == [PORT_NOTE["text"]]
    assert box.files_holding("zanzibar") == []


def test_notes_keep_the_scope_and_life_of_their_sources(box, server):
    converse(box, POOL, project=None, ttl="1d")
    box.call("forget", id=converse(box, PORT, thread="chat-2")[0])
    box.call("distil")
    assert server.prompts == [[POOL]]
    assert "expires" in notes(box)[0]
    assert box.call("search", query="zanzibar", here={"name": "shop"})["hits"] == []


def test_a_failing_prompt_is_visible_holds_up_no_other_and_is_tried_again(box, server):
    healthy = server.reply
    too_long = 400, {"error": {"message": "context size exceeded"}}
    server.reply = lambda exchanges: too_long if POOL in exchanges else healthy(exchanges)
    converse(box, POOL, at="2026-05-09")
    converse(box, PORT, thread="chat-2")
    assert "400: context size exceeded" in box.engram("distil", code=1).stderr
    with pytest.raises(EngramError, match="context size"):
        box.call("distil")
    status = box.call("status")
    assert (status["health"], status["distil"]["failed"], len(notes(box))) == ("degraded", 1, 1)

    server.reply = lambda exchanges: completion("I am not JSON")
    assert box.call("distil")["dropped"]["schema"] == 1
    assert box.call("status")["health"] == "ok"


@pytest.mark.parametrize(
    ("content", "reason", "cause"),
    [
        ("", "length", "cap of 2,048 tokens"),
        (json.dumps({"notes": [POOL_NOTE]}), "length", "cap of 2,048 tokens"),
        (None, "content_filter", "stopped: content_filter"),
        ('{"notes": []}', "abort", "stopped: abort"),
        (None, "stop", "empty"),
        ("<think>First, the pool", None, "broke off"),
        ('{"notes": [{"type": "fact", "text": "The"}', None, "broke off"),
    ],
)
def test_an_unfinished_reply_leaves_its_exchange_waiting(box, server, content, reason, cause):
    healthy, server.reply = server.reply, lambda exchanges: completion(content, reason)
    converse(box, POOL, at=None)
    with pytest.raises(EngramError, match=cause):
        box.call("distil")
    box.kill()
    status = box.call("status")
    assert (status["distil"]["pending"], status["distil"]["distilled"], notes(box)) == (1, 0, [])
    assert "cut off, filtered or empty" in str(status["problems"])
    server.reply = healthy
    assert box.call("distil")["notes"] == 1
    assert box.call("status")["health"] == "ok"


def test_a_reply_that_is_always_cut_gets_more_room_and_is_then_set_aside(box, server, monkeypatch):
    healthy = server.reply
    server.reply = lambda said: completion("", "length") if POOL in said else healthy(said)
    converse(box, POOL, PORT, at=None)
    for _ in range(3):
        with pytest.raises(EngramError, match="cap of"):
            box.call("distil")
    asked = zip(server.prompts, server.bodies, strict=True)
    assert [body["max_tokens"] for said, body in asked if POOL in said] == [2048, 4096, 8192]
    assert [note["text"] for note in notes(box)] == [PORT_NOTE["text"]]
    assert "1 set aside" in str(box.call("status")["problems"])
    with monkeypatch.context() as patch:
        next_year = time.time() + 365 * 86_400
        patch.setattr(time, "time", lambda: next_year)
        assert Queue(box.home).next_job(next_year).ids == []
    server.reply = healthy
    assert box.call("distil")["pending"] == 0


def test_a_thinking_model_is_asked_not_to_if_it_can_be(box, server):
    healthy, refusal = server.reply, (400, {"error": "invalid think value"})
    server.shown = 200, {"capabilities": ["completion", "thinking"]}
    server.reply = lambda said: refusal if len(server.prompts) == 1 else healthy(said)
    converse(box, POOL)
    assert box.call("distil")["notes"] == 1
    assert [body.get("reasoning_effort") for body in server.bodies] == ["none", None]


def test_no_text_goes_to_a_server_that_fails_to_say_where_its_model_runs(box, server):
    converse(box, POOL)
    for server.shown in [(401, {}), (403, {}), (429, {}), (503, {}), (200, "garbled")]:
        with pytest.raises(EngramError, match="cannot tell whether tiny runs locally"):
            box.call("distil")
        with pytest.raises(EngramError, match="cannot tell whether tiny runs locally"):
            ServerModel(ModelSettings(model="tiny", url=server.url))
    assert {path for path, _ in server.requests} == {"/api/show"}


def test_nothing_is_lost_while_the_server_is_down(box, server, make_server):
    server.close()
    converse(box, POOL)
    with pytest.raises(EngramError, match="cannot be reached"):
        box.call("distil")
    assert "cannot be reached" in box.call("status")["problems"][0]["problem"]
    back = make_server()
    back.notes = [POOL_NOTE]
    configure(box, url=back.url, api_key="letmein")
    assert box.call("distil")["notes"] == 1
    assert back.requests[-1] == ("/v1/chat/completions", "Bearer letmein")


def test_text_goes_through_no_proxy_redirect_or_cloud_relay(box, server, make_server, monkeypatch):
    elsewhere = make_server()
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    converse(box, POOL)
    server.shown = 200, {"remote_host": elsewhere.url, "remote_model": "big"}
    with pytest.raises(EngramError, match="routed to a cloud"):
        box.call("distil")
    server.shown = 500, {"error": "it cannot tell"}
    with pytest.raises(EngramError, match="it cannot tell"):
        box.call("distil")
    server.shown, server.redirect_to = (200, {}), elsewhere.url
    with pytest.raises(EngramError, match="redirect"):
        box.call("distil")
    configure(box, url=server.url, model="big:120b-cloud", allow_remote=True)
    with pytest.raises(Refused, match="routed to a cloud"):
        box.call("distil")
    assert "routed to a cloud" in str(box.call("status")["problems"])
    assert (server.prompts, elsewhere.requests) == ([], [])


@pytest.mark.parametrize("host", ["192.0.2.7", "gpu.example", "127.0.0.1.example", "0.0.0.0"])
def test_another_machine_needs_permission(box, host):
    """Only the settings are read here: no daemon runs, so nothing is sent."""
    configure(box, url=f"http://{host}:11434")
    with pytest.raises(Refused, match="allow_remote"):
        read_settings(box.home)
    configure(box, url=f"http://{host}:11434", allow_remote="yes")
    with pytest.raises(Refused, match="allow_remote"):
        read_settings(box.home)
    configure(box, url=f"http://{host}:11434", allow_remote=True)
    assert read_settings(box.home).url == f"http://{host}:11434"


def test_without_a_model_it_is_off(box):
    converse(box, POOL)
    assert "no chat model is set" in box.engram("distil", code=1).stderr
    status = box.call("drain")
    assert (status["health"], "distil" in status) == ("ok", False)
    assert not (box.path / "distillation.db").exists()
