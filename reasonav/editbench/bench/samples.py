"""The samples of a bench or a release, read where they lie."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.text import suggestion
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.tracks import TRACKS, track_named
from reasonav.editbench.validation.records import check_annotation
from reasonav.media.tags import sha256_without_tags
from reasonav.release.manifest import is_release, read_manifest
from reasonav.release.stored import Stored, folder_files, release_files


@dataclass(frozen=True)
class Sample:
    """An annotation and its media, by column."""

    annotation: Annotation
    files: Mapping[str, Stored]

    def digest(self) -> str:
        return layout.sample_digest(
            self.annotation, {c: self._sha256(file) for c, file in self.files.items()}
        )

    def _sha256(self, stored: Stored) -> str:
        """As a release has the file. Only an imported one may have tags."""
        if self.annotation.extra is not None and stored.offset is None:
            return sha256_without_tags(stored.file)
        return hashlib.sha256(stored.read()).hexdigest()


def track_names(names: Collection[str]) -> list[str]:
    """These sub-tracks as they are spelt, whatever their case. `W1` is short for one."""
    found = set()
    for name in names:
        if not (track := track_named(name)):
            raise InputError(f"there is no sub-track {name!r}{suggestion(name, TRACKS)}")
        found.add(track.name)
    return sorted(found)


def _is_pointer(stored: Stored) -> bool:
    small = stored.offset is None and stored.file.stat().st_size < 200
    return small and stored.read().startswith(b"version https://git-lfs")


def read_samples(folder: Path) -> list[Sample]:
    """Every sample, by sub-track and id. A bench that lacks part of one is refused."""
    files = release_files(folder, read_manifest(folder)) if is_release(folder) else folder_files(folder)
    samples = []
    faults = []
    for path, stored in files.items():
        if path.startswith("annotations/") and path.endswith(".json"):
            annotation, findings = check_annotation(stored)
            paths = layout.media_paths(annotation) if annotation else {}
            faults += [*map(str, findings), *(f"{p}: is missing" for p in paths.values() if p not in files)]
            if annotation and not faults:
                samples.append(Sample(annotation, {column: files[p] for column, p in paths.items()}))
    if pointer := next((s for sample in samples for s in sample.files.values() if _is_pointer(s)), None):
        raise InputError(
            f"{folder}: {pointer.path} is a Git LFS pointer, not the file itself; run git lfs pull"
        )
    if faults:
        raise ReasonAVError(f"{folder}: is not valid:{listing(faults)}")
    if not samples:
        raise InputError(f"{folder}: neither a bench nor a release of one")
    order = list(TRACKS)
    return sorted(
        samples, key=lambda sample: (order.index(sample.annotation.sub_track), sample.annotation.id)
    )
