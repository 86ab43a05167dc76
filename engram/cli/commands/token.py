"""`engram token`"""

from __future__ import annotations

from buffer.cli.command import JSON, Command, Option
from buffer.home import Home
from buffer.wire import Json
from engram.cli import groups, shared


def create(args: Json) -> None:
    from engram.net import tokens

    made = tokens.create(Home(), args["words"][0], read_only=bool(args["read_only"]))
    note = {"note": "Copy it now: only its hash is kept."}
    shared.output(args, made | note, lambda token: token["token"])


def list_tokens(args: Json) -> None:
    from engram.net import tokens

    def line(token: Json) -> str:
        access = "read-only" if token["read_only"] else "read-write"
        return f"{token['name']}\t{access}\t{token['created'][:10]}"

    answer = {"tokens": tokens.listed(Home())}
    shared.output(args, answer, lambda _: "\n".join(map(line, answer["tokens"])))


def revoke(args: Json) -> None:
    from engram.net import tokens

    (name,) = args["words"]
    tokens.revoke(Home(), name)
    shared.output(args, {"name": name, "status": "revoked"}, lambda _: f"revoked {name}")


COMMAND = Command(
    "Make, list and revoke the tokens that `engram serve --listen` asks for.",
    subcommands={
        "create": Command(
            "Print a new token, once. Its name is the author of what it writes.",
            create,
            arguments="NAME",
            options=[Option("--read-only", "it may search and read, but not write"), JSON],
            example="engram token create laptop --read-only",
        ),
        "list": Command("List tokens.", list_tokens, options=[JSON], example="engram token list"),
        "revoke": Command(
            "Stop a token from working, at once.",
            revoke,
            arguments="NAME",
            options=[JSON],
            example="engram token revoke laptop",
        ),
    },
    example="engram token create laptop",
    group=groups.AGENTS,
)
