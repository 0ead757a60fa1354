"""New words from a language model: asked for once, and kept with the sample."""

import json
import random

import pytest

import reasonav
from reasonav.core.files import write_file
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.building import placer
from reasonav.editbench.demo.synthesis import timed
from reasonav.editbench.evidence.scene import Unfit
from reasonav.editbench.tracks import TRACKS, rewording, writers
from reasonav.models.chat import Reply
from tests.support.paths import demo_rows, tree, write_lines


@pytest.fixture
def answers(monkeypatch):
    """What a chat model answers, the last of them for ever. It notes each prompt in `answers.asked`."""

    class Answers(list):
        asked = []  # noqa: RUF012

        def ask(self, request):
            self.asked.append(request.parts[0])
            return Reply(self.pop(0) if len(self) > 1 else self[0])

    monkeypatch.setattr(writers, "open_chat", lambda _: chat)
    return (chat := Answers())


def build(tmp_path, rows, writer="openai:some-model@http://127.0.0.1:9/v1"):
    corpus = write_lines(tmp_path / "corpus.jsonl", rows)
    return reasonav.build(corpus, tmp_path / "bench", writer=writer, workers=0)


def test_a_proposal_is_stored_and_never_asked_for_again(demo, tmp_path, answers):
    answers += ["NONE", "far too many syllables to be said there", '"plum."']
    rows = [row | {"sub_track": "T1_word_phrase_swap"} for row in demo_rows(demo, "T1")]
    build(tmp_path, rows)
    (sample,) = read_annotations(tmp_path / "bench")
    origin = json.loads((tmp_path / "bench/raw/synthetic_T1/origin.json").read_text())
    assert sample.speech.replacement == origin["proposal"]["new_words"]["text"] == "plum"
    assert origin["proposal"]["new_words"]["writer"] == "openai:some-model"
    assert f"[{sample.speech.original}" in answers.asked[-1]
    before, calls = tree(tmp_path / "bench"), len(answers.asked)
    reasonav.rederive(tmp_path / "bench", workers=0)
    assert tree(tmp_path / "bench") == before
    assert build(tmp_path, rows, "lexicon").changed == build(tmp_path, rows).changed == ()
    assert len(answers.asked) == calls


def test_where_the_writer_has_nothing_the_lexicon_is_tried(demo, tmp_path, answers):
    answers.append("NONE")
    build(tmp_path, [row | {"sub_track": "T1_word_phrase_swap"} for row in demo_rows(demo, "T1")])
    assert "writer" not in {found.name for found in read_annotations(tmp_path / "bench")[0].evidence}


def test_a_sub_track_gets_another_row_if_its_first_has_no_words(demo, tmp_path, monkeypatch):
    def first_has_none(job, **given):
        if job.track.startswith("T1") and not refused:
            refused.append(job.row.id)
            raise Unfit("none of its words has a replacement that reads well")
        return make(job, **given)

    refused, make = [], placer.make
    monkeypatch.setattr(placer, "make", first_has_none)
    monkeypatch.setattr(writers.ChatWriter, "propose", lambda *_: "plum")
    (person,), quota = demo_rows(demo, "R1"), {"T1": 1, "R1": 9}
    both = demo_rows(demo, "T1")[0] | {"ref_image": person["ref_image"], "sub_track": None}
    write_file(
        tmp_path / "recipe.toml",
        "[quota]\n" + "".join(f"{name} = {quota.get(name[:2], 0)}\n" for name in TRACKS),
    )
    corpus = write_lines(tmp_path / "corpus.jsonl", [both | {"id": n, "source_id": n} for n in "abc"])
    writer = "openai:some-model@http://127.0.0.1:9/v1"
    built = reasonav.build(
        corpus, tmp_path / "bench", recipe=tmp_path / "recipe.toml", writer=writer, workers=0
    )
    assert refused and [built.counts[name] for name in ("T1_word_phrase_swap", "R1_person_identity")] == [
        1,
        2,
    ]


def test_default_models_that_cannot_be_had_leave_the_lexicon_and_a_note(demo, tmp_path, monkeypatch):
    monkeypatch.delenv("REASONAV_WRITER", raising=False)
    monkeypatch.setattr(writers, "find_spec", bool)
    monkeypatch.setattr(writers, "available", lambda models: models[:1])
    built = build(tmp_path, demo_rows(demo, "T1"), writer=None)
    assert built.samples == 1 and any("new words are the lexicon's" in note for note in built.notes)


def test_an_unknown_writer_is_refused(demo, tmp_path, cli):
    status, _, errors = cli("build", demo / "corpus", "-o", tmp_path / "bench", "--writer", "lexikon")
    assert status == 2 and "lexicon, models, or a chat model" in errors and not (tmp_path / "bench").exists()


@pytest.mark.slow
def test_the_models_swap_a_word_keep_an_idiom_and_end_a_sentence():
    pytest.importorskip("transformers")

    def propose(sentence, start, stop, seed=0):
        return writers.LocalWriter().propose(timed(sentence), slice(start, stop), random.Random(seed))

    assert propose("They robbed a jewelry store on the corner.", 3, 4).isalpha()
    assert propose("Please stop beating around the bush.", 5, 6) is None
    assert propose("Der Zug nach Bremen kommt heute leider nicht.", 4, 5) is None
    # Endings are sampled, and which seed finds none depends on the processor's rounding.
    endings = (propose("Officials haven't said when the school will reopen.", 3, 8, n) for n in range(4))
    ending = next(filter(None, endings))
    assert rewording.is_speakable(ending, "when the school will reopen") and not ending.startswith("when")
