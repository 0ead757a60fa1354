"""The corpus: a table of clips and their ingredients."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from reasonav.core.cells import typed
from reasonav.core.errors import InputError, Rejection
from reasonav.core.fields import Line, NonEmpty, PositiveShare, SampleId, Share, Text, rule
from reasonav.core.names import collision_key, id_fault, portable_path, public_path, resolve
from reasonav.core.schemas import check, load_schema, plain, to_json_lines
from reasonav.core.tables import Row, read_table
from reasonav.core.text import suggestion
from reasonav.editbench.annotation import MixedIn, Modalities, StemOrigin
from reasonav.editbench.evidence.words import Word
from reasonav.language.goals import Goal
from reasonav.media.folders import printable

Kind = Literal["voice", "sound"]
_Language = Annotated[str, rule("it must be a code such as en", pattern="^[a-z]{2,3}$")]

TABLE = "corpus.jsonl"
FILE_COLUMNS = ("video", "mask", "target_audio", "residual_audio", "words", "ref_image", "instances")


@dataclass(frozen=True)
class CorpusRow:
    """One source clip and its ingredients. Paths are absolute or relative to the table."""

    id: SampleId
    """Opaque text that names the sample's files."""
    video: Text
    """The clip."""
    source_id: Line | None = None
    """The footage that the clip was cut from; by default the id."""
    mask: Text | None = None
    """A video, a folder of PNGs, a .npy or COCO run lengths, over the instances of `label`. It starts with
    the video and may end sooner.
    """
    label: Text | None = None
    """What the mask shows."""
    target_point: tuple[Share, Share] | None = None
    """[x, y] of the upright picture, on the instance that makes the target's sound."""
    target_audio: Text | None = None
    """The visible target's sound."""
    residual_audio: Text | None = None
    """All other sound."""
    target_kind: Kind | None = None
    """What the target stem is."""
    residual_kind: Kind | None = None
    """What the residual stem is."""
    residual_label: Text | None = None
    """What the residual is."""
    words: str | tuple[Word, ...] | None = None
    """The target's words: a file, or the list itself."""
    ref_image: Text | None = None
    """A reference image."""
    ref_label: Text | None = None
    """What the reference image shows."""
    empty_scene: bool = False
    """True where the clip holds no subject."""
    sub_track: str | None = None
    """Pins the row; legacy tracks take pinned rows only."""
    instruction: Text | None = None
    """Kept as given."""
    edit_frac: tuple[Share, Share] | None = None
    """[start, end] of the edit, as shares of the built clip."""
    operation: str | None = None
    """The kind of edit that the row's own instruction asks for; by default, the sub-track's."""
    modalities: Modalities | None = None
    """The streams that it changes. By default the wording decides or, in a legacy row, the sub-track."""
    license: Text | None = None
    """The source's terms; carried through."""
    meta: Line | None = None
    """The upstream metadata file; carried through."""
    stem_origin: StemOrigin | UnsetType | None = UNSET
    """Where the stems came from: given (the default), mixed (exact by construction) or separated (a model's
    estimate).
    """
    mixed_in: MixedIn | UnsetType | None = UNSET
    """The recording that was laid over the clip."""
    instances: Text | UnsetType | None = UNSET
    """A tracker's instances of all labels, which tell those in the mask apart: see instances.schema.json."""
    target_confidence: PositiveShare | UnsetType | None = UNSET
    """How sure the target_point is, where a model set it."""
    ref_source_id: Line | UnsetType | None = UNSET
    """The footage that the reference image was cut from."""
    language: _Language | UnsetType | None = UNSET
    """What is spoken, as a code such as en or de. By default, English."""
    goals: NonEmpty[tuple[Goal, ...]] | UnsetType | None = UNSET
    """What the row's own instruction asks for, in place of what the reader makes of its wording."""

    @property
    def source(self) -> str:
        return self.source_id or self.id

    @property
    def has_undeclared_stems(self) -> bool:
        """Whether it leaves open if a stem is a voice."""
        return bool(self.target_audio or self.residual_audio) and not (
            self.target_kind and self.residual_kind
        )

    def files(self, base: Path) -> dict[str, Path]:
        """The files that the row names, by column, for a table in the folder `base`."""
        cells = {column: getattr(self, column) for column in FILE_COLUMNS}
        return {column: resolve(cell, base) for column, cell in cells.items() if isinstance(cell, str)}

    def portable(self, base: Path) -> "CorpusRow":
        """The row with every path relative to the corpus."""
        paths = {column: portable_path(path, base) for column, path in self.files(base).items()}
        return replace(self, **paths)  # type: ignore[arg-type]

    @property
    def public(self) -> "CorpusRow":
        """As a release shows it, without the way to anything outside the corpus."""
        cells = {column: getattr(self, column) for column in (*FILE_COLUMNS, "meta")}
        ids = self.id, self.source
        paths = {column: public_path(cell, ids) for column, cell in cells.items() if isinstance(cell, str)}
        return replace(self, **paths)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Corpus:
    """The usable rows by id, the others with their faults, and remarks on the table as a whole."""

    path: Path
    base: Path
    rows: tuple[CorpusRow, ...]
    rejected: tuple[Rejection, ...]
    notes: tuple[str, ...]
    encoding: str | None
    """Of its transcripts too, where they are not Unicode."""


