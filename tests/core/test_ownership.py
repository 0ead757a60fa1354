import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.output import output_folder
from reasonav.core.ownership import RECORD, FileGroup, OwnershipRecord, OwnFile

parts = st.builds(
    FileGroup,
    st.sampled_from("abc"),
    st.dictionaries(st.sampled_from("uvwxyz"), st.just(OwnFile("0"))),
    st.text("k"),
)


@given(st.lists(parts, min_size=1, max_size=6), st.integers(2, 20))
def test_each_file_has_one_part_and_a_torn_line_costs_only_itself(tmp_path_factory, changes, torn):
    folder = tmp_path_factory.mktemp("record")
    record = OwnershipRecord(folder)
    for part in changes:
        before = OwnershipRecord(folder).parts
        record.append(part)
    files = [(path, name) for name, part in record.parts.items() for path in part.files]
    assert sorted(files) == sorted(record.owners.items()) and OwnershipRecord(folder).parts == record.parts
    record.path.write_bytes(record.path.read_bytes()[:-torn])
    assert OwnershipRecord(folder).damaged and OwnershipRecord(folder).parts == before


def test_a_record_that_came_with_a_folder_reaches_nothing_outside_it(tmp_path):
    write_file(tmp_path / "mine.txt", "mine")
    part = {"name": "a", "files": {"../mine.txt": {}, str(tmp_path / "mine.txt"): {}}}
    write_file(tmp_path / "out" / RECORD, f'{{"format_version": 1, "kind": "results"}}\n{json.dumps(part)}\n')
    with output_folder(tmp_path / "out", FolderKind.RESULTS, ["a"]) as out:
        write_file((staged := out.stage()) / "a", "new")
        out.put("a", staged)
    assert (tmp_path / "mine.txt").exists()


def test_a_newer_record_is_refused(tmp_path):
    write_file(tmp_path / RECORD, '{"format_version": 2, "kind": "results"}\n')
    with pytest.raises(InputError, match="format version 2 is newer"):
        OwnershipRecord(tmp_path)
