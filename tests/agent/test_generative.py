"""Generative tools: a user's command, a mock of the inference service, the cache and the cap."""

import base64
import json
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from reasonav.agent import Agent
from reasonav.agent.clip import Span, WorkingClip
from reasonav.agent.tools.spectra import during, level
from reasonav.core.errors import InputError
from reasonav.media.audio import wav_bytes
from tests.support.clips import BACKDROP, write_clip
from tests.support.scenes import BARKS, RATE, TONES, WHISTLE, DrawnPerception, tone

COPIER = """
import json, shutil, sys
json.dump(sys.argv[1:], open("seen.json", "w"))
shutil.copy("made.mp4", sys.argv[1])
"""


@dataclass
class Fixed:
    content: bytes
    cost: float = 1.0
    identity: str = "fixed"
    orders: list = field(default_factory=list)

    def generate(self, order, output):
        self.orders.append(order)
        output.write_bytes(self.content)


@pytest.fixture
def made(tmp_path):
    return write_clip(tmp_path / "made.mp4", seconds=0.4, size=(64, 48), audio_codec=None).read_bytes()


def tools_file(tmp_path, capability, **entry):
    lines = [f"[tools.{capability}]", *(f"{name} = {json.dumps(value)}" for name, value in entry.items())]
    (tmp_path / "tools.toml").write_text("\n".join(lines))
    return tmp_path / "tools.toml"


