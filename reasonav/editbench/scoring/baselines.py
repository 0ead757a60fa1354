"""Reference methods, which read the ground truth. They show what each metric rewards and what it does not."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import scipy

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.files import StrPath, temporary_folder, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import seeded
from reasonav.core.output import output_folder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.core.text import read_text, suggestion
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.samples import Sample, read_samples
from reasonav.editbench.goals import goals_of
from reasonav.editbench.scoring.cheats import CHEATS, Attempt
from reasonav.editbench.scoring.filters import FILTERS, Filter
from reasonav.editbench.scoring.task import read_masks
from reasonav.media.audio import Samples, frame_power, read_wav, write_wav
from reasonav.media.encode import Encoder, from_planes, from_rgb, write_video
from reasonav.media.images import read_image, write_image
from reasonav.media.reduced import planes
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME, Window, longest_run
from reasonav.media.video import Frame, Image, decoded, to_rgb
from reasonav.metrics.change import window_flags
from reasonav.metrics.scales import Flags

_NOTE, _ABOUT = "baseline.txt", "The reference method {}, which reads the ground truth.\n"
_ENCODER = Encoder("ultrafast", 20)
# Every level moves by 80, and stays in range.
_OTHER_LEVEL = np.array([level + 80 if level < 128 else level - 80 for level in range(256)], np.uint8)
_MAGENTA = (106, 202, 222)


@dataclass(frozen=True)
class _Edit:
    """Repaint `region(mask)` in the frames `when`, and replace `source` there with a tone."""

    when: Flags
    region: Callable[[Image], Image]
    source: Samples
    picture: bool
    sound: bool
    noise: bool = False
    flat: bool = False
    filter: Filter | None = None
    """Applied to the whole clip, in place of all the above."""


def _window(a: Annotation) -> Flags:
    return window_flags(a.edit_window.bounds, a.num_frames)


def _oracle(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    return _Edit(_window(a), lambda mask: mask, truth, "video" in a.modalities, "audio" in a.modalities)


def _copy(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    return _Edit(np.zeros(a.num_frames, bool), np.zeros_like, mix, picture=False, sound=False)


def _wreck(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    return _Edit(
        np.ones(a.num_frames, bool),
        lambda mask: np.full_like(mask, 255),
        mix,
        picture=True,
        sound=True,
        noise=True,
    )


def _wrong_region(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    def elsewhere(mask: Image) -> Image:
        moved = np.roll(mask, a.width // 2, axis=1) if mask.any() else _middle(a)
        return moved & ~cv2.dilate(mask, np.ones((3, a.width // 12), np.uint8))

    edit = _oracle(a, mix, truth)
    return edit if a.visual_reasoning_kind == "unavailable" else replace(edit, region=elsewhere, picture=True)


def _wrong_source(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    edit = _oracle(a, mix, truth)
    return edit if a.acoustic_reasoning_kind == "mixture" else replace(edit, source=mix - truth, sound=True)


def _wrong_time(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    """Edits outside the window, and only a fifth of it, which still shows the right region and source."""
    when = ~_window(a)
    window = a.edit_window
    length = max(window.length // 5, 2)
    start = int(np.convolve(frame_power(truth)[window.frames], np.ones(length), "valid").argmax())
    when[Window(start, start + length).shifted(window.start_frame).frames] = True
    return replace(_whole_clip(a, mix, truth), when=when)


def _whole_clip(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    """Outside the window there is no stem, so all of the sound stands in for it."""
    source = np.where(np.repeat(~_window(a), SAMPLES_PER_FRAME) & truth.any(), mix, truth)
    return replace(_oracle(a, mix, truth), when=np.ones(a.num_frames, bool), source=source)


def _paint(a: Annotation, mix: Samples, truth: Samples) -> _Edit:
    """Paints the region. If the sound is to change too, it has the oracle's tone."""
    return replace(_oracle(a, mix, truth), flat=True, sound=len(a.modalities) == 2)


def _blind(a: Annotation, mix: Samples, truth: Samples, family: str | None = None) -> _Edit:
    chosen = FILTERS[family or seeded("blind", a.id).choice(list(FILTERS))]
    return replace(_wreck(a, mix, truth), filter=chosen)


METHODS: dict[str, Callable[[Annotation, Samples, Samples], _Edit]] = {
    "oracle": _oracle,
    "copy": _copy,
    "wreck": _wreck,
    "wrong-region": _wrong_region,
    "wrong-source": _wrong_source,
    "wrong-time": _wrong_time,
    "whole-clip": _whole_clip,
    "paint": _paint,
    "blind": _blind,
}
_ALL_METHODS: dict[str, Callable[[Annotation, Samples, Samples], _Edit]] = {
    **METHODS,
    **dict.fromkeys(CHEATS, _oracle),
    **{f"blind-{family}": partial(_blind, family=family) for family in FILTERS},
}


