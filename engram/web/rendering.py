"""Templates. Every value is escaped, and its control characters are spelled out."""

from __future__ import annotations

import jinja2
from aiohttp import web
from markupsafe import Markup

from buffer.cli.terminal import printable
from buffer.excerpts import excerpt
from buffer.phrases import REMOVALS, marks
from engram.web import wording
from engram.web.edit_form import editable


def _visible(value: object) -> object:
    """Markup is a template's own output, or a text to edit, which must stay as it is."""
    if value is None:
        return ""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("engram.web"),
    autoescape=True,
    finalize=_visible,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["removals"] = REMOVALS
_templates.filters["marks"] = marks
_templates.filters["passages"] = excerpt
_templates.filters |= {each.__name__: each for each in (*wording.FILTERS, editable)}


def render(template: str, status: int = 200, /, **values: object) -> web.Response:
    html = _templates.get_template(f"{template}.html").render(page=template, **values)
    body = html.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")
