import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.core import table_edits
from reasonav.core.tables import headless_rows, read_table
from reasonav.core.text import TextFile


def without(path, rows):
    return b"".join(table_edits.remove_rows(TextFile(path), [row.extent for row in rows]))


def as_csv(rows, ending):
    out = io.StringIO()
    csv.writer(out, delimiter=";", lineterminator=ending, quoting=csv.QUOTE_ALL).writerows(
        [("A title",), ("id", "note"), *(row.values() for row in rows)]
    )
    return out.getvalue()


FORMS = [
    (".csv", as_csv),
    (".jsonl", lambda rows, ending: "".join(json.dumps(row, ensure_ascii=False) + ending for row in rows)),
    (".json", lambda rows, _: json.dumps(rows)),
    (".json", lambda rows, _: json.dumps({'a"[b': rows})),
]


@given(
    st.lists(st.tuples(st.text('a,;"]}\né\u2028 ', max_size=4), st.booleans()), min_size=2, max_size=5),
    st.sampled_from(FORMS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-16-le")]),
)
def test_the_file_is_as_if_the_rows_had_never_been_written(tmp_path_factory, notes, form, ending, codec):
    (suffix, write), (mark, encoding) = form, codec
    rows = [{"id": f"00{number}", "note": note} for number, (note, _) in enumerate(notes)]
    path = tmp_path_factory.getbasetemp() / f"striking{suffix}"
    path.write_bytes((mark + write(rows, ending)).encode(encoding))
    struck = [row for row, (_, gone) in zip(read_table(path, ["id"]), notes, strict=True) if gone]
    kept = [row for row, (_, gone) in zip(rows, notes, strict=True) if not gone]
    assert without(path, struck) == (mark + write(kept, ending)).encode(encoding)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.json",
            '[\n  {"id": 1.50},\n  {"id": NaN},\n  {"id": "b"}\n]\n',
            '[\n  {"id": 1.50},\n  {"id": NaN}\n]\n',
        ),
        ("t.json", '{\n  "id": "b"\n}', "[]\n"),
        ("t.jsonl", '{"id": "b"}\n', ""),
        ("t.jsonl", '{"id": "a"}\n\nbroken\n{"id": "b"}', '{"id": "a"}\n\nbroken\n'),
        ("t.tsv", "id\tx\né\t=1\nb\t2\n", "id\tx\né\t=1\n"),
    ],
)
def test_layout_and_unreadable_rows_stay(tmp_path, name, before, after):
    (path := tmp_path / name).write_bytes(before.encode("cp1252"))
    struck = [row for row in read_table(path, ["id"]) if row.cells.get("id") == "b"]
    assert without(path, struck) == after.encode("cp1252")


def test_a_table_without_a_header_keeps_its_first_row(tmp_path):
    (path := tmp_path / "t.csv").write_text('a;1;"x, y"\nb;2;z\n')
    rows = list(headless_rows(TextFile(path)))
    assert [row.cells for row in rows] == [{"1": "a", "2": "1", "3": "x, y"}, {"1": "b", "2": "2", "3": "z"}]
    assert without(path, rows[:1]) == b"b;2;z\n"
