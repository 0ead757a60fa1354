"""Checking a bench in its own folder, or as a release, whose Parquet rows must be its annotations."""

from pathlib import Path

from reasonav.core.errors import Finding
from reasonav.core.runner import Runner
from reasonav.core.schemas import load_schema, plain
from reasonav.editbench.validation.bench import check_bench
from reasonav.release.checks import check_rows
from reasonav.release.manifest import Manifest
from reasonav.release.stored import folder_files, release_files


def check_folder(folder: Path, manifest: Manifest | None, deep: bool, runner: Runner) -> list[Finding]:
    if manifest is None:
        return check_bench(folder_files(folder), deep, runner)[1]
    annotations, findings = check_bench(release_files(folder, manifest), deep, runner)
    empty = dict.fromkeys(load_schema("annotation")["properties"])
    wanted = {(table, a.id): empty | plain(a) for a in annotations for table in (a.sub_track, "annotations")}
    return findings or list(check_rows(folder, manifest, wanted, "annotations", derived=["goals"]))
