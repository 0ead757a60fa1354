"""Writing a release. The same contents always give the same bytes."""

import hashlib
import math
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import HASHING_THREADS
from reasonav.core.output import output_folder
from reasonav.core.progress import progress
from reasonav.core.text import read_bytes
from reasonav.release.contents import Contents
from reasonav.release.manifest import (
    ARCHIVES,
    CARD,
    CROISSANT,
    FILES,
    GENERATED_CARD,
    Entry,
    Manifest,
    parse_entry,
)
from reasonav.release.names import check_name
from reasonav.release.tars import plan_tars, write_tar

DEFAULT_SHARD_BYTES = 10**9


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text such as `500MB`, `1.5G` or `2GiB`."""
    match = re.fullmatch(r"\s*(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(size), re.IGNORECASE)
    if match:
        number, prefix, binary = match.groups()
        count = int(float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower()))
    if not match or count < 1:
        raise InputError(f"{size!r} is not a size; write it as 500MB or 2GiB")
    return count


def write_release(contents: Contents, release: Path, shard_size: int | str | None = None) -> Manifest:
    """Write all beside its place, then move it in. An earlier release there loses only its own files."""
    limit = None if shard_size is None else parse_size(shard_size)
    check_name(release.resolve().name, contents.loose)
    names = ["archives", "metadata", *contents.loose, *(["data", CARD, CROISSANT] if contents.tables else [])]
    with output_folder(release, FolderKind.RELEASE, names, [contents.root], adopt=_own_files) as out:
        manifest = _stage(contents, _files(contents, out.stage()), staged := out.stage(), limit)
        out.put(ARCHIVES, staged, digests={path: file.sha256 for path, file in manifest.stored.items()})
    return manifest


def _own_files(release: Path) -> dict[str, list[str]]:
    """What the manifest lists, as far as it can still be read."""
    if not FolderKind.RELEASE.marks(release):
        return {}
    paths = [ARCHIVES, FILES]
    with suppress(InputError):
        for line in read_bytes(release / FILES).splitlines():
            paths.append(parse_entry(line, FILES, 0).holder)
    return {ARCHIVES: list(dict.fromkeys(paths))}


def _files(contents: Contents, scratch: Path) -> dict[str, Path]:
    """The file to pack for each member."""
    files = {member.path: contents.root / member.path for member in contents.members}
    for path in files:
        if (content := contents.public(path)) is not None:
            files[path] = scratch / path
            write_file(files[path], content)
    return files


def _stage(contents: Contents, files: Mapping[str, Path], staged: Path, limit: int | None) -> Manifest:
    def limit_of(folder: str) -> float:
        return limit or (
            DEFAULT_SHARD_BYTES if contents.large is None or folder in contents.large else math.inf
        )

    if contents.tables:  # Arrow, which a plain release does without
        from reasonav.release.card import card
        from reasonav.release.croissant import croissant
        from reasonav.release.parquet import FILE_BYTES, write_table

    sizes = {path: file.stat().st_size for path, file in files.items()}
    with (
        progress("Sharding", sum(sizes.values()), in_bytes=True) as advance,
        ThreadPoolExecutor(HASHING_THREADS) as pool,
    ):
        tables = {
            (table.name, table.split): pool.submit(
                write_table, table, files, sizes, min(limit or FILE_BYTES, FILE_BYTES), staged
            )
            for table in contents.tables
        }
        tars = [
            pool.submit(write_tar, files, members, staged, name, advance)
            for name, members in plan_tars(contents.members, sizes, limit_of).items()
        ]
        try:
            parquet = {table: future.result() for table, future in tables.items()}
            written = [future.result() for future in tars]
        finally:  # after Ctrl-C or a full disk, no further file is begun
            pool.shutdown(cancel_futures=True)
    members = [entry for _, entries in written for entry in entries]
    loose = {
        name: file if isinstance(file, bytes) else file.read_bytes() for name, file in contents.loose.items()
    }
    archives = tuple(archive for archive, _ in written)
    digest = contents.digest({entry.path: entry.sha256 for entry in members})
    if contents.tables:
        loose[CARD] = loose[GENERATED_CARD] = card(contents, parquet).encode()
        loose[CROISSANT] = croissant(contents, archives, parquet, digest)
    entries = [*members, *(entry for parts in parquet.values() for entry in parts)]
    for name, data in sorted(loose.items()):
        write_file(staged / name, data)
        entries.append(Entry(name, len(data), hashlib.sha256(data).hexdigest()))
    manifest = Manifest(contents.kind, digest, archives, tuple(entries), tuple(contents.left_out))
    manifest.write(staged)
    return manifest
