"""Checking a bench in its own folder, or as a release, whose Parquet rows must be its annotations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasonav.core.errors import Finding
from reasonav.core.runner import Runner
from reasonav.core.schemas import load_schema, plain
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.validation.bench import check_bench
from reasonav.release.manifest import Manifest
from reasonav.release.stored import folder_files, release_files


def check_folder(folder: Path, manifest: Manifest | None, deep: bool, runner: Runner) -> list[Finding]:
    if manifest is None:
        return check_bench(folder_files(folder), deep, runner)[1]
    annotations, findings = check_bench(release_files(folder, manifest), deep, runner)
    return findings or list(_check_rows(folder, manifest, annotations))


def _check_rows(release: Path, manifest: Manifest, annotations: Sequence[Annotation]) -> Iterator[Finding]:
    import pyarrow.parquet as pq

    # A column that an annotation's version lacks is null, or absent from an earlier release.
    empty = dict.fromkeys(load_schema("annotation")["properties"])
    wanted = {(table, a.id): empty | plain(a) for a in annotations for table in (a.sub_track, "annotations")}
    for entry in manifest.files:
        if entry.archive is None and entry.group:
            table = pq.ParquetFile(release / entry.path).read(columns=list(empty))
            for row in table.to_pylist():
                if wanted.pop((entry.group, row["id"]), None) != empty | row:
                    yield Finding(entry.path, "rows", f"its row {row['id']!r} does not match the annotations")
    for table, name in wanted:
        yield Finding(f"data/{table}", "rows", f"has no row {name!r}")
