"""`engram import` of exports, documents and zips."""

import io
import json
import zipfile
from types import SimpleNamespace

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from buffer.errors import Refused
from scanners import archives
from scanners.delivery import NotSaved
from tests.sandbox import texts
from tests.scanners.histories import NOON, iso, memories, said, stored, take_in, turn, write


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(
                name, member if isinstance(member, str | bytes) else json.dumps(member)
            )
    return content.getvalue()


def chatgpt(number, answer=None):
    def node(parent, role, text, kind="text"):
        content = {"content_type": kind, "parts": [text]}
        message = {"author": {"role": role}, "create_time": NOON + 0.5, "content": content}
        return {"parent": parent, "message": message}

    mapping = {
        "root": {"parent": None, "message": None},
        "rules": node("root", "user", "custom instructions", "user_editable_context"),
        "asked": node("rules", "user", f"question {number}"),
        "thought": node("asked", "assistant", "hm", "thoughts"),
        "kept": node("thought", "assistant", answer or f"answer {number}"),
        "retried": node("asked", "assistant", "a discarded answer"),
    }
    return {"conversation_id": f"c{number}", "current_node": "kept", "mapping": mapping}


def test_a_zip_of_chats_lands_once_and_stays_out_of_projects(box):
    shop = box.repository("shop")
    members = {f"conversations-00{n}.json": [chatgpt(n)] for n in (1, 2)}
    path = write(box.folder / "export.zip", zipped(members | {"user.json": {"email": "a@b.c"}}))
    assert "2 files, 2 found, 2 stored" in box.engram("import", path, cwd=shop).stdout
    assert box.json("import", path)["stored"] == 0
    assert stored(box) == said(1, 2)
    assert box.search("question", cwd=shop)["hits"] == []
    assert len(box.search("question", "--all-projects", cwd=shop)["hits"]) == 2

    later = write(box.folder / "later.json", "\ufeff" + json.dumps([chatgpt(1), chatgpt(3)]))
    assert box.json("import", later, "--project", "shop", cwd=shop)["stored"] == 1
    assert texts(box.search("question", cwd=shop)) == said(3)


def test_a_cut_export_keeps_what_came_before_and_says_so(box):
    whole = json.dumps([chatgpt(1), {"mapping": 7}, chatgpt(2, "half \ud83d"), chatgpt(3)])
    report = take_in(box, write(box.folder / "conversations.json", whole[:-200]))["chatgpt"]
    assert "the export is damaged or cut short" in report["errors"][0]
    assert report["reasons"] == {"unknown record": 1}
    assert [text[:13] for text in stored(box)] == ["Q: question 1", "Q: question 2"]


def test_half_an_emoji_citations_and_a_request_without_words(box):
    cited = 'In \ue200entity\ue202["city", "Oslo", 0]\ue201.\ue200cite\ue202turn0search3\ue201'
    long = "😀" * 5000 + "\\ud83d"  # escapes across the parser's reads
    chats = [chatgpt(1, "a \ude00 b \ud83d\u00e9"), chatgpt(2, cited), chatgpt(3, long)]
    chats[0]["mapping"]["asked"]["message"]["content"]["parts"] = [{"asset_pointer": "image"}]
    messages = [
        {"uuid": "a", "sender": "human", "text": "", "attachments": [{"file_name": "a.log"}]},
        {"uuid": "b", "sender": "assistant", "text": "A crash."},
    ]
    write(box.folder / "in/a.json", chats)
    write(box.folder / "in/b.json", [{"uuid": "c", "chat_messages": messages}])
    write(box.folder / "in/c.zip", zipped({"s1.jsonl": turn(5)}))
    assert "unpack it" in str(take_in(box, box.folder / "in")["other files"]["reasons"])
    assert stored(box) == [
        "Q: [a.log]\n\nA: A crash.",
        "Q: [attachment]\n\nA: a ? b ?é",
        "Q: question 2\n\nA: In Oslo.",
        f"Q: question 3\n\nA: {long}",
    ]


