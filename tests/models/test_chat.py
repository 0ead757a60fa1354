import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reasonav.core.errors import InputError
from reasonav.media.audio import read_wav
from reasonav.media.images import read_image, write_image
from reasonav.media.probe import probe
from reasonav.models.chat import (
    Audio,
    ChatError,
    ChatRefused,
    Clip,
    Message,
    Picture,
    Reply,
    Request,
    open_chat,
)
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.protocol import CapReached
from reasonav.models.chat.reading import read_answer
from reasonav.models.chat.spec import parse_spec
from reasonav.models.chat.stills import still
from tests.support.chat import ChatServer, Status
from tests.support.clips import SQUARE, picture, write_clip

both = pytest.mark.parametrize("kind", ["openai", "gemini"])
YES_NO = {"enum": ["Yes", "No"]}
HELLO = Request.of("hello")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("chat") / "clip.mp4", seconds=2, fps=30, turns=1)


@both
def test_words_pictures_sound_and_schema_arrive(kind):
    parts = ("look", Picture(picture((64, 32), True)), Audio(np.full(800, 0.5, np.float32)))
    request = Request((Message("system", ("be brief",)), Message("user", parts)), {"type": "object"})
    with ChatServer(["{}"]) as server:
        assert open_chat(server.spec(kind, hears="yes")).ask(request) == Reply("{}", 100, 10)
    (asked,) = server.asked
    assert (asked.text, asked.schema) == ("be brief\nlook\n", {"type": "object"})
    assert np.allclose(read_image(asked.images[0])[10, 20], SQUARE, atol=12)
    assert read_wav(asked.audios[0])[0].tolist() == [0.5] * 800


def test_a_clip_goes_as_upright_frames_without_its_sound(clip):
    with ChatServer(["a", "b"]) as server:
        chat = open_chat(server.spec(frames=2, side=64, hears="yes"))
        chat.ask(Request.of(Clip(clip)))
        chat.ask(Request.of(Clip(clip, with_sound=True)))
    silent, sounding = server.asked
    assert silent.text == "At 0.50 s:\nAt 1.50 s:\n" and not silent.audios
    before, after = map(read_image, silent.images)
    assert after.shape == (32, 64, 3) and before[10, 20, 0] < 80 < 200 < after[10, 20, 0]
    assert len(read_wav(sounding.audios[0])[0]) == 32_000


@pytest.mark.parametrize("with_sound", [False, True])
def test_gemini_gets_video_with_sound_only_if_asked(clip, tmp_path, with_sound):
    with ChatServer(["a"]) as server:
        open_chat(server.spec("gemini", frames=8)).ask(Request.of(Clip(clip, with_sound)))
    (tmp_path / "sent.mp4").write_bytes(server.asked[0].videos[0])
    sent = probe(tmp_path / "sent.mp4")
    assert (sent.has_audio, sent.display_size) == (with_sound, (128, 64))
    assert server.asked[0].body["contents"][0]["parts"][0]["videoMetadata"] == {"fps": 4}


def test_what_a_model_would_miss_is_not_sent():
    with ChatServer([]) as server, pytest.raises(ChatRefused, match="cannot hear"):
        open_chat(server.spec()).ask(Request.of(Audio(np.zeros(16, np.float32))))
    assert not server.asked


@both
def test_a_busy_server_is_tried_again_as_it_asks(kind, monkeypatch):
    pauses = []
    monkeypatch.setattr("tenacity.nap.time.sleep", pauses.append)
    failures = [Status(429, retry_after="7"), Status(0), Status(503, retry_after=None), Status(200, "<html>")]
    with ChatServer([*failures, "at last"]) as server:
        assert open_chat(server.spec(kind)).ask(HELLO).text == "at last"
    assert pauses[0] == 7 and 2 <= pauses[1] <= 3 and 4 <= pauses[2] <= 5 and len(pauses) == 4


@both
@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        (Status(401), ChatRefused, 1),
        (Status(400), ChatError, 1),
        (Status(500), ChatError, 3),
        (Status(200, "{}"), ChatError, 1),
    ],
)
def test_failures(kind, reply, error, requests):
    with ChatServer(lambda _: reply) as server, pytest.raises(error, match="scripted"):
        open_chat(server.spec(kind, attempts=3)).ask(HELLO)
    assert len(server.asked) == requests


@both
def test_a_vendors_key_goes_elsewhere_only_if_named(kind, monkeypatch):
    variable = f"{kind.upper()}_API_KEY"
    monkeypatch.setenv(variable, "made-up-key")
    with ChatServer(["a", "b"]) as server:
        open_chat(server.spec(kind)).ask(HELLO)
        (chat := open_chat(server.spec(kind, key=variable))).ask(HELLO)
    assert ["made-up-key" in str(asked.headers) for asked in server.asked] == [False, True]
    assert "made-up-key" not in chat.identity
    monkeypatch.delenv(variable)
    with pytest.raises(ChatRefused, match=variable):
        parse_spec(f"{kind}:model").secret()


