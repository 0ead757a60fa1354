"""`scout`, a policy that needs no training. It looks with the detector, and listens with the sound model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy

from reasonav.echoscout.evaluating.baselines import Listener
from reasonav.echoscout.geometry import Pose
from reasonav.echoscout.observations import Observation, pose_of
from reasonav.echoscout.protocol import MAX_DECISIONS, SearchAction, approach, submit
from reasonav.echoscout.sound.recording import Stretch
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME
from reasonav.media.video import Image
from reasonav.metrics.which_sound import at_usual_level
from reasonav.models.detector import Box, Detection, Detector, distinct
from reasonav.models.siglip import Siglip
from reasonav.scoring.roles import SoundModel

# Round the horizon, and then below it. That leaves one decision to aim, and one to submit.
_SWEEP = (*(Pose(yaw, 8) for yaw in (36, 108, 180, 252, 324)), *(Pose(yaw, -40) for yaw in (0, 120, 240)))
_WORDING = re.compile(
    r"^(?:please )?(?:find|face|locate|look (?:at|for)|turn to|search for) (?:the |an? )?"
    r"|(?: and face it)?\.?$"
)
# SigLIP looks again at the best few of all the boxes. A unit of its cosine counts as this many nats.
_BOXES_A_VIEW, _LOOKED_AGAIN, _MATCHER = 2, 12, 40


@dataclass(frozen=True)
class _Find:
    score: float
    crop: Image
    direction: tuple[float, float]


@dataclass(frozen=True)
class Scout(Listener):
    """In a search by sight, it remembers what it found in this episode's views."""

    sound: SoundModel | None = None
    detector: Detector = Detector()  # noqa: RUF009
    matcher: Siglip = Siglip()  # noqa: RUF009
    _finds: list[_Find] = field(default_factory=list)

    def __call__(self, seen: Observation) -> str:
        if seen["audio"].any():
            return super().__call__(seen)
        pose = pose_of(seen)
        step = seen["decisions"]
        name = _WORDING.sub("", seen["instruction"].lower())
        if step == MAX_DECISIONS - 1:
            return submit(pose).response()
        if not step:
            self._finds.clear()
        self._finds.extend(self._look(seen["view"], pose, name))
        if step < len(_SWEEP):
            return SearchAction("rotate", *pose.turn_to(_SWEEP[step].yaw, _SWEEP[step].pitch)).response()
        best = sorted(self._finds, key=lambda find: -find.score)[:_LOOKED_AGAIN]
        likeness = (
            self.matcher.images([find.crop for find in best])
            @ self.matcher.texts([f"this is a photo of the {name}."])[0]
        )
        yaw, pitch = best[int(np.argmax([find.score for find in best] + _MATCHER * likeness))].direction
        return approach(pose, yaw, pitch).response(f"The {name} is at yaw {yaw:.0f}.")

    def _look(self, view: Image, pose: Pose, name: str) -> list[_Find]:
        boxes, scores = self.detector.scores(view, [name])
        found = distinct(
            Detection(name, float(scores[n, 0]), boxes[n]) for n in np.argsort(-scores[:, 0])[:20]
        )
        return [
            _Find(
                float(np.log(one.score + 1e-9)),
                _around(view, one.box),
                pose.toward((one.box[0] + one.box[2]) / 2, (one.box[1] + one.box[3]) / 2),
            )
            for one in found[:_BOXES_A_VIEW]
        ]

    def named(self, seen: Observation, sounds: Sequence[Stretch]) -> int:
        """The one in which the name is likeliest."""
        if self.sound is None:
            return super().named(seen, sounds)
        name = seen["instruction"].rpartition(": ")[2].rstrip(".")
        ears = seen["audio"].T
        # The model is swayed by noise and by what fills its second, so it hears each sound in four ways.
        takes = [
            take(sound, each)
            for each in (ears, _denoised(ears))
            for take in (_looped, _with_its_echo)
            for sound in sounds
        ]
        heard = self.sound.log_probabilities(takes, [name]).reshape(-1, len(sounds))
        return int(scipy.special.logsumexp(heard, axis=0).argmax())


def _in_nearer_ear(sound: Stretch, ears: Samples, frames_after: int) -> Samples:
    parts = ears[
        :, max(sound.onset - 1, 0) * SAMPLES_PER_FRAME : (sound.offset + frames_after) * SAMPLES_PER_FRAME
    ]
    return at_usual_level(parts[parts.std(axis=1).argmax(), : 2 * SAMPLE_RATE])


def _looped(sound: Stretch, ears: Samples) -> Samples:
    part = _in_nearer_ear(sound, ears, 1)
    return np.resize(part, max(len(part), SAMPLE_RATE))


def _with_its_echo(sound: Stretch, ears: Samples) -> Samples:
    part = _in_nearer_ear(sound, ears, 6)
    return np.pad(part, (int(np.clip(SAMPLE_RATE - len(part), 0, SAMPLE_RATE // 7)), 0))


def _denoised(ears: Samples) -> Samples:
    spectra = scipy.signal.stft(ears, nperseg=512, noverlap=384)[2]
    powers = abs(spectra) ** 2
    level = scipy.ndimage.uniform_filter1d(powers.sum(axis=(0, 1)), 10)
    noise = powers[..., level <= np.percentile(level, 20)].mean(axis=2, keepdims=True)
    kept = np.maximum(1 - 1.5 * noise / (scipy.ndimage.uniform_filter(powers, (1, 3, 3)) + 1e-20), 0.1)
    return scipy.signal.istft(spectra * kept, nperseg=512, noverlap=384)[1][:, : ears.shape[1]]


def _around(view: Image, box: Box) -> Image:
    left, top, right, bottom = map(round, box)
    margin = max(right - left, bottom - top, 100) // 5
    return view[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]
