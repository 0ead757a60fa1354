import json
import os
import shutil
import subprocess
import sys

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest

import reasonav
import ReasonAVEditBench as script
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.publishing.contents import columns
from reasonav.editbench.tracks import TRACKS
from reasonav.release.features import arrow_schema
from tests.support.paths import edit_json, environment, write_indexes

W1 = "W1_same_class_pair"


@pytest.fixture
def load(tmp_path):
    cache = str(tmp_path / "cache")
    return lambda release, name, **kw: datasets.load_dataset(
        str(release), name, split="test", cache_dir=cache, **kw
    )


@pytest.fixture
def built(tmp_path):
    def prepare(release, name):
        builder = script.ReasonAVEditBench(
            config_name=name, base_path=release, cache_dir=str(tmp_path / "cache")
        )
        builder.download_and_prepare()
        return builder

    return prepare


def test_a_row_is_its_annotation_and_its_media(demo, load):
    (row,) = rows = load(demo / "release", W1)
    assert rows.features == datasets.Features(script.ANNOTATION | script.MEDIA)
    annotation = json.loads((demo / "bench/annotations/synthetic_W1.json").read_text())
    assert {name: row[name] for name in annotation} == annotation
    assert row["video"] == {
        "bytes": (demo / "bench/videos/synthetic_W1.mp4").read_bytes(),
        "path": "videos/synthetic_W1.mp4",
    }
    assert row["ref_image"] is None
    assert list(load(demo / "release", W1, streaming=True)) == [row]


@pytest.mark.parametrize(("name", "count"), [("all", 26), (None, 26), ("legacy", 11), ("annotations", 26)])
def test_the_other_configs(demo, load, name, count):
    rows = load(demo / "release", name)
    assert len(rows) == count and ("video" in rows[0]) == (name != "annotations")


def test_the_real_bench_loads_by_sub_track(real_bench, tmp_path, load):
    reasonav.shard(real_bench, tmp_path / "release")
    assert set(TRACKS) <= set(datasets.get_dataset_config_names(str(tmp_path / "release")))
    row = reasonav.decode_row(load(tmp_path / "release", W1)[0])
    assert row["sub_track"] == W1 and row["video"].shape == (73, 320, 768, 3)


def test_a_row_decodes_to_arrays(demo, load):
    row = reasonav.decode_row(load(demo / "release", "R1_person_identity")[0])
    assert row["video"].shape == (65, 192, 320, 3) and row["audio"].shape == (65 * 640,)
    assert np.array_equal(row["mask"][row["anchor_frame"]], row["reason_visual_mask"])
    assert np.array_equal((row["reason_visual"] == 127).all(axis=2), row["reason_visual_mask"])
    assert row["ref_image"].shape == (128, 128, 4)


def test_the_builders_features_are_the_schemas():
    features = datasets.Features(script.ANNOTATION | script.MEDIA)
    assert features.arrow_schema.remove_metadata() == arrow_schema(columns())


def test_the_builder_gives_the_same_rows(demo, load, built):
    builder = built(demo / "release", W1)
    assert len(builder.BUILDER_CONFIGS) == 26
    assert (
        list(builder.as_dataset("test"))
        == list(builder.as_streaming_dataset("test"))
        == list(load(demo / "release", W1))
    )


def test_the_builder_refuses_a_row_that_breaks_the_schema(demo, tmp_path, built):
    release = shutil.copytree(demo / "release", tmp_path / "release")
    (path,) = (release / "data" / W1).iterdir()
    table = pq.read_table(path)
    pq.write_table(table.set_column(table.column_names.index("width"), "width", [[7]]), path)
    with pytest.raises(datasets.exceptions.DatasetGenerationError) as caught:
        built(release, W1)
    assert "synthetic_W1" in str(caught.value.__cause__)


def test_a_rebuilt_release_is_never_served_from_the_cache(bench, tmp_path, load, built):
    release = tmp_path / "release"
    for instruction in ("First.", "Other."):
        edit_json(bench / "annotations/synthetic_W1.json", instruction=instruction)
        write_indexes(bench, read_annotations(bench))
        reasonav.shard(bench, release)
        assert load(release, W1)[0]["instruction"] == instruction
        assert built(release, W1).as_dataset("test")[0]["instruction"] == instruction


COMPARE = """
import hashlib, sys
from datasets import load_dataset
release, cache, *script = sys.argv[1:]
ways = [(release, {})] + [(f"{release}/{name}", {"trust_remote_code": True}) for name in script]
for path, options in ways:
    for streaming in (False, True):
        rows = load_dataset(path, "C1_overlap_local_speech", streaming=streaming, cache_dir=cache, **options)
        print(hashlib.sha256(repr(list(rows["test"])).encode()).hexdigest())
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "scripts"),
    [(["datasets"], []), (["datasets==3.6.0", "jsonschema"], ["ReasonAVEditBench.py"])],
)
def test_datasets_alone_loads_the_same_rows(demo, tmp_path, monkeypatch, packages, scripts):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    python = environment(tmp_path / "env", *packages) / "python"

    def digests(python, cache, *scripts):
        command = [python, "-c", COMPARE, demo / "release", tmp_path / cache, *scripts]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert digests(python, "theirs", *scripts) == digests(sys.executable, "ours") * (1 + len(scripts))


def test_batches_decode_as_rows_do(demo, load):
    rows = load(demo / "release", "where")
    first = reasonav.decode_row(rows[0])
    for found in (rows.with_transform(reasonav.decode_row)[0], reasonav.decode_row([first])[0]):
        assert found.keys() == first.keys() and np.array_equal(found["video"], first["video"])
    batch = reasonav.collate_rows([rows[0], rows[0]])
    assert batch["video"].shape == (2, *first["video"].shape) and batch["ref_image"] == [None, None]


LOADERS = """
import sys
from datasets import load_dataset
from torch.utils.data import DataLoader
from reasonav import collate_rows, decode_row

def load(**options):
    return load_dataset(sys.argv[1], "where", split="test", cache_dir=sys.argv[2], **options)

decode_row(load()[0])
forked = {"num_workers": 2, "multiprocessing_context": "fork", "timeout": 60}
few = load().select_columns(["id", "video", "audio"])
for loader in (
    DataLoader(load(), batch_size=None, collate_fn=decode_row, **forked),
    DataLoader(load(), collate_fn=decode_row, **forked),
    DataLoader(load().with_transform(decode_row), collate_fn=collate_rows, **forked),
    DataLoader(load(streaming=True), collate_fn=collate_rows, **forked),
    DataLoader(few.with_transform(decode_row), **forked),
):
    print(len(list(loader)), end=" ")
"""


@pytest.mark.slow
def test_a_dataloaders_workers_decode_after_a_fork(demo, tmp_path):
    pytest.importorskip("torch")
    unlimited = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    command = [sys.executable, "-c", LOADERS, demo / "release", tmp_path]
    assert subprocess.check_output(command, env=unlimited, text=True).split() == ["3"] * 5
