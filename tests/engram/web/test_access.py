"""Who gets into the page, and what they may do there."""

import json
import os
import re
import socket
from urllib.parse import urlsplit

import pytest

from engram.web import sessions
from tests.browser import Visitor


def login_files(box):
    return list(box.folder.glob("engram-login-*"))


def trust_of(box, id_):
    return box.call("show", id=id_)["trust"]


def test_a_link_works_once_and_only_the_page_itself_can_use_its_session(box):
    (saved,) = box.save("the cache is in Redis", agent="codex")
    link = box.call("ui", person=True)["url"]
    assert link.startswith("http://127.0.0.1:")
    person = Visitor(link)
    assert "Redis" in person.first.html
    assert "script-src 'self';" in person.first.headers["Content-Security-Policy"]
    assert person.first.headers["Cache-Control"] == "no-store"
    (cookie,) = person.cookies.cookiejar
    assert cookie.has_nonstandard_attr("HttpOnly")
    assert cookie.path == urlsplit(person.root).path != "/"

    late = Visitor(link)
    assert (late.first.status, late.csrf) == (403, None)
    assert "engram ui" in late.first.html
    another = Visitor(box.call("ui", person=True)["url"])
    for stranger in (late, another):
        for page in (
            "",
            "review",
            "audit",
            "activity",
            "cycles",
            "health",
            "memory/" + saved["id"],
        ):
            reply = stranger.get(person.root + page)
            assert (reply.status, "Redis" in reply.html) == (403, False)
    assert late.get(person.root, headers={"Cookie": "engram=guess"}).status == 403
    assert late.post("/v1/search").status == 404

    assert person.get(headers={"Host": "rebound.example"}).status == 403
    other_port = {"Origin": "http://127.0.0.1:1"}
    assert person.post("do/confirm", other_port, id=saved["id"]).status == 403
    for token in ("", "é", another.csrf):
        assert person.post("do/confirm", id=saved["id"], csrf=token).status == 403
    assert person.get("do/confirm", id=saved["id"]).status == 405
    assert person.post("do/purge", id=saved["id"]).status == 404
    assert trust_of(box, saved["id"]) == "evidence"
    assert person.post("do/confirm", id=saved["id"]).status == 400  # it names no state
    assert person.press(person.get("review"), "Confirm").status == 200
    assert trust_of(box, saved["id"]) == "confirmed"

    assert person.post("out").texts("h1") == ["You are signed out"]
    assert (person.get().status, another.get().status) == (403, 200)
    assert not box.files_holding(link.rpartition("/")[2]) + box.files_holding(cookie.value)


def test_only_a_person_at_a_terminal_gets_a_link_that_can_rule(box):
    (saved,) = box.save("the cache is in Redis", agent="codex")

    def at_terminal(**env):
        return json.loads(box.at_terminal("engram", "ui", "--json", env=env).stdout)

    links = [box.json("ui"), at_terminal(CODEX_THREAD_ID="1"), box.call("ui", asker="user")]
    for link in links:
        onlooker = Visitor(link["url"])
        assert link["read_only"]
        assert onlooker.get("review").texts(".actions button") == ["Skip s"]
        assert "read-only" in onlooker.first.texts("header + .note")[0]
        assert onlooker.get(forgotten="on").status == 403
        assert onlooker.get(forgotten="on", q="redis").status == 403
        for action in ("confirm", "reject", "amend", "forget", "feedback"):
            reply = onlooker.post(f"do/{action}", id=saved["id"], text="mine", vote="wrong")
            assert (reply.status, "read-only" in reply.html) == (403, True)
    assert trust_of(box, saved["id"]) == "evidence"

    Visitor(at_terminal(CODEX_THREAD_ID="1")["url"]).get(q="redis", headers={"Engram-Glance": "1"})
    assert box.call("audit", agent="codex")["traces"][0]["query"] == "redis"

    opened = box.folder / "opened"
    browser = box.folder / "browser"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {opened}\n')
    browser.chmod(0o700)
    assert "read-only" in box.engram("ui", env={"BROWSER": str(browser)}).stderr
    assert not opened.exists()
    shown = box.at_terminal("engram", "ui", env={"BROWSER": str(browser)}).stdout
    (file,) = login_files(box)
    link = re.search(r"http://\S+", shown)[0]
    assert (opened.read_text(), file.stat().st_mode & 0o777) == (file.as_uri(), 0o600)
    assert link in file.read_text()
    assert link.rpartition("/")[2] not in file.name
    person = Visitor(link)
    person.press(person.get("review"), "Confirm")
    assert login_files(box) == []
    assert trust_of(box, saved["id"]) == "confirmed"


def test_no_login_file_outlives_its_link(box):
    box.at_terminal("engram", "ui", "--no-browser")
    box.call("ui", file=True)
    assert login_files(box) == []
    for ending in (["ui", "--close"], ["stop"]):
        box.call("ui", person=True, file=True)
        assert len(login_files(box)) == 1
        box.engram(*ending)
        assert login_files(box) == []

    left = box.call("ui", person=True, file=True)["file"]
    box.kill()
    users_own = box.folder / "engram-login-notes.html"
    users_own.touch()
    for path in (left, users_own):
        os.utime(path, (1, 1))
    box.engram("ui", "--close")
    assert login_files(box) == [users_own]


def test_the_port_can_be_chosen_and_closed(box):
    person = Visitor(box.call("ui", person=True)["url"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "cannot listen" in box.engram("ui", "--port", port, code=1).stderr
    assert person.get().status == 200
    assert urlsplit(box.call("ui", port=port)["url"]).port == port
    assert box.engram("ui", "--close").stdout == "closed\n"
    socket.create_server(("127.0.0.1", port)).close()
    box.call("ui", port=port)
    assert person.get(f"http://127.0.0.1:{port}{urlsplit(person.root).path}").status == 403


@pytest.mark.parametrize("followed", [False, True])
def test_links_and_sessions_expire(monkeypatch, followed):
    held, now = sessions.Sessions(), sessions.time.time()
    code = held.invite(person=True, asker="user")
    session = held.start(code) if followed else None
    assert held.in_use()
    later = now + 60 + (sessions.SESSION_SECONDS if followed else sessions.LINK_SECONDS)
    monkeypatch.setattr(sessions.time, "time", lambda: later)
    assert (held.find(session.path, session.cookie) if followed else held.start(code)) is None
    assert held.in_use()  # to say that it has expired
    later += sessions.LINGER_SECONDS
    assert not held.in_use()


def test_a_request_that_cannot_be_read_leaves_no_session_in_the_log(box):
    person = Visitor(box.call("ui", person=True)["url"])
    assert person.get(q="private words " * 1000).status == 400
    assert box.files_holding(urlsplit(person.root).path) == []
