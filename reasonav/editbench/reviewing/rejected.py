"""Copies of the rejected samples, so that they can still be looked at, and come back without the corpus."""

import shutil
from collections.abc import Collection
from pathlib import Path

from reasonav.core.files import move_all, remove, replacing, walk
from reasonav.core.output import OutputFolder, refuse_taken
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import sample_files


def keep_rejected(out: OutputFolder, rejected: Collection[str]) -> None:
    """Copy those that the bench still has, and drop the copies of samples that are back in it."""
    kept = out.path / layout.REJECTED
    if (earlier := out.path / layout.rejected_folder(out.path)) != kept:
        refuse_taken(kept, paths := walk(earlier))
        move_all({path: earlier / path for path in paths}, kept)
        shutil.rmtree(earlier)
    for path in layout.annotation_files(kept):
        if (out.path / layout.annotation_path(path.stem)).is_file():
            remove(kept, sample_files(kept, path.stem))
    for name in rejected:
        if (out.path / layout.annotation_path(name)).is_file():
            copy_sample(out.path, name, kept)


def copy_sample(bench: Path, name: str, to: Path) -> None:
    """The annotation goes last, so that a copy which has one is whole."""
    for path in reversed(sample_files(bench, name)):
        if (bench / path).is_file():
            with replacing(to / path, flushed=True) as partial:
                shutil.copyfile(bench / path, partial)


def source_taken(holder: str) -> str:
    return f"its source is now in sample {holder!r}; reject that one to have this back"
