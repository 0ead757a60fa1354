"""Each automated metric: its name, its branches, its model and how a clip reaches its formula."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reasonav.compass.metrics import picture, sound, sync
from reasonav.compass.metrics.sound import Unmeasurable
from reasonav.compass.taxonomy import BRANCHES
from reasonav.core.devices import Needs
from reasonav.core.errors import InputError, MissingExtra, MissingModel
from reasonav.core.text import fold, suggestion
from reasonav.media.audio import Samples, read_sound
from reasonav.media.excerpts import every_frame, sound_of, spread_frames
from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.media.video import Image
from reasonav.metrics import scene_kept, sound_kept
from reasonav.models.audiobox import Audiobox
from reasonav.models.detector import Box, Detector
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.dnsmos import Dnsmos
from reasonav.models.loading import Pretrained, prepare_workers, require_models
from reasonav.report.results import Metric

_SIDE = 512
_SURE_FACE, _MOST_FACES = 0.2, 4


@dataclass(frozen=True)
class ClipPair:
    source: Path
    edited: Path
    device: str = "auto"


@dataclass(frozen=True)
class ObjectiveMetric:
    """`letters` are its branches. `replaces` is upstream's metric and model, if this is a stand-in."""

    name: str
    meaning: str
    letters: str
    compute: Callable[[ClipPair], float]
    model: Audiobox | Detector | Dino | Dnsmos | None = None
    listens: bool = False
    replaces: tuple[str, str] | None = None
    by_default: bool = True

    @property
    def metric(self) -> Metric:
        return Metric(self.name, self.meaning)

    def versions(self) -> dict[str, str]:
        """Its model's revision. Raises `MissingExtra` if the extra is not installed."""
        if isinstance(self.model, Pretrained):
            require_models(self.name)
        return {self.model.name: self.model.revision} if self.model else {}

    def applies(self, branch: str) -> bool:
        return branch in (BRANCHES[letter] for letter in self.letters)


def _frames(path: Path, count: int) -> Iterable[Image]:
    return (image for _, image in spread_frames(probe(path), count, _SIDE))


def _sound(path: Path) -> Samples:
    if not probe(path).has_audio:
        raise Unmeasurable("the clip has no sound track")
    return read_sound(path).samples


def _frames_and_sound(path: Path) -> tuple[Iterable[Image], sync.Signal, Samples]:
    if not (info := probe(path)).has_audio:
        raise Unmeasurable("the clip has no sound track")
    return every_frame(info, _SIDE), info.times, sound_of(info)


def _jaw_sync(clips: ClipPair) -> float:
    def faces(image: Image) -> list[Box]:
        found = Detector(device=clips.device).detect(image, ["human face"], _SURE_FACE)
        return [face.box for face in found[:_MOST_FACES]]

    return sync.jaw_sync(*_frames_and_sound(clips.edited), faces)


def _onset_sync(clips: ClipPair) -> float:
    return sync.onset_sync(*_frames_and_sound(clips.edited))


def _picture_clarity(clips: ClipPair) -> float:
    return picture.picture_clarity(_frames(clips.edited, 10))


def _subject_consistency(clips: ClipPair) -> float:
    return picture.neighbour_likeness(Dino(device=clips.device).embed(_frames(clips.edited, 50)))


def _flow_smoothness(clips: ClipPair) -> float:
    return picture.flow_smoothness(every_frame(probe(clips.edited), _SIDE))


def _audio_aesthetic(clips: ClipPair) -> float:
    rated = Audiobox(device=clips.device).rate(_sound(clips.edited))
    return (rated["PQ"] + rated["CU"]) / 20


def _dnsmos(clips: ClipPair) -> float:
    return float(np.clip((Dnsmos().overall(_sound(clips.edited)) - 1) / 4, 0, 1))


def _video_similarity(clips: ClipPair) -> float:
    source, edited = (list(_frames(path, 8)) for path in (clips.source, clips.edited))
    beside = np.rint(np.linspace(0, len(edited) - 1, len(source))).astype(int)
    edited = [
        cv2.resize(edited[index], source[0].shape[1::-1], interpolation=cv2.INTER_AREA) for index in beside
    ]
    return scene_kept(*map(Dino(PATCH_MODEL, clips.device).patches, (source, edited)))


