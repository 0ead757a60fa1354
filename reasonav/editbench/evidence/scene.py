"""All that is known of one span of a row: what a sub-track's test looks at."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from reasonav.core.errors import ReasonAVError
from reasonav.core.hashing import seeded
from reasonav.editbench.bench.origin import VoiceScore
from reasonav.editbench.evidence.bodies import Bodies
from reasonav.editbench.evidence.identities import Followed, Identities
from reasonav.editbench.evidence.instances import Instances
from reasonav.editbench.evidence.stems import Stem, Stems
from reasonav.editbench.evidence.voice import NEEDS_MODELS, VoiceScores
from reasonav.editbench.evidence.words import Word, Writer
from reasonav.editbench.inputs.corpus import CorpusRow, Kind
from reasonav.editbench.inputs.ingredients import Ingredients
from reasonav.editbench.inputs.recipe import Settings, Thresholds
from reasonav.editbench.proposal import NewWords
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, Window
from reasonav.media.video import Image


class Unfit(ReasonAVError):
    """The scene does not pass a sub-track's test. The message says why."""

    code = "unfit"


class NeedsModels(Unfit):
    """The test turns on a stem's kind, which is not declared and cannot be measured here."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Unfit(reason)


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Frames and word times count from the span's start. `words` has all the row's, also outside it.

    `new_words` are those that a `writer` gave earlier.
    """

    row: CorpusRow
    settings: Settings
    span: Window
    mix: Samples
    stems: Stems | None
    instances: Instances | None
    point: tuple[float, float] | None
    words: tuple[Word, ...]
    voice_scores: VoiceScores = field(default_factory=VoiceScores)
    identities: Identities | None = None
    writer: Writer | None = None
    new_words: NewWords | None = None
    frame: Callable[[int], Image] | None = None
    """Its pictures, if a second model is to check the wording against them."""
    aim: int | None = None
    """The instance that the selection wants as the target, of those that a picture edit may name."""
    chosen: int | None = None
    """The instance that a reviewer holds to be the target."""
    named: bool = False
    """Whether the reviewer's own wording picks it out, so that no phrase of ours has to."""

    @classmethod
    def measure(
        cls,
        row: CorpusRow,
        ingredients: Ingredients,
        span: Window,
        bodies: Sequence[Bodies],
        settings: Settings,
        known: Sequence[VoiceScore] = (),
    ) -> Self:
        mix = ingredients.mix.cut(span)
        stems = None
        if given := {role: stem.cut(span) for role, stem in ingredients.stems.items()}:
            rest = mix - next(iter(given.values()))
            pair = given.get("target_audio", rest), given.get("residual_audio", rest)
            stems = Stems(*(Stem.measure(samples, settings.thresholds.silence_db) for samples in pair))
        start, end = span.seconds
        return cls(
            row=row,
            settings=settings,
            span=span,
            mix=mix,
            stems=stems,
            instances=Instances(bodies, ingredients.identities) if bodies else None,
            point=row.target_point and ingredients.framing.point(*row.target_point),
            words=tuple(
                w.shifted(-start) for w in ingredients.words if start - 1 < w.end and w.start < end + 1
            ),
            voice_scores=VoiceScores(known),
            identities=ingredients.identities,
        )

    @property
    def limits(self) -> Thresholds:
        return self.settings.thresholds

    @property
    def whole(self) -> Window:
        return Window(0, self.span.length)

    @property
    def given_window(self) -> Window | None:
        """The row's `edit_frac` in frames, of which there is at least one."""
        if self.row.edit_frac is None:
            return None
        start, end = (round(share * self.span.length) for share in self.row.edit_frac)
        start = min(start, self.span.length - 1)
        return Window(start, max(end, start + 1))

    @cached_property
    def heard(self) -> slice:
        """Which of `words` lie wholly in the span."""
        inside = [i for i, w in enumerate(self.words) if w.start >= 0 and w.end <= self.span.length / FPS]
        return slice(inside[0], inside[-1] + 1) if inside else slice(0, 0)

    def turns(self, one: Followed) -> list[Window]:
        """When it sounds, in frames. The first and the last may reach beyond the span."""
        turns = (Window.covering(*turn).shifted(-self.span.start_frame) for turn in one.turns or ())
        return [turn for turn in turns if (turn & self.whole).length]

    def chance(self, purpose: str) -> random.Random:
        return seeded(self.settings.seed, self.row.id, purpose)

    def need_stems(self) -> Stems:
        if self.stems is None:
            raise Unfit("needs stems")
        return self.stems

    def sound(self, name: str) -> Samples:
        """The `target`, the `residual` or the `mixture`."""
        return self.mix if name == "mixture" else getattr(self.need_stems(), name).samples

    def declared_kind(self, stem: str) -> Kind | None:
        return self.row.target_kind if stem == "target" else self.row.residual_kind

    def kind(self, stem: str) -> Kind:
        """What the `target` or the `residual` is: as the row declares, or else as measured on this span."""
        if declared := self.declared_kind(stem):
            return declared
        found = self.voice_scores.kind(stem, self.sound(stem), self.settings.voice)
        if found is None:
            raise NeedsModels(NEEDS_MODELS)
        return found

    def need_instances(self) -> Instances:
        if not self.instances:
            raise Unfit("needs a mask" if self.instances is None else "the mask shows no instance")
        return self.instances

    def target(self) -> int:
        """The instance that makes the target's sound and says the words."""
        instances = self.need_instances()
        if self.chosen is not None:
            return self.chosen
        if self.identities and (self.point or self.row.words or self.row.target_kind == "voice"):
            return self._tracked_target(self.identities)
        if len(instances) == 1:
            return 0
        if self.point is None:
            raise Unfit(f"needs a target_point to tell which of {len(instances)} instances is the target")
        found = instances.at(*self.point)
        need(found, "target_point is on no instance")
        # The point was set at the clip's start. Later on, another instance may have taken its place.
        need(len(found) == 1 or self.span.start_frame < FPS, "several instances pass the target_point")
        return found[0]

    def _tracked_target(self, identities: Identities) -> int:
        """Even a lone instance is not taken for the speaker, as the voice may come from off screen."""
        if self.row.target_point is None:
            raise Unfit("needs a target_point, as nobody in view was found to speak")
        number = identities.first_at(*self.row.target_point)
        numbers = self.need_instances().numbers
        if number is None or number not in numbers:
            raise Unfit("target_point is on no instance")
        return numbers.index(number)

    def editable(self) -> list[int]:
        """What a picture edit may name: any instance, unless a sound or a point singles one out."""
        if self.chosen is None and self.stems is None and (self.point is None or self.row.target_confidence):
            return list(range(len(self.need_instances()))) if self.aim is None else [self.aim]
        return [self.target()]
