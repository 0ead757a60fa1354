import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav import compass
from reasonav.compass.records import parse_checklist, parse_instruction
from reasonav.compass.sets import read_set
from reasonav.compass.upstream import Modules, read_modules
from reasonav.core.errors import InputError
from reasonav.media.tags import without_tags
from tests.support.chat import ChatServer
from tests.support.compass import QUESTIONS, add_sample, write_json
from tests.support.hub import loopback_hub
from tests.support.paths import tree

KEYS = [
    "video",
    "instruction",
    "category_label",
    "operation",
    "prompt",
    "questions",
    "difficulty",
    "subdimension",
]
DOCUMENTS = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "joint", "a.mp4", "../a", "Hard", "V1.1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "set"
    add_sample(root, "a.1", video="a.mp4", operation="J1.1", difficulty={"linkage": "Others"})
    add_sample(root, "a.2", "audio-only", video="a.mp4")
    return add_sample(root, "b.1", "speech")


@given(DOCUMENTS)
def test_any_json_gives_a_record_or_findings(document):
    for parse in (parse_instruction, parse_checklist):
        record, findings = parse(document, "file")
        assert (record is None) == bool(findings)


@pytest.mark.parametrize("key", ["prompt", "prompt_en"])
@pytest.mark.parametrize("inner", [True, False])
def test_the_text_is_found_at_either_level(key, inner):
    document = {"video": "a.mp4", "instruction": {"category_label": "Video-Only", "operation": "v1.1 Style"}}
    (document["instruction"] if inner else document)[key] = "Paint it."
    found, _ = parse_instruction(document, "file")
    assert (found.text, found.branch, found.operation) == ("Paint it.", "video_only", "V1.1")


def test_every_fault_is_found(root):
    assert reasonav.validate(root) == []
    add_sample(root, "branch", "smell")
    add_sample(root, "operation", operation="J9.9")
    add_sample(root, "mismatch", operation="A1.1")
    add_sample(root, "wordless", prompt_en=" ")
    add_sample(root, "twice", questions=QUESTIONS * 2)
    add_sample(root, "bare", questions=None)
    asked = {"category_label": "joint", "prompt": "Go."}
    write_json(root / "edit_instructions/a.2.json", {"video": "../a.mp4", "instruction": asked})
    write_json(root / "checklists/gone_checklist.json", {"questions": QUESTIONS})
    (root / "checklists/a.1_checklist.json").write_text("{")
    (root / "videos/b.1.mp4").unlink()
    (root / "videos/a.mp4").write_text("no video")
    assert {(f.file.rpartition("/")[2], f.rule) for f in reasonav.validate(root, deep=True, workers=0)} == {
        ("branch.json", "schema"),
        ("operation.json", "schema"),
        ("mismatch.json", "branch"),
        ("wordless.json", "schema"),
        ("twice_checklist.json", "questions"),
        ("bare_checklist.json", "missing"),
        ("a.2.json", "video"),
        ("gone_checklist.json", "orphan"),
        ("a.1_checklist.json", "unreadable"),
        ("b.1.mp4", "missing"),
        ("a.mp4", "undecodable"),
    }


def test_a_set_shards_pushes_loads_and_pulls(root, tmp_path):
    from datasets import get_dataset_config_names, load_dataset

    reasonav.shard(root, tmp_path / "release")
    assert reasonav.validate(tmp_path / "release", deep=True, workers=0) == []
    with loopback_hub(tmp_path / "hub"):
        reasonav.push(tmp_path / "release", "me/compass")
        assert get_dataset_config_names("me/compass") == ["all", "joint", "speech", "audio_only"]
        (row,) = load_dataset("me/compass", "joint", split="test")
        reasonav.pull("me/compass", tmp_path / "pulled", sub_tracks=["audio_only"])
    assert (row["id"], row["operation"], row["difficulty"]["linkage"]) == ("a.1", "J1.1", "Others")
    assert row["questions"] == QUESTIONS and row["video"]["bytes"] == without_tags(root / "videos/a.mp4")
    assert [sample.id for sample in read_set(tmp_path / "pulled")] == ["a.2"]
    assert reasonav.validate(tmp_path / "pulled") == []


def test_drafts_are_marked_valid_and_replace_nothing(root, cli):
    before = tree(root / "checklists")
    add_sample(root, "new", "video_only", questions=None)
    add_sample(root, "odd", questions=None)

    def script(asked):
        return (
            {}
            if "Edit odd" in asked.text
            else {name: [f"Is {name} so?"] for name in asked.schema["required"]}
        )

    with ChatServer(script) as server:
        status, out, _ = cli("compass", "draft", root, "--judge", server.spec(frames=1), "--json")
    found = json.loads(out)
    assert (status, found["written"], list(found["failed"])) == (0, ["new"], ["odd"])
    checklist = read_set(root)[3].checklist
    assert checklist.labels == "model-labelled" and checklist.drafted_by.startswith("openai:scripted")
    assert [q.question for q in checklist.questions] == [
        f"Is {q.subdimension}_{q.modality_tag} so?" for q in checklist.questions
    ]
    assert [q.modality_tag for q in checklist.questions] == ["video"] * 3 + ["audio", "video", "audio"]
    assert before.items() < tree(root / "checklists").items()
    with ChatServer(lambda _: "1. Is the dog gone? That is my question.") as server:
        assert compass.draft(root, server.spec(frames=1, structured="no")).written == ("odd",)
    assert [q.question for q in read_set(root)[4].checklist.questions] == ["Is the dog gone?"] * 8
    assert reasonav.validate(root) == []


@pytest.mark.parametrize("names", [("caf\u00e9.mp4", "cafe\u0301.mp4"), ("cafe\u0301.mp4", "caf\u00e9.mp4")])
def test_a_video_is_found_however_its_accents_are_stored(tmp_path, names):
    add_sample(tmp_path, "a", video=names[0])
    (tmp_path / "videos" / names[0]).rename(tmp_path / "videos" / names[1])
    assert read_set(tmp_path)[0].findings == ()


def test_upstreams_switches(tmp_path):
    file = tmp_path / "config.yaml"
    file.write_text('modules: {objective: "false", llm: 1}')
    assert read_modules(file) == Modules(objective=False, llm=True)
    for text in ("modules: {llm: maybe}", "made: 2024-13-45", "[" * 2000):
        file.write_text(text)
        with pytest.raises(InputError, match=file.name):
            read_modules(file)
