"""A scripted chat server on loopback. It speaks OpenAI's chat completions and Gemini's generateContent.

with ChatServer(["Yes", Status(429), {"a": 1}]) as server:      # replies in turn
with ChatServer(lambda asked: "cat" if asked.images else "?") as server:
    open_chat(server.spec())                                     # or server.spec("gemini", hears="no")
    server.asked[0].text

It refuses what the real services refuse, by the model's name: see `_refusal`.
"""

import base64
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Status:
    """A reply that is not a completion. With code 0, the server hangs up."""

    code: int
    body: str = '{"error": {"message": "scripted failure"}}'
    retry_after: str | None = "0"


@dataclass(frozen=True)
class Reasoned:
    """A reply that the model reaches only after so many tokens of reasoning."""

    text: str
    tokens: int


@dataclass
class Asked:
    """A request, whichever way it came. Media are the bytes of their files."""

    path: str
    headers: dict
    body: dict
    schema: dict | None = None
    text: str = ""
    images: list = field(default_factory=list)
    audios: list = field(default_factory=list)
    videos: list = field(default_factory=list)

    def take(self, mime_type, data):
        getattr(self, mime_type.partition("/")[0] + "s").append(base64.urlsafe_b64decode(data + "=="))


def _read_openai(asked):
    asked.schema = asked.body.get("response_format", {}).get("json_schema", {}).get("schema")
    for message in asked.body["messages"]:
        content = message["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            if "image_url" in part:
                asked.take("image", part["image_url"]["url"].partition(",")[2])
            elif "input_audio" in part:
                asked.take("audio", part["input_audio"]["data"])
            else:
                asked.text += part["text"] + "\n"


def _read_gemini(asked):
    asked.schema = asked.body["generationConfig"].get("responseJsonSchema")
    for content in (asked.body.get("systemInstruction", {"parts": []}), *asked.body["contents"]):
        for part in content["parts"]:
            if blob := part.get("inlineData"):
                asked.take(blob.get("mimeType") or blob["mime_type"], blob["data"])
            else:
                asked.text += part["text"] + "\n"


def _completion(reply, body, gemini):
    """Reasoning counts against the limit on output, and a model that reaches the limit says nothing."""
    limits = body.get("generationConfig", body)
    limit = next(
        limits[name] for name in ("maxOutputTokens", "max_tokens", "max_completion_tokens") if name in limits
    )
    ended, written = reply.tokens + 10 <= limit, min(reply.tokens + 10, limit)
    if gemini:
        candidate = {"content": {"role": "model", "parts": [{"text": reply.text}] if ended else []}}
        candidate["finishReason"] = "STOP" if ended else "MAX_TOKENS"
        return {
            "candidates": [candidate],
            "usageMetadata": {"promptTokenCount": 100, "totalTokenCount": 100 + written},
        }
    message = {"role": "assistant", "content": reply.text if ended else ""}
    choice = {"index": 0, "finish_reason": "stop" if ended else "length", "message": message}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": written}}


def _subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), schema.get("items")]
    for one in filter(None, inner):
        yield from _subschemas(one)


def _refusal(asked, gemini):
    """The message and the parameter of a 400, or None. A schema must suit every service."""
    model = asked.body.get("model", "")
    if model.startswith("gpt-5") and asked.body.get("temperature", 1) != 1:
        return "Only the default temperature is supported.", "temperature"
    if model.startswith("gpt-5") and "max_tokens" in asked.body:
        return "Use max_completion_tokens.", "max_tokens"
    if model.startswith("gpt-audio") and (asked.schema or asked.images or not asked.audios):
        return "This model needs audio, and takes no picture or schema.", None
    if asked.schema and not gemini and asked.schema.get("type") != "object":
        return "The schema must be an object's.", "response_format"
    for schema in _subschemas(asked.schema or {}):
        untyped = "enum" in schema and (None in schema["enum"] or "type" not in schema)
        if untyped or schema.keys() & {"pattern", "const", "$schema", "minLength"}:
            return f"Unsupported in a schema: {schema}", "response_format"
    return None


def gemini_quota(delay):
    """Its 429 has no Retry-After."""
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}
    error = {"code": 429, "message": "quota", "status": "RESOURCE_EXHAUSTED", "details": [info]}
    return Status(429, json.dumps({"error": error}), None)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        gemini = "generateContent" in self.path
        (_read_gemini if gemini else _read_openai)(asked)
        self.server.asked.append(asked)
        if refusal := _refusal(asked, gemini):
            reply = Status(400, json.dumps({"error": {"message": refusal[0], "param": refusal[1]}}))
        elif not isinstance(reply := self.server.script(asked), Status):
            if not isinstance(reply, Reasoned):
                reply = Reasoned(reply if isinstance(reply, str) else json.dumps(reply), 0)
            reply = Status(200, json.dumps(_completion(reply, body, gemini)), None)
        if reply.code:
            self.send_response(reply.code)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply.body.encode())))
            if reply.retry_after is not None:
                self.send_header("Retry-After", reply.retry_after)
            self.end_headers()
            self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    """`script` is a list of replies or a function of an `Asked`. A reply is text, JSON or a `Status`."""

    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        replies = None if callable(script) else iter(script)
        spent = Status(400, '{"error": {"message": "the script has no more replies"}}')
        self.script = script if replies is None else lambda _: next(replies, spent)
        self.asked = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def spec(self, kind="openai", model="scripted", **options):
        address = self.url + "/v1" * (kind == "openai")
        return ",".join([f"{kind}:{model}@{address}", *(f"{k}={v}" for k, v in options.items())])

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
