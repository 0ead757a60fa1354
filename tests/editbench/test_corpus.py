import csv
import io
import json
from dataclasses import replace

import pytest

from reasonav import InputError
from reasonav.editbench.evidence.words import Word
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.editbench.inputs.recipe import Recipe, read_recipe
from reasonav.editbench.inputs.transcripts import read_transcript
from tests.support.paths import write_lines

WORDS = [{"word": "café", "start": 0.5, "end": 1}]
ROWS = [
    {"id": "007", "video": "a/é.mp4", "target_point": [0.25, 0.7], "words": WORDS, "empty_scene": True},
    {"id": "1.50", "video": "b.mp4", "instruction": 'Say "no"; then,\nstop.', "sub_track": "L6_singing"},
    {"id": "NA", "video": "c.mp4", "source_id": "NA", "target_kind": "voice"},
]
COLUMNS = list(dict.fromkeys(name for row in ROWS for name in row))


def delimited(delimiter=",", header=COLUMNS, cell=json.dumps, empty=""):
    out = io.StringIO()
    rows = (
        [v if isinstance(v := row.get(name, empty), str) else cell(v) for name in COLUMNS] for row in ROWS
    )
    csv.writer(out, delimiter=delimiter).writerows([header, *rows])
    return out.getvalue()


LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
SAVED = {
    "array.json": json.dumps(ROWS, indent=2).encode(),
    "wrapped.json": json.dumps({"clips": ROWS}).encode(),
    "lines.json": LINES.encode(),
    "marked.jsonl": ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "numeric_id.jsonl": LINES.replace('"1.50"', "1.50").encode(),
    "pandas.jsonl": LINES.replace('"id"', '"mask": NaN, "label": null, "id"').encode(),
    "plain.csv": delimited().encode(),
    "UPPER.CSV": delimited().encode("utf-8-sig"),
    "windows.csv": delimited(";").replace("a/", "a\\").encode("cp1252"),
    "unicode.tsv": delimited("\t").encode("utf-16"),
    "titled.csv": ("sep=;\nMy clips, 2026;;\n;;\n" + delimited(";") + ";;;\n\n").encode(),
    "headers.csv": delimited(header=[f" {name.replace('_', ' ').title()} " for name in COLUMNS]).encode(),
    "values.csv": delimited().replace("L6_singing", " l6_SINGING ").replace("voice", "Voice").encode(),
    "python.csv": delimited(cell=repr).encode(),
}


def rows_of(path):
    corpus = read_corpus(path)
    assert corpus.rejected == () and corpus.notes == ()
    return [row.portable(corpus.base) for row in corpus.rows]


@pytest.mark.parametrize("name", SAVED)
def test_a_corpus_reads_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    clean = rows_of(write_lines(tmp_path / "clean.jsonl", ROWS))
    assert [row.id for row in clean] == ["007", "1.50", "NA"]
    assert (clean[0].target_point, clean[0].words) == ((0.25, 0.7), (Word("café", 0.5, 1),))
    assert rows_of(tmp_path / name) == clean


def test_rs_missing_value_is_empty_except_in_an_id(tmp_path):
    (tmp_path / "r.csv").write_text("id,video,mask,edit_frac\nNA,a.mp4,NA,NA\n")
    (row,) = rows_of(tmp_path / "r.csv")
    assert (row.id, row.mask, row.edit_frac) == ("NA", None, None)


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "a\\b", "a:b", "CON", "nul.x", "dot.", ".hidden", "a\tb", "é" * 101, "\ud800"]
)
def test_an_unsafe_id_is_refused_by_row(name, tmp_path):
    corpus = read_corpus(write_lines(tmp_path / "c.jsonl", [{"id": i, "video": "v"} for i in ("good", name)]))
    assert [row.id for row in corpus.rows] == ["good"]
    assert corpus.rejected[0].code == "unsafe_id" and "c.jsonl, line 2" in corpus.rejected[0].reason


@pytest.mark.parametrize("pair", [("a", "a"), ("Dog", "dog"), ("caf\u00e9", "cafe\u0301")])
def test_ids_that_are_one_file_are_both_refused(pair, tmp_path):
    corpus = read_corpus(
        write_lines(tmp_path / "c.jsonl", [{"id": i, "video": "v"} for i in (*pair, "good")])
    )
    assert [row.id for row in corpus.rows] == ["good"]
    assert [rejection.code for rejection in corpus.rejected] == ["duplicate_id"] * 2


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"video": ""}, "'video' is a required property"),
        ({"edit_frac": [0.5, 0.2]}, "does not start before it ends"),
        ({"target_point": [320, 0.5]}, "target_point.0"),
        ({"target_point": "0,25; 0,7"}, "target_point"),
        ({"sub_track": "W1_same_class"}, "did you mean 'W1_same_class_pair'"),
        ({"empty_scene": "maybe"}, "empty_scene"),
        ({"operation": "free_form"}, "operation needs instruction"),
        ({"label": "\ud800"}, "surrogate"),
        ({"format_version": 2}, "upgrade reasonav"),
    ],
)
def test_a_bad_cell_is_named(cells, cause, tmp_path):
    rows = [{"id": "good", "video": "v"}, {"id": "bad", "video": "v", **cells}]
    corpus = read_corpus(write_lines(tmp_path / "c.jsonl", rows))
    assert len(corpus.rows) == 1 and cause in corpus.rejected[0].reason


