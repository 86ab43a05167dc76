"""The README's commands work, and the manual covers the product."""

import os
import re
import shutil
import sys

import pytest

from emitters import emit
from engram.cli.completion_scripts import walk
from engram.cli.contents import COMMANDS
from engram.cli.main import load_command
from tests.conftest import CACHE
from tests.sandbox import BIN, REPOSITORY

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)


def test_the_readme_installs_and_runs_as_do_a_wheel_and_a_git_url(box, other_box):
    main_job, test_command, _ = blocks("README.md", "sh")
    assert test_command in (REPOSITORY / ".ci/run").read_text()
    clone = box.repository("clone")
    listed = ["git", "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard"]
    for name in box.run(*listed, cwd=REPOSITORY).stdout.splitlines():
        if (REPOSITORY / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name)
    box.run("sh", "-c", "git add . && git commit -qm copy", cwd=clone)

    (tools := box.folder / "tools").mkdir()
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    others = (each for each in os.get_exec_path() if each != str(BIN))
    fresh = {
        "PATH": os.pathsep.join([str(tools), *others]),
        "HF_HUB_CACHE": str(box.folder / "models"),
        "PIP_CACHE_DIR": str(CACHE / "pip"),
        "PIP_NO_COMPILE": "0",  # which pip takes to mean that it should not compile
    }
    box.configure("")
    saved, found = box.run("sh", "-c", main_job, cwd=clone, env=fresh).stdout.splitlines()
    assert saved.startswith("buffered")
    assert found.endswith("\tStaging runs Postgres on port 6543")
    box.kill()

    programs = clone / "venv/bin"
    box.run(programs / "pip", "wheel", "--no-deps", clone, env=fresh)
    for source in (next(box.folder.glob("*.whl")), f"git+{clone.as_uri()}"):
        box.run(programs / "pip", "install", "--force-reinstall", "--no-deps", source, env=fresh)
        user = other_box(config="")
        user.run(programs / "emit", "The puppy needs its shots", env=fresh)
        answer = user.run(programs / "engram", "search", "dog vaccination", env=fresh)
        assert answer.stdout.endswith("\tThe puppy needs its shots\n")
        assert "_engram" in user.run(programs / "engram", "shell-init", "bash", env=fresh).stdout
        user.kill()


def test_the_tour_and_the_api_examples_run(model_box):
    *_, tour = blocks("README.md", "sh")
    printed = model_box.run("bash", "-ec", tour, env={"SHELL": "/bin/bash"}).stdout
    assert printed.count("Use Postgres for the job queue") == 2
    assert "dentist" in printed
    [program], [request] = blocks("docs/api.md", "python"), blocks("docs/api.md", "sh")
    assert model_box.run(sys.executable, "-c", program).stdout == "Releases go out on Tuesdays\n"
    assert "Releases go out on Tuesdays" in model_box.run("bash", "-ec", request).stdout
    [emitter] = blocks("CONTRIBUTING.md", "python")
    assert model_box.run(sys.executable, "-c", emitter).stdout.strip() in ("stored", "buffered")


def test_every_command_has_an_example_and_is_in_the_manual():
    manual = " ".join(page.read_text() for page in PAGES)
    commands = [each for name in COMMANDS for each in walk(name, load_command(name))]
    assert [name for name, command in commands if not command.example] == []
    assert [name for name, _ in commands if not re.search(f"(engram |`){name}\\b", manual)] == []
    flags = [option.flags[-1] for option in emit.COMMAND.options]
    assert [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_each_page_is_listed(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    if page.parent.name == "docs":
        assert f"(docs/{page.name})" in (REPOSITORY / "README.md").read_text()
