"""`raw/{id}/origin.json`: all that a sample is derived from, beside the files next to it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import UNSET, UnsetType

from reasonav.core.fields import Always, Count, InnerPath, Share, Text, Wording, one_of, rule, versions
from reasonav.core.names import public_path
from reasonav.core.schemas import read_record
from reasonav.editbench.annotation import LEGACY_LENGTHS
from reasonav.editbench.inputs.corpus import FILE_COLUMNS, CorpusRow
from reasonav.editbench.inputs.recipe import Settings, VoiceModel
from reasonav.editbench.proposal import NewWords, Proposal
from reasonav.media.timeline import Window

# The evidence in which a corrected sample keeps its first wording and window.
BUILT_INSTRUCTION, BUILT_WINDOW = "built_instruction", "built_window"

_RelativePath = Annotated[Text, rule("a release shows no one's disk", pattern=r"^(?![/\\]|[A-Za-z]:[/\\])")]


@dataclass(frozen=True, kw_only=True)
class RawFile:
    """One ingredient's copy. Times are in seconds from the source video's first picture."""

    role: Annotated[str, one_of(FILE_COLUMNS)]
    file: InnerPath
    """The copy, beside this file."""
    source: _RelativePath | None
    """The original, relative to the corpus."""
    start: Always[float] = 0.0
    """When the copy starts, in seconds."""
    end: Always[float | None] = None
    """When it ends."""
    first_picture: Always[Count] = 0
    """Which of the original's pictures is the copy's first."""
    sound_start: Always[float | None] = None
    """When the video's sound starts."""


@dataclass(frozen=True)
class VoiceScore:
    """What a model made of a stem over the span. It is kept, so that deriving again needs no model."""

    stem: Annotated[str, one_of(["target", "residual"])]
    model: VoiceModel | Literal["rnnoise"]
    score: Share
    """Silero's score of speech, Whisper's of no speech, or the share of power that RNNoise keeps."""
    weights: Text
    revision: Text


@dataclass(frozen=True, order=True)
class InstanceBox:
    """The instance that has this box in this frame, as an annotation lists it at its anchor."""

    frame: Count
    """The annotation's `anchor_frame`."""
    bbox: tuple[Count, Count, Count, Count]
    """Left, top, right and bottom in that frame, as the annotation lists them."""


@dataclass(frozen=True)
class Correction:
    """A reviewer's changes to the sample that was built with `built_instruction`."""

    window: Window | None
    """The edit window, in frames of the sample; half-open."""
    instruction: Wording | None
    built_instruction: Wording | None
    """The wording that the sample was built with."""
    target: InstanceBox | UnsetType = UNSET
    """The instance that was made the target."""
    struck: tuple[InstanceBox, ...] | UnsetType = UNSET
    """The instances that were struck as false."""
    proposal: Proposal | UnsetType = UNSET
    """The wording, window and targets that the sample has with this correction."""

    @property
    def changes(self) -> tuple[object, ...]:
        return self.window, self.instruction, self.target or None, tuple(sorted(self.struck or ()))


@dataclass(frozen=True, kw_only=True)
class Origin:
    """All that a sample is derived from. Times count from the source video's first picture."""

    format_version: Annotated[int, versions(3)] = 3
    """Before version 3 there is no proposal, and only the annotation has the wording, window and targets."""
    sub_track: str
    span: Window
    """The frames taken from the source."""
    paired_mask: bool
    """Whether the mask has a picture for each of the video's, rather than times of its own."""
    files: tuple[RawFile, ...]
    row: CorpusRow
    settings: Settings
    """The recipe, but for its quotas."""
    voice: tuple[VoiceScore, ...] = ()
    """What the models made of each stem whose kind was measured, over the span."""
    correction: Correction | None = None
    """What a reviewer has corrected."""
    new_words: NewWords | UnsetType = UNSET
    """In version 2: what a language model proposed, for the words from first up to last among the span's."""
    aim: Count | None = None
    """The instance that the selection chose as the target, to balance the bench."""
    proposal: Proposal | UnsetType = UNSET
    """The wording, window and targets that the sample was built with."""

    @property
    def fault(self) -> str | None:
        """What its schema cannot check."""
        if self.span.length not in LEGACY_LENGTHS:
            return f"span: no sample is {self.span.length} frames long"
        proposals = (self.proposal, self.correction.proposal if self.correction else None)
        for start, end in (proposal.window.bounds for proposal in proposals if proposal):
            if not start < end <= self.span.length:
                return f"proposal: the window {start}:{end} is empty or ends after the clip"
        return None

    @property
    def public(self) -> "Origin":
        """As a release has it. A reference that it does not use may be of a clip that was left out."""
        row = self.row.public
        ids = (self.row.id, self.row.source)
        if row.ref_source_id and all(file.role != "ref_image" for file in self.files):
            row = replace(row, ref_image=None, ref_label=None, ref_source_id="unused")
        files = tuple(
            replace(file, source=file.source and public_path(file.source, ids)) for file in self.files
        )
        return replace(self, row=row, files=files)


def read_origin(path: Path) -> Origin:
    return read_record(path, "origin", Origin)
