"""`<private>` spans: what is one, what only mentions one, and what the writer is told."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buffer.policy import mask, private, scrub
from scanners.documents import markdown
from tests.sandbox import texts

UNCLOSED = "shown <private>0123456789"
STORED = "shown [private:10-characters-dropped]"
TOLD = "10 characters after an unclosed private tag"


@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in `<private>` and go on",
        "`<private>` opens, and `</private>` closes",
        "Write `<PRIVATE>...</private>`, or ``a ` <private>``.",
        "é🔑 用`<private>`标签",
        "a\n```xml\n<private>\n```\nb",
        "a\r\n~~~\r\n<private>example</private>\r\n~~~\r\nb",
        "1. a\n   ````\n   ```\n   <private>\n   ```\n   ````\n> ```\n> <private>\n> ```\nb",
        "Open with\n```\n<private>\n```\nand close with\n```\n</private>\n```",
        "it`s fine to say `<private>` here",
    ],
)
def test_a_tag_in_code_is_none(text):
    assert mask(text) == (text, [])


@pytest.mark.parametrize(
    "span",
    [
        "<private>hush `code` hush</private>",
        "<private>hush `</private>` hush</private>",
        "<private>hush `<private>` hush</private>",
        "<private>\n```\nhush </private>\n```\nhush</private>",
        "<private>\n```\nhush</private>",
        "<private>hush ` hush</private>",
        "` <private>hush ` hush</private>",
        "`a <private>hush` hush `hush</private> b`",
        "\n```\n<private>hush\n```\nhush</private>",
        "\n```\n<private>hush\n```\nhush\n```\nhush</private>\n```\n",
        "\n```\ncut short\n<private>hush</private>\n```sh\nls\n```\n",
        "\n```\n<private>hush</private>",
        "it`s <private>hush</private> and that`s",
        "\\` <private>hush</private> \\`",
        "`a\n\n<private>hush</private>\n\nb`",
        "`<private>` is the tag: <private>hush</private>",
        "`a`<private>`hush`</private>`b`",
    ],
)
def test_a_span_that_holds_or_straddles_code_is_dropped(span):
    public, names = mask(f"before {span} after")
    assert "hush" not in public
    assert (public[:6], public[-5:], names) == ("before", "after", ["private"])
    assert mask(public) == (public, [])


@pytest.mark.parametrize(
    ("text", "public", "dropped"),
    [
        (UNCLOSED, STORED, 10),
        ("a <private>b<private>c</private>d", "a [private:22-characters-dropped]", 22),
        ("a <pri<private>b</private>vate>c", "a [private:1-characters-dropped]", 1),
        ("a<private>b `c</private>` d", "a [private:17-characters-dropped]", 17),
        ("```\n<private>hush", "```\n[private:4-characters-dropped]", 4),
        (" <private>all", " ", 3),
    ],
)
def test_an_unclosed_tag_leaves_a_marker_and_a_count(text, public, dropped):
    assert mask(text) == (public, ["private", private.notice(dropped)])
    assert mask(public) == (public, [])


def test_the_counts_of_several_fields_add_up():
    assert scrub([UNCLOSED, {"why": UNCLOSED}])[1] == ["private", private.notice(20)]


PIECES = st.sampled_from(["`", "``", "\n```\n", "\n", " ", "a", "\\", "<private>", "</private>"])


@settings(deadline=None, max_examples=1000, database=None)
@given(st.lists(PIECES, max_size=14).map("".join))
def test_what_is_left_holds_no_span_however_it_is_cut(text):
    public = private.drop_private(text)
    assert private.drop_private(public) == public
    piece = private.still_public(public[len(public) // 3 :])
    assert private.drop_private(piece) == piece


def test_a_fence_that_is_cut_into_sections_loses_nothing():
    document = "```\n" + "line\n" * 1000 + "<private>\n" + "line\n" * 1000 + "```\nend"
    stored = "\n".join(mask(section.text)[0] for section in markdown.sections(document))
    assert stored == document.replace("<private>", "<private >")


@pytest.mark.parametrize("running", [False, True])
def test_emit_says_how_much_was_dropped(box, running):
    if running:
        box.start()
    assert TOLD in box.run("emit", UNCLOSED).stderr
    lines = f'{{"text": "{UNCLOSED}"}}\n{{"text": "`<private>` shown", "why": "{UNCLOSED}"}}\n'
    done = box.run("emit", "--jsonl", "-", "--json", stdin=lines)
    assert private.notice(20) in done.stderr
    assert done.stdout.count(TOLD) == 2
    box.start()
    assert set(texts(box.call("search", query="shown"))) == {STORED, "`<private>` shown"}
    assert box.files_holding("0123456789") == []


def test_the_daemon_and_a_cycle_say_so_too(box):
    box.start()
    assert box.call("observations", text=UNCLOSED)["masked"] == ["private", TOLD]
    env = {"ENGRAM_CYCLE": box.engram("cycle", "start", "loop").stdout.strip()}
    assert TOLD in box.engram("cycle", "put", "k", UNCLOSED, env=env, code=1).stderr
    box.engram("cycle", "put", "k", "the `<private>` tag", env=env)


def test_documents_keep_their_mentions_and_name_what_they_lost(box):
    folder = box.folder / "notes"
    folder.mkdir()
    (folder / "tags.md").write_text("# The `<private>` tag\nUse `<private>`.\n# Later\nlemur")
    (folder / "open.md").write_text(f"# Diary\n{UNCLOSED}")
    (folder / "whole.txt").write_text("<private>0123456789")
    done = box.engram("import", folder)
    assert f"open.md: {TOLD}" in done.stderr
    assert f"whole.txt: {TOLD}" in done.stderr
    assert private.notice(20) in done.stdout
    assert "tags.md > Later\nlemur" in texts(box.call("search", query="lemur"))
    assert f"open.md > Diary\n{STORED}" in texts(box.call("search", query="shown"))

    assert f"open.md: {TOLD}" in box.engram("vault", "add", folder).stderr
    (folder / "other.md").write_text("another note")
    box.engram("drain")
    assert TOLD in box.call("vaults")["vaults"][0]["faults"][0]
    (folder / "open.md").write_text(f"# Diary\n{UNCLOSED}</private>")
    box.engram("drain")
    assert box.call("vaults")["vaults"][0]["faults"] == []
    assert box.files_holding("0123456789") == []