def test_geminis_takeout_is_one_memory_in_either_form(box):
    reply = "<p>answer 1</p>"
    record = {"header": "Gemini Apps", "title": "Prompted question 1", "time": iso(NOON + 0.25)}
    activity = [record | {"safeHtmlItem": [{"html": reply}]}, record | {"title": "Used a Gem"}]
    searches = [record | {"header": "Search"}]
    page = (
        '<html><body><div class="outer-cell mdl-cell"><div class="header-cell">'
        '<p class="mdl-typography--title">Gemini Apps<br></p></div><div class="content-cell a">'
        f"Prompted\xa0question 1<br>May 28, 2026, 10:26:40\u202fPM GMT+02:00<br>{reply}</div>"
        '<div class="content-cell b">Products</div></div></body></html>'
    )
    members = {"Gemini/MyActivity.html": page, "Gemini/MyActivity.json": activity}
    path = write(box.folder / "takeout.zip", zipped(members | {"Search/MyActivity.json": searches}))
    report = take_in(box, path)["gemini"]
    assert report["reasons"] == {"already stored": 1, "not a prompt": 1}
    assert [(memory["text"], memory["at"]) for memory in memories(box)] == [(*said(1), iso(NOON))]


def test_a_zip_of_zips_groks_later_form_and_a_loose_transcript(box):
    when = {"create_time": {"$date": {"$numberLong": str(NOON * 1000)}}}
    responses = [
        {"response": {"_id": "a", "sender": "human", "message": "question 3", **when}},
        {"response": {"_id": "b", "sender": "ASSISTANT", "message": "answer 3", **when}},
    ]
    grok = {"conversations": [{"conversation": {"id": "g"}, "responses": responses}]}
    messages = [
        {"uuid": "a", "sender": "human", "text": "question 4"},
        {"uuid": "b", "sender": "assistant", "text": "answer 4"},
    ]
    claude = [{"uuid": "c", "chat_messages": messages}]
    inner = zipped({"conversations.json": claude})
    write(box.folder / "in/all.zip", zipped({"a/prod-grok-backend.json": grok, "b.zip": inner}))
    write(box.folder / "in/SESSION.JSONL", turn(5))
    assert set(take_in(box, box.folder / "in")) == {"grok", "claude-ai", "claude-code"}
    assert stored(box) == said(3, 4, 5)
    assert memories(box, source="grok")[0]["at"] == iso(NOON)


def test_a_zip_past_a_limit_is_refused_before_it_is_unpacked(box):
    path = box.folder / "large.zip"
    for size, limit in ((archives.LARGEST_UNPACKED + 1, "8,192 MiB"), (1 << 30, "500 times")):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("first.md", "kept out")
            archive.writestr("conversations.json", "[]")
            archive.infolist()[1].file_size = size
        assert f"over the limit of {limit}" in box.engram("import", path, code=1).stderr
    assert stored(box) == []


def pdf(*pages, password=None):
    def named(**fields):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in fields.items()})

    writer, content = pypdf.PdfWriter(), io.BytesIO()
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(content)
    return content.getvalue()


def docx(heading, text):
    body = (
        '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        f'<w:body><w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{heading}</w:t></w:r>'
        f"</w:p><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>"
    )
    return zipped({"word/document.xml": body})


def epub(heading, text):
    container = '<container xmlns="urn:c"><rootfile full-path="book/all.opf"/></container>'
    package = (
        '<package xmlns="urn:p"><item id="a" href="a%201.xhtml"/><itemref idref="a"/></package>'
    )
    chapter = '<?xml version="1.0"?>\n<!DOCTYPE html>\n<html><head><title>t</title></head>'
    chapter += f"<body><h1>{heading}</h1><p>{text}</p></body></html>"
    return zipped(
        {"META-INF/container.xml": container, "book/all.opf": package, "book/a 1.xhtml": chapter}
    )


