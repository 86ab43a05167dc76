"""Skills and profiles, in a scratch HOME."""

import gzip
import os

import pytest

from buffer.errors import Refused
from engram.features.skills import package
from tests.sandbox import eventually

TEXT = "---\nname: ship\ndescription: Ship the zanzibar build\n---\nRun scripts/go.sh\n"
TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


@pytest.fixture
def user(box):
    folder = box.folder / "user"
    (folder / ".claude").mkdir(parents=True)
    unset = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME")
    box.env |= {"HOME": str(folder)} | dict.fromkeys(unset, "")
    box.start()
    return folder


def person(box, *argv):
    done = box.at_terminal("engram", *argv)
    assert done.returncode == 0, done.stdout


def test_only_what_a_person_confirmed_reaches_an_agent(box, user):
    box.engram("install", "claude-code")
    main, link = write(box.folder / "ship/SKILL.md", TEXT), user / ".claude/skills/ship"
    write(box.folder / "ship/scripts/go.sh", f"deploy {TOKEN}\n").chmod(0o755)
    proposed = box.json("skill", "add", "ship")["id"]
    assert not os.path.lexists(link)
    assert proposed in box.waiting().values()
    person(box, "confirm", proposed)
    box.call("write-skills")
    assert (link / "SKILL.md").read_text() == TEXT
    assert os.access(link / "scripts/go.sh", os.X_OK)
    assert not box.files_holding(TOKEN)

    main.write_text(TEXT + "More\n")
    box.engram("skill", "add", "ship")
    box.engram("skill", "remove", "ship")
    assert (link / "SKILL.md").read_text() == TEXT
    person(box, "skill", "add", "ship")
    assert (link / "SKILL.md").read_text() == TEXT + "More\n"
    person(box, "purge", proposed, "--yes")
    eventually(lambda: not os.path.lexists(link) and not box.files_holding("zanzibar"))

    person(box, "skill", "add", "ship")
    assert link.exists()
    person(box, "skill", "remove", "ship")
    assert not os.path.lexists(link)
    own = write(link / "SKILL.md", "mine")
    assert "your own" in box.at_terminal("engram", "skill", "add", "ship").stdout
    assert own.read_text() == "mine"


def test_a_procedure_becomes_a_skill_that_follows_the_wiring(box, user):
    (saved,) = box.save({"text": "Deploy: run make", "kind": "procedure"}, trust="confirmed")
    person(box, "skill", "make", saved["id"], "deploy")
    box.engram("install", "claude-code")
    link = user / ".claude/skills/deploy"
    assert package.heading((link / "SKILL.md").read_text()) == ("deploy", "Deploy: run make")
    box.engram("uninstall", "claude-code")
    assert not os.path.lexists(link)


def test_a_folder_is_read_as_saved_or_refused_by_name(tmp_path):
    write(tmp_path / "SKILL.md", "\ufeff" + TEXT.replace("\n", "\r\n"))
    assert package.read_folder(tmp_path, [])[0] == TEXT.strip()
    write(tmp_path / "logo.png", "\0")
    with pytest.raises(Refused, match=r"logo\.png"):
        package.read_folder(tmp_path, [])
    (tmp_path / "away").symlink_to(tmp_path.parent)
    with pytest.raises(Refused, match="leaves"):
        package.read_folder(tmp_path, [])
    for path in ("../x", "/x", "skill.md"):
        with pytest.raises(Refused, match="the path"):
            package.files_of(f"{TEXT}==> skill file: {path} <==", {"skill": "ship"})


def test_profiles_are_masked_and_unpacked_beside_the_live_files(box, user):
    commented = '{ // dark\n"env": { // it\'s mine\n"A": "plum"}, "x": "' + TOKEN + '"}\n'
    live = write(user / ".claude/settings.json", commented)
    write(user / ".claude/.credentials.json", "plum")
    write(user / ".codex/config.toml", '[mcp_servers.a.env]\nA = "plum"\n[b]\nc = "kept"\n')
    write(user / ".continue/config.yaml", "a:\n  env:\n    A: plum\n  b: kept\n")
    write(user / ".config/goose/config.yaml", "a:\n  envs:\n    A: plum\n  b: kept\n")
    box.engram("backup", "all.gz", "--plain", "--profiles")
    held = gzip.decompress((box.folder / "all.gz").read_bytes()).decode()
    assert ("plum" in held, TOKEN in held, held.count("kept")) == (False, False, 3)
    live.write_text(changed := commented.replace("dark", "light"))
    shown = box.engram("backup", "restore", "all.gz").stdout
    assert "-{ // light\n+{ // dark" in shown
    assert live.read_text() == changed
    assert "dark" in (box.folder / "engram-profiles/claude-code/settings.json").read_text()


def test_a_skill_travels_in_a_backup_and_is_installed_only_with_its_trust(box, user, other_box):
    write(box.folder / "ship/SKILL.md", TEXT)
    person(box, "skill", "add", "ship")
    path = box.json("backup", "all.gz", "--plain")["path"]
    new = other_box()
    new.engram("backup", "restore", path)
    new.call("write-skills")
    assert new.search("zanzibar")["hits"]
    assert not (new.path / "skills/ship").exists()
    new.at_terminal("engram", "backup", "restore", path, keys=[("[y/N]", "y\n")])
    eventually((new.path / "skills/ship/SKILL.md").exists)
