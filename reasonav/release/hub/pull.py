"""Bringing a release from the Hub into a folder, unpacked. The folder changes only once all has arrived."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, listing
from reasonav.core.files import STATE, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.output import OutputFolder, output_folder, refuse_taken
from reasonav.core.text import fold, short_name, suggestion
from reasonav.release.hub.download import Download
from reasonav.release.hub.repo import Repo, Snapshot
from reasonav.release.kind import Kind, Narrow
from reasonav.release.manifest import Entry, Manifest
from reasonav.release.stored import Stored
from reasonav.release.unpacking import refuse_links, refuse_unsafe

_PART = "pull"
_UNPACKED = (FolderKind.BENCH, FolderKind.ROOT)


@dataclass(frozen=True)
class Pulled:
    """`digest` is the whole release's. `sub_tracks` are all that the folder now holds."""

    repo_id: str
    commit: str
    kind: str
    digest: str
    folder: Path
    sub_tracks: tuple[str, ...]
    files: int
    fetched_bytes: int


def pull_release(
    repo_id: str,
    folder: Path,
    revision: str | None,
    names: Sequence[str],
    raw: bool,
    kind_named: Callable[[str], Kind | None],
) -> Pulled:
    snapshot = Repo(repo_id).at(revision)
    refuse_links(folder)
    state = folder / STATE / _PART
    with output_folder(folder, FolderKind.PULLED, (), also=_UNPACKED) as out:
        try:
            manifest = snapshot.manifest(state)
            kind = kind_named(manifest.kind)
            target = _Target(out, Download(snapshot, state / "incoming"))
            wanted = _chosen(manifest, _groups(manifest, names, snapshot), raw, kind, out.record.owners)
            mine = _users_own(out, wanted, kind)
            groups = {entry.group for entry in wanted if entry.group}
            whole = groups == _groups(manifest, (), snapshot)
            files = target.update(wanted, mine, kind.narrow if kind and not whole else None)
        except InputError:
            if not (out.record.parts or (state / "incoming").exists()):  # leave a refused folder as it was
                shutil.rmtree(state, ignore_errors=True)
            raise
    held = tuple(sorted(groups))
    return Pulled(
        repo_id, snapshot.commit, manifest.kind, manifest.digest, folder, held, files, target.download.fetched
    )


def _groups(manifest: Manifest, names: Sequence[str], snapshot: Snapshot) -> set[str]:
    """The groups with these names, whatever their case, or with short ones like `W1`. No name means all."""
    known = {entry.group for entry in manifest.unpacked if entry.group}
    found = set()
    for name in names:
        same = {name} & known or {group for group in known if fold(group) == fold(name)}
        same = same or {group for group in known if short_name(fold(group)) == fold(name)}
        if len(same) != 1:
            hint = suggestion(name, known)
            raise InputError(
                f"{snapshot}: has no sub-track {name!r}{hint}; it has:{listing(sorted(known), 30)}"
            )
        found |= same
    return found or known


def _chosen(
    manifest: Manifest, groups: Collection[str], raw: bool, kind: Kind | None, held: Collection[str]
) -> list[Entry]:
    """What was asked for, and the rest of whatever an earlier pull took a part of."""
    folders = tuple(f"{name}/" for name in kind.optional) if kind else ()

    def part(entry: Entry) -> tuple[str | None, bool]:
        return entry.group, entry.path.startswith(folders)

    entries = manifest.unpacked
    parts = {(group, optional) for group in (*groups, None) for optional in (False, raw)}
    parts |= {part(entry) for entry in entries if entry.path in held}
    return [entry for entry in entries if part(entry) in parts]


def _users_own(out: OutputFolder, wanted: Sequence[Entry], kind: Kind | None) -> set[str]:
    """The files that the user has changed since the last pull.

    They are kept, unless the Hub's changed too, which is an error.
    """
    named = (entry for entry in wanted if kind and entry.path in kind.users_own)
    mine = [entry for entry in named if out.is_edited(entry.path) and not out.has(entry.path, entry.sha256)]
    for entry in mine:
        if (pulled := out.record.get(entry.path)) and pulled.sha256 != entry.sha256:
            raise InputError(
                f"{out.path / entry.path}: has changed both here and on the Hub; move it away, pull again, "
                "and give it to rederive --decisions"
            )
    return {entry.path for entry in mine}


@dataclass(frozen=True)
class _Target:
    out: OutputFolder
    download: Download

    def update(self, wanted: Sequence[Entry], mine: Collection[str], narrow: Narrow | None) -> int:
        """Make the folder hold these files, but for those that are the user's, and return how many it has."""
        out = self.out
        pulled = self.out.files(_PART)
        refuse_unsafe(out.path, {*pulled, *(entry.path for entry in wanted)}, out.scratch)
        lacking = [entry for entry in wanted if not self._has(entry) and entry.path not in mine]
        # What `rederive` has changed is ours too, but it is a reviewer's work.
        refuse_taken(out.path, (entry.path for entry in lacking if entry.path not in pulled))
        if narrow:
            wanted = self._narrowed(wanted, [entry for entry in lacking if entry.archive], narrow)
            loose = [
                entry for entry in wanted if not (entry.archive or self._has(entry) or entry.path in mine)
            ]
            self.download.fetch(loose)
            lacking = [*(entry for entry in lacking if entry.archive), *loose]
        else:
            self.download.fetch(lacking)
        digests = {entry.path: entry.sha256 for entry in wanted if entry.path not in mine}
        untouched = filter(out.is_intact, pulled - digests.keys())
        out.put(
            _PART,
            {e.path: self.download.place(e) for e in lacking},
            replaces=untouched,
            digests=digests,
            stamped=True,
        )
        shutil.rmtree(self.download.incoming)
        return len(wanted)

    def _narrowed(self, wanted: Sequence[Entry], lacking: Sequence[Entry], narrow: Narrow) -> list[Entry]:
        """Fetch the members, and make the loose files that describe them as if those had been fetched too."""
        self.download.fetch(lacking)
        places = {entry.path: self.out.path / entry.path for entry in wanted if entry.archive}
        places |= {entry.path: self.download.place(entry) for entry in lacking}
        made = narrow({path: Stored(path, place) for path, place in places.items()})
        entries = [entry for entry in wanted if entry.path not in made]
        for path in made.keys() & {entry.path for entry in wanted}:
            if (data := made[path]) is not None:
                entries.append(Entry(path, len(data), hashlib.sha256(data).hexdigest()))
                write_file(self.download.place(entries[-1]), data)
        return entries

    def _has(self, entry: Entry) -> bool:
        return self.out.has(entry.path, entry.sha256)
