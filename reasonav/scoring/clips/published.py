"""The metrics that other papers print. Those of a model take it as their first argument."""

from functools import lru_cache, partial

import cv2
import numpy as np

from reasonav.media.audio import Samples
from reasonav.media.excerpts import frames_at
from reasonav.media.probe import VideoInfo, has_stream
from reasonav.media.video import Image
from reasonav.metrics.reasoning import is_silent, si_sdr
from reasonav.metrics.registration import Indices, visible
from reasonav.metrics.scales import Flags, Floats
from reasonav.models.dino import Dino
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.tagger import Tagger
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.files import EditFiles
from reasonav.scoring.hearing import speech_only
from reasonav.scoring.output import Output, read_output
from reasonav.scoring.pairs import pair_task
from reasonav.scoring.picture_content import looked_for
from reasonav.scoring.task import ScoringTask

_FRAMES, _SIDE, MOST_PSNR = 8, 1280, 60


def _aligned(edit: EditFiles) -> tuple[ScoringTask, Output]:
    files = edit.source, edit.output, edit.audio, edit.mask, edit.target_audio
    return _read(edit, tuple(file and file.stat().st_mtime_ns for file in files))


@lru_cache(1)
def _read(edit: EditFiles, _: object) -> tuple[ScoringTask, Output]:
    task = pair_task(edit.source, None, edit.mask, None, edit.target_audio)
    is_video = task.footage and has_stream(edit.output, "video")
    clips = (edit.output, edit.audio) if is_video else (None, edit.audio or edit.output)
    return task, read_output(task, *clips, writes_sound=False)


def pictures(edit: EditFiles) -> tuple[Image, Image, Flags]:
    """Eight frames of the source, the output's laid over them, and where each is outside the mask."""
    task, output = _aligned(edit)
    if (footage := task.footage) is None:
        raise Unmeasurable("the source has no picture")
    shown = output.picture.registered.frames if output.picture else np.arange(task.frames)
    places = np.unique(((np.arange(_FRAMES) + 0.5) * len(shown) / _FRAMES).astype(int))
    before = np.array(list(frames_at(footage.info, footage.indices[shown[places]], _SIDE)))
    outside = np.ones(before.shape[:3], bool)
    if footage.cover is not None:
        outside = np.array(
            [cv2.resize(cover, before.shape[2:0:-1]) == 0 for cover in footage.cover[shown[places]]]
        )
    if output.picture is None:
        return before, before, outside
    after = output.picture.laid_over(places, before[0], _SIDE)
    if output.picture.registered.retimed:
        before = _nearest(footage.info, footage.indices[shown[places]], after)
    box = visible(output.picture.registered.placement, before[0, ..., 0])
    return before[:, *box], after[:, *box], outside[:, *box]


def _nearest(source: VideoInfo, indices: Indices, frames: Image) -> Image:
    """Alignment is to 1/25 s, and a source may have more pictures than that. These are the most alike."""
    near = (indices[:, None] + np.arange(-2, 3)).clip(0, len(source.times) - 1)
    read = dict(zip(np.unique(near), frames_at(source, np.unique(near), _SIDE), strict=True))
    return np.array(
        [
            min((read[index] for index in some), key=partial(cv2.norm, frame, normType=cv2.NORM_L1))
            for some, frame in zip(near, frames, strict=True)
        ]
    )


def _frames_with_a_rest(edit: EditFiles) -> list[tuple[Image, Image, Flags]]:
    if not (frames := [frame for frame in zip(*pictures(edit), strict=True) if frame[2].any()]):
        raise Unmeasurable("the mask covers all of the picture")
    return frames


def psnr_outside_mask(edit: EditFiles) -> float:
    from skimage.metrics import peak_signal_noise_ratio

    with np.errstate(divide="ignore"):
        values = [peak_signal_noise_ratio(a[rest], b[rest]) for a, b, rest in _frames_with_a_rest(edit)]
    return float(np.minimum(values, MOST_PSNR).mean())


def ssim_outside_mask(edit: EditFiles) -> float:
    from skimage.metrics import structural_similarity

    frames = _frames_with_a_rest(edit)
    if min(frames[0][2].shape) < 7:
        raise Unmeasurable("the picture is too small")
    # scikit-image leaves out a border of half its window.
    inner = np.s_[3:-3, 3:-3]
    maps = [
        (structural_similarity(a, b, channel_axis=2, full=True)[1][inner], rest[inner])
        for a, b, rest in frames
    ]
    return float(np.mean([alike[rest].mean() for alike, rest in maps if rest.any()] or 1))


def _texts(edit: EditFiles) -> tuple[str, str]:
    """What the source shows, and what the output is to show: by the goals, or else the instruction."""
    goals = [goal for goal in edit.goals if goal.stream == "video" and not goal.follows]
    if not goals:
        raise Unmeasurable("nothing was asked of the picture")
    old = ", ".join(filter(None, (goal.old or goal.target for goal in goals)))
    new = ", ".join(filter(None, (looked_for(goal) for goal in goals if not goal.removes)))
    return old or "a photo", new or ("a photo" if any(goal.removes for goal in goals) else edit.instruction)


def text_frame(model: Siglip, edit: EditFiles) -> float:
    (wanted,) = model.texts([_texts(edit)[1]])
    return float((model.images(list(pictures(edit)[1])) @ wanted).mean())


def text_direction(model: Siglip, edit: EditFiles) -> float:
    old, new = model.texts(_texts(edit))
    before, after = (model.images(list(frames)) for frames in pictures(edit)[:2])
    moved, wanted = after - before, new - old
    return float((moved @ wanted / (np.linalg.norm(moved, axis=1) * np.linalg.norm(wanted) + 1e-6)).mean())


def frame_consistency(model: Siglip, edit: EditFiles) -> float:
    if len(seen := model.images(list(pictures(edit)[1]))) < 2:
        raise Unmeasurable("it has one frame")
    return float((seen[1:] * seen[:-1]).sum(axis=1).mean())


def _sounds(edit: EditFiles) -> tuple[Samples, Samples]:
    task, output = _aligned(edit)
    if is_silent(task.sound):
        raise Unmeasurable("the source is silent")
    return task.sound, output.track.aligned if output.track else task.sound


def speaker_similarity(model: SpeakerEncoder, edit: EditFiles) -> float:
    before, after = map(speech_only, _sounds(edit))
    if not len(before):
        raise Unmeasurable("the source has no speech")
    return float(model.embed(before) @ model.embed(after)) if len(after) else 0.0


def output_si_sdr(edit: EditFiles) -> float:
    """Against the source or, where a known stem is to go, against the rest."""
    before, after = _sounds(edit)
    stem = _aligned(edit)[0].stem
    goes = any(goal.kind == "sound" and goal.removes for goal in edit.goals)
    return si_sdr(after, before - stem if goes and stem is not None else before)


def picture_features(model: Dino, edit: EditFiles) -> tuple[Floats, Floats]:
    before, after, _ = pictures(edit)
    return model.features(before), model.features(after)


def sound_features(model: Tagger, edit: EditFiles) -> tuple[Floats, Floats]:
    before, after = _sounds(edit)
    return model.features(before), model.features(after)
