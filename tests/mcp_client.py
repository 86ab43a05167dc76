"""A bare MCP client over stdio, which shows every byte that the server writes."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count


class ToolFailed(Exception):
    pass


class Session:
    def __init__(self, process, roots):
        self.process = process
        self.roots = roots
        self.roots_asked = 0
        self._ids = count(1)

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode())

    def receive(self):
        while (message := json.loads(self.process.stdout.readline())).get("method") == "roots/list":
            self.roots_asked += 1
            uris = [root if isinstance(root, str) else root.as_uri() for root in self.roots]
            self.send(id=message["id"], result={"roots": [{"uri": uri} for uri in uris]})
        return message

    def request(self, method, **params):
        self.send(id=next(self._ids), method=method, params=params)
        return self.receive()["result"]

    def text(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise ToolFailed(result["content"][0]["text"])
        return result["content"][0]["text"]

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))


@contextmanager
def mcp_session(box, client="claude-code", cwd=None, env=None, roots=None):
    with subprocess.Popen(
        ["engram", "mcp"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=cwd or box.folder,
        env=os.environ | box.env | (env or {}),
    ) as process:
        try:
            session = Session(process, roots)
            session.request(
                "initialize",
                protocolVersion="2025-06-18",
                capabilities={} if roots is None else {"roots": {"listChanged": True}},
                clientInfo={"name": client, "version": "1"},
            )
            session.send(method="notifications/initialized")
            yield session
        finally:
            process.kill()