def test_the_cache_goes_by_content_and_model(clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "copy.mp4")
    with ChatServer(["one", "two", "three"]) as server:

        def ask(path, **options):
            chat = Metered(open_chat(server.spec(**options)), tmp_path / "cache")
            return chat.ask(Request.of(Clip(path))).text

        assert [ask(clip), ask(copy), ask(copy, frames=1)] == ["one", "one", "two"]
        assert ask(write_clip(copy, seconds=0.5)) == "three"


def test_the_cap_holds_among_threads_and_spares_the_cache(tmp_path):
    with ChatServer(lambda _: "ok") as server, ThreadPoolExecutor(8) as pool:
        chat = Metered(open_chat(server.spec()), tmp_path, max_calls=4)
        chat.ask(HELLO)
        errors = [f.exception() for f in [pool.submit(chat.ask, Request.of(str(n))) for n in range(12)]]
        assert chat.ask(HELLO).text == "ok"
    assert sum(isinstance(error, CapReached) for error in errors) == 9 and len(server.asked) == 4
    assert (chat.usage.calls, chat.usage.cached, chat.usage.input_tokens) == (4, 1, 400)


def test_an_unclear_reply_is_asked_again_and_never_cached(tmp_path):
    request = Request.of("well?", schema=YES_NO)
    with ChatServer(["Perhaps", "No idea", "Hard to say", "Yes."]) as server:
        chat = Metered(open_chat(server.spec()), tmp_path)
        with pytest.raises(ChatError, match="unclear"):
            chat.answer(request)
        assert not chat.knows(request)
        assert [chat.answer(request), chat.answer(request)] == ["Yes", "Yes"]
    assert len(server.asked) == 4 and "none of Yes, No" in server.asked[1].text


def test_a_server_that_is_down_is_left_alone():
    with ChatServer(lambda _: Status(503)) as server:
        chat = Metered(open_chat(server.spec(attempts=1)))
        for _ in range(9):
            with pytest.raises(ChatError, match="503"):
                chat.ask(HELLO)
    assert len(server.asked) == 5


@pytest.mark.parametrize("text", ["Yes.", " yes", "**YES**", '"Yes"', "Yes, it is.", "<think>No</think>Yes"])
def test_ways_to_say_yes(text):
    assert read_answer(text, YES_NO) == "Yes"


@pytest.mark.parametrize("text", ["", "Yes and no", "No idea", "Nothing", "Yes/No", "3.5", "10"])
def test_unclear_choices(text):
    with pytest.raises(ValueError, match="none of"):
        read_answer(text, {"enum": ["Yes", "No", 1, 3]})


@given(st.dictionaries(st.text(), st.text()), st.sampled_from(["%s", "```json\n%s\n```", "Here: %s Done."]))
def test_json_is_found_however_it_is_wrapped(value, wrapping):
    assert read_answer(wrapping % json.dumps(value), {"type": "object"}) == value


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gpt", "names no model"),
        ("openai:", "names no model"),
        ("openai:m@localhost:80", "must start with http"),
        ("openai:m@http://me:pw@localhost", "no password"),
        ("openai:m@http://localhost:x", "not an address"),
        ("openai:m,frame=2", "did you mean 'frames'"),
        ("openai:m,frames=0", "from 1 to"),
        ("openai:m,hears=1", "yes or no"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(InputError, match=message):
        parse_spec(spec)


@pytest.mark.slow
def test_a_local_model_sees():
    chat = Metered(open_chat("local:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"))
    for name, colour in {"Red": (230, 0, 0), "Blue": (0, 0, 230)}.items():
        image = Picture(np.full((64, 64, 3), colour, np.uint8))
        assert (
            chat.answer(Request.of(image, "Which colour is this?", schema={"enum": ["Red", "Blue"]})) == name
        )


@pytest.mark.parametrize("value", ["NaN", "1e999", '"\\ud83d"'])
def test_what_no_file_can_hold_is_no_answer(value):
    with pytest.raises(ValueError, match="not JSON"):
        read_answer(f'{{"start": {value}}}', {})


def test_a_reply_that_ends_in_half_a_character_is_kept(tmp_path):
    with ChatServer(["ok \ud83d"]) as server:
        chat = Metered(open_chat(server.spec()), tmp_path)
        assert chat.ask(HELLO).text == chat.ask(HELLO).text == "ok ?"


def test_a_cut_out_is_shown_on_white_and_no_larger_than_asked(tmp_path):
    write_image(tmp_path / "thin.png", np.zeros((2, 600, 4), np.uint8))
    assert np.array_equal(still(tmp_path / "thin.png", 60).image, np.full((1, 60, 3), 255))


SPEC_PARTS = st.sampled_from(
    ["m", "@", "http://", "[", ":", ",", "frames=", "key=", "hears=no", "0", "9" * 5000, "\u00b2"]
)


@given(st.lists(SPEC_PARTS, max_size=6).map("".join))
@example(",frames=" + "9" * 5000)
def test_any_spec_is_read_or_refused(text):
    with suppress(InputError):
        spec = parse_spec(f"openai:m{text}")
        assert parse_spec(spec.identity).identity == spec.identity
