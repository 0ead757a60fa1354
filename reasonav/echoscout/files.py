"""The files that EchoScout's commands write: whole parts of a folder, and tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.output import output_folder


@contextmanager
def staging(
    folder: StrPath, kind: FolderKind, names: Sequence[str], inputs: Iterable[StrPath | None] = ()
) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace the part named `names[0]`."""
    with output_folder(folder, kind, names, inputs) as out:
        yield (staged := out.stage())
        out.put(names[0], staged)
