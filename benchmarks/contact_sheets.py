"""Pictures of a bench's samples, from which to judge whether each is true in target, wording and window.

    python -m benchmarks.contact_sheets BENCH OUT

A sample is a row: frames across the clip with the target outlined, dimmed outside the window, and then the
reference image. Below them are the clip's sound in gray and the acoustic truth in red. The sub-track and
the confidence are left off, so that they do not sway the judge.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.media.audio import frame_power, read_wav
from reasonav.media.images import read_image, write_image
from reasonav.media.video import Image, decoded, luma, to_rgb

CELL, FRAMES, ROWS = (288, 162), 5, 5
RED = np.array([255, 0, 60], np.uint8)


def row(bench: Path, sample: Annotation) -> Image:
    files = {name: bench / path for name, path in layout.media_paths(sample).items()}
    sheet = np.full((CELL[1] + 64, CELL[0] * (FRAMES + 1), 3), 255, np.uint8)
    window, count = sample.edit_window, sample.num_frames
    shown = np.linspace(0, count - 1, FRAMES).round().astype(int)
    shown[np.abs(shown - window.start_frame).argmin()] = window.start_frame
    cells = []
    for index, (frame, mask) in enumerate(zip(decoded(files["video"]), decoded(files["mask"]), strict=True)):
        if index in shown:
            picture = to_rgb(frame)
            outlines, _ = cv2.findContours(np.uint8(luma(mask) > 127), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            cv2.drawContours(picture, outlines, -1, RED.tolist(), picture.shape[1] // 150)
            cells.append(picture if window.start_frame <= index < window.end_frame else picture // 2)
    cells += [read_image(files["ref_image"])[..., :3]] if sample.has_reference else []
    for place, cell in enumerate(cells):
        sheet[36:-28, place * CELL[0] :][:, : CELL[0]] = cv2.resize(cell, CELL, interpolation=cv2.INTER_AREA)
    levels = [np.sqrt(frame_power(read_wav(files[name])[0])) for name in ("audio", "reason_audio")]
    for level, colour in zip(levels, ((160, 160, 160), RED.tolist()), strict=True):
        for index, height in enumerate(np.rint(26 * level / max(levels[0].max(), 1e-9)).astype(int)):
            left, right = (CELL[0] * FRAMES * edge // count for edge in (index, index + 1))
            sheet[len(sheet) - min(height, 28) :, left:right] = colour
    said = f' "{sample.speech.transcript}"' if sample.speech else ""
    title = f"{sample.id}: frames {window.start_frame} to {window.end_frame} of {count}{said}"
    for line, text in enumerate((title, sample.instruction)):
        cv2.putText(sheet, text, (2, 14 + 17 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))
    return sheet


def main(bench: Path, out: Path) -> None:
    samples = sorted(layout.read_annotations(bench), key=lambda sample: sample.sub_track)
    for start in range(0, len(samples), ROWS):
        write_image(
            out / f"{start // ROWS}.png", np.vstack([row(bench, s) for s in samples[start : start + ROWS]])
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
