"""A ruling names the state that was shown, and an edit covers every field that it vouches for."""

import pytest

from buffer.errors import Conflict, Refused


def rule(box, operation, id_, **params):
    return box.call(operation, id=id_, person=True, **params)


def test_every_ruling_is_refused_after_any_change_but_praise(box):
    changes = [
        lambda id_: box.save({"text": "unseen", "replaces": id_}, agent="codex"),
        lambda id_: box.call("feedback", id=id_, vote="wrong", asker="cursor"),
        lambda id_: rule(box, "reject", id_),
        lambda id_: rule(box, "forget", id_),
    ]
    rulings = {"amend": {"text": "mine"}, "feedback": {"vote": "stale"}}
    for change in changes:
        (saved,) = box.save("use yarn", agent="codex")
        seen = box.call("history", id=saved["id"])["seen"]
        change(saved["id"])
        before = len(box.events())
        for operation in ("confirm", "reject", "amend", "forget", "restore", "feedback"):
            with pytest.raises(Conflict, match="changed since it was shown"):
                rule(box, operation, saved["id"], seen=seen, **rulings.get(operation, {}))
        assert len(box.events()) == before

    (old,) = box.save("port 5432", trust="confirmed")
    box.save({"text": "port 5433", "replaces": old["id"]}, agent="codex")
    (item,) = box.call("review", kind="note", limit=1)["items"]
    assert item["reason"] == "replace"
    box.save({"text": "port 6000", "replaces": old["id"]}, trust="confirmed")
    with pytest.raises(Conflict):
        rule(box, "confirm", item["id"], seen=item["seen"])
    seen = box.call("history", id=item["id"])["seen"]
    box.call("feedback", id=box.call("show", id=old["id"])["id"], vote="useful", asker="cursor")
    assert rule(box, "confirm", item["id"], seen=seen)["status"] == "confirmed"


def test_an_edit_reaches_reasons_tags_and_dates_and_must_change_something(box):
    decision = {"text": "Use Mongo", "kind": "decision", "why": "web scale", "rejected": "SQL"}
    task = {"text": "water plants", "due": "2031-01-07", "every": "1w", "tags": ["home"]}
    decision, task = (each["id"] for each in box.save(decision, task, agent="codex"))

    def edited(id_, text, **params):
        return box.call("show", id=rule(box, "amend", id_, text=text, **params)["id"])

    now = edited(decision, "Use Postgres", why="we need joins")
    assert now["data"] == {"why": "we need joins", "rejected": ["SQL"]}
    now = edited(
        now["id"], now["text"], tags=["db"], data={"rejected": [], "why": "password=Hunter2x9"}
    )
    assert (now["tags"], list(now["data"])) == (["db"], ["why"])
    assert box.files_holding("Hunter2x9") == []

    with pytest.raises(Refused, match="same as before"):
        edited(task, "water plants\r\n", tags=["home"], data={"due": "7 Jan 2031"})
    now = edited(task, "water plants", data={"due": "9 Jan 2031"})
    assert (now["data"], now["tags"]) == ({"due": "2031-01-09", "every": "1w"}, ["home"])
    now = edited(now["id"], "water plants", data={"due": ""}, tags=[])
    assert (now["data"], now["tags"]) == ({}, [])


def test_an_authors_queue_has_its_proposals_and_skips_hold_while_it_changes(box):
    (mine,) = box.save("back up daily", trust="confirmed")
    box.call("forget", id=mine["id"], asker="Cursor")
    box.save("use yarn", agent="codex")
    queue = box.call("review", agent="cursor")
    assert [item["reason"] for item in queue["items"]] == ["forget"]
    assert (queue["total"], {"codex", "cursor"} <= set(queue["authors"])) == (1, True)

    box.save({"text": "be brief", "kind": "preference"}, agent="codex")
    queue = box.call("review", skipped=[queue["items"][0]["version"], "gone"])
    assert [item["memory"]["text"] for item in queue["items"]] == ["be brief", "use yarn"]
    assert (queue["total"], len(queue["skipped"])) == (3, 1)


def test_the_walk_shows_an_item_again_if_it_changed_under_an_edit(box):
    (saved,) = box.save("use yarn", agent="codex")
    editor = box.folder / "editor"
    editor.write_text(
        f"#!/bin/sh\nengram feedback {saved['id']} wrong --note meanwhile >/dev/null\n"
        'echo "use npm" > "$1"\n'
    )
    editor.chmod(0o700)
    keys = [("[q]uit", "e"), ("Why?", "\n"), ("[q]uit", "q")]
    shown = box.at_terminal("engram", "review", keys=keys, env={"EDITOR": str(editor)}).stdout
    assert "meanwhile" in shown.partition("changed since it was shown")[2]
    assert box.call("show", id=saved["id"])["text"] == "use yarn"
