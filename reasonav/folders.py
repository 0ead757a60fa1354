"""The commands that take a folder of any benchmark, and find out which it is."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from reasonav.core.errors import Finding, InputError, ReasonAVError, listing
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.runner import Runner
from reasonav.release.kind import Kind
from reasonav.release.manifest import ARCHIVES, FILES, Manifest, is_release, read_manifest
from reasonav.release.plain import plain_contents
from reasonav.release.verify import own_file_findings, verify_folder
from reasonav.release.writer import write_release

if TYPE_CHECKING:
    from reasonav.release.hub.pull import Pulled

_BENCHMARKS = ("compass", "echoscout", "editbench")


def _kinds() -> Iterator[Kind]:
    """Imported as they are needed: packing a plain folder takes less time than loading a codec."""
    return (import_module(f"reasonav.{name}.kind").KIND for name in _BENCHMARKS)


def _kind_named(name: str) -> Kind | None:
    return next((kind for kind in _kinds() if kind.name == name), None)


def _is_benchmark(folder: Path) -> bool:
    return is_release(folder) or any(kind.recognises(folder) for kind in _kinds())


def _kind_of(folder: Path) -> Kind:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    for kind in _kinds():
        if kind.recognises(folder):
            return kind
    raise InputError(f"{folder}: neither a bench nor a release")


def validate(
    *paths: StrPath,
    deep: bool = False,
    workers: int | None = None,
    engine: str = "local",
    encoding: str | None = None,
) -> list[Finding]:
    """Check benches, releases, corpora, recipes and JSON records.

    Args:
        *paths: the folders and files to check.
        deep: decode the media, and check them too.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        Every finding, with its `file`, `rule` and `message`.

    Examples:
        >>> reasonav.validate("demo/bench", "demo/release")
        []
    """
    from reasonav.editbench.inputs.corpus import TABLE

    if absent := [path for path in paths if not Path(path).exists()]:
        raise InputError(f"{absent[0]}: no such file or folder")
    findings = []
    with Runner(workers, engine) as runner:
        for path in map(Path, paths):
            if (path / TABLE).is_file() and not _is_benchmark(path):
                findings += _check_file(path / TABLE, deep, runner, encoding)
            elif path.is_dir():
                found = _check_release(path, deep, runner) if is_release(path) else _check(path, deep, runner)
                findings += sorted(replace(finding, file=str(path / finding.file)) for finding in found)
            else:
                findings += _check_file(path, deep, runner, encoding)
    return findings


def _check_file(path: Path, deep: bool, runner: Runner, encoding: str | None) -> list[Finding]:
    from reasonav.editbench.validation import corpus, records

    findings = records.check_file(path)
    return corpus.check_corpus(path, deep, runner, encoding) if findings is None else findings


def _check(folder: Path, deep: bool, runner: Runner) -> list[Finding]:
    return _kind_of(folder).check(folder, None, deep, runner)


def _check_release(release: Path, deep: bool, runner: Runner) -> list[Finding]:
    try:
        manifest = read_manifest(release)
    except ReasonAVError as error:
        return [Finding("metadata", "manifest", str(error))]
    findings = verify_folder(release, manifest)
    # What is read from a damaged tar would only bury the cause under its effects.
    if not own_file_findings(findings) and (kind := _kind_named(manifest.kind)):
        findings += kind.check(release, manifest, deep, runner)
    return findings


def verify(release: StrPath) -> list[Finding]:
    """Check a release's files against its manifest.

    Args:
        release: a folder, or `OWNER/NAME[@REV]` on the Hub.

    Returns:
        Every finding, with its `file`, `rule` and `message`.

    Examples:
        >>> reasonav.verify("demo/release")
        []
    """
    folder = Path(release)
    if not os.path.lexists(folder):
        from reasonav.release.hub.check import verify_repo  # the Hub's client

        return verify_repo(os.fspath(release))
    try:
        return verify_folder(folder, read_manifest(folder))
    except ReasonAVError as error:
        if not any((folder / path).exists() for path in (ARCHIVES, FILES, "archives")):
            raise
        return [Finding("metadata", "manifest", str(error))]


def shard(
    bench: StrPath,
    release: StrPath,
    *,
    shard_size: int | str | None = None,
    plain: bool = False,
    hidden: bool = False,
    license: str | None = None,
) -> Manifest:
    """Write a valid bench as a release. The same bench always gives the same bytes.

    Args:
        bench: a bench, a Compass set or an EchoScout root.
        release: the folder to write or replace.
        shard_size: the largest tar, in bytes or as text such as `500MB`.
        plain: take any folder, and write only tars and checksums.
        hidden: with `plain`, pack hidden files too.
        license: the data's licence for the card, by its id on the Hub, such as `cc-by-4.0`.

    Returns:
        The manifest: its `digest`, `archives` and `files`, and what was `left_out`.

    Examples:
        >>> reasonav.shard("demo/bench", "release").kind
        'reasonavedit'
    """
    folder = Path(bench)
    if license is not None and plain:
        raise InputError("a plain release has no card to state a licence on; put a LICENSE in the folder")
    if license is not None and not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", license := license.lower()):
        raise InputError(f"{license!r} is not a licence's id on the Hub; write it like cc-by-4.0, or other")
    if plain:
        return write_release(plain_contents(folder, hidden, _private), Path(release), shard_size)
    if hidden:
        raise InputError("a bench has no hidden files to pack; --hidden goes with --plain")
    kind = _kind_of(folder)
    if findings := kind.check(folder, None, False, Runner(0)):
        raise ReasonAVError(f"{folder}: is not valid, so no release was written:{listing(sorted(findings))}")
    return write_release(replace(kind.contents(folder), license=license), Path(release), shard_size)


def _private(folder: Path) -> Collection[str]:
    is_bench = FolderKind.BENCH.marks(folder) and not is_release(folder)
    return [name for kind in _kinds() for name in kind.private(folder)] if is_bench else ()


def pull(
    repo_id: str,
    folder: StrPath,
    revision: str | None = None,
    sub_tracks: Iterable[str] = (),
    *,
    raw: bool = False,
) -> "Pulled":
    """Fetch a release from the Hub, verified and unpacked, or bring the folder up to date.

    Args:
        repo_id: `OWNER/NAME`, or `OWNER/NAME@REV`.
        folder: where to write. What earlier pulls put there stays, at this revision.
        revision: a tag, branch or commit; by default, `main`.
        sub_tracks: only these, in full or as `W1`.
        raw: fetch `raw/` too.

    Returns:
        The `commit`, the `sub_tracks` that the folder now holds, and the `fetched_bytes`.

    Examples:
        >>> reasonav.pull("me/bench", "w1", sub_tracks=["W1"]).sub_tracks
        ('W1_same_class_pair',)
    """
    from reasonav.release.hub.pull import pull_release  # the Hub's client

    name, _, named = repo_id.partition("@")
    if named and revision and named != revision:
        raise InputError(f"{repo_id}: names a revision, and so does --revision {revision}; give one")
    names = [sub_tracks] if isinstance(sub_tracks, str) else list(sub_tracks)
    return pull_release(name, Path(folder), named or revision, names, raw, _kind_named)
