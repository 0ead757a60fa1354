"""Who speaks: the one instance whose mouth moves with the voice, or nobody if that is unclear."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reasonav.editbench.evidence.identities import Identities
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME, runs
from reasonav.media.video import Image, decoded, luma, to_rgb
from reasonav.metrics.lip_sync import FACE_FRAMES, LEAST_FACE, Mouth, loudness, synchrony
from reasonav.metrics.scales import Floats
from reasonav.models.detector import Box, Detector
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.vad import Vad

# The `synchrony` that a speaker needs, and by how much it must beat every other face's.
IN_SYNC, _LEAD = 5.4, 1.0
# One voice's two halves are seldom less alike than this.
_SAME_VOICE, _LEAST_HALF = 0.52, 3 * SAMPLE_RATE // 4


@dataclass(frozen=True)
class Speaker:
    """The speaking instance's number or, if there is speech and no number, the `doubt` about it."""

    number: int | None = None
    confidence: float | None = None
    doubt: str | None = None
    files = ()


def find_speaker(
    video: Path, voice: Samples, known: Identities, people: Collection[int], detector: Detector
) -> Speaker:
    speech = Vad().speech(voice)
    if not speech.any():
        return Speaker()
    if not (mouths := mouth_openings(video, known, people, detector)):
        return Speaker(doubt="no face is large enough to tell who speaks")
    speaker = choose(mouths, loudness(voice), speech[SAMPLES_PER_FRAME // 2 :: SAMPLES_PER_FRAME])
    if speaker.number is not None and has_two_voices(voice[speech]):
        return Speaker(doubt="two voices take turns")
    return speaker


def mouth_openings(
    video: Path, known: Identities, people: Collection[int], detector: Detector
) -> dict[int, Floats]:
    """For each of the people whose face ever shows. Faces are found anew every two seconds."""
    openings: dict[int, Floats] = {}
    mouths: dict[int, Mouth] = {}
    before = None
    for index, frame in enumerate(decoded(video)):
        gray = luma(frame).copy()
        for number, mouth in mouths.items():
            assert before is not None
            openings.setdefault(number, np.zeros(len(known)))[index] = mouth.opening(before, gray)
        if index % FACE_FRAMES == 0 and index + FPS // 2 < len(known):
            faces = _faces(to_rgb(frame), known.owners(index), people, detector)
            mouths |= {number: Mouth(box) for number, box in faces.items()}
        mouths = {number: mouth for number, mouth in mouths.items() if known.instances[number].masks[index]}
        before = gray
    return openings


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


def choose(mouths: Mapping[int, Floats], level: Floats, speech: np.ndarray) -> Speaker:
    """`speech` says in which frames there is any."""
    scores = {number: synchrony(opening, level) for number, opening in mouths.items()}
    best, *others = sorted(scores, key=lambda number: -scores[number])
    if scores[best] < IN_SYNC:
        return Speaker(doubt="no mouth moves with the speech, which may come from off screen")
    lead = min((scores[best] - scores[other] for other in others), default=np.inf)
    if lead < _LEAD:
        return Speaker(doubt="several mouths move with the speech")
    for utterance in runs(speech, bridge=FPS // 5):
        within = {
            number: synchrony(mouths[number][utterance.frames], level[utterance.frames]) for number in mouths
        }
        if any(within[other] > max(IN_SYNC - _LEAD, within[best] + _LEAD) for other in others):
            return Speaker(doubt="several people speak in turn")
    return Speaker(best, round(min(0.75 + 0.1 * min(scores[best] - IN_SYNC, lead - _LEAD), 1), 2))


def has_two_voices(speech: Samples) -> bool:
    """Whether, at some moment of this speech without pauses, the voice before is not the voice after."""
    encoder, near = SpeakerEncoder(), 4 * _LEAST_HALF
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
