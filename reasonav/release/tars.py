"""Plain tars with no times, owners or modes of their own, hashed as they are written."""

import hashlib
import os
import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from reasonav.core.errors import ReasonAVError
from reasonav.release.buckets import buckets
from reasonav.release.contents import Member
from reasonav.release.manifest import Archive, Entry
from reasonav.release.names import tar_stems

_BLOCK = tarfile.BLOCKSIZE
# The disk works while other tars are hashed, which leaves little to flush at the end.
_FLUSH_BYTES = 32 * 2**20
_CHUNK = 2**20


def _header(path: str, size: int) -> bytes:
    info = tarfile.TarInfo(path)
    info.size = size
    return info.tobuf(tarfile.PAX_FORMAT, "utf-8")


def plan_tars(
    members: Sequence[Member], sizes: Mapping[str, int], limit_of: Callable[[str], float]
) -> dict[str, list[Member]]:
    """The members of each tar, in order. A folder over its limit is split, keeping each sample whole."""
    folders = defaultdict(list)
    for member in members:
        folder, inside, _ = member.path.partition("/")
        folders[folder if inside else ""].append(member)
    tars = defaultdict(list)
    stems = tar_stems(folders)
    for folder, held in sorted(folders.items()):
        weights: Counter[str] = Counter()
        for member in held:
            weights[member.sample or member.path] += sizes[member.path] + 2 * _BLOCK
        home = {key: name for name, keys in buckets(weights, limit_of(folder)).items() for key in keys}
        for member in held:
            bucket = home[member.sample or member.path]
            name = f"{stems[folder]}-{bucket}" if bucket else stems[folder]
            tars[f"archives/{name}.tar"].append(member)
    return {
        name: sorted(held, key=lambda member: (member.group or "", member.sample or "", member.path))
        for name, held in sorted(tars.items())
    }


def write_tar(
    files: Mapping[str, Path],
    members: Sequence[Member],
    release: Path,
    name: str,
    advance: Callable[[int], None],
) -> tuple[Archive, list[Entry]]:
    (release / name).parent.mkdir(exist_ok=True)
    whole = hashlib.sha256()
    entries = []
    flushed = 0
    with (release / name).open("wb") as tar:

        def put(data: bytes) -> None:
            whole.update(data)
            tar.write(data)

        for member in members:
            path = files[member.path]
            size = path.stat().st_size
            own = hashlib.sha256()
            put(_header(member.path, size))
            offset = tar.tell()
            with path.open("rb", buffering=0) as file:
                while chunk := file.read(_CHUNK):
                    own.update(chunk)
                    put(chunk)
            if tar.tell() - offset != size:
                raise ReasonAVError(f"{path}: changed while it was being read; run the command again")
            put(bytes(-size % _BLOCK))
            entries.append(
                Entry(member.path, size, own.hexdigest(), name, offset, member.sample, member.group)
            )
            advance(size)
            if tar.tell() - flushed > _FLUSH_BYTES:
                os.fsync(tar.fileno())
                flushed = tar.tell()
        put(bytes(2 * _BLOCK))
        return Archive(name, tar.tell(), whole.hexdigest(), len(entries)), entries


def holds_only(tar: Path, members: Sequence[Entry]) -> bool:
    """Whether `tar -x` would find these members, in this order and of these sizes, and nothing else."""
    with tar.open("rb", buffering=0) as file:
        position = 0
        for member in members:
            header = _header(member.path, member.size)
            file.seek(position)
            if position + len(header) != member.offset or file.read(len(header)) != header:
                return False
            position = member.start + member.size + -member.size % _BLOCK
        file.seek(position)
        return file.read(2 * _BLOCK + 1) == bytes(2 * _BLOCK)
