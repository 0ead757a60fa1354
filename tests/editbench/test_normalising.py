"""Whatever PyAV decodes comes out upright, in true colour, and with everything in step."""

import json
from fractions import Fraction

import cv2
import numpy as np
import pytest

import reasonav
from reasonav.editbench.annotation import read_annotation
from reasonav.media.audio import frame_power, read_sound, read_wav
from reasonav.media.images import write_image
from reasonav.media.probe import probe
from reasonav.media.video import decoded, luma, to_rgb
from tests.support.clips import BACKDROP, SQUARE, picture, write_clip, write_stem
from tests.support.paths import write_lines

VARIABLE = np.r_[np.arange(0, 0.5, 1 / 60), 0.5, np.arange(1, 3.4, 1 / 12)]
CASES = {
    "plain": (".mp4", {}),
    "turned_90": (".mp4", {"turns": 1}),
    "turned_180": (".mp4", {"turns": 2}),
    "turned_270": (".mov", {"turns": 3}),
    "mirrored": (".mp4", {"mirrored": True}),
    "wide_pixels": (".mp4", {"pixel_aspect": Fraction(4, 3)}),
    "wide_pixels_mkv": (".mkv", {"pixel_aspect": 2}),
    "ntsc": (".mp4", {"fps": 30000 / 1001, "rate": 44100}),
    "slow": (".mp4", {"fps": 10}),
    "fast": (".mkv", {"fps": 60}),
    "variable": (".mp4", {"times": VARIABLE}),
    "late_sound": (".mp4", {"audio_start": 0.4}),
    "late_sound_mkv": (".mkv", {"audio_start": 0.4, "audio_codec": "flac"}),
    "late_picture": (".mp4", {"video_start": 0.4}),
    "transport_stream": (".ts", {}),
    "avi": (".avi", {"codec": "mpeg4", "audio_codec": "pcm_s16le"}),
    "wmv": (".wmv", {"codec": "wmv2", "audio_codec": "mp2"}),
    "webm": (".webm", {"codec": "libvpx-vp9", "audio_codec": "libopus"}),
    "full_range": (".mp4", {"full_range": True}),
    "bt709": (".mp4", {"matrix": "ITU709"}),
    "ten_bits": (".mkv", {"pix_fmt": "yuv422p10le", "matrix": "ITU709"}),
    "rgb": (".mov", {"codec": "png", "pix_fmt": "rgb24", "full_range": True}),
    "surround": (".mkv", {"layout": "7.1", "audio_codec": "flac"}),
    "several_streams": (".mkv", {"decoys": True}),
    "long": (".mp4", {"seconds": 14, "flash": 11.0, "rate": 44100, "fps": 30}),
    "long_mkv": (".mkv", {"seconds": 14, "flash": 11.0, "rate": 44100, "fps": 30}),
}


def build_one(folder, **row):
    row = {"id": "x", "sub_track": "L2_region_human_swap", "instruction": "Swap.", **row}
    report = reasonav.build(write_lines(folder / "corpus.jsonl", [row]), folder / "bench", workers=0)
    assert report.rejected == ()
    return folder / "bench"


def first(flags):
    return int(np.argmax(flags))


def in_step(bench):
    """The frame at which the square, its mask, the beep in the WAV and the beep in the MP4 each start."""
    frames = np.stack([to_rgb(frame) for frame in decoded(bench / "videos/x.mp4")])
    masks = np.stack([luma(frame) > 127 for frame in decoded(bench / "masks/x.mp4")])
    assert np.abs(frames[-1].astype(int) - picture((128, 64), True)).mean() < 4
    assert np.abs(frames[-1, 20, 40].astype(int) - SQUARE).max() <= 6
    assert np.abs(frames[-1, 50, 100].astype(int) - BACKDROP).max() <= 6
    assert (masks[-1] != (picture((128, 64), True)[..., 0] > 127)).mean() < 0.01
    sounds = read_wav(bench / "audios/x.wav")[0], read_sound(bench / "videos/x.mp4").samples
    return (
        first(frames[:, 20, 40, 0] > 127),
        first(masks.any(axis=(1, 2))),
        *(first(frame_power(s) > 0.03) for s in sounds),
    )


