"""Safe writes: nothing is seen half-written, even after a power cut."""

import errno
import os
import re
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from reasonav.core.errors import InputError, MediaError

StrPath = str | os.PathLike[str]

# In an output folder, this holds the record, the lock, unfinished work and caches.
# It is never part of the product.
STATE = ".reasonav"
# In an output folder, this holds each file that someone had changed and a command then replaced.
EDITED = "edited"
# Errors that stop the whole run: a full disk or quota, a cap on a file's size, a read-only disk.
CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
PARTIAL = re.compile(r"\.[0-9a-f]{8}-[0-9a-f]{32}\.partial(\.[^.]*)?")


def path_list(given: StrPath | Sequence[StrPath] | None) -> list[Path]:
    """For an argument that takes one path or several."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given or ()]


def _partial_prefix(path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-"


def flush(path: Path) -> None:
    """Wait until the file's content, or the folder's names, are on the disk."""
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks flush no folder
            raise
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, flushed: bool = False) -> Iterator[Path]:
    """A path beside `path`, with its suffix, that is renamed to it if the block succeeds.

    A cache or a file in the making can be made again, and so is not flushed unless that is asked for.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_partial_prefix(path)}{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        if flushed := flushed or STATE not in str(path):
            flush(partial)
        partial.replace(path)
        if flushed:
            flush(path.parent)
    except OSError as error:
        if error.errno not in CANNOT_WRITE:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def drop_partials(path: Path) -> None:
    """Delete what a killed run left of this file. In a whole output folder, `locked` sees to that."""
    for partial in path.parent.glob(f"{_partial_prefix(path)}*.partial*"):
        partial.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str, flushed: bool = False) -> None:
    """Replace the file in one step. A file that already has this content is left alone."""
    data = content.encode() if isinstance(content, str) else content
    if not (path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data):
        with replacing(path, flushed) as partial:
            partial.write_bytes(data)


def update_file(path: Path, content: bytes) -> None:
    """`write_file`, for a file that people may share: it keeps its links, its owner and its mode."""
    file = Path(os.path.realpath(path))
    if not file.exists():
        return write_file(file, content)
    status = file.stat()
    is_shared = status.st_nlink > 1 or (os.name == "posix" and status.st_uid != os.geteuid())
    if is_shared and os.access(file, os.W_OK):  # a new file could not take its place
        with file.open("r+b") as stream:
            stream.write(content)
            stream.truncate()
        return flush(file)
    if file.read_bytes() != content:
        with replacing(file) as partial:
            partial.write_bytes(content)
            shutil.copymode(file, partial)
            with suppress(OSError, AttributeError):  # not a group of this user's, or Windows
                os.chown(partial, -1, status.st_gid)
    return None


def move_all(sources: Mapping[str, Path], root: Path) -> None:
    """Rename files, which have been flushed, to these places under `root`."""
    for path, source in sources.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        try:
            source.replace(root / path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            with replacing(root / path) as partial:  # its folder is a link to another disk
                shutil.copyfile(source, partial)
    for folder in {folder for path in sources for folder in Path(path).parents}:
        flush(root / folder)


def remove(root: Path, paths: Iterable[str]) -> None:
    """Delete these files under `root`, and the folders that this leaves empty."""
    for path in paths:
        (root / path).unlink(missing_ok=True)
        for folder in Path(path).parents[:-1]:
            with suppress(OSError):
                (root / folder).rmdir()


def is_hidden(path: str) -> bool:
    """Whether a relative POSIX path names a hidden file, or one in a hidden folder."""
    return "/." in f"/{path}"


def require_file(path: Path) -> None:
    if not path.is_file():
        raise MediaError(f"{path}: no such file", "missing_file")


def walk(root: Path) -> list[str]:
    """The relative POSIX paths of the files under `root`, sorted. Links to folders are not followed.

    A folder that cannot be read is an error, as its files would seem to be missing.
    """

    def refuse(error: OSError) -> None:
        place = Path(error.filename).relative_to(root)
        unimportant = is_hidden(place.as_posix()) if place.name else False
        if not (error.errno in (errno.ENOENT, errno.ENOTDIR) or unimportant or place.name == "lost+found"):
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error

    paths = []
    for folder, _, names in os.walk(root, onerror=refuse):
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        paths += [prefix + name for name in names]
    return sorted(paths)


@contextmanager
def temporary_folder(within: Path | None = None) -> Iterator[Path]:
    """A temporary folder. If its disk fills, the error names this folder and not the output."""
    try:
        with tempfile.TemporaryDirectory(prefix=f"{STATE}-", dir=within) as folder:
            yield Path(folder)
    except OSError as error:
        top = str(within or tempfile.gettempdir())
        if error.errno not in CANNOT_WRITE or f"{STATE}-" not in str(error.filename or f"{STATE}-"):
            raise
        raise OSError(error.errno, f"{os.strerror(error.errno)} in the temporary folder", top) from error