def _sound_kept(clips: ClipPair) -> float:
    silence = np.zeros(SAMPLES_PER_FRAME, np.float32)
    videos = map(probe, (clips.source, clips.edited))
    return sound_kept(*(sound_of(info) if info.has_audio else silence for info in videos))


def _audio_similarity(clips: ClipPair) -> float:
    silence = np.zeros(1, np.float32)
    source, edited = (_sound(p) if probe(p).has_audio else silence for p in (clips.source, clips.edited))
    return sound.audio_similarity(source, edited)


MEASURES = (
    ObjectiveMetric(
        "jaw_sync",
        "how well a jaw's opening follows the loudness",
        "S",
        _jaw_sync,
        Detector(),
        listens=True,
        replaces=("lip_sync", "SyncNet"),
    ),
    ObjectiveMetric(
        "onset_sync",
        "1 less the offset of sound from motion, as a share of 0.5 s",
        "JSA",
        _onset_sync,
        listens=True,
        replaces=("av_sync", "Synchformer"),
        by_default=False,  # it is at chance unless something in view plainly makes the sound
    ),
    ObjectiveMetric(
        "picture_clarity",
        "sharpness, freedom from noise and contrast",
        "JSV",
        _picture_clarity,
        replaces=("video_aesthetic", "Aesthetic Predictor 2.5"),
    ),
    ObjectiveMetric(
        "subject_consistency",
        "how alike neighbouring frames are to DINOv2",
        "JSV",
        _subject_consistency,
        Dino(),
    ),
    ObjectiveMetric(
        "flow_smoothness",
        "how well optical flow rebuilds every other frame",
        "JSV",
        _flow_smoothness,
        replaces=("motion_smoothness", "AMT-G"),
    ),
    ObjectiveMetric(
        "audio_aesthetic",
        "Audiobox's production quality and usefulness",
        "JSA",
        _audio_aesthetic,
        Audiobox(),
        listens=True,
    ),
    ObjectiveMetric(
        "dnsmos",
        "DNSMOS's overall opinion of the speech",
        "S",
        _dnsmos,
        Dnsmos(),
        listens=True,
        replaces=("speech_quality", "NISQA"),
    ),
    ObjectiveMetric(
        "dino_video_similarity",
        "whether the picture is the same scene, though redrawn",
        "A",
        _video_similarity,
        Dino(PATCH_MODEL),
        replaces=("videoclip_video_similarity", "VideoCLIP-XL"),
    ),
    ObjectiveMetric(
        "audio_similarity",
        "how like the source's spectrogram the output's is",
        "V",
        _audio_similarity,
        listens=True,
    ),
    ObjectiveMetric(
        "sound_kept", "whether it is the same sound, though resynthesised", "V", _sound_kept, listens=True
    ),
)


def chosen(names: str | Iterable[str]) -> list[ObjectiveMetric]:
    """From `all`, `none`, `light` (those without a model), and names. Upstream's name picks its stand-in."""
    known = {m.name: [m] for m in MEASURES} | {m.replaces[0]: [m] for m in MEASURES if m.replaces}
    usual = [measure for measure in MEASURES if measure.by_default]
    known |= {"all": usual, "none": [], "light": [measure for measure in usual if not measure.model]}
    wanted = [fold(name) for name in (names.split(",") if isinstance(names, str) else names)]
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"there is no metric {unknown[0]!r}{suggestion(unknown[0], known)}")
    return [measure for measure in MEASURES if any(measure in known[name] for name in wanted)]


def prepare(measures: Iterable[ObjectiveMetric], device: str, engine: str) -> Needs:
    """Download these metrics' models. Without the extra there are none, and the metrics are `unavailable`."""
    models = []
    for measure in measures:
        try:
            if measure.model and measure.versions():
                measure.model.fetch()
                models.append(measure.model)
        except MissingModel as error:
            raise MissingModel(
                f"{error}; give --metrics light, or name metrics other than {measure.name}"
            ) from error
        except MissingExtra:
            continue
    return prepare_workers(models, device, engine)
