"""The checks of a bench, whether it lies in a folder or in a release's tars."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from reasonav.core.errors import Finding
from reasonav.core.names import collisions
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import load_schema, plain
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.indexes import exclusions, metadata_csv
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.validation.records import check_annotation
from reasonav.release.checks import check_rows, checked
from reasonav.release.manifest import Manifest
from reasonav.release.stored import Stored, folder_files, release_files

Files = Mapping[str, Stored]


def check_bench(files: Files, deep: bool, runner: Runner) -> tuple[list[Annotation], list[Finding]]:
    """The annotations that could be read, and every finding."""
    paths = [path for path in files if path.startswith("annotations/") and path.endswith(".json")]
    if not paths:
        return [], [Finding("annotations", "empty", "there are no samples")]
    results = [check_annotation(files[path]) for path in paths]
    annotations = [annotation for annotation, _ in results if annotation]
    findings = [finding for _, found in results for finding in found]
    unread = {_owner(path) for path, (annotation, _) in zip(paths, results, strict=True) if not annotation}
    origins = _origins(files, annotations, findings)
    findings += [*_membership(files, annotations, unread), *_sources(annotations)]
    findings += _indexes(files, annotations, unread)
    for name, schema in ((layout.REPORT, "build_report"), (layout.DECISIONS, "decisions")):
        findings += checked(files[name], schema)[1] if name in files else []
    if deep:
        findings += _decode_all(files, annotations, origins, runner)
    return annotations, findings


def _owner(path: str) -> str:
    folder, name, *_ = path.split("/")
    return name if folder == "raw" else name.rpartition(".")[0]


def _membership(files: Files, annotations: Sequence[Annotation], unread: set[str]) -> Iterator[Finding]:
    expected = {path for a in annotations for path in layout.media_paths(a).values()}
    for path in expected - files.keys():
        yield Finding(path, "missing", "is missing")
    for path in files:
        if (path in expected or (path.startswith("raw/") and path.count("/") > 1)) and not files[path].length:
            yield Finding(path, "empty", "is empty")
    ids = {annotation.id for annotation in annotations}
    for path in files.keys() - expected:
        folder, inside, _ = path.partition("/")
        if inside and folder in layout.FOLDERS and folder != "annotations" and not path.endswith("Thumbs.db"):
            owner = _owner(path)
            if owner not in unread and (folder != "raw" or owner not in ids):
                yield Finding(path, "extra", "no annotation calls for this file")
    for first, *others in collisions(annotation.id for annotation in annotations):
        yield Finding(layout.annotation_path(first), "id", f"its id collides with {others[0]!r}")


def _sources(annotations: Sequence[Annotation]) -> Iterator[Finding]:
    users = defaultdict(list)
    for annotation in annotations:
        users[annotation.source_id].append(annotation)
    for source, sharing in users.items():
        for a in sharing if len(sharing) > 1 else ():
            if a.category != "legacy":
                other = next(one.id for one in sharing if one is not a)
                yield Finding(
                    layout.annotation_path(a.id), "source_once", f"source {source!r} is also in {other!r}"
                )


def _origins(files: Files, annotations: Sequence[Annotation], findings: list[Finding]) -> dict[str, Origin]:
    """A bench may come without `raw/`, but what it has of a sample's must be whole."""
    origins = {}
    kept = {path.rpartition("/")[0] for path in files if path.startswith("raw/")} | files.keys()
    for a in annotations:
        path = layout.origin_path(a.id)
        if path not in files:
            if layout.raw_folder(a.id) in kept:
                findings.append(Finding(path, "missing", "is missing"))
            continue
        document, found = checked(files[path], "origin")
        findings += found
        if not found:
            origin = origins[a.id] = msgspec.convert(document, Origin, strict=False)
            if (origin.row.id, origin.sub_track, origin.span.length) != (a.id, a.sub_track, a.num_frames):
                findings.append(
                    Finding(path, "origin", "its id, sub-track or length is not the annotation's")
                )
            elif origin.fault:
                findings.append(Finding(path, "origin", origin.fault))
            if (made := origin.correction) and (
                made.window not in (None, a.edit_window) or made.instruction not in (None, a.instruction)
            ):
                findings.append(Finding(path, "origin", "its correction is not in the annotation"))
            copies = (f"{layout.raw_folder(a.id)}/{copy.file}" for copy in origin.files)
            findings += [Finding(copy, "missing", "is missing") for copy in copies if copy not in kept]
    return origins


def _indexes(files: Files, annotations: Sequence[Annotation], unread: set[str]) -> Iterator[Finding]:
    wanted = exclusions(annotations)
    for name in (*wanted, layout.METADATA):
        if name not in files:
            yield Finding(name, "missing", "is missing")
            continue
        text = files[name].read().decode("utf-8-sig", "replace")
        if name in wanted:
            lines = [line.removesuffix("\r") for line in text.split("\n") if line]
            if lines != sorted(set(lines)):
                yield Finding(name, "exclusions", "is not sorted, or repeats a line")
            for entry in sorted(wanted[name].difference(lines)):
                yield Finding(name, "exclusions", f"lacks {entry!r}")
        else:
            have = _by_id(text)
            want = _by_id(metadata_csv(annotations))
            for key in sorted(have.keys() | want.keys()):
                if have.get(key) != want.get(key) and key not in unread:
                    yield Finding(name, "metadata", f"its row {key!r} does not match the annotations")


def _by_id(text: str) -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for row in filter(None, csv.reader(io.StringIO(text, newline=""))):
        cells = [cell.lstrip("'") for cell in row]  # releases differ in which cells they escape
        rows[cells[0]].append(cells)
    return rows


def _decode_all(
    files: Files, annotations: Sequence[Annotation], origins: Mapping[str, Origin], runner: Runner
) -> Iterator[Finding]:
    # Codecs, which only --deep needs.
    from reasonav.editbench.validation.media import SampleMedia, check_media

    samples = [SampleMedia.of(a, origins.get(a.id), files) for a in annotations]
    for sample, outcome in runner.map(check_media, samples, "Decoding"):
        if isinstance(outcome, Failure):
            yield Finding(layout.annotation_path(sample.annotation.id), outcome.code, outcome.message)
        else:
            yield from outcome


def check_folder(folder: Path, manifest: Manifest | None, deep: bool, runner: Runner) -> list[Finding]:
    if manifest is None:
        return check_bench(folder_files(folder), deep, runner)[1]
    annotations, findings = check_bench(release_files(folder, manifest), deep, runner)
    empty = dict.fromkeys(load_schema("annotation")["properties"])
    wanted = {(table, a.id): empty | plain(a) for a in annotations for table in (a.sub_track, "annotations")}
    return findings or list(check_rows(folder, manifest, wanted, "annotations", derived=["goals"]))
