"""Unicode is read as it is. Any other file is named, with the encoding that was assumed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.core.text import TextFile, decode_text
from tests.support.paths import demo_rows

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff"))


@given(TEXT, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode_text(f"id,{text}".encode(encoding), "table") == f"id,{text}"


@pytest.mark.parametrize("text", ["€5", "\u200b", "½", "id,video\n1,€5\n"])
def test_nor_is_utf_8_that_looks_like_a_mess(text, caplog):
    assert decode_text(text.encode(), "table") == text and not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_long_list_is_told_by_its_first_letter_beyond_ascii(tmp_path, encoding):
    (path := tmp_path / "train.txt").write_bytes((("x" * 999 + "\n") * 17_000 + "Zoë\n").encode(encoding))
    assert [*TextFile(path)][-1] == "Zoë\n"


@pytest.mark.parametrize(("encoding", "label"), [("gbk", "小狗"), ("cp1251", "собака")])
def test_a_table_and_a_transcript_in_another_encoding(demo, tmp_path, cli, caplog, encoding, label):
    (row,) = demo_rows(demo, "L7")
    (tmp_path / "words.csv").write_bytes(f"word,start,end\n{label},0.2,0.6\n".encode(encoding))
    row |= {"label": label, "words": "words.csv"}
    (table := tmp_path / "clips.jsonl").write_bytes(json.dumps(row, ensure_ascii=False).encode(encoding))

    def built(name, *flags):
        status, _, _ = cli("build", table, "-o", tmp_path / name, "--workers", "1", *flags)
        assert status == 0
        return json.loads((tmp_path / name / f"annotations/{row['id']}.json").read_text("utf-8"))

    assert built("assumed")["label"] != label and f"{table} is not Unicode" in caplog.text
    annotation = built("given", "--encoding", encoding)
    assert annotation["label"] == label
    assert any(label in path.read_text("utf-8") for path in tmp_path.glob("given/raw/*/words*"))


def test_a_training_list_keeps_its_encoding(demo, tmp_path):
    (train := tmp_path / "train.csv").write_bytes("id,note\nsynthetic_W1,小狗\nother,女人\n".encode("gbk"))
    reasonav.leakage(demo / "bench", train, tmp_path / "clean.csv", content=False, encoding="gbk")
    assert (tmp_path / "clean.csv").read_bytes() == "id,note\nother,女人\n".encode("gbk")


@pytest.mark.parametrize("name", ["klingon", "base64", "ascii"])
def test_an_encoding_that_does_not_fit_is_not_replaced_by_a_guess(name):
    with pytest.raises(reasonav.InputError, match=name):
        decode_text(b"caf\xe9 au lait", "table", name)


def test_utf_16_without_its_mark_is_refused():
    with pytest.raises(reasonav.InputError, match="UTF-8"):
        decode_text("id,video".encode("utf-16-le"), "table")


def test_a_file_marked_as_utf_8_is_never_read_as_another_encoding():
    with pytest.raises(reasonav.InputError, match="not valid text"):
        decode_text(b"\xef\xbb\xbfid,video\na,caf\xe9.mp4", "table")
