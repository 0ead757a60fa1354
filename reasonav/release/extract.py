"""Unpacking a release that lies in a folder."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.files import StrPath, flush, move_all
from reasonav.core.locking import locked
from reasonav.core.output import holds_work, refuse_overlap
from reasonav.core.ownership import OwnershipRecord
from reasonav.core.progress import progress
from reasonav.release.manifest import ARCHIVES, FILES, Entry
from reasonav.release.stored import chunks
from reasonav.release.unpacking import has, need_room, refuse_links, refuse_unsafe
from reasonav.release.verify import CHANGED, verified


def extract(release: StrPath, folder: StrPath, *, overwrite: bool = False) -> list[Entry]:
    """Verify a release, and give back the folder that was sharded.

    Nothing that a tar's headers say is acted on, and no file appears until all have been checked.

    Args:
        release: a release's folder.
        folder: where its files go.
        overwrite: replace files that differ.

    Returns:
        Each file, with its `path`, `size` in bytes and `sha256`.

    Examples:
        >>> "metadata.csv" in [file.path for file in reasonav.extract("demo/release", "unpacked")]
        True
    """
    source, out = Path(release), Path(folder)
    manifest, _ = verified(source)
    entries = manifest.unpacked
    refuse_links(out)
    refuse_overlap(out, (), [source / Path(path).parts[0] for path in (ARCHIVES, *manifest.stored)])
    with locked(out) as scratch:
        refuse_unsafe(out, [entry.path for entry in entries], scratch)
        lacking = [entry for entry in entries if not has(out, entry)]
        taken = [entry.path for entry in lacking if holds_work(out / entry.path)]
        if out.samefile(source) and (own := {ARCHIVES, FILES, *manifest.stored}.intersection(taken)):
            raise InputError(f"{out}: the release's own {min(own)} would be lost; choose another folder")
        if (owned := OwnershipRecord(out).owners) and any(entry.path not in owned for entry in lacking):
            raise InputError(f"{out}: holds another command's output; choose another output folder")
        if taken and not overwrite:
            raise InputError(
                f"{out}: has other files of these names; --overwrite replaces them:{listing(taken)}"
            )
        size = sum(entry.size for entry in lacking)
        need_room(out, size)
        staged = [scratch / str(number) for number in range(len(lacking))]
        with (
            progress("Extracting", size, in_bytes=True) as advance,
            ThreadPoolExecutor(os.cpu_count()) as pool,
        ):
            for copied in pool.map(partial(_copy, source), lacking, staged):
                advance(copied)
        move_all({entry.path: path for entry, path in zip(lacking, staged, strict=True)}, out)
    return entries


def _copy(release: Path, entry: Entry, target: Path) -> int:
    found = hashlib.sha256()
    with target.open("xb") as file:
        for chunk in chunks(release, entry):
            found.update(chunk)
            file.write(chunk)
    if found.hexdigest() != entry.sha256:
        raise ReasonAVError(f"{release / entry.holder}: {entry.path} {CHANGED}; nothing was unpacked")
    flush(target)
    return entry.size
