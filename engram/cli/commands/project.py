"""`engram project`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command
from buffer.cli.terminal import one_line
from buffer.wire import Json
from engram.cli import groups, shared


def list_projects(args: Json) -> None:
    def as_text(answer: Json) -> str:
        return "\n".join(
            f"{one_line(each['name'])}\t{each['memories']}\t{one_line(' '.join(each['refs']))}"
            for each in answer["projects"]
        )

    shared.output(args, shared.ask("projects", {}), as_text)


def rename(args: Json) -> None:
    project, name = args["words"]
    answer = shared.do(
        "rename-project", {"project": shared.absolute_project(project), "name": name}
    )
    shared.output(args, answer, lambda _: one_line(f"renamed {project} to {name}"))


def merge(args: Json) -> None:
    project, into = map(shared.absolute_project, args["words"])
    answer = shared.do("merge-projects", {"project": project, "into": into})
    shared.output(args, answer, lambda merged: one_line(f"merged {project} into {merged['name']}"))


COMMAND = Command(
    "List, rename and merge projects.",
    subcommands={
        "list": Command(
            "List projects with their sizes and refs.",
            list_projects,
            options=[JSON],
            example="engram project list",
        ),
        "rename": Command(
            "Change the name that people see and type.",
            rename,
            arguments="PROJECT NAME",
            options=[JSON],
            example="engram project rename acme/api billing",
        ),
        "merge": Command(
            "Make two projects one. It cannot be undone.",
            merge,
            arguments="PROJECT INTO",
            options=[JSON],
            example="engram project merge shop-old shop",
        ),
    },
    example="engram project list",
    group=groups.ORGANISE,
)
