"""The files that EchoScout's commands write: whole parts of a folder, and tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reasonav.core.files import StrPath, write_file
from reasonav.core.output import FolderKind, output_folder
from reasonav.core.schemas import to_json


@contextmanager
def staging(
    folder: StrPath, kind: FolderKind, names: Sequence[str], inputs: Iterable[StrPath | None] = ()
) -> Iterator[Path]:
    """Yield an empty folder whose files, if the block succeeds, replace the part named `names[0]`."""
    with output_folder(folder, kind, names, inputs) as out:
        yield (staged := out.stage())
        out.put(names[0], staged)


def write_lines(path: Path, records: Iterable[object]) -> None:
    write_file(path, b"".join(map(to_json, records)))