def baseline(bench: StrPath, method: str, predictions: StrPath, *, workers: int | None = None) -> int:
    """Write a reference method's predictions.

    Args:
        bench: a bench or a release.
        method: `oracle`, `copy`, `wreck`, `blind`, `paint`, `whole-clip`, `wrong-region`, `wrong-source` or
            `wrong-time`; or a cheat: `caption`, `pasted`, `flicker`, `frozen`, `old-lips`, `wrong-sound` or
            `wrong-way`.
        predictions: the folder to write.
        workers: processes; by default, one for each core. With 0, the work runs in this process.

    Returns:
        The number of samples.

    Examples:
        >>> reasonav.baseline("demo/bench", "copy", "copies", workers=0)
        26
    """
    if method not in _ALL_METHODS:
        raise InputError(
            f"{method!r} is not one of {', '.join(_ALL_METHODS)}{suggestion(method, _ALL_METHODS)}"
        )
    samples = read_samples(Path(bench))
    kind = FolderKind.BASELINE

    def adopt(folder: Path) -> dict[str, list[str]]:
        ids = [path.stem for path in layout.annotation_files(folder)]
        parts = {layout.annotation_path(name): _paths(name) for name in ids} | {_NOTE: [_NOTE]}
        is_ours = (folder / _NOTE).is_file() and _ABOUT.startswith(
            " ".join(read_text(folder / _NOTE).split()[:3])
        )
        return parts if is_ours else {}

    names = [_NOTE, *{Path(path).parts[0] for path in _paths("")}]
    with output_folder(predictions, kind, names, [bench], adopt=adopt) as out, Runner(workers) as runner:
        out.write(_NOTE, {_NOTE: _ABOUT.format(method)})
        work = partial(_predict, method=method, scratch=out.scratch)
        for sample, staged in runner.map(work, samples, f"Editing as {method}"):
            if isinstance(staged, Failure):
                raise ReasonAVError(f"{bench}: sample {sample.annotation.id}: {staged.message}")
            out.put(layout.annotation_path(sample.annotation.id), staged)
    return len(samples)


def _middle(a: Annotation) -> Image:
    region = np.zeros((a.height, a.width), np.uint8)
    return cv2.rectangle(region, (a.width // 3, a.height // 3, a.width // 3, a.height // 3), 255, -1)


def _paths(name: str) -> list[str]:
    media = (layout.MEDIA[part].format(name) for part in ("video", "reason_visual_mask", "reason_audio"))
    return [*media, layout.annotation_path(name)]


def _predict(sample: Sample, method: str, scratch: Path) -> Path:
    a = sample.annotation
    staged = Path(tempfile.mkdtemp(dir=scratch))
    video, region, source, window = (staged / path for path in _paths(a.id))
    mix, truth = (read_wav(sample.files[name].read())[0] for name in ("audio", "reason_audio"))
    edit = _ALL_METHODS[method](a, mix, truth)
    with temporary_folder() as copies:
        masks = [_middle(a)] * a.num_frames
        if "mask" in sample.files:
            masks = list(read_masks(sample.files["mask"].on_disk(copies)))
        clip = sample.files["video"].on_disk(copies)
        frames = _pictures(decoded(clip), masks, edit)
        sound = _sound(a, mix, edit)
        if method in CHEATS:
            photo = read_image(sample.files["ref_image"].read()) if "ref_image" in sample.files else None
            sources = map(to_rgb, decoded(clip))
            honest = Attempt(
                map(to_rgb, frames), sound, sources, mix, goals_of(a), a.edit_window, truth, masks, photo
            )
            cheat = CHEATS[method](honest)
            frames = map(from_rgb, cheat.frames)
            sound = cheat.sound
        write_video(video, frames, sound, _ENCODER)
    write_image(region, edit.region(masks[a.anchor_frame]))
    write_wav(source, edit.source * np.repeat(edit.when, SAMPLES_PER_FRAME))
    write_file(window, to_json({"edit_window": longest_run(edit.when)}))
    return staged


def _pictures(frames: Iterable[Frame], masks: list[Image], edit: _Edit) -> Iterator[Frame]:
    rng = np.random.default_rng(0)
    for index, (frame, mask, now) in enumerate(zip(frames, masks, edit.when, strict=True)):
        if edit.filter:
            if index % edit.filter.hold == 0:
                held = edit.filter.picture(planes(frame), rng)
            yield from_planes(held, frame.colorspace)
        elif now and edit.picture:
            region = edit.region(mask)
            painted = (
                _painted(*pair, region, edit, rng) for pair in zip(planes(frame), _MAGENTA, strict=True)
            )
            yield from_planes(painted, frame.colorspace)
        else:
            yield frame


def _painted(plane: Image, level: int, region: Image, edit: _Edit, rng: np.random.Generator) -> Image:
    size = plane.shape[::-1]
    if edit.noise:
        new = cv2.resize(rng.integers(16, 236, (9, 16), np.uint8), size)
    else:
        new = np.full_like(plane, level) if edit.flat else cv2.LUT(plane, _OTHER_LEVEL)
    return cv2.copyTo(new, cv2.resize(region, size, interpolation=cv2.INTER_NEAREST), plane.copy())


def _sound(a: Annotation, mix: Samples, edit: _Edit) -> Samples:
    if not edit.sound:
        return mix
    if edit.filter:
        return edit.filter.sound(mix).astype(np.float32)
    if edit.noise:
        return np.random.default_rng(0).normal(0, 0.1, len(mix)).astype(np.float32)
    # The tone follows the loudness of what it replaces or, if it is added, of the clip.
    level = np.repeat(np.sqrt(frame_power(edit.source if edit.source.any() else mix)), SAMPLES_PER_FRAME)
    phase = 2 * np.pi * np.arange(len(mix)) / SAMPLE_RATE
    level = scipy.ndimage.uniform_filter1d(
        level * np.repeat(edit.when, SAMPLES_PER_FRAME), SAMPLES_PER_FRAME // 4
    )  # no clicks
    tone = level * sum(np.sin(pitch * phase) for pitch in (660, 1320, 1980, 2640))
    if a.operation.startswith("remove"):
        tone = np.zeros_like(tone)
    # Where all of the sound would be the target, the tone is added, as an edit must leave something.
    everything = a.acoustic_reasoning_kind == "mixture" and a.edit_window.length == a.num_frames
    gone = 0 if everything else edit.source * np.repeat(edit.when, SAMPLES_PER_FRAME)
    return (mix + 0.7 * tone - gone).astype(np.float32)
