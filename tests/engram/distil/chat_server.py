"""A stand-in for an OpenAI-style chat server, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatServer(ThreadingHTTPServer):
    """Answers each prompt with `notes`, or with `reply(exchanges)`: a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.notes = []
        self.shown = 404, {}
        self.redirect_to = None
        self.requests = []
        self.prompts = []
        self.bodies = []
        self.may_answer = threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reply(self, exchanges):
        return completion(json.dumps({"notes": self.notes}))

    def handle_error(self, request, client_address):
        """A test may kill the client."""

    def close(self):
        self.may_answer.set()
        self.shutdown()
        self.server_close()


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers.get("Authorization")))
        if self.path == "/api/show":
            status, answer = server.shown
        elif server.redirect_to:
            status, answer = 307, {}
        else:
            exchanges = json.loads(body["messages"][-1]["content"])
            server.bodies.append(body)
            server.prompts.append(exchanges)
            server.may_answer.wait(120)
            status, answer = server.reply(exchanges)
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if status == 307:
            self.send_header("Location", server.redirect_to + self.path)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
