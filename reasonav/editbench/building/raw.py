"""Keeping a sample's ingredients in `raw/{id}/`: whole where they are short, else the span with a margin."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench.bench.origin import Origin, RawFile
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.ingredients import Ingredients, open_row
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.tracks import TRACKS
from reasonav.media.align import locate
from reasonav.media.audio import Sound, read_sound
from reasonav.media.images import read_image, write_image
from reasonav.media.probe import VideoInfo
from reasonav.media.remux import Copy, copy_streams
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window

WHOLE_SECONDS = 10
MARGIN_FRAMES = FPS


def keep_raw(
    row: CorpusRow,
    base: Path,
    encoding: str | None,
    sub_track: str,
    span: Window,
    settings: Settings,
    folder: Path,
) -> Origin:
    """Copy the row's ingredients into `folder`, and say where each came from."""
    ingredients = open_row(row, base, settings.thresholds, encoding)
    shown = row.portable(base)
    kept = Window(max(span.start_frame - MARGIN_FRAMES, 0), span.end_frame + MARGIN_FRAMES)
    paths = row.files(base)
    if row.ref_source_id and not (TRACKS[sub_track].needs_reference or row.instruction):
        # Otherwise the release would hold footage that its exclusion list does not name.
        paths.pop("ref_image", None)
    files = tuple(
        replace(file, source=source if isinstance(source := getattr(shown, file.role), str) else None)
        for file in _copies(ingredients, paths, kept, folder)
    )
    return Origin(
        sub_track=sub_track,
        span=span,
        paired_mask=ingredients.paired_mask,
        files=files,
        row=stored_row(row, base),
        settings=settings,
    )


def stored_row(row: CorpusRow, base: Path) -> CorpusRow:
    """The row as `origin.json` stores it. Words that stand in the row go to a file of their own."""
    shown = row.portable(base)
    return shown if isinstance(shown.words, str) else replace(shown, words=None)


def _copies(
    ingredients: Ingredients, paths: dict[str, Path], kept: Window, folder: Path
) -> Iterator[RawFile]:
    video, copy = _video(ingredients.video, "video", ("video", "audio"), kept.seconds, folder)
    near = None if copy.audio_start is None else copy.audio_start - ingredients.video.start
    yield replace(video, sound_start=_place(copy.path, ingredients.mix, near)[0])
    if ingredients.mask is not None:
        yield _mask(ingredients, kept, folder)
    for role, stem in ingredients.stems.items():
        yield _stem(paths[role], role, stem, kept, folder)
    start, end = kept.seconds
    if words := [word for word in ingredients.words if start < word.end and word.start < end]:
        write_file(folder / "words.json", to_json(words))
        yield RawFile(role="words", file="words.json", source=None, start=words[0].start, end=words[-1].end)
    if ingredients.identities:
        write_file(folder / "instances.json", to_json(ingredients.identities))
        yield RawFile(role="instances", file="instances.json", source=None)
    if "ref_image" in paths:
        # The same pixels, upright, and without a photograph's tags.
        write_image(folder / "ref_image.png", read_image(paths["ref_image"]))
        yield RawFile(role="ref_image", file="ref_image.png", source=None)


def _video(
    info: VideoInfo, role: str, kinds: tuple[str, ...], seconds: tuple[float, float], folder: Path
) -> tuple[RawFile, Copy]:
    whole = info.duration <= WHOLE_SECONDS
    part = None if whole else (info.start + seconds[0], info.start + seconds[1])
    copy = copy_streams(info.path, folder / role, kinds, part)
    first = (
        0 if copy.video_start is None else int(np.abs(info.start + info.times - copy.video_start).argmin())
    )
    end = info.duration if whole else min(seconds[1], info.duration)
    start = round(float(info.times[first]), 6)
    file = RawFile(
        role=role, file=copy.path.name, source=None, start=start, end=round(end, 6), first_picture=first
    )
    return file, copy


def _mask(ingredients: Ingredients, kept: Window, folder: Path) -> RawFile:
    assert ingredients.mask is not None
    mask = ingredients.mask
    first, last = ingredients.mask_indices(kept)[[0, -1]].tolist()
    if isinstance(stored := mask.stored, VideoInfo) and not mask.reading:
        return _video(stored, "mask", ("video",), (stored.times[first], stored.times[last]), folder)[0]
    if ingredients.video.duration <= WHOLE_SECONDS:
        first = 0
        last = min(len(mask), len(ingredients.video.times)) - 1
    for index, picture in enumerate(mask.plain_pictures(np.arange(first, last + 1)), first):
        write_image(folder / "mask" / f"{index:06d}.png", picture)
    start, end = ingredients.video.times[[first, last]].round(6).tolist()
    return RawFile(role="mask", file="mask", source=None, start=start, end=end, first_picture=first)


def _stem(path: Path, role: str, stem: Sound, kept: Window, folder: Path) -> RawFile:
    part = None
    clock = 0.0
    if len(stem.samples) > WHOLE_SECONDS * SAMPLE_RATE:
        clock = read_sound(path).start - stem.start
        part = (kept.seconds[0] + clock, kept.seconds[1] + clock)
    copy = copy_streams(path, folder / role, ("audio",), part)
    start, end = _place(copy.path, stem, None if copy.audio_start is None else copy.audio_start - clock)
    return RawFile(role=role, file=copy.path.name, source=None, start=start, end=end)


def _place(copy: Path, source: Sound, near: float | None) -> tuple[float, float]:
    """When the copy's sound starts and ends on the clip's clock."""
    samples = read_sound(copy).samples
    start = locate(samples, source, source.start if near is None else near)
    return round(start, 8), round(start + len(samples) / SAMPLE_RATE, 8)
