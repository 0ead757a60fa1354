"""A sample's annotation."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from msgspec import UNSET, UnsetType

from reasonav.core.fields import (
    Always,
    Amount,
    Count,
    Line,
    NonEmpty,
    SampleId,
    Share,
    Text,
    Wording,
    null,
    one_of,
    rule,
    versions,
)
from reasonav.core.names import public_path
from reasonav.core.schemas import read_record
from reasonav.language.goals import Goal
from reasonav.media.timeline import Window

Modality = Literal["video", "audio"]
Modalities = Annotated[tuple[Modality, ...], rule(minItems=1, uniqueItems=True)]
VisualKind = Literal["region", "null_anchor", "unavailable"]
AcousticKind = Literal["target", "residual", "mixture", "null_anchor"]
StemOrigin = Literal["given", "mixed", "separated"]
ReferredBy = Literal["label", "position", "size", "looks", "action", "relation", "sound", "place"]
TimedBy = Literal["clip", "seconds", "event", "words", "sound"]

LENGTHS = (121, 105, 97, 89, 81, 73, 65)
LEGACY_LENGTHS = (*LENGTHS, 57, 49)
LONG_SIDE = 1280
SIDE_MULTIPLE = 32
_Side = Annotated[int, rule(minimum=SIDE_MULTIPLE, maximum=8192, multipleOf=SIDE_MULTIPLE)]
GRAY = 127
# The names of evidence that other code reads.
CONFIDENCE, DOUBT, REF_SOURCE = "confidence", "doubt", "ref_source_id"
FROZEN = "frozen_picture"
_JSON_TEXT = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


@dataclass(frozen=True)
class Instance:
    """One instance at the anchor frame."""

    bbox: tuple[Count, Count, Count, Count]
    """[left, top, right, bottom] in pixels; half-open."""
    centroid: tuple[Amount, Amount]
    """[x, y] in pixels."""
    area_fraction: Share
    is_target: bool


@dataclass(frozen=True)
class Evidence:
    """A number or a text that the choice of sub-track, window or wording rests on."""

    name: Text
    """`confidence` is from 0 to 1. Each `doubt` has the factor by which it lowers that, and its reason."""
    value: int | float | None
    text: Text | None
    basis: Literal["measured", "declared", "derived"]
    """Measured in the media, declared by the corpus or a reviewer, or derived from other fields."""

    @classmethod
    def measured(cls, name: str, found: float | str) -> Self:
        if isinstance(found, str):
            return cls(name, None, found, "measured")
        return cls(name, round(float(found), 4) + 0.0, None, "measured")

    @classmethod
    def declared(cls, name: str, text: str) -> Self:
        return cls(name, None, text, "declared")


@dataclass(frozen=True)
class Speech:
    """A change of words, and all that the speaker says in the clip before and after it."""

    original: Text
    replacement: Text
    transcript: Text
    wanted_transcript: Text


@dataclass(frozen=True)
class MixedIn:
    """The recording that was laid over a clip."""

    source_id: Line
    credit: Text | None = null()
    license: Text | None = null()


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """One sample of ReasonAVEdit-Bench. A frame is 1/25 s, or 640 audio samples.

    An unset field of a later version is not written, so that an earlier sample keeps its bytes.
    """

    format_version: Annotated[int, versions(3)] = 1
    id: SampleId
    """Opaque text that names the sample's files."""
    source_id: Line
    """The footage that the clip was cut from."""
    sub_track: str
    """The kind of reasoning that the sample tests."""
    category: str
    """The sub-track's family."""
    instruction: Wording
    """The edit to make."""
    instruction_origin: Literal["templated", "given"]
    """Written from the evidence, or brought by the corpus."""
    num_frames: Annotated[int, one_of(sorted(LEGACY_LENGTHS))]
    """The clip's length."""
    width: _Side
    """In pixels."""
    height: _Side
    """In pixels."""
    edit_window: Window
    """When to edit; half-open."""
    anchor_frame: Count
    """The window's first frame."""
    operation: str
    """What is asked."""
    modalities: Modalities
    """Which streams must change."""
    visual_reasoning_kind: VisualKind
    """The visual truth: a region, an empty one, or none known."""
    acoustic_reasoning_kind: AcousticKind
    """The acoustic truth: a stem, the whole sound, or silence."""
    has_reference: bool
    """Whether the sample has a reference image."""
    label: Text | None
    """What the instances are."""
    ref_label: Text | None
    """What the reference image shows."""
    instances: tuple[Instance, ...]
    """The instances at the anchor frame."""
    evidence: tuple[Evidence, ...]
    """What the choice rests on: each a number or a text, and how it is known."""
    speech: Speech | None
    """A change of words, and all that is said before and after it."""
    license: Text | None
    """The source's terms, as the corpus gives them."""
    meta: Line | None
    """The upstream metadata file."""
    extra: Always[Text | None] = None
    """Fields of an imported sample that this format does not know, as a JSON object; null if it was built."""
    stem_origin: StemOrigin | UnsetType | None = UNSET
    """Where the stems came from: given (the default), mixed (exact by construction) or separated (a model's
    estimate).
    """
    mixed_in: MixedIn | UnsetType | None = UNSET
    """The recording that was laid over the clip."""
    goals: NonEmpty[tuple[Goal, ...]] | UnsetType | None = UNSET
    """What is asked, and what follows from it."""
    referred_by: ReferredBy | UnsetType | None = UNSET
    """How a templated instruction picks out its target: by its label alone, its position, size, looks or
    action, its relation to another, its sound, or the place to add at.
    """
    timed_by: TimedBy | UnsetType | None = UNSET
    """How it says when: the whole clip, seconds, an event such as the second bark, the words that it quotes,
    or as long as a sound lasts.
    """

    @property
    def source_ids(self) -> set[str]:
        """Of all that can be seen or heard in it."""
        shown = (found.text for found in self.evidence if found.name == REF_SOURCE and found.text)
        return {self.source_id, *shown, *([self.mixed_in.source_id] if self.mixed_in else [])}

    @property
    def public(self) -> Self:
        """As a release has it."""
        ids = self.id, self.source_id
        extra = self.extra and _JSON_TEXT.sub(partial(_public_text, ids=ids), self.extra)
        return replace(self, meta=self.meta and public_path(self.meta, ids), extra=extra)

    @property
    def confidence(self) -> float | None:
        return next((found.value for found in self.evidence if found.name == CONFIDENCE), None)


def _public_text(found: re.Match[str], ids: Collection[str]) -> str:
    shown = public_path(text := json.loads(found[0]), ids)
    return found[0] if shown == text else json.dumps(shown)


def read_annotation(path: Path) -> Annotation:
    return read_record(path, "annotation", Annotation)
