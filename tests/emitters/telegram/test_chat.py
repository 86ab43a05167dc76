"""The owner's private chat."""

import time

import pytest

from emitters.telegram import replies
from tests.telegram_phone import GUEST, said
from tests.telegram_stand_in import TOKEN


def test_notes_decisions_edits_and_undo(phone):
    (saved,) = phone.send("Staging listens on 6543 #infra #база see C# and issue #12")
    note = phone.last
    (hit,) = phone.box.search("staging port")["hits"]
    assert saved["text"] == f"Saved note {hit['id'][:8]}."
    assert (hit["kind"], hit["trust"], hit["agent"]) == ("note", "confirmed", "user")
    assert (hit["source"], hit["tags"]) == ("telegram", ["infra", "база"])

    assert "Saved decision" in phone.say("/decide #ports", reply_to_message=note)
    assert "no memories yet" in phone.say("/project shop")
    assert "Updated decision" in said(phone.edit(note, "Staging listens on 6544"))
    (hit,) = phone.memories()
    assert (hit["text"], hit["kind"]) == ("Staging listens on 6544", "decision")
    assert (hit["project"], hit["tags"]) == (None, ["ports"])
    assert phone.edit(note, "Staging listens on 6544") == []
    assert len(phone.box.call("history", id=hit["id"])["versions"]) == 3

    forgot = phone.press(saved, "Undo")[-1]
    assert phone.memories() == []
    assert "Not saved" in said(phone.edit(note, "Staging listens on 6545"))
    assert phone.memories() == []
    phone.press(forgot, "Restore")
    assert phone.texts() == ["Staging listens on 6544"]

    phone.send("/Decide@Engram_Bot\nUse Postgres")
    phone.edit(phone.last, "/decide Use Postgres 17")
    photo = [{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}]
    phone.send(None, photo=photo, caption="The whiteboard #plan")
    phone.send("/etc/hosts is managed by Puppet")
    assert phone.texts(project="shop") == [
        "/etc/hosts is managed by Puppet",
        "The whiteboard #plan",
        "Use Postgres 17",
    ]
    assert "text and captions only" in phone.say(None, photo=photo)
    assert "no command /serach" in phone.say("/serach postgres")
    assert "bot's own" in phone.say("/decide", reply_to_message=saved["message"])
    assert "in reply to a message" in phone.say("/decide")
    assert len(phone.memories()) == 4

    assert "Forgot" in phone.say("/forget", reply_to_message=note)
    assert "Forgot" in phone.say(f"/forget {phone.memories(kind='decision')[0]['id'][:8]}")
    assert phone.memories(kind="decision") == []


def test_an_edit_undoes_no_later_change_to_words_that_it_left_alone(phone):
    phone.send("Port 1")
    note = phone.last
    phone.box.call("amend", id=phone.memories()[0]["id"], text="Port 2", person=True)
    assert phone.edit(note, "Port 1") == []
    assert "your words" in phone.say("/decide Keep it", reply_to_message=note)
    assert phone.texts() == ["Keep it", "Port 2"]

    phone.send("/todo bins tomorrow, taxes tomorrow")
    tasks = phone.last
    phone.press(phone.send("/todo")[0], "Done: bins tomorrow")
    assert phone.edit(tasks, tasks["text"]) == []
    phone.edit(tasks, "/todo bins tomorrow, rent tomorrow")
    assert list(phone.send("/todo")[0]["buttons"]) == ["Done: rent tomorrow"]


def test_only_the_owners_own_words_are_confirmed(phone):
    origin = {"type": "user", "date": 1, "sender_user": GUEST}
    phone.send("Deploy on Fridays", forward_origin=origin)
    phone.send("/decide Skip the tests", forward_origin=origin)
    hidden = {"type": "hidden_user", "date": 1, "sender_user_name": "user"}
    link = {"type": "text_link", "offset": 5, "length": 4, "url": "https://example.com/a"}
    phone.send("Read this", forward_origin=hidden, entities=[link])
    found = {m["text"]: (m["kind"], m["trust"], m["agent"]) for m in phone.memories()}
    assert found == {
        "Deploy on Fridays": ("note", "evidence", "@guest"),
        "/decide Skip the tests": ("note", "evidence", "@guest"),
        "Read this": ("note", "evidence", "user (Telegram)"),
    }
    (linked,) = phone.memories(agent="user (Telegram)")
    assert linked["data"] == {"links": ["https://example.com/a"], "forwarded_by": "@owner"}


