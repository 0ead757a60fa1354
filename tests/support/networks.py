"""Stand-ins for the networks of `annotate`, which take red for a person and green for a dog."""

from collections import Counter

import cv2
import numpy as np
import pytest

import reasonav
from reasonav.editbench.annotating import labelling
from reasonav.editbench.annotating.speaking import Speaker, Speakers
from reasonav.models import flow, sam2
from reasonav.models.detector import CommonDetector, Detection, Detector
from reasonav.models.loading import Pretrained
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.vad import Vad
from reasonav.models.whisper import TimedWord, Whisper

TIMES = np.arange(150 * 640) / 16000
VOICE, HUM = (np.float32(0.3 * np.sin(2 * np.pi * pitch * TIMES * (1 + TIMES / 20))) for pitch in (500, 130))


def scene(index):
    """Two shots of 75 frames. A person walks through both, and a dog joins the second at its frame 20."""
    image = np.full((64, 128, 3), 60 if index < 75 else 130, np.uint8)
    image[16:48, 8 + index % 75 // 5 :][:, :24] = (250, 0, 0)
    if index >= 95:
        image[18:48, 88:112] = (0, 250, 0)
    return image


def coloured(image, channel):
    return (image[..., channel] > 180) & (image.min(axis=2) < 80)


class Session:
    """An object is all of the colour that its box had in the middle."""

    def __init__(self, _):
        self.channels = []

    def show(self, frame):
        self.frame = frame

    def add(self, box):
        left, top, right, bottom = map(int, box)
        self.channels.append(self.frame[(top + bottom) // 2, (left + right) // 2].argmax())
        return self.find(-1)

    def find(self, number):
        return self.glance(self.frame, [number])[0]

    def glance(self, frame, numbers):
        return [logits(coloured(frame, self.channels[number])) for number in numbers]


def logits(mask):
    return cv2.resize(np.float32(mask) * 20 - 10, flow.SIDE)


def seen(image, score):
    boxes = {name: cv2.boundingRect(np.uint8(coloured(image, c))) for c, name in enumerate(("person", "dog"))}
    return [Detection(name, score, (x, y, x + w, y + h)) for name, (x, y, w, h) in boxes.items() if w]


def scores(_, image, labels):
    found = seen(image, 0.5)
    return [one.box for one in found], np.array(
        [[0.5 * (one.label == label) for label in labels] for one in found]
    )


def stand_in(monkeypatch):
    """Replace the networks, and return the count of their calls."""
    counts = Counter()

    def detect(_, image, threshold):
        counts["detect"] += 1
        return seen(image, 0.99)

    def time_words(_, samples):
        counts["words"] += 1
        return [TimedWord("Lay", 0.2, 0.6), TimedWord("blue.", 0.6, 1.1)]

    monkeypatch.setattr("reasonav.editbench.annotating.annotate.require_models", lambda *_: None)
    monkeypatch.setattr(CommonDetector, "detect", detect)
    monkeypatch.setattr(CommonDetector, "classes", {"person", "dog", "cat"})
    monkeypatch.setattr(Detector, "boxes", lambda _, image, labels, threshold: seen(image, 0.5))
    monkeypatch.setattr(Whisper, "time_words", time_words)
    monkeypatch.setattr(sam2, "_Session", Session)
    monkeypatch.setattr(Whisper, "spoken_language", lambda *_: ("en", 1.0))
    monkeypatch.setattr(Whisper, "transcribe", lambda *_: "Lay blue.")
    monkeypatch.setattr(Detector, "scores", scores)
    monkeypatch.setattr(Detector, "faces", lambda *_: np.zeros((0, 4)))
    # Whatever SigLIP is asked, it is the first thing that it is offered.
    monkeypatch.setattr(Siglip, "images", lambda _, images: np.zeros((len(images), 1)))
    monkeypatch.setattr(
        Siglip, "chances", lambda _, pictures, things: np.eye(len(things))[[0] * len(pictures)]
    )
    monkeypatch.setattr(labelling, "mouth_openings", lambda *_: {0: None})
    monkeypatch.setattr(
        labelling, "find_speakers", lambda _, __, said, ___: Speakers((Speaker(0, tuple(said), 0.9),))
    )
    monkeypatch.setattr(Vad, "speech", lambda _, samples: np.ones(len(samples), bool))
    monkeypatch.setenv("REASONAV_MODELS", "sound=none")
    monkeypatch.setattr(Rnnoise, "voice", lambda _, mix: mix)
    monkeypatch.setattr(Vad, "probabilities", lambda _, samples: np.zeros(len(samples) // 512 + 1))
    for model in (Pretrained, Vad, Rnnoise, SpeakerEncoder):
        monkeypatch.setattr(model, "revision", "abc")
        monkeypatch.setattr(model, "fetch", lambda _: 1)
    return counts


def annotate_standing_in(clips, corpus):
    with pytest.MonkeyPatch.context() as monkeypatch:
        stand_in(monkeypatch)
        reasonav.annotate(clips, corpus, workers=0)
