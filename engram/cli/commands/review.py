"""`engram review`, the rulings `confirm` and `reject`, and `feedback`"""

from __future__ import annotations

from buffer import caller
from buffer.api.review import Confirm, Feedback, Reject, Review, Waiting
from buffer.cli.command import JSON, Args, Command, Option
from buffer.cli.terminal import one_line
from engram.cli import render, shared


def review(args: Args) -> None:
    request = shared.filtered(Review(), args)
    if caller.is_person() and not any(map(args.has, ("json", "list", "limit"))):
        from engram.cli.review_walk import walk

        walk(request)
        return
    answer = shared.do(
        request.but(limit=args.number("limit", Review.limit), similar=args.has("json"))
    )
    waiting = f"{answer['total']:,} waiting. A person rules on them in `engram review`."
    shared.output(args, answer, "\n".join(map(_line, answer["items"])), waiting)


def _line(item: Waiting) -> str:
    """The reason, and then a memory's line with the id to rule on."""
    proposed = item["memory"] | {"id": item["id"], "agent": item["agent"] or caller.UNKNOWN}
    return f"{one_line(item['reason'])}\t{render.line(proposed)}"


REVIEW = Command(
    "Go through what agents wrote or proposed: confirm, reject, edit or skip, by single keys.",
    review,
    options=[
        Option("--list", "only list the queue, as it does when piped"),
        Option("-n --limit N", "list this many (default 10, at most 100)"),
        *(option for name, option in shared.FILTERS.items() if name in Review.fields),
        JSON,
    ],
    example="engram review\nengram review --project shop --list",
)


def confirm(args: Args) -> None:
    shared.output(args, shared.do(shared.targeted(Confirm(), args)), shared.outcome)


CONFIRM = Command(
    "Ratify a memory, or accept a proposal. Only a person at a terminal can.",
    confirm,
    arguments="[ID]",
    options=shared.TARGET,
    example="engram confirm 3f9a1c2e",
)


def reject(args: Args) -> None:
    answer = shared.do(shared.targeted(Reject(why=args.text("why")), args))
    shared.output(args, answer, shared.outcome)


REJECT = Command(
    "Hide a memory as wrong, or turn down a proposal. Only a person at a terminal can.",
    reject,
    arguments="[ID]",
    options=[Option("--why TEXT", "your reason, kept as a decision of yours"), *shared.TARGET],
    example='engram reject 3f9a1c2e --why "We never retry payments automatically"',
)


def feedback(args: Args) -> None:
    *named, vote = args.words
    request = shared.targeted(Feedback(vote=vote, note=args.text("note")), args, named)
    shared.output(args, shared.do(request), shared.outcome)


FEEDBACK = Command(
    "Rate a memory. It nudges the rank, and `wrong` sends the memory to review.",
    feedback,
    arguments="[ID] useful|stale|wrong",
    options=[Option("--note TEXT", "what is the matter with it"), *shared.TARGET],
    example='engram feedback 3f9a1c2e wrong --note "staging moved to 5433"',
)
