"""The OpenAPI document, held against what the daemon really takes and gives."""

import json

import pytest
from jsonschema import Draft202012Validator, ValidationError

from buffer.api.writing import Observation
from buffer.typed import hints_of
from engram.net import tokens
from tests.engram.daemon.test_network import send, serving


class Described:
    """Calls that fail unless the request and the answer are as the document says."""

    def __init__(self, box):
        self.box = box
        self.document = json.loads(box.http("GET", "/v1/openapi.json")[1])
        self.called = set()
        for schema in self.document["components"]["schemas"].values():
            Draft202012Validator.check_schema(schema)
            schema["additionalProperties"] = False  # so that a field which it lacks fails too

    def check(self, part, value):
        if "$ref" in part:
            part = self.document["components"]["responses"][part["$ref"].rpartition("/")[2]]
        (content,) = part["content"].values()
        schema = content["schema"] | {"components": self.document["components"]}
        Draft202012Validator(schema).validate(value)

    def responses(self, path, method="get"):
        return self.document["paths"][path][method]["responses"]

    def __call__(self, route, *, person=False, **params):
        self.check(self.document["paths"][f"/v1/{route}"]["post"]["requestBody"], params)
        answer = self.box.call(route, person=person, **params)
        self.check(self.responses(f"/v1/{route}", "post")["200"], answer)
        self.called.add(route)
        return answer


def test_real_answers_are_as_described(model_box):
    box = model_box
    box.start()
    api = Described(box)
    fields = {"project": "shop", "agent": "codex", "kind": "decision", "tags": ["db"]}
    first = api("observations", text="Staging is on port 5432", why="habit", ttl="9d", **fields)
    rival = api("observations", text="Staging is on port 5433, token=abcdef123456", **fields)
    api("observations", text="Lunch is at noon", project="blog")
    task = api("observations", text="Renew the domain", due="tomorrow", every="1y")
    api("dump", text="dentist tomorrow 2pm; buy milk")
    api("drain")
    assert api("search", query="staging port", explain=True, kind="decision", asker="a")["hits"]
    api("search", query="when is lunch", project="shop")
    assert api("similar", id=first["id"])["hits"]
    api("changes")
    api("settle", id=first["id"], newer=rival["id"], both=True, person=True)
    api("feedback", id=first["id"], vote="wrong", note="it moved")
    assert api("review", person=True)["items"]
    api("confirm", id=first["id"], person=True)
    amended = api("amend", id=first["id"], text="Staging is on 6000", why="moved", person=True)
    assert api("forget", id=amended["id"], asker="codex")["status"] == "proposed"
    api("show", id=amended["id"], around=True)
    api("history", id=amended["id"])
    api("done", id=task["id"])
    for route in ("agenda", "brief"):
        api(route, text=True)
    for route in "recent timeline outline activity stats projects status ping audit skills".split():
        api(route, person=True)
    api("context", project="shop")
    api("reminders", prompt="which port is staging on?")
    for code in (1, 0):
        api("observations", text="make", kind="command", data={"exit": code}, project="shop")
    assert api("fix")["cures"]
    api("complete", text="stag")
    api("forget", id=rival["id"])
    api("restore", id=rival["id"])
    api("reject", id=rival["id"], why="never was", person=True)
    (box.folder / "notes").mkdir()
    api("add-vault", path=str(box.folder / "notes"), person=True)
    api("suggest-promotions", person=True)
    api("promote", ids=[amended["id"]], person=True)
    api("start-mirror", path=str(box.folder / "mirror"), person=True)
    for route in "vaults status stop-mirror scan-folders verify ui ui-close".split():
        api(route, person=True)
    api("rename-project", project="blog", name="diary", person=True)
    api("matches", action="forget", project="diary", person=True)
    for route in ("forget-matching", "restore-matching", "purge-matching"):
        api(route, project="diary", person=True)
    api("redact", secret="domain", dry_run=True, person=True)
    api("redact", secret="domain", person=True)
    api("purge", id=rival["id"], person=True)
    operations = [each["post"] for each in api.document["paths"].values() if "post" in each]
    assert api.called >= {each["operationId"] for each in operations if each["security"]}

    for line in box.http("GET", "/v1/events?follow=0")[1].splitlines():
        api.check(api.responses("/v1/events")["200"], json.loads(line))
    for path, query, expected in [
        ("/healthz", "", 200),
        ("/v1/recent", "?limit=0", 400),
        ("/v1/show", "?id=ffffffff", 404),
    ]:
        status, body = box.http("GET", path + query)
        assert status == expected
        api.check(api.responses(path)[str(status)], json.loads(body))
    with pytest.raises(ValidationError):
        api.check(api.responses("/v1/recent")["200"], {"hits": [{"id": 1}]})


def test_each_token_may_call_just_what_the_document_says(box):
    reader = tokens.create(box.home, "viewer", read_only=True)["token"]
    writer = tokens.create(box.home, "laptop", read_only=False)["token"]
    with serving(box, "--listen", "0") as port:
        assert send(port, "/v1/openapi.json")[0] == 401
        document = send(port, "/v1/openapi.json", token=reader)[1]
        assert document["openapi"] == "3.1.0"
        for path, methods in document["paths"].items():
            if "post" in methods:
                allowed = [send(port, path, {}, token)[0] != 403 for token in (reader, writer)]
                access = methods["post"]["x-access"]
                assert allowed == [access == "read", access != "local"], path


def test_the_fields_of_a_memory_are_described_as_a_write_names_them(box):
    box.start()
    error = json.loads(box.http("POST", "/v1/observations", {"nonesuch": 1})[1])["error"]
    assert set(error.partition("the fields are ")[2].split(", ")) == set(hints_of(Observation))