@contextmanager
def service(reply, status=200):
    """`reply` is the body, or a function from the path to it. What is posted is recorded."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.do_GET()

        def do_GET(self):
            body = reply(self.path) if callable(reply) else reply
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_command_gets_the_text_as_one_argument(edited, made, tmp_path):
    tools = tools_file(
        tmp_path, "video", command=[sys.executable, "-c", COPIER, "{output}", "--say={prompt}"]
    )
    instruction = "Turn the dog into a $PRICE tag & a {video} * sign"
    trace, clip = edited(instruction, tools=tools)
    assert json.loads((tmp_path / "seen.json").read_text())[1:] == [f"--say={instruction}"]
    assert trace.status == "unverified" and clip.picture.frames.shape == (40, 72, 128, 3)
    assert np.abs(clip.picture.frames[0].astype(int) - BACKDROP).max() < 8


def test_a_failing_command_is_reported(edited, tmp_path):
    tools = tools_file(tmp_path, "video", command=[sys.executable, "-c", "exit('no GPU')", "{output}"])
    trace, _ = edited("Turn the dog into a cat", tools=tools)
    assert trace.status == "failed" and "exited with 1: no GPU" in trace.reasons[0]


def test_the_cap_holds_and_nothing_is_paid_for_twice(edited, made):
    tool = Fixed(made)
    trace, _ = edited("Turn the dog into a cat", tools={"video": tool})
    assert trace.status == "failed" and "--max-spend" in trace.reasons[0] and not tool.orders
    assert "spent 1" in edited("Turn the dog into a cat", tools={"video": tool}, max_spend=1)[0].notes
    assert edited("Turn the dog into a cat", tools={"video": tool})[0].delivered and len(tool.orders) == 1


def test_retries_stop_at_the_cap(edited):
    tool = Fixed(b"not a sound")
    trace, _ = edited("Add thunder", tools={"sound": tool}, max_spend=2.5)
    assert trace.status == "failed" and [order.seed for order in tool.orders] == [0, 1]


def test_a_local_step_that_fails_is_handed_to_the_video_tool(edited, made):
    trace, _ = edited("Remove the giraffe", tools={"video": (tool := Fixed(made, 0))})
    assert [one.decision for one in trace.rounds] == ["replan", "stop"] and trace.delivered
    assert "the giraffe is no longer seen" in tool.orders[0].prompt


def test_new_words_get_the_voice_tool_and_lip_sync(edited, talk, made):
    voice, lips = Fixed(wav_bytes(tone(TONES["green"], Span(0, 0.4)), RATE), 0), Fixed(made, 0)
    trace, clip = edited('Change "blue" to "green"', talk, tools={"voice": voice, "lip_sync": lips})
    assert voice.orders[0].prompt == "green" and len(lips.orders) == 1 and trace.status == "unverified"
    assert DrawnPerception().words(clip.sound.for_models(clip.sound.bed), False)[1].word == "green"


def test_hosted_sound(edited, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_not_for_this_address")
    with service(wav_bytes(tone(700, Span(0, 0.3)), RATE)) as (url, asked):
        tools = tools_file(tmp_path, "sound", hosted=url, cost=0.1)
        trace, clip = edited("Add thunder at 1.7 s", tools=tools, max_spend=1)
    assert trace.status == "passed" and level(clip.sound.bed[Span(1.7, 2).at(RATE)]) > -30
    assert json.loads(asked[0][1])["inputs"] == "thunder" and "hf_not" not in str(asked[0][0])


def test_a_text_to_audio_model_is_asked_by_its_hub_name(edited, tmp_path, monkeypatch):
    def reply(path):
        is_card = path.startswith("/api/models")
        return (
            {"id": "made/up", "pipeline_tag": "text-to-audio"}
            if is_card
            else wav_bytes(tone(700, Span(0, 0.3)), RATE)
        )

    with service(reply) as (url, asked):
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.INFERENCE_PROXY_TEMPLATE", url + "/{provider}")
        trace, _ = edited(
            "Add thunder at 1.7 s", tools=tools_file(tmp_path, "sound", hosted="made/up", cost=0)
        )
    assert trace.delivered and json.loads(asked[0][1])["inputs"] == "thunder"
    assert asked[0][0]["Authorization"] == "Bearer hf_made_up"


def test_hosted_separation(edited, scene, tmp_path, monkeypatch):
    monkeypatch.setenv("ENDPOINT_TOKEN", "hf_made_up")
    blob = base64.b64encode(wav_bytes(np.outer(tone(5000, WHISTLE, 0.1), [1, 0.5]), RATE)).decode()
    parts = [
        {"label": label, "content-type": "audio/wav", "blob": part}
        for label, part in (("dog", ""), ("bird", blob))
    ]
    with service(parts) as (url, asked):
        tools = tools_file(tmp_path, "separation", hosted=url, cost=0, key="ENDPOINT_TOKEN")
        _, clip = edited("Remove the sound of the bird", tools=tools)
    assert (
        level(clip.sound.bed[WHISTLE.at(RATE)]) < -45 and asked[0][0]["Authorization"] == "Bearer hf_made_up"
    )
    assert level(during(clip.sound.bed, BARKS, RATE)) == pytest.approx(
        level(during(WorkingClip.open(scene).sound.bed, BARKS, RATE)), abs=0.5
    )


def test_hosted_video(edited, made, tmp_path, monkeypatch):
    """The mock plays the Hub, its router and the provider's queue."""

    def reply(path):
        if path.startswith("/api/models"):
            served = {"status": "live", "providerId": "made/up", "task": "image-to-video"}
            return {"id": "made/up", "inferenceProviderMapping": {"fal-ai": served}}
        queued = {"request_id": "1", "status": "COMPLETED", "response_url": f"{url}/result"}
        return made if path == "/video" else queued | {"video": {"url": f"{url}/video"}}

    with service(reply) as (url, asked):
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.INFERENCE_PROXY_TEMPLATE", url + "/{provider}")
        tools = tools_file(tmp_path, "video", hosted="made/up", provider="fal-ai", cost=0)
        trace, _ = edited("Turn the dog into a cat", tools=tools)
    assert trace.delivered and json.loads(asked[0][1])["prompt"] == "Turn the dog into a cat"


def test_a_hosted_error_is_reported(edited, tmp_path):
    with service({"error": "out of credit"}, 402) as (url, _):
        trace, _ = edited("Add thunder", tools=tools_file(tmp_path, "sound", hosted=url, cost=0))
    assert trace.status == "failed" and "402" in trace.reasons[0]


@pytest.mark.parametrize(
    ("capability", "entry", "fault"),
    [
        ("video", {"hosted": "a/b"}, "give the cost"),
        ("lip_sync", {"hosted": "a/b", "cost": 1}, "no such task"),
        ("video", {"command": ["edit"]}, "no argument with"),
        ("video", {"command": "edit {output}"}, "not of type 'array'"),
        ("video", {"command": ["edit", "{promt}", "{output}"]}, "did you mean 'prompt'"),
        ("vidoe", {"command": ["edit", "{output}"]}, "vidoe"),
    ],
)
def test_bad_tools_files(tmp_path, capability, entry, fault):
    with pytest.raises(InputError, match=fault):
        Agent(tools=tools_file(tmp_path, capability, **entry))
