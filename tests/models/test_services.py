"""The clients against what OpenAI, Gemini and vLLM really refuse and answer."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from reasonav import compass
from reasonav.core.schemas import load_schema
from reasonav.media.audio import read_wav
from reasonav.models.chat import Audio, ChatError, ChatRefused, Clip, Request, Traits, open_chat
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.reading import read_answer
from reasonav.models.chat.schema import portable
from reasonav.models.chat.tokens import input_tokens
from tests.support.chat import ChatServer, Reasoned, Status, gemini_quota
from tests.support.clips import write_clip
from tests.support.compass import add_sample

HELLO = Request.of("hello")
ANSWER = {"type": "object", "properties": {"Q01": {"enum": ["Yes", "No"]}}, "required": ["Q01"]}
YES, NO = '{"Q01": "Yes"}', '{"Q01": "No"}'


def completion(finish="stop", **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
    return Status(
        200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})
    )


@pytest.mark.parametrize("kind", ["openai", "gemini"])
def test_the_planners_schema_is_taken(kind):
    with ChatServer(["{}"]) as server:
        open_chat(server.spec(kind)).ask(Request.of("plan", schema=load_schema("agent_plan")))
    step = server.asked[0].schema["properties"]["steps"]["items"]["properties"]
    assert [one["type"] for one in step["which"]["anyOf"]] == ["string", "null"]


@given(st.none() | st.sampled_from(["left", "up", ""]) | st.integers(-1, 2) | st.lists(st.text(max_size=1)))
def test_a_portable_schema_allows_what_the_schema_does(value):
    fields = load_schema("agent_plan")["properties"]["steps"]["items"]["properties"]
    for schema in (*fields.values(), {"const": 1}):
        if Draft202012Validator(schema).is_valid(value):
            assert Draft202012Validator(portable(schema)).is_valid(value)


@pytest.mark.parametrize(
    ("kind", "model", "options", "sent"),
    [
        ("openai", "qwen", {}, 0),
        ("openai", "gpt-5", {}, None),
        ("openai", "qwen", {"temperature": 0.7}, 0.7),
        ("gemini", "gemini-2.5-pro", {}, 0),
        ("gemini", "gemini-3.1-pro-preview", {}, None),
        ("gemini", "gemini-3.1-pro-preview", {"temperature": 0}, 0),
    ],
)
def test_the_default_temperature_works(kind, model, options, sent):
    with ChatServer(["a", "b"]) as server:
        chat = open_chat(server.spec(kind, model, **options))
        chat.ask(HELLO)
        refused = len(server.asked) - 1
        assert chat.ask(HELLO).text == "b" and len(server.asked) == refused + 2
    assert server.asked[-1].body.get("generationConfig", server.asked[-1].body).get("temperature") == sent
    assert ("temperature" in chat.identity) == bool(options)


def test_the_same_400_every_time_stops_the_run(tmp_path, cli):
    add_sample(tmp_path / "set", "a")
    with ChatServer([]) as server:
        spec = server.spec(model="gpt-5", temperature=0, hears="yes")
        status, _, errors = cli(
            "compass", "score", tmp_path / "set", "-o", tmp_path / "r", "--judge", spec, "--metrics", "none"
        )
    assert status == 2 and "default temperature" in errors and "every call is refused" in errors


def test_a_400_of_some_samples_does_not():
    with ChatServer(["a", *[Status(400)] * 5]) as server:
        (chat := Metered(open_chat(server.spec()))).ask(HELLO)
        for _ in range(5):
            with pytest.raises(ChatError):
                chat.ask(HELLO)


def test_gemini_is_waited_for_as_it_says(monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", (pauses := []).append)
    with ChatServer([gemini_quota("37s"), gemini_quota("90.5s"), "ok"]) as server:
        assert open_chat(server.spec("gemini")).ask(HELLO).text == "ok"
    assert pauses == [38, 91.5]


def test_a_spent_account_is_not_waited_for():
    spent = Status(429, json.dumps({"error": {"message": "no credit", "code": "insufficient_quota"}}))
    with ChatServer([spent]) as server, pytest.raises(ChatRefused, match="no credit"):
        open_chat(server.spec()).ask(HELLO)


@pytest.mark.parametrize("command", ["compass", "bench"])
def test_a_run_in_which_nothing_was_judged_fails(command, demo, tmp_path, cli):
    arguments = ("compass", "score", add_sample(tmp_path / "set", "a"), "--metrics", "none")
    if command == "bench":
        arguments = ("score", demo / "bench", demo / "predictions/oracle", "--limit", 1, "--models", "none")
    with ChatServer(lambda _: Status(503)) as server:
        status, out, _ = cli(*arguments, "-o", tmp_path / "results", "--judge", server.spec(attempts=1))
    assert status == 1 and "The judge gave no answer at all" in out


@pytest.mark.parametrize("kind", ["openai", "gemini"])
def test_a_model_that_reasons_gets_room_and_all_is_counted(kind):
    request = Request.of("well?", schema=ANSWER, max_tokens=48)
    with ChatServer(lambda _: Reasoned(YES, 5000)) as server:
        chat = Metered(open_chat(server.spec(kind)))
        assert chat.answer(request) == {"Q01": "Yes"}
        first = len(server.asked)
        assert chat.answer(request) and len(server.asked) == first + 1
        assert chat.usage.output_tokens == 2 * 5010 + 48 * (first - 1)
        tight = Metered(open_chat(server.spec(kind, thinking=100)))
        with pytest.raises(ChatError, match=r"cut off|MAX_TOKENS"):
            tight.answer(request)
    assert tight.usage.input_tokens and tight.usage.output_tokens >= 148


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(content=None, refusal="I cannot help with that."), "refused: I cannot help"),
        (completion("content_filter", content="Ye"), "content_filter"),
        (completion("length", content=f"Perhaps {YES}, but"), "cut off"),
    ],
)
def test_a_reply_without_an_answer_says_why(reply, reason):
    with ChatServer(lambda _: reply) as server, pytest.raises(ChatError, match=reason):
        (chat := Metered(open_chat(server.spec()))).answer(Request.of("well?", schema=ANSWER))
    assert chat.usage.input_tokens >= 7


def test_content_may_be_a_list_of_parts():
    parts = [{"type": "thinking", "thinking": NO}, {"type": "text", "text": YES}]
    with ChatServer([completion(content=parts)]) as server:
        assert open_chat(server.spec()).ask(HELLO).text == YES


def test_an_audio_model_of_openais_judges_the_sound(tmp_path):
    def answer(asked):
        return {name: "Yes" for name in (f"Q{n:02}" for n in range(99)) if name in asked.text} | {
            "AAS": "4",
            "MTC": "4",
        }

    root = add_sample(tmp_path / "set", "a")
    with ChatServer(answer) as server:
        results = compass.score(
            root, tmp_path / "r", judge=server.spec(model="gpt-audio", hears="yes"), metrics="none"
        )
    assert results.samples[0].metrics["realism_audio"] == 75


@pytest.mark.parametrize(("options", "shapes"), [({}, [(800, 2)]), ({"stereo": "split"}, [(800,), (800,)])])
def test_both_ears_are_sent(options, shapes):
    ears = np.outer(np.ones(800), [0.5, -0.25]).astype(np.float32)
    with ChatServer(["a"]) as server:
        open_chat(server.spec(hears="yes", **options)).ask(Request.of(Audio(ears)))
    heard = [read_wav(sound)[0] for sound in server.asked[0].audios]
    assert [sound.shape for sound in heard] == shapes and np.array_equal(np.column_stack(heard), ears)


@pytest.mark.parametrize(
    ("model", "frame"),
    [("gemini:gemini-3.1-pro", 70), ("gemini:gemini-2.5-pro", 258), ("openai:gpt-4o", 255)],
)
def test_the_estimate_goes_by_the_services_rates(model, frame, tmp_path):
    clip = Clip(write_clip(tmp_path / "clip.mp4", seconds=1))
    assert input_tokens(Request.of(clip), model, Traits(frames=10)) == pytest.approx(10 * frame, rel=0.15)


@pytest.mark.parametrize(
    "reply",
    [
        f"My first guess is {YES}, but no.</think>\n{NO}",
        f"Let me look.\n<think>Perhaps {YES}.</think>\n{NO}",
        f"<think>Looking.</think><think>Perhaps {YES}.</think>{NO}",
        f"At first {YES}. On a second look: {NO}",
        f"Between [source] and [edited], in frames [1]:\n```JSON\n{NO}\n``` See [2].",
        '{"Q01": "No", "Q01": "No"}',
    ],
)
def test_the_verdict_is_the_final_answer(reply):
    assert read_answer(reply, ANSWER) == {"Q01": "No"}


@pytest.mark.parametrize("reply", [f"<think>Perhaps {YES}", '{"Q01": "No", "Q01": "Yes"}', f"{YES}</think>"])
def test_a_draft_or_two_answers_are_no_verdict(reply):
    with pytest.raises(ValueError, match=r"not JSON|two ways"):
        read_answer(reply, ANSWER)


def test_recorded_answers_that_are_of_no_use_are_named(tmp_path):
    root = add_sample(tmp_path / "set", "a")
    (file := tmp_path / "answers.jsonl").write_text(
        '{"id": "a", "answers": {"Q01": "No", "Q01": "Yes", "Q99": "No"}}'
    )
    results = compass.score(root, tmp_path / "r", answers=file, metrics="none")
    notes = " ".join(results.summary.notes)
    assert "Q01: is answered in two ways" in notes and "Q99 of a, which its checklist lacks" in notes


def test_a_wrong_gemini_key_stops_the_run():
    info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
    error = {"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT", "details": [info]}
    with (
        ChatServer([Status(400, json.dumps({"error": error}))]) as server,
        pytest.raises(ChatRefused, match="API key not valid"),
    ):
        open_chat(server.spec("gemini")).ask(HELLO)
