"""Every declared filter narrows a read over MCP, over HTTP and on the page."""

import json
from urllib.parse import urlencode

import pytest

from buffer import clock
from buffer.api.filters import Filters, Scope
from tests.browser import Visitor
from tests.mcp_client import mcp_session
from tests.sandbox import texts

DECLARED = {name for name, field in Filters.fields.items() if field.option}


@pytest.fixture
def narrowing(box):
    """A value for each filter, and the one memory that it leaves."""
    box.start()
    labels = {"kind": "command", "agent": "codex", "source": "ci", "thread": "t1", "tags": ["db"]}
    data = {"exit": 2, "cwd": str(box.folder), "host": "a=b", "files": ["src/a.c"]}
    old = {"text": "port old", "project": "shop", "at": "2024-03-01", "data": data, **labels}
    box.save(old)
    then = clock.now()
    box.save({"text": "port new", "project": "blog"}, trust="confirmed")
    box.call("drain")
    to_old = {"project": "shop", "kind": "command", "agent": "codex", "tag": "db", "source": "ci"}
    to_old |= {"thread": "t1", "data": {"host": "a=b"}, "until": "2024-03-02", "as_of": then}
    to_old |= {"failed": True, "folder": str(box.folder), "file": "src/a.c"}
    to_new = {"since": "2024-04-01", "confirmed": True}
    cases = [(name, value, "port old") for name, value in to_old.items()]
    cases += [(name, value, "port new") for name, value in to_new.items()]
    assert {name for name, _, _ in cases} == DECLARED - {"all_projects"}
    return cases


def query_string(name, value):
    return urlencode({name: "host=a=b" if name == "data" else value})


def test_mcp_lists_and_honours_every_filter(box, narrowing):
    with mcp_session(box) as session:
        tools = {each["name"]: each for each in session.request("tools/list")["tools"]}
        for tool, asking in (("search", {"query": "port"}), ("recent", {})):
            assert tools[tool]["inputSchema"]["properties"].keys() >= DECLARED
            for name, value, left in narrowing:
                assert texts(session.call(tool, **asking, **{name: value})) == [left], name


def test_http_describes_and_honours_every_filter(box, narrowing):
    paths = json.loads(box.http("GET", "/v1/openapi.json")[1])["paths"]
    for route, asking in (("search", "query=port&"), ("recent", "")):
        assert {each["name"] for each in paths[f"/v1/{route}"]["get"]["parameters"]} >= DECLARED
        for name, value, left in narrowing:
            body = box.http("GET", f"/v1/{route}?{asking}{query_string(name, value)}")[1]
            assert texts(json.loads(body)) == [left], name
    for query, cause in (("knid=note", "the nearest is 'kind'"), ("data=host", "KEY=VALUE")):
        status, body = box.http("GET", f"/v1/recent?{query}")
        assert (status, cause in body) == (400, True)


def test_the_page_offers_and_honours_every_filter(box, narrowing):
    person = Visitor(box.call("ui", person=True)["url"])
    form = person.get().html
    assert all(f'name="{name}"' in form for name in DECLARED - Scope.fields.keys() | {"project"})
    for name, value, left in narrowing:
        assert person.get(f"?{query_string(name, value)}").texts(".row .text") == [left], name
    assert person.get(folder=f"{box.folder}/").texts(".row .text") == ["port old"]
    both = person.get("?tag=db&tag=other")
    assert (both.texts(".row"), both.html.count('name="tag"')) == ([], 2)
    misspelt = person.get("?knid=note")
    assert (misspelt.status, "nearest" in misspelt.html) == (400, True)
