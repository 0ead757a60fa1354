"""Picture fingerprints: tiny gray frames without their black bars.

Hashes of their looks and their motion propose a pair. It is a copy only if the frames also move alike,
which two takes of one person before one backdrop do not.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn

from reasonav.editbench.leakage.overlap import BLOCK, HOP, LEAST, Overlap
from reasonav.editbench.leakage.postings import Keys
from reasonav.media.excerpts import whole_window
from reasonav.media.geometry import Framing
from reasonav.media.probe import VideoInfo
from reasonav.media.timeline import Window, on_screen
from reasonav.media.video import Image, Normaliser, luma, pictures

Vectors = NDArray[np.float32]

SIDE = 40
STEP = 2
"""The index keeps every second frame; a search tries every frame against them."""
ALIKE_IN_MOTION = 0.45

_DECODED_SIDE = 4 * SIDE
_BLACK = 22  # limited range, in which black is 16
_BLANK = 2.0  # the deviation, in levels, under which a frame shows nothing
_GAP = 4  # frames over which motion is taken, so that a change of frame rate leaves it much the same
_TABLES, _BITS, _ORDER = 32, 18, 8
_ALIKE_IN_LOOKS, _ALIKE_AS_STILLS = 0.9, 0.995
_NOISE, _NOISE_WEIGHT = 6, 0.05  # levels, and what a frame that changes no more than that counts for
_DEVIATIONS, _BEYOND_CHANCE = 6.0, 0.85
_MARGIN, _MOST_STRETCH = 3, 0.3


def blocks(video: VideoInfo) -> Iterator[tuple[int, Image]]:
    """Overlapping stretches of a video, each with its first frame's number. Only one is held at a time."""
    size = (_DECODED_SIDE, _DECODED_SIDE)
    normalise = Normaliser(Framing(video.orientation, size, size))
    indices = on_screen(video.times, whole_window(video))
    frames = pictures(video, indices, lambda frame: luma(normalise(frame)).copy())
    start = 0
    held = list(islice(frames, BLOCK - HOP))
    while (more := list(islice(frames, HOP))) or not start:
        held += more
        yield start, thumbnails(np.array(held))
        start = start + HOP
        held = held[HOP:]


def thumbnails(frames: Image) -> Image:
    """The frames without the rows and columns that stay black at their edges, `SIDE` pixels square."""
    brightest = frames.max(axis=0)
    rows = _between_bars(brightest.mean(axis=1))
    columns = _between_bars(brightest[rows].mean(axis=0))
    return np.array(
        [cv2.resize(f[rows, columns], (SIDE, SIDE), interpolation=cv2.INTER_AREA) for f in frames]
    )


def _between_bars(levels: NDArray[np.float64]) -> slice:
    lit = np.flatnonzero(levels > _BLACK)
    if len(lit) < len(levels) // 8:
        return slice(None)
    # The line next to a bar is partly bar.
    start = lit[0] + 1 if lit[0] > 0 else 0
    end = lit[-1] if lit[-1] < len(levels) - 1 else len(levels)
    return slice(start, end)


def _standardised(frames: NDArray[np.uint8] | Vectors) -> Vectors:
    """Each frame with a mean of 0 and a length of 1, whatever its brightness; a blank one as zeros."""
    centred = frames - frames.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    deviation = centred.std(axis=(1, 2), keepdims=True)
    return centred * (deviation > _BLANK) / (np.maximum(deviation, _BLANK) * frames.shape[1])


def _describe(frames: Vectors) -> Vectors:
    """Unit vectors of the lowest frequencies, evened out. The edges, which a crop moves, count less."""
    taper = np.hanning(SIDE + 8)[4:-4].astype(np.float32) ** 0.5
    low = dctn(frames * np.outer(taper, taper), axes=(1, 2))[:, :_ORDER, :_ORDER]
    vectors = (low * np.hypot(*np.indices((_ORDER, _ORDER), np.float32))).reshape(len(frames), _ORDER**2)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


@cache
def _hyperplanes() -> Vectors:
    return np.random.default_rng(0).standard_normal((_ORDER**2, _TABLES * _BITS), np.float32)


def keys(thumbs: Image, step: int = 1) -> Keys:
    """Locality-sensitive hashes of frames that are `step` apart: alike frames share some."""
    frames = _standardised(thumbs)
    gap = _GAP // step
    found = []
    for kind, vectors in enumerate(map(_describe, (frames, frames[gap:] - frames[:-gap]))):
        bits = (vectors[vectors.any(axis=1)] @ _hyperplanes() > 0).reshape(-1, _TABLES, _BITS)
        found.append(bits @ (1 << np.arange(_BITS)) + ((kind * _TABLES + np.arange(_TABLES)) << _BITS))
    return np.unique(np.concatenate(found)).astype(np.uint32)


