"""A mask as other tools save it gives the sample that the plain one gives, or a refusal with its cause."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

import reasonav
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.video import decoded, luma
from tests.support.editors import save
from tests.support.paths import tree, write_lines

TIME, ROW, COLUMN = np.ogrid[:65, :96, :160]
DISTANCE = np.hypot(COLUMN - 25 - 1.2 * TIME, ROW - 48)
DISC, PATCH = DISTANCE < 16, np.broadcast_to((ROW < 30) & (COLUMN > 125), DISTANCE.shape)
LEFT = DISC & (COLUMN < 25 + 1.2 * TIME)
SOFT = 1 / (1 + np.exp((DISTANCE - 16) / 2))
WALL = np.random.default_rng(0).integers(60, 200, (12, 20, 3)).repeat(8, 0).repeat(8, 1)
FOOTAGE = np.where(DISC[..., None], (220, 170, 60), WALL).astype(np.uint8)
VOC = [0, 0, 0, 128, 0, 0, 0, 128, 0, *[0, 0, 128] * 252, 224, 224, 192]


def paint(inside, outside):
    return np.where(DISC[..., None], inside, outside).astype(np.uint8)


def folder(pictures, first=0, palette=None):
    def write(at):
        (at / "mask").mkdir()
        for number, picture in enumerate(np.uint8(pictures), first):
            image = Image.fromarray(picture)
            if palette:
                image.putpalette(palette)
            image.save(at / f"mask/clip7_{number:05d}.png")
        return "mask"

    return write


def video(pictures, fps=25):
    return lambda at: save(at / "mask.mp4", pictures, None, fps=fps, retimed=True, crf=18).name


def array(values):
    return lambda at: np.save(at / "mask.npy", values) or "mask.npy"


def run_lengths(arrange):
    def write(at):
        runs = [coco.encode(np.asfortranarray(frame, np.uint8)) for frame in DISC]
        return write_lines(
            at / "mask.json", [arrange([run | {"counts": run["counts"].decode()} for run in runs])]
        ).name

    return write


def as_coco(runs):
    notes = [{"image_id": n, "segmentation": run} for n, run in enumerate(runs)]
    return {"images": [{"id": n} for n in reversed(range(65))], "annotations": notes}


READ = {
    "labels": folder(DISC * 1 + LEFT),
    "numbered from 1": folder(DISC * 255, first=1),
    "cut from a longer clip": folder(DISC * 255, first=400),
    "almost black and white": folder(np.where(DISC, 253, 2)),
    "probabilities": folder(2 + 251 * SOFT),
    "soft alpha": folder(np.concatenate([FOOTAGE, 255 * SOFT[..., None]], axis=3)),
    "a colour map": folder(paint((253, 231, 37), (68, 1, 84))),
    "palette with void": folder(DISC * 1 + LEFT + PATCH * 255, palette=VOC),
    "gray with void": folder(DISC * 1 + PATCH * 255),
    "RGB with void": folder(np.reshape(VOC, (-1, 3))[DISC * 1 + PATCH * 255]),
    "palette of 255 alone": folder(DISC * 255, palette=VOC),
    "red video": video(paint((128, 0, 0), 0)),
    "blue video": video(paint((0, 0, 255), 0)),
    "dim video": video(paint((90, 90, 90), 0)),
    "booleans": array(DISC),
    "logits by object": array(np.stack([16 - DISTANCE, 0 * DISTANCE - 5], axis=1)),
    "probabilities as floats": array(SOFT[..., None].astype(np.float16)),
    "run lengths": run_lengths(list),
    "COCO": run_lengths(as_coco),
    "YouTube-VIS": run_lengths(lambda runs: {"annotations": [{"video_id": 1, "segmentations": runs}]}),
}
REFUSED = {
    "start at number 12": folder(DISC[12:] * 255, first=12),
    "has 5 pictures a second": video(paint((255,) * 3, 0)[::5], fps=5),
    "has 30 pictures a second": video(paint((255,) * 3, 0)[:-1], fps=30),
    "an overlay": video(FOOTAGE),
    "looks like a picture": folder(FOOTAGE),
    "one plain background": folder([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in FOOTAGE]),
    "holds one mask": array(DISC[0]),
    "cannot be read as an array": array(np.array([{"a": 1}])),
    "no COCO run-length masks": run_lengths(lambda runs: [[[1, 2, 3, 4, 5, 6]]]),
}


def build(at, write, footage=FOOTAGE):
    write_video(at / "clip.mp4", map(from_rgb, footage), np.float32(np.sin(np.arange(65 * 640)) / 9))
    row = {"id": "x", "video": "clip.mp4", "mask": write(at), "sub_track": "L2_region_human_swap"}
    row |= {"instruction": "Replace it.", "ref_image": "ref.png", "label": "ball"}
    Image.fromarray(FOOTAGE[0]).save(at / "ref.png")
    reasonav.build(write_lines(at / "corpus.jsonl", [row]), at / "bench", workers=0)
    return at / "bench"


@pytest.mark.parametrize("form", READ)
def test_it_is_read_as_the_disc_and_derived_again_from_raw(tmp_path, form):
    bench = build(tmp_path, READ[form])
    found = np.array([luma(frame) > 127 for frame in decoded(bench / "masks/x.mp4")])
    assert ((found & DISC).sum(axis=(1, 2)) / (found | DISC).sum(axis=(1, 2))).min() > 0.9
    assert len(json.loads((bench / "annotations/x.json").read_text())["instances"]) == 1
    before = tree(bench)
    assert reasonav.rederive(bench, workers=0).changed == () and tree(bench) == before


@pytest.mark.parametrize("cause", REFUSED)
def test_it_is_refused_with_the_cause(tmp_path, cause):
    with pytest.raises(reasonav.ReasonAVError, match=f"mask.*{cause}"):
        build(tmp_path, REFUSED[cause])


@pytest.mark.parametrize("frozen", [True, False])
def test_a_frozen_clip_is_noted(tmp_path, frozen):
    bench = build(tmp_path, folder(DISC * 255), FOOTAGE[:1].repeat(65, axis=0) if frozen else FOOTAGE)
    assert ("frozen throughout in x" in (bench / "build_report.json").read_text()) == frozen