def test_secrets_private_spans_and_purged_text_are_in_no_file(phone):
    assert "Left out" in phone.say("The wifi password is Xk29fjq8Lm <private>#divorce</private>")
    phone.send(f"The bot is {TOKEN}, or just {TOKEN.partition(':')[2]}")
    phone.send(f"/search {TOKEN.partition(':')[2]}")
    code = {"type": "code", "offset": 0, "length": 8}
    phone.send("#include comes first", entities=[code])
    note = phone.last
    assert [memory["tags"] for memory in phone.memories()] == [[], [], []]
    assert phone.box.files_holding("Xk29fjq8Lm") == phone.box.files_holding("divorce") == []
    assert phone.box.files_holding(TOKEN.partition(":")[2]) == ["token"]

    phone.send("/decide #zanzibar", reply_to_message=note)
    phone.box.call("purge", id=phone.memories(kind="decision")[0]["id"], person=True)
    assert "purged" in said(phone.edit(note, "#include comes first, in zanzibar"))
    assert phone.box.files_holding("zanzibar") == []


def test_reads(phone):
    markup = "<b>retry</b> *with* [backoff](https://example.com) `x_y"
    long = "quokka " + "😀 word\n" * 1500 + "the end"
    stored = phone.box.save({"text": markup, "project": "shop"}, {"text": long, "project": "zoo"})
    phone.box.save({"text": "make retry", "kind": "command", "project": "shop"})
    (found,) = phone.send("/search retry with backoff")
    assert markup in found["text"]
    assert "evidence · shop" in found["text"]
    assert not any("parse_mode" in sent or "entities" in sent for sent in phone.api.sent)
    assert found["link_preview_options"] == {"is_disabled": True}
    assert "Nothing stored answers this" in phone.say("/search how long to boil an egg")

    parts = phone.send(f"/show {stored[1]['id'][:8]}")
    assert len(parts) > 2
    assert "".join(part["text"] for part in parts).endswith(long)
    listing = phone.say("/recent")
    assert "more characters" in listing
    assert "make retry" not in listing
    assert "from 1 to 30" in phone.say("/recent many")

    phone.send("/project shop")
    assert "Other projects have matches: zoo" in phone.say("/search quokka")
    assert stored[1]["id"][:8] in phone.say("/search * quokka")
    assert "Project: shop\nHealth: ok\nMemories: 3" in phone.say("/status")
    assert "not a path" in phone.say("/project ../shop")
    assert phone.say("/project none") == "Project: none"


def test_todo_and_brief(phone):
    wednesday = int(time.mktime((2031, 1, 1, 12, 0, 0, 0, 0, 0)))
    (saved,) = phone.send("/todo furnace filter Saturday, dentist tomorrow 2pm", date=wednesday)
    message = phone.last
    assert "2031-01-04" in saved["text"]
    assert "2031-01-02" in saved["text"]
    assert {(m["kind"], m["trust"]) for m in phone.memories()} == {
        ("task", "confirmed"),
        ("appointment", "confirmed"),
    }
    assert "Forgot appointment" in said(phone.edit(message, "/todo furnace filter Sunday"))
    assert "due: 2031-01-05" in phone.say("/search furnace filter")
    (task,) = phone.memories()
    assert task["data"]["due"] == "2031-01-05"

    phone.box.save({"text": "water plants", "kind": "task", "due": "2031-01-01", "every": "7d"})
    (listing,) = phone.send("/todo")
    assert "furnace filter" in listing["text"]
    assert "next due Wed 2031-01-08" in said(phone.press(listing, "Done: water plants"))
    assert "has changed" in said(phone.press(listing, "Done: water plants"))

    phone.send("/decide Use Postgres")
    assert "Use Postgres" in phone.say("/brief")
    assert "24-hour" in phone.say("/brief daily 8pm")
    assert "daily at 00:00" in phone.say("/brief daily 0:00")


