"""Texts that an app splits, rich messages and checklists, and answers to what is not saved."""

import time

import pytest

from emitters.telegram import plain
from tests.telegram_phone import GROUP, GUEST, OWNER, STRANGER, said

PHOTO = [{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}]
SECRET = "zanzibar " * 1000


def split(text):
    return [text[at : at + 4096] for at in range(0, len(text), 4096)]


def send_all(phone, parts, *where):
    messages = [phone.message(part, *where) for part in parts]
    return messages, [said(phone.exchange(message=message)) for message in messages]


def test_a_span_runs_over_parts_restarts_edits_and_replies(phone):
    first, *rest = split(f"Before <private>{SECRET}</private> after #kept")
    assert "span is open" in phone.say(first)
    phone.kill()
    phone.start()
    (middle, last), answers = send_all(phone, rest)
    assert "Nothing was saved" in answers[0]
    assert all("rest of a split text" in answer for answer in answers)
    assert "Saved note" in phone.say("An ordinary note")

    assert "split text" in said(phone.edit(middle, "zanzibar, shorter"))
    assert "Nothing was saved" in phone.say("/decide", reply_to_message=middle)
    assert "Updated" in said(phone.edit(last, "#zanzibar</private> afterwards #kept"))
    assert sorted(text.split()[0] for text in phone.texts()) == ["An", "Before", "afterwards"]
    assert len(phone.memories(tag="kept")) == 1
    assert phone.box.files_holding("zanzibar") == []


def test_spans_survive_any_cut(phone):
    long, hidden = "word " * 800, "zanzibar " * 400
    cuts = [
        *([long + "<Private>"[:at], "<Private>"[at:] + hidden, "zanzibar"] for at in range(1, 10)),
        *([f"<private>{hidden}" + "</private>"[:at], "</private>"[at:]] for at in range(1, 10)),
        ["Short, as before a line with no break <private>", hidden, "zanzibar"],
        [f"<private><private>{hidden}", f"</private>{hidden}", "zanzibar"],
        [f"{long}<private>", f"{hidden}</private>{long}<private>", "/search zanzibar"],
        [f"/todo bins <private>{hidden}", "/decide zanzibar"],
        [f"{long}<private>\n```\n{hidden}", f"{hidden}\n```\n{hidden}", "zanzibar"],
        ["zanzibar, whose first part never came </private>"],
    ]
    for number, parts in enumerate(cuts):
        _, answers = send_all(phone, [*parts, f"Note {number}."])
        assert all(answers)
        assert answers[-1].startswith("Saved"), parts
    assert phone.box.files_holding("zanzibar") == []


def test_what_cannot_be_a_part_is_saved(phone):
    long = "word " * 800
    send_all(phone, ["Short <private>zanzibar", "One", f"{long}<", "pre> Two"])
    phone.send(f"{long}<private>zanzibar")
    phone.send("Three", date=int(time.time()) + 3600)
    phone.send(f"{long}<private>zanzibar")
    phone.allow(GUEST)
    phone.send("Four", GUEST)
    phone.send("</private>")
    code = {"type": "code", "offset": 3, "length": 9}
    phone.send("😀 <private> hides", entities=[code])
    assert {"One", "pre> Two", "Three", "Four", "😀 `<private>` hides"} < set(phone.texts())


def test_a_caption_opens_a_span_and_links_in_one_are_dropped(phone):
    caption = f"The board <private>{SECRET}"[:1024]
    assert "Only its text" in phone.say(None, photo=PHOTO, caption=caption)
    phone.send("zanzibar " * 300)
    links = [
        {"type": "text_link", "offset": 0, "length": 4, "url": "https://example.com/zanzibar"},
        {"type": "text_link", "offset": 20, "length": 4, "url": "https://example.com/kept"},
    ]
    phone.send("here</private> here docs", entities=links)
    assert phone.memories()[0]["data"] == {"links": ["https://example.com/kept"]}
    assert phone.box.files_holding("zanzibar") == []


@pytest.mark.parametrize("privacy_mode", [False, True])
def test_parts_in_a_group(phone, privacy_mode):
    phone.allow(GROUP, "shop")
    parts = split(f"/decide Before <private>{SECRET}</private> after")
    first, middle, last = (phone.message(part, OWNER, GROUP) for part in parts)
    assert "other parts are not saved" in said(phone.exchange(message=first))
    if not privacy_mode:
        assert phone.exchange(message=middle) + phone.exchange(message=last) == []
    assert "Nothing was saved" in phone.say("/decide", OWNER, GROUP, reply_to_message=middle)
    assert "Saved decision" in phone.say("/decide", OWNER, GROUP, reply_to_message=last)
    assert phone.box.files_holding("zanzibar") == []


def paragraph(*text):
    return {"type": "paragraph", "text": list(text)}


def rich(*blocks):
    return {"rich_message": {"blocks": list(blocks)}}


