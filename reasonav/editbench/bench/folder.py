"""A bench as an output folder. Each sample is a part, marked by its annotation; the indexes are another."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from reasonav.core.errors import InputError, listing
from reasonav.core.files import StrPath, walk
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.output import OutputFolder, output_folder
from reasonav.core.ownership import OwnFile
from reasonav.core.schemas import peek
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.indexes import index_texts
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.reviewing.page import review_page

# decisions.json is the user's to edit or bring along, so it is read and written back, but never owned.
_INDEXES = tuple(name for name in layout.LOOSE if name != layout.DECISIONS)


def open_bench(
    path: StrPath, kind: FolderKind, inputs: Iterable[StrPath] = (), also: Collection[FolderKind] = ()
) -> AbstractContextManager[OutputFolder]:
    return output_folder(path, kind, (*layout.FOLDERS, *_INDEXES), inputs, adopt=_own_files, also=also)


def _own_files(bench: Path) -> dict[str, Sequence[str]]:
    names = {path.stem for path in layout.annotation_files(bench)}
    names |= {path.name for path in bench.glob("raw/*")}
    ids = [name for name in names if any(read_sample(bench, name))]
    parts: dict[str, Sequence[str]] = {
        layout.annotation_path(name): sample_files(bench, name) for name in ids
    }
    return parts | ({"indexes": _INDEXES} if ids or FolderKind.BENCH.marks(bench) else {})


def read_sample(bench: Path, name: str) -> tuple[Annotation | None, Origin | None]:
    """Each is None if it is lost or damaged, or is a user's copy of another sample's."""
    annotation = peek(bench / layout.annotation_path(name), Annotation)
    origin = peek(bench / layout.origin_path(name), Origin)
    return (
        annotation if annotation and annotation.id == name else None,
        origin if origin and origin.row.id == name else None,
    )


def sample_ids(out: OutputFolder) -> set[str]:
    """The samples that have files here, even if a killed run left only some."""
    names = (*out.record.parts, *out.record.owners)
    return {Path(name).stem for name in names if name.startswith("annotations/") and name.endswith(".json")}


def sample_files(bench: Path, name: str) -> list[str]:
    """The files that the sample's own records name. Its annotation comes first, and its origin last."""
    annotation, origin = read_sample(bench, name)
    media = [pattern.format(name) for pattern in layout.MEDIA.values()]
    if annotation:
        media = list(layout.media_paths(annotation).values())
    raw = layout.raw_folder(name)
    copies = {copy.file for copy in origin.files} if origin else set()
    kept = (f"{raw}/{path}" for path in walk(bench / raw) if path.partition("/")[0] in copies)
    return [layout.annotation_path(name), *media, *kept, layout.origin_path(name)]


def _earlier_files(out: OutputFolder, name: str) -> list[str]:
    """In a pulled bench, a sample has no part of its own."""
    return [*sample_files(out.path, name), *sorted(out.files(layout.annotation_path(name)))]


def put_sample(
    out: OutputFolder, name: str, staged: Path, key: str | None = None, whole: bool = True
) -> bool:
    """Unless it is `whole`, the sample's other files stay."""
    marker = layout.annotation_path(name)
    for path in (marker, *(pattern.format(name) for pattern in layout.MEDIA.values())):
        # Where the record was lost, the file may have been edited.
        if out.record.get(path) == OwnFile() and (staged / path).is_file():
            out.keep_copy(path, staged / path)
    return out.put(marker, staged, key=key, replaces=_earlier_files(out, name) if whole else ())


def remove_sample(out: OutputFolder, name: str) -> None:
    out.remove(_earlier_files(out, name))


def refuse_emptying(
    out: OutputFolder, gone: Collection[str], present: Collection[str], source: StrPath
) -> None:
    if 2 * len(gone) > len(present):
        raise InputError(
            f"{out.path}: {len(gone)} of its {len(present)} samples would be removed, as {source} "
            "no longer gives them; choose another output folder or, if that is meant, give --allow-emptying:"
            + listing(sorted(gone), 5)
        )


def put_indexes(
    out: OutputFolder, annotations: Sequence[Annotation], more: Mapping[str, bytes | str]
) -> None:
    """`more` are the report, and any list that is not the annotations' own."""
    page = {layout.REVIEW: review_page(out.path, annotations)}
    out.write("indexes", {**index_texts(annotations), **page, **more})


def add_report(out: OutputFolder, report: bytes | str) -> None:
    """For a report that can be made only once the other indexes are in place."""
    out.write("indexes", {layout.REPORT: report})
