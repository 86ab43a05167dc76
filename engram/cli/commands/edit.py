"""`engram edit`"""

from __future__ import annotations

from typing import cast

from buffer import caller
from buffer.api.reading import Show
from buffer.api.review import Amend
from buffer.cli.command import Args, Command, Option
from buffer.home import Home
from buffer.observation import draft
from buffer.records import Memory, Saved
from buffer.save import save
from emitters.emit import read_standard_input, report
from engram.cli import shared
from engram.cli.editor import edited


def edit(args: Args) -> None:
    naming = 0 if args.has("last") else 1
    words = args.words[naming:]
    memory = shared.read(shared.targeted(Show(), args, args.words[:naming]))
    if words:
        piped = words == ["-"]
        text = read_standard_input() if piped else " ".join(words)
        result = replace(memory, text, args.text("why"), piped=piped)
    else:
        with edited(memory["text"]) as text:
            result = replace(memory, text, args.text("why"))
    report(result, as_json=args.has("json"))


def replace(memory: Memory, text: str, why: str, *, piped: bool = False) -> Saved:
    if text.strip() == memory["text"].strip():
        return Saved(
            id=memory["id"], project=memory["project"], trust=memory["trust"], status="duplicate"
        )
    if why:  # only a person may, so piped text is refused too
        amended = shared.do(Amend(id=memory["id"], text=text, why=why))
        return cast(
            "Saved",
            {**amended, "status": "stored", "project": memory["project"], "trust": "confirmed"},
        )
    home, person = Home(), not piped and caller.is_person()
    fields = {
        "text": text,
        "replaces": memory["id"],
        "at": memory["at"],
        "thread": memory["thread"],
    }
    event = draft(
        fields,
        home,
        source="edit",
        agent=caller.PERSON if person else caller.calling_agent(),
        trust=caller.CONFIRMED if person else caller.EVIDENCE,
    )
    return save(home, [event])[0]


EDIT = Command(
    "Correct a memory's text, in $EDITOR unless it is given. The old text stays in its history.",
    edit,
    arguments="[ID] [TEXT...|-]",
    options=[Option("--why TEXT", "your reason, kept as a decision of yours"), *shared.TARGET],
    example='engram edit --last\nengram edit 3f9a1c2e "Staging listens on 5433"',
)
