"""How a clip's files reach each formula."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from reasonav.media.audio import Samples, read_sound
from reasonav.media.excerpts import every_frame, sound_of, spread_frames
from reasonav.media.probe import has_stream, probe
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.media.video import Image
from reasonav.metrics import scene_kept, sound_kept
from reasonav.models.audiobox import Audiobox
from reasonav.models.detector import Box, Detector
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.dnsmos import Dnsmos
from reasonav.scoring.clips import picture, sound, sync
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.files import EditFiles

_SIDE = 512
_SURE_FACE, _MOST_FACES = 0.2, 4


def _frames(path: Path, count: int) -> Iterable[Image]:
    return (image for _, image in spread_frames(probe(path), count, _SIDE))


def _sound(path: Path) -> Samples:
    if not has_stream(path, "audio"):
        raise Unmeasurable("the clip has no sound track")
    return read_sound(path).samples


def _frames_and_sound(clips: EditFiles) -> tuple[Iterable[Image], sync.Signal, Samples]:
    if not ((info := probe(clips.output)).has_audio or clips.audio):
        raise Unmeasurable("the clip has no sound track")
    return every_frame(info, _SIDE), info.times, _sound(clips.audio) if clips.audio else sound_of(info)


def _both_sounds(clips: EditFiles) -> Iterator[Samples]:
    for path in (clips.source, clips.audio or clips.output):
        if not has_stream(path, "audio"):
            yield np.zeros(SAMPLES_PER_FRAME, np.float32)
        else:
            yield sound_of(probe(path)) if has_stream(path, "video") else _sound(path)


def jaw_sync(clips: EditFiles) -> float:
    def faces(image: Image) -> list[Box]:
        found = Detector(device=clips.device).detect(image, ["human face"], _SURE_FACE)
        return [face.box for face in found[:_MOST_FACES]]

    return sync.jaw_sync(*_frames_and_sound(clips), faces)


def onset_sync(clips: EditFiles) -> float:
    return sync.onset_sync(*_frames_and_sound(clips))


def picture_clarity(clips: EditFiles) -> float:
    return picture.picture_clarity(_frames(clips.output, 10))


def subject_consistency(clips: EditFiles) -> float:
    return picture.neighbour_likeness(Dino(device=clips.device).embed(_frames(clips.output, 50)))


def flow_smoothness(clips: EditFiles) -> float:
    return picture.flow_smoothness(every_frame(probe(clips.output), _SIDE))


def audio_aesthetic(clips: EditFiles) -> float:
    rated = Audiobox(device=clips.device).rate(_sound(clips.audio or clips.output))
    return (rated["PQ"] + rated["CU"]) / 20


def dnsmos(clips: EditFiles) -> float:
    return float(np.clip((Dnsmos().overall(_sound(clips.audio or clips.output)) - 1) / 4, 0, 1))


def video_similarity(clips: EditFiles) -> float:
    source, edited = (list(_frames(path, 8)) for path in (clips.source, clips.output))
    beside = np.rint(np.linspace(0, len(edited) - 1, len(source))).astype(int)
    edited = [
        cv2.resize(edited[index], source[0].shape[1::-1], interpolation=cv2.INTER_AREA) for index in beside
    ]
    return scene_kept(*map(Dino(PATCH_MODEL, clips.device).patches, (source, edited)))


def same_sound(clips: EditFiles) -> float:
    return sound_kept(*_both_sounds(clips))


def audio_similarity(clips: EditFiles) -> float:
    silence = np.zeros(1, np.float32)
    paths = (clips.source, clips.audio or clips.output)
    return sound.audio_similarity(*(_sound(p) if has_stream(p, "audio") else silence for p in paths))
