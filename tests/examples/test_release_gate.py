from buffer import cycles
from engram import Engram
from tests.sandbox import REPOSITORY, texts

LOOP = REPOSITORY / "examples" / "release_gate" / "loop.sh"


def test_only_the_verdicts_outlive_the_loop(box):
    shop = box.repository("shop")

    def gate(content, code):
        (shop / "till.py").write_text(content)
        box.run("sh", "-c", "git add . && git commit -qm Change", cwd=shop)
        done = box.engram("cycle", "run", "release-gate", "--", LOOP, cwd=shop, code=code)
        return done.stdout.splitlines()[0]

    held = gate("# RELEASE-BLOCKER: rounding\n", code=1)
    assert held.endswith("is held back by blockers in till.py")
    passed = gate("total = 1\n", code=0)
    assert passed.endswith("may be released")
    assert texts(box.json("recent", cwd=shop)) == [passed, held]
    assert [each["state"] for each in cycles.every(box.home)] == ["ended"] * 2
    assert box.run("git", "status", "--porcelain", cwd=shop).stdout == ""


def test_ten_cycles_leave_nothing_in_the_repository(box, monkeypatch):
    monkeypatch.chdir(shop := box.repository("shop"))
    before = sorted(shop.rglob("*"))
    for number in range(10):
        with Engram().cycle("nightly") as cycle:
            cycle.put("round", number)
    assert sorted(shop.rglob("*")) == before
    assert [path.name for path in (box.path / "cycles").iterdir()] == ["archive"]


def test_a_loop_that_a_person_starts_gives_evidence(box):
    shop = box.repository("shop")
    box.run("git", "commit", "-qm", "Begin", "--allow-empty", cwd=shop)
    assert box.at_terminal("engram", "cycle", "run", "gate", "--", LOOP, cwd=shop).returncode == 0
    cycle = cycles.start(box.home, "by hand")
    box.at_terminal("engram", "cycle", "end", "--cycle", cycle, "--remember", "done", cwd=shop)
    hits = box.json("recent", cwd=shop)["hits"]
    assert [(hit["trust"], hit["agent"]) for hit in hits] == [("evidence", "unknown")] * 2
