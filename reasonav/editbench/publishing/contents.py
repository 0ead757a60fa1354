"""A bench as the contents of a release."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from reasonav.core.errors import Finding
from reasonav.core.files import is_hidden
from reasonav.core.hashing import digest
from reasonav.core.schemas import load_schema, plain, schema_path
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import sample_files
from reasonav.editbench.goals import goals_of
from reasonav.editbench.publishing.card import card_text
from reasonav.editbench.publishing.public import changed_records, loose_files, public_decisions
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.media.tags import without_tags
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
    records = {
        a.id: TableRow(a.id, plain(replace(a.public, goals=goals_of(a))), layout.media_paths(a))
        for a in annotations
    }
    by_track = {name: held for name in TRACKS if (held := [a for a in annotations if a.sub_track == name])}
    tables = [Table(name, columns(), [records[a.id] for a in held]) for name, held in by_track.items()]
    bare = [TableRow(record.id, record.fields) for record in records.values()]
    categories = {
        category: [t for t in by_track if TRACKS[t].category == category] for category in CATEGORIES
    }
    configs = {"all": list(by_track), **{name: [name] for name in by_track}, **categories}
    members = list(_members(bench, annotations))
    decisions = public_decisions(bench, annotations)
    strays = {f"raw/{path}" for path in folder_files(bench / "raw")} - {member.path for member in members}
    reviewed = Counter[str](decision.action for decision in decisions.decisions)
    reviewed += Counter(reject=len(decisions.withheld))
    with_raw = {member.path.split("/")[1] for member in members if member.path.startswith("raw/")}
    builder = find_spec(BUILDER)
    assert builder is not None and builder.origin is not None
    return Contents(
        kind=NAME,
        root=bench,
        members=members,
        loose={
            **dict(loose_files(bench, annotations, decisions)),
            **{f"schemas/{schema_path(name).name}": schema_path(name) for name in _SCHEMAS},
            f"{BUILDER}.py": Path(builder.origin),
        },
        tables=[*tables, Table("annotations", Columns(load_schema("annotation")), bare)],
        configs={name: held for name, held in configs.items() if held} | {"annotations": ["annotations"]},
        card=card_text(annotations, columns(), with_raw, reviewed),
        card_data={"pretty_name": "ReasonAVEdit-Bench", "tags": ["audio", "video", "benchmark"]},
        digest=partial(set_digest, annotations),
        large=("raw",),
        public=_public_files(bench, annotations),
        left_out=[
            Finding(path, "unused", "its sample's origin.json does not name it") for path in sorted(strays)
        ],
    )


def _members(bench: Path, annotations: Sequence[Annotation]) -> Iterable[Member]:
    for a in annotations:
        for path in sample_files(bench, a.id):
            if (bench / path).is_file() and not is_hidden(path):
                yield Member(path, a.id, a.sub_track)


def _public_files(bench: Path, annotations: Sequence[Annotation]) -> Callable[[str], bytes | None]:
    """What `build` makes has no tags, but `import` copies media as they are."""
    records = dict(changed_records(bench, annotations))
    copied = {path for a in annotations if a.extra is not None for path in layout.media_paths(a).values()}
    return lambda path: without_tags(bench / path) if path in copied else records.get(path)


def set_digest(annotations: Sequence[Annotation], sha256: Mapping[str, str]) -> str:
    """The digest of these samples, given the SHA-256 of each media file by path."""
    return digest(
        sorted(
            layout.sample_digest(a, {column: sha256[path] for column, path in layout.media_paths(a).items()})
            for a in annotations
        )
    )
