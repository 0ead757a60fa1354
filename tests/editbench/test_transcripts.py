import json

import msgspec
import pytest
from praatio import textgrid

from reasonav.core.errors import InputError
from reasonav.editbench.evidence.words import Word
from reasonav.editbench.inputs.transcripts import Transcript, aligned, check_times, read_transcript
from reasonav.media.audio import read_sound

WORDS = (Word("Buy", 0.5, 0.8), Word("2", 0.8, 1.2), Word("chairs.", 1.2, 1.75))
TIMED = [msgspec.to_builtins(word) for word in WORDS]
PADDED = [word | {"word": f" {word['word']}", "probability": 0.9} for word in TIMED]
UNTIMED = [TIMED[0], {"word": "2"}, TIMED[2]]
SEGMENT = {"start": 0.5, "end": 1.75, "text": " Buy 2 chairs."}


def cues(texts, mark="."):
    spans = (f"00:00:{w.start:06.3f} --> 00:00:{w.end:06.3f}".replace(".", mark) for w in WORDS)
    return "".join(
        f"{n}\n{span}\n{text}\n\n" for n, (span, text) in enumerate(zip(spans, texts, strict=True), 1)
    )


SAVED = {
    "whisper.json": {"text": "", "segments": [SEGMENT | {"words": PADDED}], "language": "en"},
    "whisperx.json": {"segments": [SEGMENT | {"words": UNTIMED}], "word_segments": UNTIMED},
    "api.json": {"text": "", "words": TIMED, "segments": [SEGMENT]},
    "pipeline.json": {"text": "", "chunks": [{"text": w.word, "timestamp": [w.start, w.end]} for w in WORDS]},
    "list.json": UNTIMED,
    "table.csv": "word,start,end\nBuy,0.5,0.8\n2,,\nchairs.,1.2,1.75\n",
    "words.srt": cues(["- Buy", "<i>2</i>", "chairs. [laughs]"], ","),
    "highlighted.srt": cues(["<u>Buy</u> 2 chairs.", "Buy <u>2</u> chairs.", "Buy 2 <u>chairs.</u>"], ","),
    "words.vtt": "WEBVTT\n\n" + cues(["<v Host>Buy</v>", "2", "chairs."]),
}


def saved(path, content, encoding="utf-8"):
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding, newline="\r\n")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", SAVED)
def test_each_tools_file_gives_the_words(tmp_path, name, encoding):
    assert read_transcript(saved(tmp_path / name, SAVED[name], encoding)) == Transcript(WORDS)


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrids_tier_of_words_is_taken_and_two_speakers_are_refused(tmp_path, form):
    def read(*names):
        grid = textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier("phones", [(0.5, 0.6, "B")], 0, 2))
        for name in names:
            grid.addTier(textgrid.IntervalTier(name, [(w.start, w.end, w.word) for w in WORDS], 0, 2))
        grid.save(tmp_path / "a.TextGrid", form, includeBlankSpaces=True)
        return read_transcript(tmp_path / "a.TextGrid").words

    assert read("words") == WORDS
    with pytest.raises(InputError, match="needs one tier of words"):
        read("A - words", "B - words")


def test_a_cue_of_several_words_is_never_timed_by_guessing(tmp_path, monkeypatch):
    monkeypatch.setattr("reasonav.editbench.inputs.transcripts.can_measure", lambda: False)
    transcript = read_transcript(path := saved(tmp_path / "a.json", {"segments": [SEGMENT]}))
    assert transcript == Transcript((), (Word("Buy 2 chairs.", 0.5, 1.75),))
    with pytest.raises(InputError, match=r"only as a whole.*\[models\]"):
        aligned(transcript, None, path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([Word(w.word, 1000 * w.start, 1000 * w.end) for w in WORDS], "give times in seconds"),
        ([Word("Buy", 0, 300), Word("2", 300, 700)], "give times in seconds"),
        ([Word("Total", 0.5, 1.75), *WORDS], "'Total' lasts through"),
    ],
)
def test_times_that_cannot_be_the_clips_are_refused(words, message):
    check_times(WORDS, 2.6, "words.csv")
    with pytest.raises(InputError, match=message):
        check_times(words, 2.6, "words.csv")


@pytest.mark.slow
def test_whisper_aligns_a_cue_with_the_sound(shared):
    truth = read_transcript(path := shared / "media/words/grid_swwp2s.json").words
    cue = Word(" ".join(word.word for word in truth), 0, 3)
    found = aligned(
        Transcript((), (cue,)), read_sound(shared / "media/speech/grid_swwp2s.flac").samples, path
    )
    assert [word.word for word in found] == [word.word for word in truth]
    assert sum(abs(a.start - b.start) for a, b in zip(found, truth, strict=True)) / len(truth) < 0.1
