"""A bench as the contents of a release."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from reasonav.core.hashing import digest
from reasonav.core.schemas import load_schema, plain, schema_path
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.publishing.card import card_text
from reasonav.editbench.reviewing.progress import reviewed
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.release.contents import Columns, Contents, Member, Table, TableRow
from reasonav.release.stored import folder_files

NAME = "reasonavedit"
BUILDER = "ReasonAVEditBench"
_SCHEMAS = (
    "annotation",
    "build_report",
    "corpus_row",
    "decisions",
    "instances",
    "manifest_archives",
    "manifest_file",
    "origin",
    "recipe",
)


def columns() -> Columns:
    return Columns(
        load_schema("annotation"),
        {
            name: "video" if path.endswith(".mp4") else "audio" if path.endswith(".wav") else "image"
            for name, path in layout.MEDIA.items()
        },
    )


def bench_contents(bench: Path) -> Contents:
    annotations = layout.read_annotations(bench)
    records = {a.id: TableRow(a.id, plain(a), layout.media_paths(a)) for a in annotations}
    by_track = {name: held for name in TRACKS if (held := [a for a in annotations if a.sub_track == name])}
    tables = [Table(name, columns(), [records[a.id] for a in held]) for name, held in by_track.items()]
    bare = [TableRow(record.id, record.fields) for record in records.values()]
    categories = {
        category: [t for t in by_track if TRACKS[t].category == category] for category in CATEGORIES
    }
    configs = {"all": list(by_track), **{name: [name] for name in by_track}, **categories}
    members = list(_members(bench, annotations))
    with_raw = {member.path.split("/")[1] for member in members if member.path.startswith("raw/")}
    builder = find_spec(BUILDER)
    assert builder is not None and builder.origin is not None
    return Contents(
        kind=NAME,
        root=bench,
        members=members,
        loose={
            **{name: bench / name for name in layout.LOOSE if (bench / name).is_file()},
            **{f"schemas/{schema_path(name).name}": schema_path(name) for name in _SCHEMAS},
            f"{BUILDER}.py": Path(builder.origin),
        },
        tables=[*tables, Table("annotations", Columns(load_schema("annotation")), bare)],
        configs={name: held for name, held in configs.items() if held} | {"annotations": ["annotations"]},
        card=card_text(annotations, columns(), with_raw, reviewed(bench, annotations)),
        card_data={"pretty_name": "ReasonAVEdit-Bench", "tags": ["audio", "video", "benchmark"]},
        digest=partial(set_digest, annotations),
        large=("raw",),
    )


def _members(bench: Path, annotations: Sequence[Annotation]) -> Iterable[Member]:
    raw = defaultdict(list)
    for path in folder_files(bench / "raw"):
        raw[path.partition("/")[0]].append(f"raw/{path}")
    for a in annotations:
        for path in (*layout.media_paths(a).values(), layout.annotation_path(a.id), *raw[a.id]):
            yield Member(path, a.id, a.sub_track)


def set_digest(annotations: Sequence[Annotation], sha256: Mapping[str, str]) -> str:
    """The digest of these samples, given the SHA-256 of each media file by path."""
    return digest(
        sorted(
            layout.sample_digest(a, {column: sha256[path] for column, path in layout.media_paths(a).items()})
            for a in annotations
        )
    )
