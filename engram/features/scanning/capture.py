"""Whether automatic capture is paused or failing, for `status`."""

from __future__ import annotations

from buffer import capture, pauses
from buffer.api.status import Report
from buffer.home import Home
from buffer.phrases import local_time
from emitters.shell.record import last_failure
from engram.service.registry import problem, report


@report
def capture_status(home: Home) -> Report:
    capture.Exclusions(home)  # a setting that stops capture is a problem before any hook meets it
    state = pauses.summary(home)
    if state["paused"]:
        until = local_time(state["until"]) if state["until"] else "`engram resume`"
        state["summary"] = f"paused until {until}"
    problems = []
    if failure := last_failure(home):
        what = f"a shell or git hook could not record: {failure}"
        problems.append(problem(what, "mend that; the next record clears this"))
    return {"capture": state, "problems": problems}
