"""Who speaks when: an utterance goes to the face whose mouth moves with it, or else to nobody."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.editbench.evidence.identities import Identities
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window
from reasonav.media.video import Image, decoded, luma, to_rgb
from reasonav.metrics.lip_sync import FACE_FRAMES, LEAST_FACE, MOST_LAG, Mouth, articulation, correlation
from reasonav.metrics.scales import Floats
from reasonav.models.detector import Box, Detector
from reasonav.models.speaker import SpeakerEncoder

# The `synchrony` that a speaker needs, and by how much it must beat every other face's.
IN_SYNC, _LEAD = 4.4, 1.0
_LEAST_CONFIDENCE = 0.7
# Footage is often out of sync by this much.
_LAGS = range(-MOST_LAG, MOST_LAG + 1)
# In 80ths of a face: the `articulation` of a still mouth, and the least of one that speaks.
_STILL, _MOVES = 0.02, 0.04
_FOR_PAUSES = 3.0
# Where two voices are heard, an utterance must correlate this much with the speaker's mouth.
_OWN = 0.3
# One voice's two halves are seldom less alike than this.
_SAME_VOICE, _LEAST_HALF = 0.52, 3 * SAMPLE_RATE // 4


@dataclass(frozen=True)
class Speaker:
    """The `unsure` turns are the speaker's only because the others are."""

    number: int
    turns: tuple[Window, ...]
    confidence: float
    unsure: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Speakers:
    """There is a `doubt` if an utterance is nobody's."""

    found: tuple[Speaker, ...] = ()
    doubt: str | None = None
    files = ()


@dataclass(frozen=True)
class Faces:
    """For every `FACE_FRAMES`th picture, the box of each person's face."""

    boxes: dict[int, dict[int, Box]]
    files = ()


def find_faces(video: Path, known: Identities, people: Collection[int], detector: Detector) -> Faces:
    frames = (pair for pair in enumerate(decoded(video)) if pair[0] % FACE_FRAMES == 0)
    return Faces(
        {
            index: _faces(to_rgb(frame), known.owners(index), people, detector)
            for index, frame in frames
            if index + FPS // 2 < len(known)
        }
    )


def _faces(frame: Image, owners: Image, people: Collection[int], detector: Detector) -> dict[int, Box]:
    """Each person's highest face: one lower down is a print on their clothes."""
    faces = {}
    for box in sorted(detector.faces(frame).tolist(), key=lambda box: -box[3]):
        left, top, right, bottom = map(round, box)
        if bottom - top >= LEAST_FACE and right > left:
            counts = np.bincount(owners[top:bottom, left:right].ravel())
            if (number := int(counts.argmax()) - 1) in people:
                faces[number] = tuple(box)
    return faces


def mouth_openings(video: Path, known: Identities, faces: Faces) -> dict[int, Floats]:
    """For each person whose face ever shows."""
    openings: dict[int, Floats] = {}
    mouths: dict[int, Mouth] = {}
    before = None
    for index, frame in enumerate(decoded(video)):
        gray = luma(frame).copy()
        for number, mouth in mouths.items():
            assert before is not None
            openings.setdefault(number, np.zeros(len(known)))[index] = mouth.opening(before, gray)
        mouths |= {number: Mouth(box) for number, box in faces.boxes.get(index, {}).items()}
        mouths = {number: mouth for number, mouth in mouths.items() if known.instances[number].masks[index]}
        before = gray
    return openings


