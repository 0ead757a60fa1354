"""Naming a clip's own sounds with the scorer's sound model: an animal's calls, and what is under a voice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import scipy

from reasonav.editbench.annotating.appearance import QUESTIONS
from reasonav.editbench.evidence.identities import Identities
from reasonav.editbench.evidence.stems import Stem
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import FPS, Window
from reasonav.media.video import decoded, luma
from reasonav.metrics.which_sound import at_usual_level
from reasonav.scoring.roles import SoundModel

# A sound has a name if that has this share of the probability of all the names.
_SURE = 0.8
_GAP_FRAMES, _LONGEST_CALL = 4, 2 * FPS
# A new call rises by this much within two frames. Calls are a stem if they lie this far above the backdrop.
_ONSET_DB, _ABOVE_BACKDROP_DB = 10, 15
# As it calls, an animal moves this many times as much as it usually does.
_MOVES = 1.1
_FADE = 160


@dataclass(frozen=True)
class Calls:
    """Each single call, and how sure it is that the animal in view makes them."""

    name: str = ""
    turns: tuple[Window, ...] = ()
    confidence: float = 0.0
    files = ()

    def stem(self, mix: Samples) -> Samples:
        gate = np.zeros_like(mix)
        for turn in self.turns:
            gate[turn.samples] = 1
        return mix * scipy.ndimage.uniform_filter1d(gate, _FADE)


def call_of(label: str) -> str | None:
    return QUESTIONS["calls"].get(label.rpartition(" ")[2])


def _shares(sounds: Sequence[Samples], model: SoundModel, *own: str) -> list[dict[str, float]]:
    names = [*own, *QUESTIONS["heard"]["named"], *QUESTIONS["heard"]["unnamed"]]
    shares = scipy.special.softmax(model.log_probabilities(list(map(at_usual_level, sounds)), names), axis=1)
    return [dict(zip(names, row, strict=True)) for row in shares.tolist()]


def name_of(sound: Samples, model: SoundModel) -> str | None:
    (shares,) = _shares([sound], model, "dog bark")
    return next((name for name in ("dog bark", *QUESTIONS["heard"]["named"]) if shares[name] >= _SURE), None)


def find_calls(
    video: Path, mix: Samples, known: Identities, number: int, label: str, model: SoundModel
) -> Calls:
    """The animal's calls. None if any sound is doubtful, as the calls could then not be counted."""
    call = call_of(label)
    heard = Stem.measure(mix, Thresholds().silence_db)
    if not call or not (events := heard.events(_GAP_FRAMES)):
        return Calls()
    name = f"{label.rpartition(' ')[2]} {call}"
    levels = decibels(heard.power)
    shares = _shares([mix[event.samples] for event in events], model, name)
    # "Birds" is no rival of a bird's chirp.
    own = [share[name] + (share["birds"] if call == "chirp" else 0) for share in shares]
    calls = [event for event, share in zip(events, own, strict=True) if share >= _SURE]
    if not calls or any(
        1 - _SURE < share < _SURE and event.end_frame < len(levels)
        for event, share in zip(events, own, strict=True)
    ):
        return Calls()
    # A sound that the clip's end cuts short cannot be told. It is counted, and so no other is "the last".
    unsure = [
        event
        for event in events[-1:]
        if event.end_frame == len(levels) and event not in calls and event.length < FPS // 2
    ]
    if any(
        c.length > _LONGEST_CALL or levels[c.frames].max() - np.percentile(levels, 10) < _ABOVE_BACKDROP_DB
        for c in calls
    ):
        return Calls()
    turns = tuple(turn for event in calls + unsure for turn in _single_calls(event, levels))
    if (ratio := _motion_at(turns, video, known, number)) < _MOVES:
        return Calls()
    return Calls(call, turns, round(min(0.6 + 0.2 * ratio, 0.95), 2))


def _single_calls(event: Window, levels: np.ndarray) -> Iterator[Window]:
    own = levels[event.frames]
    rises = np.append(own[2:], own[-2:])[: len(own)] - own
    onsets, _ = scipy.signal.find_peaks(rises, height=_ONSET_DB, distance=_GAP_FRAMES)
    edges = [0, *(int(onset) + 1 for onset in onsets if onset >= _GAP_FRAMES), event.length]
    return (Window(start, end).shifted(event.start_frame) for start, end in pairwise(edges))


def _motion_at(turns: Sequence[Window], video: Path, known: Identities, number: int) -> float:
    """How much the animal's pixels change as its calls start, as a multiple of how much they usually do."""
    grays = (luma(frame).copy() for frame in decoded(video))
    motion = np.zeros(len(known))
    for index, (before, now) in enumerate(pairwise(grays), 1):
        if (mask := known.mask(number, index)).any():
            motion[index] = np.percentile(cv2.absdiff(before, now)[mask], 98)
    starts = [motion[max(turn.start_frame - 2, 0) : turn.start_frame + 5].mean() for turn in turns]
    return float(np.mean(starts) / max(np.median(motion[motion > 0]), 1)) if motion.any() else 0.0
