"""A sample's annotation. `schemas/annotation.schema.json` defines each field."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

from msgspec import UNSET, UnsetType

from reasonav.core.names import public_path
from reasonav.core.schemas import read_record
from reasonav.language.goals import Goal
from reasonav.media.timeline import Window

Modality = Literal["video", "audio"]
VisualKind = Literal["region", "null_anchor", "unavailable"]
AcousticKind = Literal["target", "residual", "mixture", "null_anchor"]
StemOrigin = Literal["given", "mixed", "separated"]
ReferredBy = Literal["label", "position", "size", "looks", "action", "relation", "sound", "place"]
TimedBy = Literal["clip", "seconds", "event", "words", "sound"]

LENGTHS = (121, 105, 97, 89, 81, 73, 65)
LEGACY_LENGTHS = (*LENGTHS, 57, 49)
LONG_SIDE = 1280
SIDE_MULTIPLE = 32
GRAY = 127
# The names of evidence that other code reads.
CONFIDENCE, DOUBT, REF_SOURCE = "confidence", "doubt", "ref_source_id"
FROZEN = "frozen_picture"
_JSON_TEXT = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


@dataclass(frozen=True)
class Instance:
    """One instance at the anchor frame, in pixels. The box is `(left, top, right, bottom)`, half-open."""

    bbox: tuple[int, int, int, int]
    centroid: tuple[float, float]
    area_fraction: float
    is_target: bool


@dataclass(frozen=True)
class Evidence:
    """A number or a text that the choice of sub-track, window or wording rests on."""

    name: str
    value: int | float | None
    text: str | None
    basis: Literal["measured", "declared", "derived"]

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

    original: str
    replacement: str
    transcript: str
    wanted_transcript: str


@dataclass(frozen=True)
class MixedIn:
    """The recording that was laid over a clip."""

    source_id: str
    # msgspec does not write a plain default that it filled in itself, and an annotation has every field.
    credit: str | None = field(default_factory=lambda: None)
    license: str | None = field(default_factory=lambda: None)


@dataclass(frozen=True, kw_only=True)
class Annotation:
    """An unset field of a later version is not written, so that an earlier sample keeps its bytes."""

    format_version: int = 1
    id: str
    source_id: str
    sub_track: str
    category: str
    instruction: str
    instruction_origin: Literal["templated", "given"]
    num_frames: int
    width: int
    height: int
    edit_window: Window
    anchor_frame: int
    operation: str
    modalities: tuple[Modality, ...]
    visual_reasoning_kind: VisualKind
    acoustic_reasoning_kind: AcousticKind
    has_reference: bool
    label: str | None
    ref_label: str | None
    instances: tuple[Instance, ...]
    evidence: tuple[Evidence, ...]
    speech: Speech | None
    license: str | None
    meta: str | None
    extra: str | None = None
    stem_origin: StemOrigin | UnsetType | None = UNSET
    mixed_in: MixedIn | UnsetType | None = UNSET
    goals: tuple[Goal, ...] | UnsetType | None = UNSET
    referred_by: ReferredBy | UnsetType | None = UNSET
    timed_by: TimedBy | UnsetType | None = UNSET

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
