"""The `file` filter, what a note says of its file, and the lessons about one."""

from contextlib import closing

import pytest

from buffer.api.request import Request
from engram.recall.file_lessons import lessons_about
from engram.recall.reader import Reader
from tests.mcp_client import mcp_session
from tests.sandbox import texts
from tests.scanners.histories import write

CODE = "".join(f"line_{n} = {n}\n" for n in range(200))


@pytest.fixture
def shop(box):
    shop = box.repository("shop", remote="https://example.com/acme/shop")
    write(shop / "src/db.py", CODE)
    box.start()
    return shop


def test_a_files_story_is_found_however_its_path_is_typed(box, shop):
    box.emit("typed in the subfolder", "--file", "db.py", cwd=shop / "src")
    other = "/another/clone"
    story = [
        {"text": "Never log in `db.py`."},
        {"text": "a commit", "kind": "commit", "data": {"changed": ["src/db.py"]}},
        {"text": "Edited src/db.py (1 save)", "kind": "edit", "files": [f"{other}/src/db.py"]},
        {"text": "Q: a", "kind": "exchange", "data": {"cwd": other, "read": ["src/db.py"]}},
        {
            "text": "Q: b",
            "kind": "exchange",
            "data": {"cwd": str(shop / "src"), "files": ["db.py"]},
        },
    ]
    below = {"cwd": f"{other}/lib", "subfolder": "lib", "files": ["src/db.py"]}
    others = [
        {"text": "a namesake", "files": ["tests/db.py", "src/db.pyi"]},
        {"text": "Q: elsewhere\n\nA: as in src/db.py", "kind": "exchange", "data": below},
    ]
    box.save(*(each | {"project": str(shop)} for each in story + others))
    box.save({"text": "another project's", "project": "blog", "files": ["src/db.py"]})
    expected = {"typed in the subfolder", *(each["text"] for each in story)}
    for path, cwd in (
        ("db.py", shop / "src"),
        ("src/db.py", shop / "src"),
        (shop / "src/db.py", None),
    ):
        assert set(texts(box.json("recent", "--file", path, cwd=cwd))) == expected, path
    in_folder = set(texts(box.call("recent", file=str(shop / "src"))))
    assert in_folder == expected - {"Never log in `db.py`."} | {"a namesake"}
    with mcp_session(box, env={"ENGRAM_WORKSPACE": str(shop)}) as session:
        session.call("remember", text="over MCP", files=[str(shop / "src/db.py")])
        [hit] = session.call("search", query="MCP", file="./src/db.py")["hits"]
    assert hit["data"] == {"files": ["src/db.py"]}


def test_a_note_says_when_its_file_has_changed_much_or_is_gone(box, shop):
    box.emit("Pool of ten", "--file", "src/db.py", "--file", "src/planned.py", cwd=shop)

    def changes(cwd=shop):
        return box.call("search", query="pool", cwd=str(cwd))["hits"][0].get("file_changes")

    write(shop / "src/db.py", CODE.replace("line_7", "other").replace("\n", "\r\n  "))
    assert changes() is None
    write(shop / "src/db.py", CODE.replace("line_", "row_", 170))
    assert changes() == {"src/db.py": "has changed much"}
    assert changes(box.repository("blog")) is None
    (shop / "src/db.py").unlink()
    assert "(src/db.py is gone)" in box.engram("recent", cwd=shop).stdout


def test_the_lessons_about_a_file_are_its_decisions_and_corrections(box, shop):
    def exchange(correction, files, thread="earlier"):
        text = f"Q: Add a column\n\nA: Editing.\n\nQ (correcting): {correction}\n\nA: Done."
        data = {"cwd": str(shop), "files": files}
        return {"text": text, "kind": "exchange", "thread": thread, "data": data}

    memories = [
        {"text": "It is slow", "files": ["src/db.py"]},
        {"text": "No ORM", "kind": "decision", "files": ["src/db.py"]},
        {"text": "Halfway through src/db.py", "key": "checkpoint/db"},
        exchange("use the pool", ["src/db.py"]),
        exchange("leave db.py alone", []),
        exchange("api.py is generated", ["src/db.py"]),
        exchange("be brief", ["src/db.py", "a.py", "b.py"]),
        exchange("said just now", ["src/db.py"], thread="now"),
    ]
    box.save(*(each | {"project": str(shop)} for each in memories))
    box.call("drain")
    with closing(Reader(box.home)) as reader:
        found = lessons_about(reader, Request(), str(shop / "src/db.py"), "now").values()
    notes, corrections = ([each["text"] for each in section] for section in found)
    assert notes == ["No ORM", "It is slow"]
    assert sorted(corrections) == ["leave db.py alone", "use the pool"]