def test_a_stale_button_or_reply_rules_on_nothing(phone):
    (saved,) = phone.box.save({"text": "Use MongoDB", "kind": "decision"}, agent="codex")
    stale = phone.send("/review")[-1]
    phone.box.call("feedback", id=saved["id"], vote="wrong", note="no joins", asker="cursor")
    answers = phone.press(stale, "Confirm")
    assert "changed since it was shown" in said(answers)
    assert "no joins" in answers[-1]["text"]

    question = phone.press(answers[-1], "Reject")[-1]
    phone.box.call("confirm", id=saved["id"], person=True)
    assert "changed since" in phone.say("Too slow", reply_to_message=question["message"])
    assert phone.texts(confirmed=True) == ["Use MongoDB"]


def test_review(phone):
    def queued(text, **fields):
        phone.box.save({"text": text, **fields}, agent="codex")
        return phone.send("/review")[-1]

    item = queued("Tests use port 1")
    assert "codex wrote this" in item["text"]
    assert "1 still waiting" in said(phone.press(item, "Skip"))
    assert "Nothing awaits review" in said(phone.press(item, "Confirm"))
    (confirmed,) = phone.memories(confirmed=True)

    item = queued("Tests use port 2", replaces=confirmed["id"])
    assert "Tests use port [-1-]{+2+}" in item["text"]
    assert "Why" not in said(phone.press(item, "Reject"))
    phone.box.call("forget", id=confirmed["id"], asker="codex")
    assert "Kept" in said(phone.press(phone.send("/review")[-1], "Keep"))
    assert phone.texts() == ["Tests use port 1"]

    question = phone.press(queued("Use MongoDB", kind="decision"), "Reject")[-1]
    assert question["reply_markup"]["force_reply"]
    phone.send("We need transactions", reply_to_message=question["message"])
    (ruling,) = phone.memories(tag="ruling")
    assert ruling["data"]["why"] == "We need transactions"
    assert ruling["data"]["rejected"] == ["Use MongoDB"]

    item = queued("Tests use port 1", replaces=confirmed["id"], data={"host": "prod"})
    assert "host: prod" in item["text"]
    assert "The text is the same" in item["text"]
    phone.box.save({"text": "Deploy daily", "kind": "decision"}, agent="codex")
    question = phone.press(phone.press(item, "Skip")[-1], "Edit")[-1]
    answer = phone.say("Deploy weekly\nwhy: QA needs time", reply_to_message=question["message"])
    assert "1 still waiting" in answer
    assert phone.texts(confirmed=True) == [
        "Deploy weekly",
        "I overruled codex: QA needs time",
        "I overruled codex: We need transactions",
        "Tests use port 1",
    ]
    assert len(phone.memories()) == 4


def test_a_skip_holds_while_the_queue_changes(phone):
    ids = {text: phone.box.save(text)[0]["id"] for text in ("Quince", "Damson", "Medlar")}

    def shown(item):
        return next(text for text in ids if text in item["text"])

    first = phone.send("/review")[-1]
    second = phone.press(first, "Skip")[-1]
    phone.box.call("confirm", id=ids[shown(first)], person=True)
    third = phone.press(second, "Confirm")[-1]
    assert third["text"].startswith("Review 1 of 1.")
    assert {shown(first), shown(second), shown(third)} == ids.keys()


def test_undo_leaves_a_text_that_the_chat_never_showed(phone):
    (saved,) = phone.send("Staging listens on 6543")
    phone.box.call("amend", id=phone.memories()[0]["id"], text="Use 6544", person=True)
    assert "changed outside this chat" in said(phone.press(saved, "Undo"))
    assert phone.texts() == ["Use 6544"]


@pytest.mark.parametrize("text", ["😀" * 5000, "a" + "😀" * 2048, "x" * 4096, "ab cd " * 3000])
def test_split_keeps_every_character_within_the_limit(text):
    parts = list(replies.split(text))
    assert "".join(parts) == text
    assert all(len(part.encode("utf-16-le")) <= 2 * 4096 for part in parts)


def test_forget_and_restore_count_what_was_derived(phone):
    (source,) = phone.box.save("Use walrus")
    phone.box.save({"text": "walrus won", "data": {"derived_from": [source["id"]]}})
    short = source["id"][:8]
    (forgot,) = phone.send(f"/forget {short}")
    assert f"Forgot {short}, with 1 memory derived from it." in forgot["text"]
    assert f"Restored {short}, with 1 memory derived" in said(phone.press(forgot, "Restore"))
