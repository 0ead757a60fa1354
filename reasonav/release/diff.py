"""Which samples differ between two releases, from their manifests alone."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.files import StrPath
from reasonav.release.manifest import Manifest, read_manifest


@dataclass(frozen=True)
class Difference:
    """From the first release to the second. A packed file of no sample counts as one, named by its path."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: dict[str, tuple[str, ...]]
    """The files that differ, by sample."""
    unchanged: int
    rewritten: tuple[str, ...]
    """The second release's own files that the first lacks: what a push would upload."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


def diff(first: StrPath, second: StrPath) -> Difference:
    """Find the samples that differ between two releases, from their manifests alone.

    Args:
        first: a release's folder, or `OWNER/NAME[@REV]` on the Hub.
        second: the same, for the later release.

    Returns:
        The samples that were `added`, `removed` and `changed`. It is false if there are none.

    Examples:
        >>> bool(reasonav.diff("demo/release", "demo/release"))
        False
    """
    old, new = _manifest(first), _manifest(second)
    before, after = _samples(old), _samples(new)
    both = sorted(before.keys() & after.keys())
    changed = {name: tuple(sorted({p for p, _ in before[name] ^ after[name]})) for name in both}
    known = {file.sha256 for file in old.stored.values()}
    return Difference(
        added=tuple(sorted(after.keys() - before.keys())),
        removed=tuple(sorted(before.keys() - after.keys())),
        changed={name: paths for name, paths in changed.items() if paths},
        unchanged=sum(not paths for paths in changed.values()),
        rewritten=tuple(sorted(path for path, file in new.stored.items() if file.sha256 not in known)),
    )


def _manifest(release: StrPath) -> Manifest:
    if os.path.lexists(release):
        return read_manifest(Path(release))
    from reasonav.release.hub.repo import Repo  # the Hub's client

    return Repo.instead_of_folder(os.fspath(release)).manifest()


def _samples(manifest: Manifest) -> dict[str, set[tuple[str, str]]]:
    files = defaultdict(set)
    for entry in manifest.files:
        if entry.archive:
            files[entry.sample or entry.path].add((entry.path, entry.sha256))
    return files
