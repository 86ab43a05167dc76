"""`engram token`"""

from __future__ import annotations

from buffer.cli.command import JSON, Args, Command, Option
from buffer.home import Home
from engram.cli import shared


def create(args: Args) -> None:
    from engram.net import tokens

    made = tokens.create(Home(), args.words[0], read_only=args.has("read_only"))
    note = "Copy it now: only its hash is kept."
    shared.output(args, {**made, "note": note}, made["token"])


def list_tokens(args: Args) -> None:
    from engram.net import tokens

    listed = tokens.listed(Home())
    lines = [
        f"{each['name']}\tread-{'only' if each['read_only'] else 'write'}\t{each['created'][:10]}"
        for each in listed
    ]
    shared.output(args, {"tokens": listed}, "\n".join(lines))


def revoke(args: Args) -> None:
    from engram.net import tokens

    (name,) = args.words
    tokens.revoke(Home(), name)
    shared.output(args, {"name": name, "status": "revoked"}, f"revoked {name}")


TOKEN = Command(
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
)
