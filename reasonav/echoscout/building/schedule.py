"""Composing a recording: which objects make which sounds, and when."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from scipy.signal import fftconvolve

from reasonav.echoscout.building.conditions import Surroundings
from reasonav.echoscout.building.library import LibrarySound
from reasonav.echoscout.episodes import Cue, Event
from reasonav.echoscout.geometry import Box
from reasonav.echoscout.questions import clear_questions
from reasonav.echoscout.sound.head import Head
from reasonav.echoscout.sound.recording import FRAMES, MAX_PAUSE, excerpt, heard, mix, stand_out
from reasonav.media.audio import Samples, to_pcm

_SOURCES = (2, 3, 3, 4)
# In frames. Each clearly outlasts the one before, if the sound has that much to give.
_LENGTHS = (7, 14, 26, 48, 88)
_GAP, _MARGIN = MAX_PAUSE + 5, 2
_LEVEL_DB = 3
_TRIES = 20


def compose(
    boxes: Sequence[Box],
    clips: Sequence[LibrarySound],
    head: Head,
    root: Path,
    chance: Random,
    surroundings: Surroundings | None = None,
) -> tuple[Samples, tuple[Event, ...]] | None:
    """A binaural recording that has a clear question of each task, and its events as they are heard.

    In `surroundings`, the events keep the times that they have without them.
    """
    for _ in range(_TRIES):
        cues = _schedule(boxes, clips, chance)
        if len(cues) < 2:
            continue
        signals = [
            fftconvolve(excerpt(cue, root)[None], head.toward(*cue.box.centre), axes=1).T for cue in cues
        ]
        # Measured on the very samples that are stored.
        stored = _as_stored(mix(cues, signals))
        events = None if stored is None else heard(cues, stored)
        if not events or all(question.task != "sound_duration" for question in clear_questions(events)):
            continue
        if surroundings:
            stored = _as_stored(surroundings.record(cues, root, chance))
        if stored is not None and stand_out(events, stored):
            return stored, events
    return None


def _as_stored(samples: Samples) -> Samples | None:
    """None if it would clip."""
    return (to_pcm(samples) / 2**15).astype(np.float32) if np.abs(samples).max() < 1 else None


def _schedule(boxes: Sequence[Box], clips: Sequence[LibrarySound], chance: Random) -> list[Cue]:
    """One sound after another, each of another label, from objects that no one pose faces two of."""
    by_label = defaultdict(list)
    for clip in clips:
        by_label[clip.label].append(clip)
    sources: list[Box] = []
    for box in chance.sample(boxes, len(boxes)):
        if not any(map(box.rivals, sources)):
            sources.append(box)
    count = min(chance.choice(_SOURCES), len(sources), len(by_label))
    # Taking the first to be accepted would let an object's neighbours hint at its place in the order.
    sources = chance.sample(sources, count)
    chosen = [chance.choice(by_label[label]) for label in chance.sample(sorted(by_label), count)]
    parts = [chance.choice(clip.stretches) for clip in chosen]
    lengths = [
        min(round(wanted * chance.uniform(0.9, 1.1)), part.offset - part.onset)
        for wanted, part in zip(chance.sample(_LENGTHS, count), parts, strict=True)
    ]
    slack = FRAMES - 2 * _MARGIN - sum(lengths) - _GAP * (count - 1)
    waits = sorted(chance.randint(0, slack) for _ in range(count))
    cues = []
    time = _MARGIN
    for box, clip, part, length, wait in zip(sources, chosen, parts, lengths, waits, strict=True):
        cues.append(
            Cue(
                label=clip.label,
                sound=clip.path,
                source_id=clip.source_id,
                sound_start=chance.randint(part.onset, part.offset - length),
                start=time + wait,
                end=time + wait + length,
                level_db=round(chance.uniform(-_LEVEL_DB, _LEVEL_DB), 1),
                box=box,
            )
        )
        time += length + _GAP
    return cues
