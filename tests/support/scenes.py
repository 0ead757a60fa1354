"""A drawn scene for the agent, and perception that works on it without a model.

A red `dog` crosses a textured ground and barks twice, while a bird whistles. A green `cup` stands at each
side. In speech, each word is a tone.
"""

import re
from fractions import Fraction
from itertools import groupby

import cv2
import numpy as np

from reasonav.agent.checker import Speaking, scored
from reasonav.agent.clip import Span
from reasonav.media.assemble import NewPicture, NewSound, assemble
from reasonav.media.timeline import runs
from reasonav.models.detector import Detection
from reasonav.models.whisper import TimedWord
from reasonav.scoring.models import ScoringModels

RATE, FPS, SECONDS = 32000, 20, 2
KINDS = {"dog": (220, 30, 30), "cup": (30, 200, 30), "person": (30, 30, 220)}
TONES = {"set": 1000, "blue": 1200, "now": 1400, "green": 1600, "very": 1800}
BARKS, WHISTLE = (Span(0.3, 0.5), Span(1.3, 1.5)), Span(0.8, 1.0)
SAID = {"set": Span(0.2, 0.5), "blue": Span(0.5, 0.9), "now": Span(0.9, 1.2)}


def ground():
    noise = np.random.default_rng(0).integers(60, 200, (18, 32), np.uint8)
    image = cv2.cvtColor(cv2.resize(noise, (128, 72), interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2RGB)
    image[6:18, 8:18] = image[6:18, 100:110] = KINDS["cup"]
    return image


def frames():
    for index in range(FPS * SECONDS):
        image = ground()
        image[40:56, 10 + 2 * index : 30 + 2 * index] = KINDS["dog"]
        yield image


def tone(hertz, span, level=0.2):
    times = np.arange(RATE * SECONDS) / RATE
    ramp = np.clip(np.minimum(times - span.start, span.end - times) / 0.01, 0, 1)
    return (level * ramp * np.sin(2 * np.pi * hertz * times)).astype(np.float32)


def barks():
    return sum(tone(hertz, span, 0.25) for hertz in (300, 450) for span in BARKS)


def write_scene(path, speech=False, hiss=0.001):
    """Stereo, with the right channel half as loud."""
    mono = (
        sum(tone(TONES[w], span) for w, span in SAID.items())
        if speech
        else barks() + tone(5000, WHISTLE, 0.1)
    )
    mono = mono + np.random.default_rng(1).normal(0, hiss, len(mono)).astype(np.float32)
    assemble(path, NewPicture(frames(), Fraction(FPS)), NewSound(np.outer(mono, [1, 0.5]), RATE))
    return path


def where(image, kind):
    return np.abs(image.astype(int) - KINDS[kind]).max(axis=2) < 60


class DrawnPerception:
    """`calls` lists what was asked of it."""

    def __init__(self):
        self.calls = []

    def detect(self, image, name):
        self.calls.append("detect")
        if name not in KINDS:
            return []
        _, _, stats, _ = cv2.connectedComponentsWithStats(where(image, name).astype(np.uint8))
        return [Detection(name, 0.5, (x, y, x + w, y + h)) for x, y, w, h, n in stats[1:].tolist() if n > 20]

    def segment(self, images, box, stride=1):
        self.calls.append("segment")
        x, y = int(box[0] + box[2]) // 2, int(box[1] + box[3]) // 2
        kind = next(kind for kind in KINDS if where(images[0], kind)[y, x])
        masks = np.array([where(image, kind) for image in images])
        if kind != "dog":
            masks[:, :, : int(box[0])] = masks[:, :, int(box[2]) :] = False
        return masks * np.uint8(255)

    def _tones(self, samples):
        parts = samples[: len(samples) // 320 * 320].reshape(-1, 320)
        levels = np.abs(np.fft.rfft(parts))[:, [hertz // 50 for hertz in TONES.values()]] / 160
        return [list(TONES)[row.argmax()] if row.max() > 0.03 else None for row in levels]

    def speech(self, samples):
        found = runs([word is not None for word in self._tones(samples)], bridge=2)
        return [Span(run.start_frame / 50, run.end_frame / 50) for run in found if run.length > 2]

    def words(self, samples, careful):
        self.calls.append("words")
        words, at = [], 0
        for word, group in groupby(self._tones(samples)):
            length = len(list(group))
            if word and length > 2:
                words.append(TimedWord(word, at / 50, (at + length) / 50))
            at += length
        return words

    def speak(self, text, low, rate):
        times = np.arange(round(0.35 * rate)) / rate
        return np.concatenate(
            [0.9 * np.sin(2 * np.pi * TONES[word] * times) for word in text.split()]
        ).astype(np.float32)

    def picture_leads(self, images, name):
        kinds = [kind for kind in KINDS if kind in name]
        return [
            0.05 if any(where(image, kind).mean() > 0.05 for kind in kinds) else -0.05 for image in images
        ]

    def score(self, task, output):
        """The scorer's metrics without models. Any wish is met, and no face is seen."""
        return {**scored(task, output, ScoringModels()), "content_match": 1.0}

    def colours(self, image, noun):
        return []

    def sound_leads(self, sounds, name):
        return [2.0 if self._is_heard(sound, name) else -2.0 for sound in sounds]

    def _is_heard(self, samples, name):
        """It knows the dog's pitch. Any other sound is what it is said to be, but for a `cat`."""
        if not re.search("dog|bark", name):
            return "cat" not in name and np.abs(samples).max(initial=0) >= 0.05
        powers, hertz = np.abs(np.fft.rfft(samples)) ** 2, np.fft.rfftfreq(len(samples), 1 / 16000)
        return powers[(hertz > 250) & (hertz < 500)].sum() > 0.3 * powers.sum()

    def speaker(self, frames, voice):
        return Speaking(doubt="the drawn scene has no faces")
