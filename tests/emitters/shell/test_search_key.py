"""The key that searches past commands, in real shells."""

import pytest

from tests.terminal import Terminal, init_line

ALT_J = "\x1bj"
TRICKY = "printf '%s\\n' 'née  $HOME `x` \\n *' >>ran\necho two >>ran"
OWN_BINDING = {
    "bash": """bind -x '"\\ej": echo own-$((1+1))'""",
    "zsh": "bindkey -s '\\ej' 'echo own-$((1+1))\\n'",
    "fish": "bind \\ej 'echo own-(math 1+1)'",
}


@pytest.fixture
def with_key(box):
    opened = []

    def open_one(shell, key="alt-j", before=""):
        line = init_line(shell).replace(f"init {shell}", f"init {shell} --key {key}")
        opened.append(Terminal(shell, f"{before}\n{line}\n{line}"))
        return opened[-1]

    yield open_one
    for terminal in opened:
        terminal.close()


def keys(terminal, *steps):
    for typed, awaited in steps:
        terminal.process.send(typed)
        terminal.process.expect_exact(awaited)


@pytest.mark.parametrize("shell", OWN_BINDING)
def test_the_chosen_command_lands_on_the_prompt_and_is_not_run(box, with_key, shell):
    box.save({"text": TRICKY, "kind": "command"}, {"text": "make clean", "kind": "command"})
    box.start()
    terminal, ran, left = with_key(shell), box.folder / "ran", "\x1b[?1049l"
    assert terminal.greeting == ""
    keys(terminal, (ALT_J, "make clean"), ("née two\r", left), ("", "two"))
    assert not ran.exists()
    keys(terminal, ("; echo end-$TZ\r", "end-UTC"))
    assert ran.read_text() == "née  $HOME `x` \\n *\ntwo\n"
    terminal.until_prompt()
    keys(terminal, (f"echo kept-$TZ{ALT_J}", "Past commands"), ("\x1b", left), ("", "kept"))
    keys(terminal, ("\r", "kept-UTC"))
    assert box.json("audit")["traces"] == []


@pytest.mark.parametrize("shell", OWN_BINDING)
def test_a_key_in_use_is_left_alone(with_key, shell):
    assert "alt-b is in use" in with_key(shell, "Alt+B").greeting
    terminal = with_key(shell, before=OWN_BINDING[shell])
    assert "alt-j is in use" in terminal.greeting
    keys(terminal, (ALT_J, "own-2"))


def test_it_finds_by_meaning_and_moves_with_arrows(model_box):
    texts = ("docker compose down", "git push --force", "tar czf photos.tgz photos")
    model_box.save(*({"text": text, "kind": "command"} for text in texts))
    model_box.call("drain")

    def picked(typed):
        script = "engram pick >picked"
        done = model_box.at_terminal("sh", "-c", script, keys=[("docker", typed)])
        return done.returncode, (model_box.folder / "picked").read_text().strip()

    assert picked("stop the containers\r") == (0, texts[0])
    assert picked("\x1b[B\r") == (0, texts[1])
    assert picked("\x03") == (1, "")


def test_no_key_unless_asked_and_only_a_key(box):
    assert "_engram_pick" not in box.engram("shell-init", "bash").stdout
    for key in ("j", "ctrl-c", "alt-'; id", ""):
        assert "alt-j" in box.engram("shell-init", "bash", "--key", key, code=2).stderr
    assert "needs a terminal" in box.engram("pick", code=1).stderr