@pytest.mark.parametrize("case", CASES)
def test_picture_sound_mask_and_stems_stay_in_step(case, tmp_path):
    suffix, options = CASES[case]
    write_clip(tmp_path / f"clip{suffix}", **options)
    timing = {name: options[name] for name in ("seconds", "flash") if name in options}
    shift = options.get("video_start", 0)
    mask = {name: options[name] for name in ("times", "fps") if name in options}
    write_clip(tmp_path / "mask.mp4", as_mask=True, **mask, **{"flash": 1.0 - shift, **timing})
    write_stem(tmp_path / "target.flac", start=options.get("audio_start", 0), **timing)
    bench = build_one(tmp_path, video=f"clip{suffix}", mask="mask.mp4", target_audio="target.flac")

    annotation = read_annotation(bench / "annotations/x.json")
    assert (annotation.width, annotation.height) == (128, 64)
    square, region, wav, aac = in_step(bench)
    assert square == region == annotation.anchor_frame > 0
    assert abs(wav - square) <= (1 if case in ("ntsc", "transport_stream") else 0)
    assert aac == wav
    window = annotation.edit_window.samples
    source, truth = (read_wav(bench / f"{name}/x.wav")[0][window] for name in ("audios", "reason_audio"))
    assert np.square(source - truth).sum() < 0.02 * np.square(source).sum()
    assert reasonav.validate(bench, deep=True, workers=0) == []


def test_a_long_source_is_cut_without_its_tags_or_its_disk(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", seconds=40, flash=37.0)
    write_clip(tmp_path / "mask.mp4", seconds=40, flash=37.0, as_mask=True)
    assert b"loci" in clip.read_bytes()
    bench = build_one(tmp_path, video=str(clip), mask="mask.mp4")
    origin = json.loads((bench / "raw/x/origin.json").read_text())
    assert origin["span"] == {"start_frame": 879, "end_frame": 1000}
    assert [file["source"] for file in origin["files"]] == ["clip.mp4", "mask.mp4"]
    assert (bench / "raw/x/video.mp4").stat().st_size < clip.stat().st_size / 4
    for path in bench.rglob("*.*"):
        assert not path.is_file() or not any(s in path.read_bytes() for s in (b"loci", bytes(tmp_path)))


@pytest.mark.parametrize("seconds", [3.4, 14])
def test_a_folder_of_pngs_follows_the_videos_own_pictures(tmp_path, seconds):
    times = np.arange(0, seconds, 1 / 30)
    write_clip(tmp_path / "clip.mp4", fps=30, seconds=seconds, flash=seconds - 2.4)
    for index, time in enumerate(times):
        small = cv2.resize(picture((128, 64), time >= seconds - 2.4 - 1e-6), (64, 32))
        write_image(tmp_path / f"mask/frame{index}.png", (small[..., 0] > 127).astype(np.uint8))
    assert len(set(in_step(build_one(tmp_path, video="clip.mp4", mask="mask")))) == 1


def test_a_mask_stored_like_its_turned_video_is_turned_with_it(tmp_path):
    write_clip(tmp_path / "clip.mp4", turns=1)
    for index in range(85):
        stored = np.rot90(picture((128, 64), index >= 25)[..., 0] > 127, -1)
        write_image(tmp_path / f"mask/{index:05d}.png", stored * np.uint8(255))
    assert len(set(in_step(build_one(tmp_path, video="clip.mp4", mask="mask")))) == 1


def test_stems_that_start_with_the_picture_are_recognised(tmp_path):
    write_clip(tmp_path / "clip.mp4", audio_start=0.4)
    write_stem(tmp_path / "target.wav")
    bench = build_one(tmp_path, video="clip.mp4", target_audio="target.wav")
    source, truth = (read_wav(bench / f"{name}/x.wav")[0] for name in ("audios", "reason_audio"))
    assert np.square(source - truth).sum() < 0.02 * np.square(source).sum()


def test_a_large_picture_is_shrunk_and_cropped_but_never_stretched(tmp_path):
    write_clip(tmp_path / "clip.mp4", size=(1600, 250), seconds=2, flash=0, fps=5)
    frame = to_rgb(next(decoded(build_one(tmp_path, video="clip.mp4") / "videos/x.mp4")))
    assert frame.shape == (192, 1280, 3)
    assert cv2.boundingRect((frame[..., 0] > 145).astype(np.uint8)) == pytest.approx(
        (160, 21, 480, 75), abs=1
    )


def test_wide_pixels_are_found_where_only_the_stream_says_so(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", pixel_aspect=2)
    clip.write_bytes(clip.read_bytes().replace(b"pasp", b"free"))  # the header's box for it
    assert probe(clip).display_size == (128, 64)
