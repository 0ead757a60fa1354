"""The `datasets` builder of ReasonAVEdit-Bench: one config for each sub-track, each row validated.

`load_dataset(RELEASE, "W1_same_class_pair")` does not need this file. It serves those who want the
rows checked against the release's schema as they load:

    # datasets 3.6
    load_dataset("RELEASE/ReasonAVEditBench.py", "W1_same_class_pair", trust_remote_code=True)

    # any version
    builder = ReasonAVEditBench(config_name="W1_same_class_pair", base_path="RELEASE")
    builder.download_and_prepare()
    builder.as_dataset()

It ships inside every release, and so imports nothing from `reasonav`.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import fsspec
import jsonschema
import pyarrow.parquet as pq
from datasets import Value

SUB_TRACKS = (
    "W1_same_class_pair",
    "W2_spatial_reference",
    "W3_small_or_occluded",
    "H1_overlapping_voices",
    "H2_speech_vs_ambient",
    "H3_offscreen_source",
    "T1_word_phrase_swap",
    "T2_sentence_rewrite",
    "C1_overlap_local_speech",
    "C2_ambient_local_speech",
    "C3_animal_local",
    "C4_spatial_add",
    "C5_complex_remove",
    "R1_person_identity",
    "R3_ref_guided_add",
    "L1_region_human_add",
    "L2_region_human_swap",
    "L3_region_human_multi",
    "L4_region_animal_object",
    "L5_speech_edit_wordlevel",
    "L6_singing",
    "L7_reason_prod",
    "L8_reason_scratch",
    "L9_reason_headshot",
    "L10_reason_xa",
    "L11_reason_xb",
)

MEDIA = {
    "video": datasets.Video(decode=False),
    "audio": datasets.Audio(decode=False),
    "mask": datasets.Video(decode=False),
    "reason_visual": datasets.Image(decode=False),
    "reason_visual_mask": datasets.Image(decode=False),
    "reason_audio": datasets.Audio(decode=False),
    "ref_image": datasets.Image(decode=False),
}

_TEXT, _WHOLE, _NUMBER, _FLAG = Value("string"), Value("int64"), Value("float64"), Value("bool")
ANNOTATION = {
    "format_version": _WHOLE,
    "id": _TEXT,
    "source_id": _TEXT,
    "sub_track": _TEXT,
    "category": _TEXT,
    "instruction": _TEXT,
    "instruction_origin": _TEXT,
    "num_frames": _WHOLE,
    "width": _WHOLE,
    "height": _WHOLE,
    "edit_window": {"start_frame": _WHOLE, "end_frame": _WHOLE},
    "anchor_frame": _WHOLE,
    "operation": _TEXT,
    "modalities": [_TEXT],
    "visual_reasoning_kind": _TEXT,
    "acoustic_reasoning_kind": _TEXT,
    "has_reference": _FLAG,
    "label": _TEXT,
    "ref_label": _TEXT,
    "instances": [{"bbox": [_WHOLE], "centroid": [_NUMBER], "area_fraction": _NUMBER, "is_target": _FLAG}],
    "evidence": [{"name": _TEXT, "value": _NUMBER, "text": _TEXT, "basis": _TEXT}],
    "speech": {"original": _TEXT, "replacement": _TEXT, "transcript": _TEXT, "wanted_transcript": _TEXT},
    "license": _TEXT,
    "meta": _TEXT,
    "extra": _TEXT,
    "stem_origin": _TEXT,
    "mixed_in": {"source_id": _TEXT, "credit": _TEXT, "license": _TEXT},
    "goals": [
        dict.fromkeys(("stream", "kind", "target", "old", "new", "way"), _TEXT)
        | {"start": _NUMBER, "end": _NUMBER, "follows": _TEXT}
    ],
    "referred_by": _TEXT,
    "timed_by": _TEXT,
}


class ReasonAVEditBench(datasets.ArrowBasedBuilder):
    """Reads the release at `data_dir` or `base_path`; by default, the one that holds this file."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name, datasets.Version("1.0.0")) for name in SUB_TRACKS]  # noqa: RUF012

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        release = os.fspath(kwargs.pop("data_dir", None) or kwargs.get("base_path") or Path(__file__).parent)
        if "://" not in release:
            release = str(Path(release).resolve())
        self._release, self._token = release, kwargs.get("token")
        manifest = self._read("metadata/files.jsonl")
        self._paths = [json.loads(line)["path"] for line in manifest.splitlines()]
        # The cache would otherwise serve another release's rows, or this one's from before a rebuild.
        fingerprint = hashlib.sha256(f"{kwargs.get('hash')}".encode() + manifest).hexdigest()[:32]
        super().__init__(*args, **kwargs | {"base_path": release, "hash": fingerprint})

    def _read(self, path: str) -> bytes:
        options = {"token": self._token} if self._release.startswith("hf://") else {}
        files, root = fsspec.url_to_fs(self._release, **options)
        try:
            return files.cat_file(f"{root}/{path}")
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{self._release} has no {path}; give a release as base_path") from error

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="Instruction-guided audio-video editing: where, which and when to edit.",
            features=datasets.Features(ANNOTATION | MEDIA),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        paths = [path for path in self._paths if path.startswith(f"data/{self.config.name}/")]
        if not paths:
            raise ValueError(f"{self._release} has no samples of {self.config.name}")
        schema = self._read("schemas/annotation.schema.json").decode()
        files = dl_manager.download([f"{self._release}/{path}" for path in paths])
        return [datasets.SplitGenerator("test", {"files": files, "schema": schema})]

    def _generate_tables(self, files: list[str], schema: str) -> Iterator[tuple[Any, Any]]:
        validator = jsonschema.Draft202012Validator(json.loads(schema))
        for shard, file in enumerate(files):
            # When streaming, `datasets` gives this module an `open` that reads from the Hub.
            with open(file, "rb") as stream:  # noqa: PTH123
                parquet = pq.ParquetFile(stream)
                for group in range(parquet.num_row_groups):
                    table = parquet.read_row_group(group)
                    for row in table.select(list(ANNOTATION)).to_pylist():
                        if error := jsonschema.exceptions.best_match(validator.iter_errors(row)):
                            raise ValueError(
                                f"{file}: sample {row['id']!r}: {error.json_path}: {error.message}"
                            )
                    yield _key(shard, group), table.cast(self.info.features.arrow_schema)


def _key(shard: int, group: int) -> Any:
    key = getattr(datasets.builder, "Key", None)  # since datasets 4
    return key(shard, group) if key else f"{shard}_{group}"
