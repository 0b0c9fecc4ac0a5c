"""A scripted stand-in for the Messages API, on loopback.

A script maps a name to a list of steps. A prompt containing `@@name` starts that list, and each request
then takes one step. A step is final text, `{"tool": NAME, "input": {...}}`, or a list of those for one turn.
"""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMPACTION_SUMMARY = "The conversation so far, as condensed by the scripted model."


class ScriptedAPI(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._steps = {name: iter(steps) for name, steps in script.items()}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        step = self._next_step(request)
        blocks = [_block(part) for part in (step if isinstance(step, list) else [step])]
        return {
            "id": f"msg_{uuid.uuid4().hex[:20]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": blocks,
            "stop_sequence": None,
            "stop_reason": "tool_use" if any(b["type"] == "tool_use" for b in blocks) else "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }

    def _next_step(self, request):
        said = [text for m in request["messages"] if m["role"] == "user" for text in texts(m)]
        if said and "<summary>" in said[-1] and "<task-notification>" not in said[-1]:
            return f"<summary>{COMPACTION_SUMMARY}</summary>"
        names = [name for text in said for name in re.findall(r"@@(\w+)", text) if name in self._steps]
        if not names or not request.get("tools"):
            return "OK."
        return next(self._steps[names[-1]], "Done.")


def texts(message):
    """The text blocks of one message of a request."""
    content = message["content"]
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block.get("type") == "text"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply("{}")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self._reply('{"input_tokens": 100}')
        elif request.get("stream"):
            self._reply(_as_stream(self.server.answer(request)), "text/event-stream")
        else:
            self._reply(json.dumps(self.server.answer(request)))

    def log_message(self, *args):
        pass

    def _reply(self, body, content_type="application/json"):
        raw = body.encode()
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(raw)))
        self.end_headers()
        self.wfile.write(raw)


def _block(part):
    if isinstance(part, str):
        return {"type": "text", "text": part}
    call_id = f"toolu_{uuid.uuid4().hex[:20]}"
    return {"type": "tool_use", "id": call_id, "name": part["tool"], "input": part["input"]}


def _as_stream(message):
    events = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events += [
        {"type": "message_delta", "usage": {"output_tokens": 10}, "delta": ending},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
