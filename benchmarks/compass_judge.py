"""How often is a judge right? Real clips get plain edits, so that every answer is known.

    python benchmarks/compass_judge.py FOLDER SPEC

Writes a Compass set with its true answers to FOLDER/set, has SPEC judge it into FOLDER/results, and prints
the agreement. Half of the outputs are edited as asked, and half are the source again.
"""

import json
import sys
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

from reasonav import compass
from reasonav.core.files import write_file
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames, sound_of
from reasonav.media.probe import probe
from reasonav.media.video import Image
from reasonav.report.pages import summary_lines

VIDEO = Path(__file__).parents[2] / "shared/media/video"
FRAMES = 50


def colourless(frame: Image) -> Image:
    return cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def reddened(frame: Image) -> Image:
    return np.where(frame[..., 2:] > frame[..., :1].astype(int) + 40, np.uint8((200, 30, 30)), frame)


def upside_down(frame: Image) -> Image:
    return frame[::-1, ::-1]


# The clip, the operation, the instruction, the edit, a question on it, and a question on what stays.
EDITS: list[tuple[str, str, str, Callable[[Image], Image], str, str]] = [
    ("hikers.mp4", "V1.1", "Make it black and white.", colourless, "in black and white", "people outdoors"),
    ("grid_bbaf2n.mpg", "V2.1", "Make the backdrop red.", reddened, "shot against a red backdrop", "a man"),
    ("cyclist_selfie_rot90.mp4", "V3.1", "Turn it upside down.", upside_down, "upside down", "a person"),
]


def write_set(root: Path) -> Path:
    """Returns the file of true answers."""
    truths = []
    for (clip, operation, instruction, edit, result, subject), done in product(EDITS, (True, False)):
        name, video = f"{Path(clip).stem}.{2 - done}", f"{Path(clip).stem}.mp4"
        frames, sound = list(islice(read_frames(VIDEO / clip, 384), FRAMES)), sound_of(probe(VIDEO / clip))
        write_video(root / "videos" / video, map(from_rgb, frames), sound)
        write_video(
            root / f"edited_videos/{name}.mp4", map(from_rgb, map(edit, frames) if done else frames), sound
        )
        items = [
            ("edit_response", "video", "Does the edited video look different from the original?", done),
            ("instruction_correctness", "video", f"Is the edited video {result}?", done),
            ("non_edit_preservation", "video", f"Does the edited video still show {subject}?", True),
            ("non_edit_preservation", "audio", "Is the sound the same as the original's?", True),
        ]
        questions = [
            {"question_id": f"Q{n}", "subdimension": kind, "modality_tag": tag, "question": text}
            for n, (kind, tag, text, _) in enumerate(items, 1)
        ]
        asked = {"category_label": "video_only", "operation": operation, "prompt_en": instruction}
        write_file(
            root / f"edit_instructions/{name}.json", json.dumps({"video": video, "instruction": asked})
        )
        write_file(root / f"checklists/{name}_checklist.json", json.dumps({"questions": questions}))
        truths.append(
            {"id": name, "answers": {f"Q{n}": "Yes" if i[3] else "No" for n, i in enumerate(items, 1)}}
        )
    write_file(root / "truth.jsonl", "".join(json.dumps(truth) + "\n" for truth in truths))
    return root / "truth.jsonl"


def main(folder: Path, spec: str) -> None:
    truth = write_set(folder / "set")
    results = compass.score(folder / "set", folder / "results", judge=spec, metrics="light", concurrency=2)
    print(*summary_lines(results), sep="\n")
    found = compass.agree(truth, folder / "results").checklist
    print(f"Right on {found.agreement.mean:.0%} of {found.agreement.n} items, kappa {found.kappa}.")
    print(f"Truth/judge: {found.counts}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
