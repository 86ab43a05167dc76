import asyncio
import json
import os
import socket
from itertools import count

import pytest

from engram.mcp.replies import MAX_REPLY_BYTES
from engram.mcp.stdio import MAX_LINE_BYTES
from tests.mcp_client import ToolFailed, mcp_session
from tests.sandbox import eventually, texts


def test_at_most_eight_tools_are_listed_in_under_6_kb(box):
    with mcp_session(box) as session:
        listed = session.request("tools/list")
    names = {tool["name"] for tool in listed["tools"]}
    assert names >= {"search", "remember", "recent", "show", "forget", "context"}
    assert len(names) <= 8
    hints = {tool["name"]: tool["annotations"].get("destructiveHint") for tool in listed["tools"]}
    assert (hints["forget"], hints["remember"]) == (True, False)
    assert len(json.dumps(listed)) < 6000


def test_a_write_is_spooled_without_a_daemon_and_attributed_to_the_client(box):
    text = "Đà Nẵng → 東京 🎉"
    with mcp_session(box, "codex-mcp-client", env={"PYTHONIOENCODING": "cp1252"}) as session:
        saved = session.call("remember", text=text, tags=["trip"], why=None)
        assert saved["status"] == "buffered"
        (hit,) = session.call("search", query="東京")["hits"]
        assert (hit["text"], hit["agent"], hit["trust"]) == (text, "codex", "evidence")
        assert session.call("forget", id=saved["id"])["status"] == "forgotten"
        assert session.call("recent")["hits"] == []


def test_a_save_names_the_memory_that_it_may_contradict(model_box):
    (old,) = model_box.save("The staging database listens on port 5432")
    model_box.call("drain")
    with mcp_session(model_box) as session:
        ports = count(5433)  # on a loaded machine, the comparison may be skipped

        def compared():
            text = f"The staging database listens on port {next(ports)}"
            return "similar" in (saved := session.call("remember", text=text)) and saved

        saved = eventually(compared)
        assert old["id"] in [hit["id"] for hit in saved["similar"]]
        assert saved["similar"][0]["relation"] == "may conflict"
        assert "replaces" in saved["advice"]
        assert "similar" not in session.call("remember", text="Lunch is at noon on Fridays")


def test_the_handshake_and_a_write_do_not_wait_for_the_model(box):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        box.configure(f'[embedding]\nmodel = "slow"\nurl = "{url}"\n')
        box.start()
        with mcp_session(box) as session:
            saved = session.call("remember", text="Renew the domain", due="2099-03-01", every="1y")
        assert (saved["due"], saved["every"]) == ("2099-03-01", "1y")
        assert box.call("status")["model"]["state"] == "loading"
        assert texts(box.call("recent")) == ["Renew the domain"]


def test_every_reply_is_capped_and_says_who_wrote_each_memory_and_when(box):
    saved = box.save(
        *({"text": f"port {n} " + "長い " * 9000, "why": "x" * 9000} for n in range(30))
    )
    box.call("drain")
    with mcp_session(box) as session:
        for tool, arguments in [
            ("search", {"query": "port", "limit": 100}),
            ("recent", {"limit": 100}),
            ("context", {"budget": 20_000}),
            ("show", {"id": saved[0]["id"], "around": True}),
        ]:
            assert len(session.text(tool, **arguments).encode()) <= MAX_REPLY_BYTES
        found = session.call("recent", limit=100)
        assert len(found["hits"]) + found["left_out"] == 30
        assert all({"id", "at", "agent", "trust"} <= hit.keys() for hit in found["hits"])
        parts = [session.call("show", id=saved[0]["id"])]
        while offset := parts[-1].get("next_offset"):
            parts.append(session.call("show", id=saved[0]["id"], offset=offset))
    assert "".join(part["text"] for part in parts) == ("port 0 " + "長い " * 9000).strip()


def test_bad_requests_get_errors_that_name_the_cause(box):
    with mcp_session(box) as session:
        call = b'"method":"tools/call","params":{"name":"remember","arguments":{"text":"a\xff"}}'
        session.write(b'{"jsonrpc":"2.0","id":9,%s}' % call)
        assert "error" in session.receive()
        for tool, arguments, cause in [
            ("remember", {"text": "x", "trust": "confirmed"}, "unknown parameter 'trust'"),
            ("recent", {"untill": "3d"}, "the nearest is 'until'"),
            ("recent", {"here": {"name": "x"}}, "unknown parameter 'here'"),
            ("remember", {"text": " "}, "empty"),
            ("search", {}, "the query is empty"),
            ("search", {"query": "x", "project": "../outside.txt"}, "not in a git repository"),
        ]:
            with pytest.raises(ToolFailed, match=cause):
                session.call(tool, **arguments)
        session.send(id=10, method="tools/call", params={"name": "nonesuch"})
        error = session.receive()["error"]
        assert (error["code"], "no such tool" in error["message"]) == (-32602, True)
    assert box.call("recent")["hits"] == []


