"""`engram skill`"""

from __future__ import annotations

from pathlib import Path

from buffer import caller
from buffer.api.erasing import Forget
from buffer.api.reading import Show
from buffer.api.skills import Skills, WriteSkills
from buffer.api.writing import SaveDrafts
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, printable
from buffer.errors import NotFound, Refused
from buffer.home import Home
from buffer.records import Data, Memory
from engram.cli import shared


def add(args: Args) -> None:
    from buffer.config import Config
    from engram.features.skills import package

    folder = Path(args.words[0]).absolute()
    folder = folder.parent if folder.name == package.MAIN else folder
    _keep(args, *package.read_folder(folder, Config(Home()).denied_globs()))


def make(args: Args) -> None:
    from engram.features.skills import package

    memory, name = shared.read(Show(id=args.words[0])), args.words[1]
    if (memory["kind"], memory["trust"], memory["state"]) != ("procedure", "confirmed", "current"):
        raise Refused("only a current, confirmed procedure can become a skill")
    description = args.text("description") or one_line(memory["text"].splitlines()[0], 200)
    text = package.headed(name, description, memory["text"])
    _keep(args, text, {"skill": name, "derived_from": [memory["memory"]]})


def _keep(args: Args, text: str, data: Data) -> None:
    from buffer.observation import apply_policy, draft
    from engram.agents.setup import link_skills
    from engram.features.skills import links, package

    home, person, name = Home(), caller.is_person(), data["skill"]
    paths = package.files_of(text, data).keys()
    link_skills(home)
    if taken := links.clashes(home, name):
        raise Refused(f"{taken[0]} is a skill of your own; move it away, or choose another name")
    earlier = next((each["id"] for each in _named(name)), None)
    event = draft(
        {"text": text, "kind": "procedure", "tags": ["skill"], "data": data, "replaces": earlier},
        home,
        source="skill",
        agent=caller.PERSON if person else caller.calling_agent(),
        trust=caller.CONFIRMED if person else caller.EVIDENCE,
    )
    event, masked = apply_policy(event)
    if lost := paths - package.files_of(event["body"]["text"], data).keys():
        raise Refused(f"masking would take away {min(lost)}; look for an unclosed <private>")
    saved = shared.do(SaveDrafts(drafts=[event]))["results"][0]
    notices = shared.do(WriteSkills())["notices"]
    notices += [f"Masked: {', '.join(masked)}."] if masked else []
    told = f"{'installed' if person else 'proposed'} {name} ({saved['id'][:8]})"
    aside = "" if person else "It is installed once a person confirms it in `engram review`."
    shared.output(args, {**saved, "name": name, "notices": notices}, told, aside)


def list_skills(args: Args) -> None:
    from engram.agents.setup import link_skills
    from engram.features.skills import package

    answer, lines = shared.read(Skills()), []
    for skill in answer["skills"]:
        try:
            package.files_of(skill["text"], skill["data"])
            about = package.heading(skill["text"])[1]
        except Refused as error:
            about = f"not installed: {error}"
        lines.append(one_line(f"{skill['id'][:8]} {skill['data']['skill']}: {about}", 200))
    answer["notices"] = [*answer.get("notices", ()), *link_skills(Home())]
    shared.output(args, answer, "\n".join(lines), "" if lines else "No skill is installed.")


def show(args: Args) -> None:
    typed = args.words[0]
    found = _named(typed)
    if not found and not set(typed) - set("0123456789abcdef"):
        found = [shared.read(Show(id=typed))]
    if not found or "skill" not in found[0]["data"]:
        raise NotFound(f"there is no skill {typed!r}; see `engram skill list`")
    shared.output(args, found[0], printable(found[0]["text"]))


def remove(args: Args) -> None:
    if not (found := _named(args.words[0])):
        raise NotFound(f"there is no skill {args.words[0]!r}; see `engram skill list`")
    outcomes = [shared.do(Forget(id=each["id"])) for each in found]
    shared.output(args, {**outcomes[0], **shared.do(WriteSkills())}, shared.outcome(outcomes[0]))


def _named(name: str) -> list[Memory]:
    """Several, if homes added it before they were synced."""
    return [each for each in shared.read(Skills())["skills"] if each["data"]["skill"] == name]


SKILL = Command(
    "Keep Agent Skills, and link them into every wired agent.",
    list_skills,
    options=[JSON],
    subcommands={
        "add": Command(
            "Install or update the skill in a folder. An agent only proposes that.",
            add,
            arguments="FOLDER",
            options=[JSON],
            example="engram skill add ./release-notes",
        ),
        "make": Command(
            "Make a skill of a confirmed procedure.",
            make,
            arguments="ID NAME",
            options=[
                Option("--description TEXT", "when to use it (default: its first line)"),
                JSON,
            ],
            example="engram skill make 3f9a1c2e deploy-staging",
        ),
        "list": Command(
            "List the installed skills.", list_skills, options=[JSON], example="engram skill list"
        ),
        "show": Command(
            "Print all the files of a skill, or of a proposed one by its id.",
            show,
            arguments="NAME",
            options=[JSON],
            example="engram skill show release-notes",
        ),
        "remove": Command(
            "Forget a skill, and clear its files and links.",
            remove,
            arguments="NAME",
            options=[JSON],
            example="engram skill remove release-notes",
        ),
    },
    example="engram skill add ./release-notes",
)
