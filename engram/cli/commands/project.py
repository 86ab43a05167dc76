"""`engram project`"""

from __future__ import annotations

from buffer.api.projects import ListProjects, MergeProjects, RenameProject
from buffer.cli.command import JSON, Args, Command
from buffer.cli.terminal import one_line
from engram.cli import shared
from engram.connection import absolute_project


def list_projects(args: Args) -> None:
    answer = shared.read(ListProjects())
    lines = [
        f"{one_line(each['name'])}\t{each['memories']}\t{one_line(' '.join(each['refs']))}"
        for each in answer["projects"]
    ]
    shared.output(args, answer, "\n".join(lines))


def rename(args: Args) -> None:
    project, name = args.words
    answer = shared.do(RenameProject(project=absolute_project(project), name=name))
    shared.output(args, answer, one_line(f"renamed {project} to {name}"))


def merge(args: Args) -> None:
    project, into = map(absolute_project, args.words)
    answer = shared.do(MergeProjects(project=project, into=into))
    shared.output(args, answer, lambda merged: one_line(f"merged {project} into {merged['name']}"))


PROJECT = Command(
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
)
