"""Stands in for the model behind an agent, in the four APIs that the agents speak.

It makes the tool calls that it was given, one a turn, and keeps every request.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{call and call['id']}", "role": "assistant", "content": [], "usage": usage}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"type": "message", "model": "stand-in"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call):
    content = [{"type": "output_text", "text": "done"}]
    item = {"type": "message", "role": "assistant", "content": content}
    if call:
        item = call | {"type": "function_call", "call_id": call["id"]}
        item["arguments"] = json.dumps(call["arguments"])
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def chat(call):
    delta = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        calls = [{"index": 0, "id": call["id"], "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    reason = "tool_calls" if call else "stop"
    return [{"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}]


def gemini(call):
    part = {"text": "done"}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


APIS = {"/messages": anthropic, "/responses": responses, "/completions": chat, "Content": gemini}


@contextmanager
def model_server(calls, ready=""):
    """Yields its URL, and the list of requests that offered tools.

    Until a request holds the text `ready`, it has OpenCode 2's shell wait.
    """
    requests, left = [], list(calls)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            api = next((api for end, api in APIS.items() if path.endswith(end)), None)
            if api is None:
                self.send_error(404)
                return
            call = None
            if body.get("tools"):  # not a request for a title
                turn = len(requests)
                if ready not in json.dumps(body) and turn < 60:
                    call = {"name": "shell", "arguments": {"command": f"sleep 0.5 # {turn}"}}
                elif left:
                    call = left.pop(0)
                call = call and call | {"id": f"call_{turn}"}
                requests.append(body)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in api(call):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()
