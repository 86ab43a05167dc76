"""The forms' target. Each button names an operation of the service, and the state that it saw."""

from __future__ import annotations

from collections.abc import Mapping

from aiohttp import web

from buffer.api.erasing import Forget, ForgetMatching, Restore, RestoreMatching
from buffer.api.request import Outcome, Request
from buffer.api.review import Amend, Confirm, Feedback, Reject
from buffer.errors import Conflict, Forbidden, NotFound, Refused
from buffer.phrases import plural
from engram.web.edit_form import amendment
from engram.web.page_request import PAGE_REQUEST, PageRequest

_RULINGS: dict[str, type[Request[Outcome]]] = {
    kind.route: kind for kind in (Confirm, Reject, Amend, Forget, Restore, Feedback)
}
_OF_REPEATS: dict[str, type[ForgetMatching | RestoreMatching]] = {
    Forget.route: ForgetMatching,
    Restore.route: RestoreMatching,
}


async def change(request: web.Request) -> web.Response:
    asking, operation = request[PAGE_REQUEST], request.match_info["operation"]
    if operation not in _RULINGS:
        raise NotFound("the page has no such action")
    if not asking.session.person:
        raise Forbidden("this page is read-only, since no person at a terminal asked for it")
    form = {name: str(value) for name, value in (await request.post()).items()}
    if not (form.get("id") and form.get("seen")):
        raise Refused("this form does not say what was shown; reload the page and try again")
    in_review = asking.url("review", **asking.typed(*asking.query)) if "queue" in form else None
    try:
        answer = await _rule(asking, operation, form)
    except Conflict as conflict:
        again = in_review or asking.url(f"memory/{form['id']}", latest=1)
        return await asking.page("error", conflict.http_status, cause=str(conflict), again=again)
    asking.session.outcome = answer
    raise web.HTTPSeeOther(in_review or asking.url(f"memory/{answer['id']}"))


async def _rule(asking: PageRequest, operation: str, form: Mapping[str, str]) -> Outcome:
    ruling: Request[Outcome]
    if operation == Amend.route:
        ruling = amendment(form)
    else:
        ruling = _RULINGS[operation]().but(**{n: form[n] for n in ("why", "vote") if n in form})
    answer = await asking.ask(ruling.but(id=form["id"], seen=form["seen"]))
    if "through" in form and operation in _OF_REPEATS:
        others = _OF_REPEATS[operation](repeats_of=form["id"]).but(through=form["through"])
        done = await asking.ask(others)
        notes = (f"with {plural(done['count'], 'repeat')}", answer.get("note"), done.get("note"))
        answer["note"] = "; ".join(filter(None, notes))
    return answer


routes = [web.post("/do/{operation}", change)]
