"""`engram telegram`"""

from __future__ import annotations

import sys

from buffer import caller
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line, print_json
from buffer.errors import Forbidden, Refused, UsageError
from buffer.home import Home
from engram.cli import shared

_LONGEST_TOKEN = 1024


def run(args: Args) -> None:
    from emitters.telegram import api, bot

    api.start_logging(verbose=args.has("verbose"))
    bot.run(Home())


def setup(args: Args) -> None:
    _refuse_agents()
    from emitters.telegram import api, pairing, settings, setup

    home = Home()
    api.start_logging(quiet=True)
    typed = _typed_token(may_keep=settings.is_set_up(home))
    keep = not typed.strip() and settings.is_set_up(home)
    token = settings.token(home) if keep else settings.parse_token(typed)
    code = setup.accept_token(home, token, pair_again=args.has("pair"))
    bot = settings.load(home).bot
    link = code and f"https://t.me/{bot}?start={code}"
    if args.has("json"):
        print_json({"bot": bot, "code": code, "link": link})
    elif code:
        print(f"Within {pairing.CODE_SECONDS // 60} minutes, open {one_line(str(link))}")
        print(f"or send this to @{one_line(bot)}:\n\n  /start {code}\n")
    sys.stdout.flush()
    if code and args.has("no_wait"):
        return
    if code:
        setup.wait_for_owner(home)
    if not args.has("json"):
        print(one_line(f"@{bot} is paired with {settings.load(home).owner_name}."))
        print("`engram telegram` runs it, and `engram install --service` keeps it running.")


def allow(args: Args) -> None:
    _refuse_agents()
    from emitters.telegram import settings, state

    home = Home()
    with settings.changing(home) as changed:
        strangers = state.load(home).strangers
        who = _id_of(args.words[0], strangers | changed.allowed)
        if settings.is_group(who) and not (args.text("project") or who in changed.projects):
            raise UsageError("a group sees one project only; name it with --project")
        changed.allow(who, strangers.get(who, ""), args.text("project") or None)
    list_access(args)


def deny(args: Args) -> None:
    from emitters.telegram import settings

    with settings.changing(Home()) as changed:
        changed.deny(_id_of(args.words[0], changed.allowed))
    list_access(args)


def remove(args: Args) -> None:
    from emitters.telegram import settings

    if not settings.is_set_up(Home()):
        raise Refused(settings.NOT_SET_UP)
    settings.remove(Home())
    print("Removed the token and who was allowed. The memories stay.")
    print("Telegram honours the token until you revoke it with @BotFather.")


def list_access(args: Args) -> None:
    from emitters.telegram import settings, state

    home = Home()
    chosen = settings.load(home)
    owner = {chosen.owner: chosen.owner_name} if chosen.owner else {}
    listed: dict[str, dict[str, object]] = {}
    for access, names in (
        ("owner", owner),
        ("allowed", chosen.allowed),
        ("ignored", state.load(home).strangers),
    ):
        for who, name in names.items():
            entry = {"id": int(who), "access": access, "name": name}
            listed.setdefault(who, entry | {"project": chosen.projects.get(who)})

    rows = (
        "\t".join(one_line(str(each or "-")) for each in chat.values()) for chat in listed.values()
    )
    notices = [] if settings.is_set_up(home) else [settings.NOT_SET_UP]
    shared.output(args, {"chats": list(listed.values()), "notices": notices}, "\n".join(rows))


def _refuse_agents() -> None:
    if caller.possible_agent():
        raise Forbidden("an agent cannot open the memory to Telegram; run this yourself")


def _typed_token(*, may_keep: bool) -> str:
    """Never an argument, which the shell's history and `ps` would show."""
    if not sys.stdin.isatty():
        return sys.stdin.buffer.read(_LONGEST_TOKEN).decode(errors="replace")
    from getpass import getpass

    return getpass(f"Token from @BotFather{' (Enter keeps the present one)' if may_keep else ''}: ")


def _id_of(typed: str, names: dict[str, str]) -> str:
    if typed.removeprefix("-").isdecimal() and len(typed) < 20:
        return str(int(typed))
    matches = [who for who, name in names.items() if name.casefold() == typed.casefold()]
    if not typed.startswith("@") or len(matches) != 1:
        raise UsageError(
            f"{typed[:60]!r} is no id or known @username; once they have sent the bot a command, "
            "`engram telegram list` shows them"
        )
    return matches[0]


TELEGRAM = Command(
    "Run the Telegram bot in the foreground.",
    run,
    options=[Option("--verbose", "log each request to Telegram")],
    subcommands={
        "setup": Command(
            "Take a bot's token, from the terminal or standard input, and pair its owner.",
            setup,
            options=[
                Option("--pair", "pair a new owner, though there is one"),
                Option("--no-wait", "print the code and leave it to the running bot"),
                JSON,
            ],
            example="engram telegram setup",
        ),
        "allow": Command(
            "Let a person, a bot or a group use the bot.",
            allow,
            arguments="ID|@USERNAME",
            options=[Option("--project NAME", "the one project that their chat sees"), JSON],
            example="engram telegram allow -1001234567890 --project shop",
        ),
        "deny": Command(
            "Shut a person, a bot or a group out again.",
            deny,
            arguments="ID|@USERNAME",
            options=[JSON],
            example="engram telegram deny @deploy_bot",
        ),
        "list": Command(
            "List the owner, those allowed, and those lately ignored.",
            list_access,
            options=[JSON],
            example="engram telegram list",
        ),
        "remove": Command(
            "Stop the bot, and delete its token, its owner and who was allowed.",
            remove,
            example="engram telegram remove",
        ),
    },
    example="engram telegram setup && engram telegram",
)
