"""A status as text."""

from __future__ import annotations

from buffer.api.status import EmbeddingProgress, HomeStatus
from buffer.cli.terminal import one_line
from buffer.records import Problem
from engram.cli.render import styled

_HEALTH_STYLES = {"ok": "green", "degraded": "yellow", "failing": "red"}


def status_text(status: HomeStatus) -> str:
    spool, index = status["spool"], status["index"]
    rows = {
        "daemon": f"running (pid {status['pid']})" if status["running"] else "not running",
        "home": status["home"],
        "memories": f"{status['memories']:,}",
        "spool": f"{spool['pending']:,} pending, {spool['rejected']:,} set aside",
        "index": f"{index['events']:,} to index, {index['embedding']:,} to embed",
    }
    if progress := index.get("progress"):
        rows["index"] += f" ({progress_text(progress)})"
    if model := status.get("model"):
        words_only = "" if model["state"] == "ready" else "; search goes by words only"
        rows["model"] = f"{model['name']} ({model['state']}{words_only})"
    for name, section in status.items():  # what features add
        if isinstance(section, dict) and "summary" in section:
            rows[name] = section["summary"]
    lines = [f"{'health':10}{styled(status['health'], _HEALTH_STYLES[status['health']])}"]
    lines += [f"{name:10}{one_line(text)}" for name, text in rows.items()]
    return "\n".join([*lines, *map(problem_text, status["problems"])])


def progress_text(progress: EmbeddingProgress) -> str:
    seconds = progress["seconds_left"]
    left = f"{seconds} s" if seconds < 90 else f"{seconds / 60:.0f} min"
    if seconds >= 90 * 60:
        left = f"{seconds / 3600:.1f} h"
    return f"{progress['done']:.0%} done, about {left} left"


def problem_text(problem: Problem) -> str:
    mark = styled(problem["severity"], _HEALTH_STYLES[problem["severity"]])
    return f"{mark}: {one_line(problem['problem'])}\n  remedy: {one_line(problem['remedy'])}"