def compare(kept: Image, thumbs: Image) -> Overlap | None:
    """Where a sample's `kept` frames move most like `thumbs`, if they look alike for long enough."""
    gap = _GAP // STEP
    if len(kept) <= gap or len(thumbs) <= _GAP or (laid := _register(kept, thumbs)) is None:
        return None
    inner = np.s_[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    ours, theirs = (_standardised(frames[inner]).reshape(len(frames), -1) for frames in (kept, laid))
    looks = ours @ theirs.T
    alike = np.minimum(looks[:-gap, :-_GAP], looks[gap:, _GAP:]) > _ALIKE_IN_LOOKS
    our_motion, their_motion = ours[gap:] - ours[:-gap], theirs[_GAP:] - theirs[:-_GAP]
    our_speed, their_speed = (np.linalg.norm(motion, axis=1) for motion in (our_motion, their_motion))

    # One column for each shift in time, holding the pairs of frames that it brings together.
    rows = np.arange(len(our_motion))[:, None]
    shifts = np.arange(-STEP * len(our_motion), len(their_motion))
    columns = (STEP * rows + shifts).clip(0, len(their_motion) - 1)
    paired = (columns == STEP * rows + shifts) & alike[rows, columns]
    paired &= STEP * paired.sum(axis=0) + _GAP >= LEAST
    if not paired.any():
        return None
    our_moving = _moving(kept[inner], gap)
    their_moving = _moving(laid[inner], _GAP)
    if our_moving.any():
        speeds = np.maximum(our_speed[rows] * their_speed[columns], 1e-12)
        cosines = (our_motion @ their_motion.T)[rows, columns] / speeds
        # A frame counts by the root of its speed, so that one blink does not decide.
        weights = paired * np.sqrt(np.maximum(our_speed[rows], their_speed[columns]))
        weights *= np.where(our_moving[rows] | their_moving[columns], 1, _NOISE_WEIGHT)
        scores = (cosines * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)
        scores -= _chance_penalty(scores, paired.any(axis=0))
    else:
        # A still picture has no motion to compare, so it must look all but the same.
        paired &= looks[rows, columns] > _ALIKE_AS_STILLS
        scores = (looks[rows, columns] * paired).sum(axis=0) / np.maximum(paired.sum(axis=0), 1)
        scores *= paired.sum(axis=0) / max(paired.sum(axis=0).max(), 1)
    best = int(scores.argmax())
    if not (shared := np.flatnonzero(paired[:, best])).size:
        return None
    window = Window(STEP * int(shared[0]), STEP * int(shared[-1]) + _GAP + 1)
    return Overlap(float(scores[best]), window, int(shifts[best]))


def _chance_penalty(scores: Vectors, tried: NDArray[np.bool_]) -> float:
    """What to take off the best score, where the wrong shifts show that it could have come by chance.

    Simple motion, such as a figure that only sways, is alike now and then in any two takes.
    """
    wrong = scores[tried & (np.abs(np.arange(len(scores)) - scores.argmax()) > _GAP)]
    needed = min(_DEVIATIONS * float(wrong.std()), _BEYOND_CHANCE) if wrong.size else 0.0
    return max(needed - ALIKE_IN_MOTION, 0.0)


def _moving(frames: NDArray[np.uint8] | Vectors, gap: int) -> NDArray[np.bool_]:
    """Whether anything changes by more than a codec's noise, between each frame and the one `gap` later."""
    return np.abs(frames[gap:].astype(np.float32) - frames[:-gap]).max(axis=(1, 2)) > _NOISE


def _register(kept: Image, thumbs: Image) -> Vectors | None:
    """`thumbs` laid over `kept`, by the small crop and stretch that best fits their most alike frames."""
    likeness = _describe(_standardised(kept)) @ _describe(_standardised(thumbs)).T
    ours, theirs = np.unravel_index(likeness.argmax(), likeness.shape)
    if likeness[ours, theirs] < 0.5:
        return None
    frames = thumbs.astype(np.float32)
    warp = np.eye(2, 3, dtype=np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)
    try:
        cv2.findTransformECC(kept[ours].astype(np.float32), frames[theirs], warp, cv2.MOTION_AFFINE, until)
    except cv2.error:  # how it says that the two do not converge
        return None
    if np.abs(warp[:, :2] - np.eye(2)).max() > _MOST_STRETCH:
        return None
    options = {"flags": cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    return np.array([cv2.warpAffine(frame, warp, (SIDE, SIDE), **options) for frame in frames])