def read_corpus(path: Path, encoding: str | None = None) -> Corpus:
    """`path` is the table, or a folder with a `corpus.jsonl`."""
    if (path / TABLE).is_file():
        path /= TABLE
    table = read_table(path, ("id", "video"), encoding)
    if not table:
        raise InputError(f"{path}: has no rows")
    columns = {name for row in table for name in row.cells}
    known = load_schema("corpus_row")["properties"]
    if columns and (missing := {"id", "video"} - columns):
        raise InputError(f"{path}: no row has {' or '.join(sorted(missing))}")
    namesakes = defaultdict(list)
    for row in table:
        namesakes[collision_key(_id(row))].append(row)

    rows = []
    rejected = []
    for row in table:
        result = _parse(row, namesakes[collision_key(_id(row))])
        if isinstance(result, CorpusRow):
            rows.append(result)
        else:
            rejected.append(replace(result, reason=f"{path.name}, {row.place}: {result.reason}"))
    notes = [f"ignored column {name!r}{suggestion(name, known)}" for name in sorted(columns - set(known))]
    rows.sort(key=lambda row: row.id)
    base = path.absolute().parent.resolve()
    return Corpus(path, base, tuple(rows), tuple(sorted(rejected)), tuple(notes), encoding)


def corpus_lines(rows: Iterable[CorpusRow]) -> bytes:
    """As JSON Lines, without empty cells."""
    return to_json_lines({name: cell for name, cell in plain(row).items() if cell} for row in rows)


def _id(row: Row) -> str:
    return printable(str(row.cells.get("id", "")))


def _parse(row: Row, namesakes: list[Row]) -> CorpusRow | Rejection:
    name = _id(row)
    if name and (fault := id_fault(name)):
        return Rejection(name, f"id {name!r} is unsafe as a file name: {fault}", code="unsafe_id")
    # All namesakes go: keeping the first would make the bench depend on the order of rows.
    if name and len(namesakes) > 1:
        other = next(one for one in namesakes if one is not row)
        clash = (
            "is a duplicate of" if _id(other) == name else f"collides as a file name with {_id(other)!r} on"
        )
        return Rejection(name, f"id {name!r} {clash} {other.place}", code="duplicate_id")
    document = typed(dict(row.cells), load_schema("corpus_row"))
    if faults := [row.fault] if row.fault else list(_faults(document)):
        return Rejection(name, "; ".join(faults), code="invalid_row")
    return msgspec.convert(document, CorpusRow)


def _faults(document: dict[str, object]) -> Iterator[str]:
    findings = check(document, "corpus_row", "")
    yield from (finding.message for finding in findings)
    edit_frac = document.get("edit_frac")
    if not findings and isinstance(edit_frac, list) and edit_frac[0] >= edit_frac[1]:
        yield f"edit_frac: {edit_frac} does not start before it ends"
    goals = () if findings else msgspec.convert(document.get("goals", ()), tuple[Goal, ...])
    yield from (f"goals: {goal.fault}" for goal in goals if goal.fault)