def test_a_broken_line_costs_one_row_and_a_misspelt_column_is_noted(tmp_path):
    (tmp_path / "c.jsonl").write_text('{"id": "a", "video": "v", "lable": "dog"}\n{"id": "b", "vid\n')
    corpus = read_corpus(tmp_path / "c.jsonl")
    assert len(corpus.rows) == 1 and "line 2" in corpus.rejected[0].reason
    assert corpus.notes == ("ignored column 'lable' (did you mean 'label'?)",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.csv", b"name,path\na,b\n", "no header row names the columns id, video"),
        ("c.csv", b"id,video\n", "has no rows"),
        ("c.csv", b'id,video\na,"b\nc,d\n', "line 2 opens a quote"),
        ("c.csv", b"PK\x03\x04...", "save it as CSV"),
        ("c.json", b'[{"id": "a"', "not valid JSON"),
        ("c.json", b"[" * 100_000, "nested too deeply"),
        ("c.docx", b"", "not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_table_names_its_file_and_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_corpus(tmp_path / name)


def test_words_are_put_in_order_without_an_aligners_marks(tmp_path):
    words = [("two", "1.0", 1.2), ("sil", 0, 0.5), (" One,", 0.5, 1), (" ", 2, 2)]
    (tmp_path / "w.json").write_text(
        json.dumps([{"word": w, "start": s, "end": e, "p": 1} for w, s, e in words])
    )
    assert read_transcript(tmp_path / "w.json").words == (Word("One,", 0.5, 1), Word("two", 1, 1.2))


def test_a_recipe_changes_only_what_it_names(tmp_path):
    (tmp_path / "r.toml").write_bytes(
        "[Quota]\r\nw1_same_class_pair = 3\r\n[encoder]\r\ncrf = 20".encode("utf-16")
    )
    recipe = read_recipe(tmp_path / "r.toml")
    assert recipe == Recipe(quota={"W1_same_class_pair": 3}, encoder=replace(Recipe().encoder, crf=20))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[quotas]", "did you mean 'quota'"),
        ("[quota]\nL6_singing = -1", "quota.L6_singing"),
        ("[thresholds]\noverlap = nan", "overlap"),
        ("seed =", "not valid TOML"),
    ],
)
def test_a_bad_recipe_names_its_fault(text, cause, tmp_path):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_recipe(tmp_path / "r.toml")


def test_a_folder_stands_for_its_table(demo):
    assert read_corpus(demo / "corpus") == read_corpus(demo / "corpus/corpus.jsonl")


def test_words_with_decimal_commas_and_accents_saved_apart(tmp_path):
    path = tmp_path / "words.csv"
    path.write_text("word;start;end\ncafe\u0301,;0,125;1,25\nहिंदी।;2;2,5\n", "utf-8")
    words = read_transcript(path).words
    assert [(w.bare, w.start, w.end) for w in words] == [("café", 0.125, 1.25), ("हिंदी", 2, 2.5)]
    for content, cause in (
        ("word;start;end\na;1;1,250\n", "'1,250' can be read"),
        ("", "empty"),
    ):
        path = tmp_path / ("words.csv" if content else "words.json")
        path.write_text(content)
        with pytest.raises(InputError, match=cause):
            read_transcript(path)


def test_a_recipes_values_may_be_quoted_or_in_capitals(tmp_path):
    (tmp_path / "recipe.toml").write_text('[encoder]\npreset = "FAST"\ncrf = "20"\n')
    encoder = read_recipe(tmp_path / "recipe.toml").encoder
    assert (encoder.preset, encoder.crf) == ("fast", 20)


def test_parquet_and_a_workbook_give_what_json_gives(tmp_path):
    import openpyxl
    import pandas as pd

    rows = [
        {"id": "007", "video": "é.mp4", "target_point": [0.25, 0.5], "empty_scene": True},
        {"id": "12", "video": "b.mp4", "target_point": None, "empty_scene": False},
    ]
    expected = read_corpus(write_lines(tmp_path / "c.jsonl", rows))
    pd.DataFrame(rows, index=[4, 2]).to_parquet(tmp_path / "c.parquet")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for cells in (
        ["Clips"],
        [],
        ["ID", "Video", "Target point", "Empty scene"],
        ["007", "é.mp4", "0.25, 0.5", True],
    ):
        sheet.append(cells)
    sheet.append([12, "b.mp4", None, False])
    book.save(tmp_path / "c.xlsx")
    for name in ("c.parquet", "c.xlsx"):
        found = read_corpus(tmp_path / name)
        assert (found.rows, found.rejected, found.notes) == (expected.rows, (), ())
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
        with pytest.raises(InputError, match=f"{name}: cannot be read as"):
            read_corpus(tmp_path / name)
