import pytest

from reasonav.compass.records import parse_checklist
from reasonav.core.schemas import plain
from reasonav.editbench.bench import layout
from reasonav.editbench.scoring.judging import METRICS, checklist_for, judge_edits
from tests.support.chat import ChatServer


@pytest.fixture(scope="module")
def annotations(demo):
    return {a.id.removeprefix("synthetic_"): a for a in layout.read_annotations(demo / "bench")}


def test_every_sub_track_gets_a_valid_checklist_of_its_own_streams(annotations):
    for a in annotations.values():
        checklist = checklist_for(a)
        assert parse_checklist(plain(checklist), a.id) == (checklist, [])
        tags = {
            kind: {q.modality_tag for q in checklist.questions if q.subdimension == kind}
            for kind in ("edit_response", "instruction_correctness", "non_edit_preservation")
        }
        assert tags["edit_response"] == tags["instruction_correctness"] == set(a.modalities)
        assert tags["non_edit_preservation"] == {"video", "audio"}


def test_a_change_of_words_is_asked_about_by_word_and_time(annotations):
    a = annotations["T1"]
    text = " ".join(question.question for question in checklist_for(a).questions)
    assert f'"{a.speech.replacement}" where the original has "{a.speech.original}"' in text
    assert "Outside {:.1f} s to {:.1f} s".format(*a.edit_window.seconds) in text


def test_edits_are_judged_with_their_reference_and_a_missing_one_scores_zero(demo, annotations, tmp_path):
    def edit(a, delivered):
        media = {name: demo / "bench" / path for name, path in layout.media_paths(a).items()}
        return a, lambda _: (media["video"], media.get("ref_image")), media["video"] if delivered else None

    def script(asked):
        return {
            name: item["enum"][0 if "Q" in name else 3] for name, item in asked.schema["properties"].items()
        }

    given, absent = annotations["R1"], annotations["W1"]
    with ChatServer(script) as server:
        spec = server.spec(hears="yes", frames=1, side=64)
        found = judge_edits(spec, tmp_path, None, [edit(given, True), edit(absent, False)])
    assert [(len(asked.images), len(asked.audios)) for asked in server.asked] == [
        (3, 0),
        (0, 2),
        (1, 0),
        (0, 1),
    ]
    metrics = found.samples[given.id].metrics
    assert (metrics["editing_intent"], metrics["realism"]) == (100, 75)
    assert list(metrics) == [metric.name for metric in METRICS]
    assert found.samples[absent.id].status == "missing"
    assert set(found.samples[absent.id].metrics.values()) == {0}
    assert found.settings["judge"].startswith("openai:scripted") and found.details["usage"].calls == 4