def test_every_kind_of_rich_block_gives_its_words():
    def cell(text):
        return {"align": "left", "valign": "top", "text": text}

    inner = {"type": "list", "items": [{"label": "1.", "blocks": [paragraph("first")]}]}
    item = {"label": "•", "blocks": [paragraph("do"), inner], "has_checkbox": True}
    message = rich(
        {"type": "heading", "size": 1, "text": "Plan"},
        paragraph(
            {"type": "bold", "text": ["a ", {"type": "code", "text": "b"}]},
            {"type": "custom_emoji", "custom_emoji_id": "1", "alternative_text": "🙂"},
            {"type": "url", "text": "docs", "url": "https://example.com"},
            {"type": "anchor", "name": "top"},
        ),
        {"type": "list", "items": [item]},
        {"type": "table", "cells": [[cell("port"), cell(["65", "43"]), {}]], "caption": ["P", "s"]},
        {"type": "pre", "language": "sh", "text": "ls"},
        {"type": "divider"},
        {"type": "details", "summary": "More", "blocks": [paragraph("inside")]},
        {"type": "blockquote", "blocks": [paragraph("quoted")], "credit": "author"},
        {"type": "mathematical_expression", "expression": "x^2"},
        {"type": "photo", "photo": PHOTO, "caption": {"text": "board", "credit": "me"}},
        {"type": "not_invented_yet", "text": "new"},
    )
    assert plain.update({"message": message})["message"]["text"].splitlines() == [
        *("Plan", "a `b`🙂[docs](https://example.com)", "- [ ] do", "  1. first"),
        *("| port | 6543 |  |", "Ps", "```sh", "ls", "```", "More", "inside", "quoted", "author"),
        *("x^2", "board", "me", "new"),
    ]


def test_rich_messages_are_saved_edited_and_decided(phone):
    code, bold = {"type": "code", "text": "#include"}, {"type": "bold", "text": "vate>zanzibar"}
    blocks = paragraph("Use ", code, " #c <pri", bold), paragraph("zanzibar</private>")
    assert "Left out" in phone.say(None, **rich(*blocks))
    note = phone.last
    assert [(m["tags"], m["trust"]) for m in phone.memories()] == [(["c"], "confirmed")]
    assert "Saved decision" in phone.say("/decide", reply_to_message=note)
    edit = note | rich(paragraph("Use Rust"), {"type": "photo", "photo": PHOTO}) | {"edit_date": 5}
    assert "Only its text" in said(phone.exchange(edited_message=edit))
    phone.send(None, **rich(paragraph("/decide Use"), paragraph("Postgres")))
    assert phone.texts(kind="decision") == ["Use\nPostgres", "Use Rust"]
    assert phone.box.files_holding("zanzibar") == []


def test_a_checklist_follows_its_changes(phone):
    tasks = [{"id": 1, "text": "Tag", "completion_date": 9}, {"id": 2, "text": "Ship"}]
    checklist = {"title": "Release", "tasks": tasks, "others_can_add_tasks": True}
    phone.send(None, checklist=checklist)
    about = {"checklist_message": phone.last}
    assert phone.texts(confirmed=True) == ["Release\n- [x] Tag\n- [ ] Ship"]
    phone.send(None, checklist_tasks_added=about | {"tasks": [{"id": 3, "text": "Rest"}]})
    assert phone.texts() == ["Release\n- [x] Tag\n- [ ] Ship\n- [ ] Rest"]
    ticks = {"marked_as_done_task_ids": [2], "marked_as_not_done_task_ids": [1]}
    phone.send(None, checklist_tasks_done=about | ticks)
    assert phone.texts() == ["Release\n- [ ] Tag\n- [x] Ship"]
    assert "Saved" in phone.say(None, checklist_tasks_added={"tasks": tasks})

    phone.allow(GROUP, "shop")
    shared = phone.message(None, OWNER, GROUP, checklist=checklist)
    assert "as evidence" in phone.say("/decide", OWNER, GROUP, reply_to_message=shared)


def test_whatever_is_not_saved_is_answered(phone):
    place = {"location": {"latitude": 1, "longitude": 1}}
    for fields in ({"not_invented_yet": {}}, rich({"type": "divider"}), rich(), place):
        assert "Nothing was saved" in phone.say(None, **fields)
    assert phone.exchange(edited_message=phone.last | {"edit_date": 5}) == []
    assert phone.send(None, pinned_message=phone.last) == []
    phone.allow(GUEST)
    assert "not saved" in phone.say(None, GUEST, rich_message={"blocks": 7})
    assert phone.send(None, STRANGER, rich_message={"blocks": 7}) == []

    phone.send(None, photo=PHOTO, caption="The board")
    photo = phone.last
    bare = photo | {"caption": "", "edit_date": 5}
    assert "earlier text stays" in said(phone.exchange(edited_message=bare))
    assert "Nothing was saved" in said(phone.edit(photo, "/tmp is full"))
    assert phone.texts() == ["The board"]
