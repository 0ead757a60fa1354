import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav import InputError
from reasonav.core.tables import SUFFIXES, csv_text, read_table
from reasonav.editbench.inputs.corpus import read_corpus

cells = st.text('ab,;"\t\né ', min_size=1).map(lambda text: f"<{text}>")


@given(
    st.lists(st.tuples(cells, cells), max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_cells_come_back_under_any_delimiter_and_encoding(tmp_path_factory, rows, delimiter, encoding):
    out, path = io.StringIO(), tmp_path_factory.getbasetemp() / "cells.csv"
    csv.writer(out, delimiter=delimiter).writerows([("id", "video"), *rows])
    path.write_bytes(out.getvalue().encode(encoding))
    assert [(row.cells["id"], row.cells["video"]) for row in read_table(path, ["id", "video"])] == rows


PIECES = [
    "id,video,edit_frac,words\n",
    '{"id":"a","video":"v","words":',
    *'{}[]",;:\n\0\\',
    "1e999",
    "null",
    "a",
]


@given(
    st.binary() | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode), st.sampled_from(SUFFIXES)
)
def test_any_bytes_give_rows_or_a_clear_error(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"fuzz{suffix}"
    path.write_bytes(content)
    with suppress(InputError):
        corpus = read_corpus(path)
        assert corpus.rows or corpus.rejected


def test_text_that_a_spreadsheet_would_run_stays_text():
    rows = [["=1+1"], ["@a"], ["-2+3"], ["-x_Y9"], [-2]]
    assert csv_text(["a"], rows).split() == ["a", "'=1+1", "'@a", "'-2+3", "-x_Y9", "-2"]


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("t.json", '{"rows":\n[{"id":"a"},\n{"id":"b"}]}', ["a", "b"]),
        ("t.json", '{"id":"a",\n "video":"a.mp4"}', ["a"]),
        ("t.json", '{"id":"a"}\n{"id":"b"}', ["a", "b"]),
        ("t.jsonl", '[\n{"id":"a"},\n{"id":"b"}\n]', ["a", "b"]),
        ("t.jsonl", '{"id":"a"},\n{"id":"b"}', [None, "b"]),
    ],
)
def test_json_and_json_lines_are_told_apart(tmp_path, name, text, ids):
    (tmp_path / name).write_text(text)
    assert [row.cells.get("id") for row in read_table(tmp_path / name, ["id"])] == ids