def test_remember_takes_files_and_values_may_be_spelt_as_models_spell_them(box):
    with mcp_session(box) as session:
        saved = session.call("remember", text="  indented", files=["src/app.py"])
        with pytest.raises(ToolFailed, match="denied path"):
            session.call("remember", text="keys", files=[".env"])
        for limit in (1, "1", 1.0):
            (hit,) = session.call("recent", limit=limit, all_projects="true", kind="")["hits"]
            assert (hit["id"], hit["text"]) == (saved["id"], "  indented")
    assert hit["data"] == {"files": ["src/app.py"]}


def test_only_protocol_reaches_stdout_and_the_process_ends_with_its_client(box):
    (box.folder / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def noisy(event, args):\n"
        "    if event == 'import' and args[0] == 'pydantic':\n"
        "        print('noise', flush=True), os.write(1, b'noise'), open('noisy', 'w').close()\n"
        "sys.addaudithook(noisy)\n"
    )
    with mcp_session(box, env={"PYTHONPATH": str(box.folder)}) as session:
        assert session.call("remember", text="quiet")["status"] == "buffered"
        session.process.stdin.close()
        assert session.process.stdout.read() == b""
        assert session.process.wait() == 0
    assert (box.folder / "noisy").exists()


def test_the_project_comes_from_roots_then_the_environment_or_an_argument(box):
    shop, blog, wiki = (box.repository(name) for name in ("my shop", "blog", "wiki"))
    env = {"ENGRAM_WORKSPACE": "${workspaceFolder}", "CLAUDE_PROJECT_DIR": str(blog)}
    box.start()
    with mcp_session(box, roots=[box.folder, shop], env=env) as session:
        assert session.call("remember", text="port one")["project"] == "my shop"
        assert session.call("remember", text="port two", project=str(wiki))["project"] == "wiki"
        assert texts(session.call("search", query="port")) == ["port one"]
        assert texts(session.call("search", query="port", project=str(wiki))) == ["port two"]
        assert session.roots_asked == 1
        session.roots = []
        session.send(method="notifications/roots/list_changed")
        session.request("ping")
        assert session.call("remember", text="port three")["project"] == "blog"


def test_cursors_roots_may_be_bare_paths_and_its_variable_a_list(box):
    shop, _, wiki = (box.repository(name) for name in ("c# 100%25", "blog", "wiki"))
    env = {"WORKSPACE_FOLDER_PATHS": f"{box.folder},{wiki}"}
    with mcp_session(box, "cursor-vscode", roots=[], env=env) as session:
        for roots, project in [([str(shop)], shop.name), (["~/blog"], "blog"), ([], "wiki")]:
            session.roots = roots
            session.send(method="notifications/roots/list_changed")
            session.request("ping")
            assert session.call("remember", text=f"in {project}")["project"] == project


def test_a_stateless_client_is_asked_for_its_roots_too(box):
    from mcp import Client, StdioServerParameters, types

    shop = box.repository("shop")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=shop.as_uri())])

    async def remember():
        server = StdioServerParameters(command="engram", args=["mcp"], env=dict(os.environ))
        async with Client(server, list_roots_callback=roots) as client:
            return client.protocol_version, await client.call_tool("remember", {"text": "hello"})

    version, result = asyncio.run(remember())
    assert version >= "2026-07-28"
    assert json.loads(result.content[0].text)["project"] == "shop"


def test_an_endless_line_is_refused(box):
    done = box.run("sh", "-c", "ulimit -v 4000000; exec engram mcp < /dev/zero", code=1)
    error = {"code": -32600, "message": "a message is over the limit of 16 MiB"}
    assert json.loads(done.stdout) == {"jsonrpc": "2.0", "id": None, "error": error}
    assert "limit of 16 MiB" in done.stderr


def test_a_line_at_the_limit_is_served(box):
    ping = b'{"jsonrpc": "2.0", "id": "long", "method": "ping"}'
    with mcp_session(box) as session:
        session.write(ping.ljust(MAX_LINE_BYTES))
        assert session.receive()["id"] == "long"
        session.write(ping.ljust(MAX_LINE_BYTES + 1))
        assert session.receive()["error"]["code"] == -32600
        assert session.process.wait() == 1
