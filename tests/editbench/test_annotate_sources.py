"""Which files `annotate` takes, and the ids that it gives them."""

from hypothesis import given
from hypothesis import strategies as st

from reasonav.core.names import id_fault
from reasonav.editbench.annotating.sources import find_sources, safe_name


def test_sources_have_distinct_ids_and_leave_out_the_corpus(tmp_path):
    for name in (
        "a.mp4",
        "a.MKV",
        "b/a.mp4",
        "b/a.Target.WAV",
        "._a.mp4",
        "notes.txt",
        "out/annotated/x.mp4",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    rows = find_sources(tmp_path, tmp_path / "out").rows
    assert {row.id: row.target_audio for row in rows} == {
        "a.MKV": None,
        "a.mp4": None,
        "b/a": "b/a.Target.WAV",
    }


@given(st.lists(st.text(min_size=1) | st.text("é/:", min_size=70), min_size=2, max_size=2, unique=True))
def test_any_names_give_safe_and_distinct_ids(names):
    assert not id_fault(f"{safe_name(names[0])}_000000_{safe_name(names[1])}")
    assert safe_name(names[0]) != safe_name(names[1])
