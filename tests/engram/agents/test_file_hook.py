import json

from tests.engram.agents.test_cures import CURE, ERROR, exchange, fails
from tests.engram.agents.test_hook import hook, remember

CENTS = "Totals are kept in cents"
CORRECTION = "No, never round in cart.py"


def shop_with_lessons(box):
    shop = box.repository("shop")
    (shop / "src").mkdir()
    for name in ("cart.py", "tax.py"):
        (shop / "src" / name).write_text("total = 0\n")
    box.emit("--kind", "decision", "--file", "src/cart.py", CENTS, cwd=shop)
    talk = f"Q: fix the total\n\nQ (correcting): {CORRECTION}\n\nA: Rounding is gone."
    data = {"files": ["src/cart.py"], "cwd": str(shop)}
    remember(box, exchange(text=talk, data=data, project=str(shop)))
    return shop


def test_the_first_touch_of_a_file_gives_its_decisions_and_corrections_and_nothing_else(box):
    shop = shop_with_lessons(box)
    touches = {
        "claude-code": {"file_path": str(shop / "src/cart.py")},
        "cursor": {"path": str(shop / "src/cart.py")},
        "gemini-cli": {"file_path": "src/cart.py"},
        "opencode": {"filePath": str(shop / "src/cart.py")},
        "codex": {"command": "*** Begin Patch\n*** Update File: src/cart.py\n*** End Patch"},
        "qwen-code": {"command": "sed -n '1,80p' src/tax.py && nl -ba src/cart.py | head"},
    }

    def touch(agent, given, session):
        return hook(box, agent, "tool", tool_input=given, session_id=session, cwd=str(shop))

    for agent, given in touches.items():
        told = touch(agent, given, agent)
        assert CENTS in told
        assert CORRECTION in told
        assert "Rounding is gone" not in told
        assert touch(agent, given, agent) == ""
    assert touch("codex", {"file_path": "src/tax.py"}, "new") == ""
    assert touch("codex", {"command": "git add src/cart.py"}, "new") == ""
    assert CORRECTION not in touch("codex", touches["codex"], "earlier")


def test_a_files_note_comes_with_what_replaced_it(box):
    shop = box.repository("shop")
    box.emit("--file", "mail.py", "Emails go out via SendGrid", cwd=shop)
    box.emit("Replaced SendGrid with Postmark for emails", cwd=shop)
    box.call("drain")
    told = hook(box, "codex", "tool", tool_input={"file_path": "mail.py"}, cwd=str(shop))
    assert told.index("Postmark") < told.index("possibly outdated by")


def test_each_hook_can_be_turned_off(box):
    shop = shop_with_lessons(box)
    remember(box, exchange(project=str(shop)))
    config = (box.path / "config.toml").read_text()
    for off in ("start", "prompt", "failure", "file"):
        box.configure(f"{config}[hooks]\n{off} = false\n")

        def asked(event, off=off, **payload):
            return hook(box, "codex", event, session_id=off + event, cwd=str(shop), **payload)

        spoke = {
            "start": CENTS in asked("start"),
            "prompt": CURE in asked("prompt", prompt=ERROR),
            "failure": CURE in fails(box, session_id=off, cwd=str(shop)),
            "file": CENTS in asked("tool", tool_input={"file_path": "src/cart.py"}),
        }
        assert [name for name in spoke if not spoke[name]] == [off]


def test_doctor_asks_for_install_when_a_set_up_lacks_the_tool_hooks(box):
    box.engram("install", "claude-code")
    path = box.folder / ".claude/settings.json"
    whole, earlier = (json.loads(path.read_text()) for _ in range(2))
    del earlier["hooks"]["PostToolUse"], earlier["hooks"]["PostToolUseFailure"]
    path.write_text(json.dumps(earlier))
    assert "hooks are missing" in box.engram("doctor", code=None).stdout
    box.engram("install")
    assert json.loads(path.read_text()) == whole
    assert "hooks are missing" not in box.engram("doctor", code=None).stdout
