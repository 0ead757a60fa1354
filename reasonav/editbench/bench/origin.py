"""`raw/{id}/origin.json`: all that a sample is derived from, beside the files next to it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from msgspec import UNSET, UnsetType

from reasonav.core.names import public_path
from reasonav.core.schemas import read_record
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.recipe import Settings, VoiceModel
from reasonav.editbench.proposal import NewWords, Proposal
from reasonav.media.timeline import Window

# The evidence in which a corrected sample keeps its first wording and window.
BUILT_INSTRUCTION, BUILT_WINDOW = "built_instruction", "built_window"


@dataclass(frozen=True, kw_only=True)
class RawFile:
    """One ingredient's copy. Times are in seconds from the source video's first picture."""

    role: str
    file: str
    source: str | None
    start: float = 0.0
    end: float | None = None
    first_picture: int = 0
    sound_start: float | None = None


@dataclass(frozen=True)
class VoiceScore:
    """What a model made of a stem over the span. It is kept, so that deriving again needs no model."""

    stem: str
    model: VoiceModel | Literal["rnnoise"]
    score: float
    weights: str
    revision: str


@dataclass(frozen=True, order=True)
class InstanceBox:
    """The instance that has this box in this frame, as an annotation lists it at its anchor."""

    frame: int
    bbox: tuple[int, int, int, int]


@dataclass(frozen=True)
class Correction:
    """A reviewer's changes to the sample that was built with `built_instruction`."""

    window: Window | None
    instruction: str | None
    built_instruction: str | None
    target: InstanceBox | UnsetType = UNSET
    struck: tuple[InstanceBox, ...] | UnsetType = UNSET
    proposal: Proposal | UnsetType = UNSET
    """The edit that came of them."""

    @property
    def changes(self) -> tuple[object, ...]:
        return self.window, self.instruction, self.target or None, tuple(sorted(self.struck or ()))


@dataclass(frozen=True, kw_only=True)
class Origin:
    """`proposal` is the edit as it was built. Before version 3, only the annotation has it."""

    format_version: int = 3
    sub_track: str
    span: Window
    paired_mask: bool
    files: tuple[RawFile, ...]
    row: CorpusRow
    settings: Settings
    voice: tuple[VoiceScore, ...] = ()
    correction: Correction | None = None
    new_words: NewWords | UnsetType = UNSET
    aim: int | None = None
    proposal: Proposal | UnsetType = UNSET

    @property
    def public(self) -> "Origin":
        """As a release has it. A reference that it does not use may be of a clip that was left out."""
        row, ids = self.row.public, (self.row.id, self.row.source)
        if row.ref_source_id and all(file.role != "ref_image" for file in self.files):
            row = replace(row, ref_image=None, ref_label=None, ref_source_id="unused")
        files = tuple(
            replace(file, source=file.source and public_path(file.source, ids)) for file in self.files
        )
        return replace(self, row=row, files=files)


def read_origin(path: Path) -> Origin:
    return read_record(path, "origin", Origin)
