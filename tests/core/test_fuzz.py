"""A good file with pieces cut out and put in is read, or refused with a cause. Nothing else is raised."""

import random
from contextlib import suppress

import pytest

from reasonav import InputError
from reasonav.core.table_edits import remove_rows
from reasonav.core.text import TextFile
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.editbench.inputs.recipe import read_recipe
from reasonav.editbench.inputs.transcripts import read_transcript
from reasonav.editbench.leakage.training import entries_of
from reasonav.editbench.reviewing.decisions import read_decisions
from reasonav.media.mask_files import open_stills

PIECES = (
    *'{}[]()",;:.=#-\t\r\n\0\\ é\ufeff\u2028',
    *(
        "",
        "",
        "",
        "1e999",
        "1e300",
        "nan",
        "null",
        "true",
        "9" * 5000,
        "9" * 30,
        "\\ud800",
        "{1}",
        "[]",
        "{}",
    ),
)


def struck(path):
    """A training list without its first row must still be one."""
    extents = [entry.row.extent for entry in entries_of(TextFile(path))]
    list(remove_rows(TextFile(path), extents[:1]))


WORD = '{"word": "a", "start": 0.5, "end": 1}'
GOOD = {
    "corpus.csv": (read_corpus, "id,video,edit_frac,words\na,v,\"[0, 1]\",\"[{'word': 'a', 'start': 0}]\"\n"),
    "corpus.jsonl": (read_corpus, f'{{"id": "a", "video": "v", "edit_frac": [0, 1], "words": [{WORD}]}}\n'),
    "words.json": (read_transcript, f"[{WORD}, {WORD}]"),
    "whisper.json": (
        read_transcript,
        f'{{"text": "a", "segments": [{{"words": [{WORD}, {{"word": "2"}}, {WORD}]}}]}}',
    ),
    "words.srt": (read_transcript, "1\n00:00:00,500 --> 00:00:01,000\n<u>a</u> b\n"),
    "words.vtt": (read_transcript, "WEBVTT\n\n00:00.500 --> 00:01.000\na\n"),
    "words.TextGrid": (
        read_transcript,
        '"ooTextFile short"\n"TextGrid"\n\n0\n1\n<exists>\n1\n"IntervalTier"\n"words"\n0\n1\n1\n0\n1\n"a"\n',
    ),
    "masks.json": (
        lambda path: open_stills(path).picture(0),
        '[{"size": [2, 3], "counts": [1, 4, 1]}, null]',
    ),
    "words.tsv": (read_transcript, "word\tstart\tend\na\t0\t1\n"),
    "recipe.toml": (read_recipe, "seed = 1\n[quota]\nW1_same_class_pair = 2\n[encoder]\ncrf = 18\n"),
    "decisions.json": (
        read_decisions,
        '{"decisions": [{"id": "a", "action": "correct", "window": {"start_frame": 1, "end_frame": 5}}]}',
    ),
    "training.json": (struck, '{"rows": [{"id": "a"}, {"video": ["b.mp4"]}, "c"]}'),
    "training.csv": (struck, 'a,"1",2\nb.mp4,3,4\n'),
    "training.txt": (struck, "a 1 2\nb.mp4\tdog\n"),
}


@pytest.mark.parametrize("name", GOOD)
def test_a_spoilt_file_is_read_or_refused(name, tmp_path):
    (read, good), path, chance = GOOD[name], tmp_path / name, random.Random(name)
    path.write_text(good)
    read(path)
    for _ in range(300):
        text = good
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(PIECES) + text[at + chance.choice((0, 0, 1, 3)) :]
        path.write_bytes(text.encode(chance.choice(("utf-8", "utf-8", "utf-16"))))
        with suppress(InputError):
            read(path)