def find_speakers(
    mouths: Mapping[int, Floats],
    level: Floats,
    utterances: Sequence[Window],
    is_two_voices: Callable[[Sequence[Window]], bool] = lambda _: False,
) -> Speakers:
    """Each round takes the face that fits best, with its utterances. `level` is the voice's `loudness`."""
    if not mouths:
        return Speakers(doubt="no face is large enough to tell who speaks")
    found = list[Speaker]()
    left = list(utterances)
    faces = dict(mouths)

    def score(number: int, turns: Sequence[Window]) -> float:
        return synchrony(mouths[number], level, turns, utterances)

    def fits_another(number: int, turn: Window) -> bool:
        least = max(score(number, [turn]) + _LEAD, IN_SYNC - 2 * _LEAD)
        return any(score(other, [turn]) >= least for other in mouths if other != number)

    def is_own(number: int, turn: Window) -> bool:
        fit = correlation(mouths[number], level, _frames([turn], len(level)), _LAGS)
        return fit >= _OWN and not is_two_voices([turn])

    in_turn = is_two_voices(utterances)
    while left:
        claims = [(number, turns) for number in faces for turns in _claims(faces[number], left, in_turn)]
        number, turns = max(claims, key=lambda claim: score(*claim), default=(0, []))
        if not turns or (best := score(number, turns)) < IN_SYNC:
            return Speakers(tuple(found), "no mouth moves with the speech, which may come from off screen")
        lead = min((best - score(other, turns) for other in mouths if other != number), default=np.inf)
        turns = [turn for turn in turns if not fits_another(number, turn)]
        if lead < _LEAD or not turns:
            return Speakers(tuple(found), "several mouths move with the speech")
        if in_turn and is_two_voices(turns) and not (turns := [t for t in turns if is_own(number, t)]):
            return Speakers(tuple(found), "two voices take turns")
        confidence = min(_LEAST_CONFIDENCE + 0.1 * min(best - IN_SYNC, lead - _LEAD), 1)
        unsure = tuple(turn for turn in turns if score(number, [turn]) < IN_SYNC / 2)
        found.append(Speaker(number, tuple(turns), round(confidence, 2), unsure))
        left = [turn for turn in left if turn not in turns]
        del faces[number]
    return Speakers(tuple(found))


def _claims(opening: Floats, left: Sequence[Window], in_turn: bool) -> list[list[Window]]:
    """What a face may be saying: all during which its mouth moves or, if voices take turns, one of those."""
    moving = articulation(opening)
    turns = [turn for turn in left if np.median(moving[turn.frames]) >= _MOVES]
    return [turns, *([turn] for turn in turns if in_turn)] if turns else []


def synchrony(opening: Floats, level: Floats, turns: Sequence[Window], utterances: Sequence[Window]) -> float:
    """The evidence that this mouth says these `turns`, of all the clip's `utterances`.

    It is Fisher's z of the scorer's correlation there, and more if the mouth rests in the pauses. A face that
    is saying something else scores about 2.
    """
    own = _frames(turns, len(level))
    near = scipy.ndimage.maximum_filter1d(own, 2 * MOST_LAG + 1)
    in_step = np.arctanh(min(correlation(opening, level, near, _LAGS), 0.99)) * np.sqrt(near.sum())
    known = own | ~_frames(utterances, len(level))
    moving = np.log(np.hypot(articulation(opening), _STILL))[known]
    speaking = scipy.ndimage.gaussian_filter1d(own.astype(float), MOST_LAG)[known]
    rests = np.cov(moving, speaking, bias=True)[0, 1] / max(moving.std(), 1e-6)
    return float(in_step + _FOR_PAUSES * rests)


def _frames(windows: Sequence[Window], count: int) -> NDArray[np.bool_]:
    flags = np.zeros(count, bool)
    for window in windows:
        flags[window.frames] = True
    return flags


def has_two_voices(voice: Samples, turns: Sequence[Window]) -> bool:
    """Whether, at some moment of these turns, the voice before is not the voice after."""
    speech = np.concatenate([voice[turn.samples] for turn in turns])
    encoder = SpeakerEncoder()
    near = 4 * _LEAST_HALF
    return any(
        encoder.embed(speech[max(cut - near, 0) : cut]) @ encoder.embed(speech[cut : cut + near])
        < _SAME_VOICE
        for cut in range(_LEAST_HALF, len(speech) - _LEAST_HALF + 1, SAMPLE_RATE // 4)
    )


def point_on(known: Identities, number: int) -> tuple[float, float] | None:
    """A point deep inside the instance, at which no other was before it."""
    visited = np.zeros((known.height, known.width), bool)
    for index in range(len(known)):
        owners = known.owners(index)
        if (fresh := (owners == number + 1) & ~visited).any():
            depth = cv2.distanceTransform(np.pad(fresh, 1).astype(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
            y, x = divmod(int(depth.argmax()), known.width)
            return round((x + 0.5) / known.width, 4), round((y + 0.5) / known.height, 4)
        visited |= owners > 0
    return None