def test_documents_are_cited_by_file_and_page_or_heading(box):
    folder = box.repository("shop") / "docs"
    write(folder / "run.MD", "\ufeff# Deploy\r\n## Rollback\r\nUse the blue switch.\r\n")
    write(folder / "notes.txt", "The fridge code is taped inside.")
    write(folder / "manual.pdf", pdf("Unpack it.", "Torque the flange."))
    write(folder / "plan.docx", docx("Budget", "Hire a gardener."))
    write(folder / "novel.epub", epub("Dawn", "The lighthouse went dark."))
    assert take_in(box, folder)["documents"]["stored"] == 6
    for query, text in {
        "blue switch": "run.MD > Deploy > Rollback\nUse the blue switch.",
        "fridge": "notes.txt\nThe fridge code is taped inside.",
        "flange": "manual.pdf > page 2\nTorque the flange.",
        "gardener": "plan.docx > Budget\nHire a gardener.",
        "lighthouse": "novel.epub > Dawn\nThe lighthouse went dark.",
    }.items():
        hit = box.call("search", query=query, project="shop")["hits"][0]
        assert (hit["text"], hit["kind"], hit["trust"]) == (text, "document", "evidence")
    assert take_in(box, folder)["documents"]["stored"] == 0


def test_a_changed_document_replaces_its_old_text_and_a_moved_one_is_not_doubled(box):
    path = write(box.folder / "a.md", "# Port\n5432\n# Host\nalpha\n# Owner\nops\n")
    take_in(box, path)
    box.call("purge", id=box.call("search", query="owner")["hits"][0]["id"], person=True)
    write(path, "# Port\n5433\n# Owner\nops\n")
    report = take_in(box, path)["documents"]
    assert (report["stored"], report["retired"]) == (1, 1)
    assert stored(box) == ["a.md > Port\n5433"]
    take_in(box, path.rename(box.folder / "b.md"))
    assert stored(box) == ["b.md > Port\n5433"]


def test_a_folder_gives_up_nothing_denied_and_names_what_it_cannot_read(box):
    box.configure('[embedding]\nmodel = "none"\n[policy]\ndeny = ["legal"]\n')
    folder = box.folder / "in"
    for name in ("legal/nda.md", ".git/x.md", "node_modules/x.md", "prod.env"):
        write(folder / name, "kept_out")
    write(folder / "pack.zip", zipped({"legal/nda.md": "kept_out"}))
    (folder / "link.md").symlink_to(write(box.folder / "outside.md", "kept_out"))
    write(folder / "good.md", "Log in with password=kept_out9Zq <private>kept_out</private>")
    causes = {
        "wide.txt": ("hello".encode("utf-16"), "not UTF-8"),
        "scan.pdf": (pdf(""), "needs OCR"),
        "locked.pdf": (pdf("text", password="x"), "needs a password"),
        "cut.pdf": (pdf("text")[:200], "not a readable PDF"),
        "cut.docx": (docx("a", "b")[:50], "damaged or cut short"),
        "other.docx": (zipped({"a": "b"}), "not a readable DOCX"),
        "other.epub": (zipped({"a": "b"}), "not a readable EPUB"),
        "packed.zip": (zipped({"a.md": "b"}, zipfile.ZIP_BZIP2), "unpack it"),
    }
    for name, (content, _) in causes.items():
        write(folder / name, content)
    errors = box.engram("import", folder, code=1).stderr.splitlines()
    for name, (_, cause) in causes.items():
        assert [line for line in errors if name in line and cause in line], errors
    assert [text[:14] for text in stored(box)] == ["good.md\nLog in"]
    assert box.files_holding("kept_out") == []


@pytest.mark.parametrize(
    ("name", "cause"), [("a.png", "a format that Engram reads"), (".env", "a denied path")]
)
def test_a_file_that_cannot_be_taken_is_refused(box, name, cause):
    assert cause in box.engram("import", write(box.folder / name, "x"), code=1).stderr


def test_a_batch_that_the_daemon_refuses_stops_the_import(box, monkeypatch):
    def refuse(*_, **__):
        raise Refused("the disk is full")

    monkeypatch.setattr("scanners.documents.batch._SECTIONS_A_REQUEST", 1)
    monkeypatch.setattr("scanners.documents.batch.client", SimpleNamespace(ask=refuse))
    with pytest.raises(NotSaved, match="can be run again: the disk is full"):
        take_in(box, write(box.folder / "a.md", "Words."))
