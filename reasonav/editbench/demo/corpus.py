"""The synthetic corpus: one drawn clip with exact stems for each sub-track."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reasonav.core.errors import ReasonAVError
from reasonav.core.files import write_file
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.core.text import short_name
from reasonav.editbench.demo import synthesis
from reasonav.editbench.demo.drawing import Figure, draw, landscape, portrait
from reasonav.editbench.tracks import TRACKS
from reasonav.media.audio import Samples, write_wav
from reasonav.media.encode import from_mask, from_rgb, write_video
from reasonav.media.images import write_image
from reasonav.media.timeline import SAMPLES_PER_FRAME

FRAMES = 65
_COLOURS = ((200, 60, 50), (50, 80, 190), (130, 60, 160), (230, 140, 30))
_SENTENCES = ("she bought two red chairs on Monday", "we walked to the old bridge today")


@dataclass(frozen=True)
class ClipPlan:
    """What a clip shows and sounds like: figures at `places`, each `(x, size)`; the first is the target."""

    shape: str | None
    places: tuple[tuple[float, float], ...]
    residual: str = "hush"
    columns: dict[str, Any] = field(default_factory=dict)


_ALONE, _PAIR = ((0.5, 0.7),), ((0.28, 0.65), (0.72, 0.65))
_PERSON = {"ref_image": "refs/person.png", "ref_label": "person"}
_DOG = {"ref_image": "refs/dog.png", "ref_label": "dog"}


def _legacy(instruction: str, plan: ClipPlan, **columns: Any) -> ClipPlan:
    return ClipPlan(plan.shape, plan.places, plan.residual, {"instruction": instruction, **columns})


_SPEAKER = ClipPlan("person", _ALONE)
_EMPTY = ClipPlan(None, (), "rain")
_BARKER = ClipPlan("dog", ((0.5, 0.35),))
_PLANS = {
    "W1": ClipPlan("person", _PAIR),
    "W2": ClipPlan("dog", ((0.75, 0.2), (0.3, 0.4))),
    "W3": ClipPlan("ball", ((0.6, 0.12),)),
    "H1": ClipPlan("person", _ALONE, "voice"),
    "H2": ClipPlan("person", _ALONE, "rain"),
    "H3": ClipPlan("person", _ALONE, "bell"),
    "T1": _SPEAKER,
    "T2": _SPEAKER,
    "C1": ClipPlan("person", _PAIR[::-1], "voice"),
    "C2": ClipPlan("person", _ALONE, "rain"),
    "C3": _BARKER,
    "C4": ClipPlan("dog", ((0.25, 0.35),)),
    "C5": ClipPlan("person", ((0.5, 0.6), (0.2, 0.6), (0.8, 0.6))),
    "R1": ClipPlan("person", _ALONE, columns=_PERSON),
    "R3": ClipPlan(None, (), "rain", _DOG),
    "L1": _legacy("Add the person from the reference image to the meadow.", _EMPTY, **_PERSON),
    "L2": _legacy("Replace the person with the one in the reference image.", _SPEAKER, **_PERSON),
    "L3": _legacy(
        "Give the person on the left the reference's looks.", ClipPlan("person", _PAIR, "voice"), **_PERSON
    ),
    "L4": _legacy("Replace the dog with the one in the reference image.", _BARKER, **_DOG),
    "L5": _legacy('Change "old" to "narrow".', _SPEAKER),
    "L6": _legacy("Add the person from the reference image, singing.", _EMPTY, **_PERSON),
    "L7": _legacy("Make it snow, and hush the rain.", _EMPTY, edit_frac=(0.25, 0.75)),
    "L8": _legacy("Make the dog lie down and fall silent.", _BARKER, edit_frac=(0.5, 1)),
    "L9": _legacy("Give the speaker the reference's face.", _SPEAKER, edit_frac=(0, 1), **_PERSON),
    "L10": _legacy("Swap in the reference person.", _SPEAKER, edit_frac=(0.1, 0.9), **_PERSON),
    "L11": _legacy("Swap in the reference dog.", _BARKER, edit_frac=(0.1, 0.9), **_DOG),
}


def draw_corpus(folder: Path, runner: Runner, size: tuple[int, int] = (320, 192)) -> Path:
    """Draw the clips, and return their table. Each row is pinned, and must still pass its track's test."""
    write_image(folder / "refs/person.png", portrait(Figure("person", 0.5, 0.85, (20, 150, 140))))
    write_image(folder / "refs/dog.png", portrait(Figure("dog", 0.5, 0.5, (60, 50, 40))))
    jobs = [(folder, number, name, size) for number, name in enumerate(TRACKS) if short_name(name) in _PLANS]
    lines = []
    for _, row in runner.map(_draw_row, jobs, "Drawing"):
        if isinstance(row, Failure):
            raise ReasonAVError(f"{folder}: a clip could not be drawn: {row.message}")
        lines.append(to_json(row))
    write_file(folder / "corpus.jsonl", b"".join(lines))
    return folder / "corpus.jsonl"


def _draw_row(job: tuple[Path, int, str, tuple[int, int]]) -> dict[str, Any]:
    folder, number, track, size = job
    plan = _PLANS[short_name(track)]
    name = f"synthetic_{short_name(track)}"
    row: dict[str, Any] = {"id": name, "video": f"{name}/clip.mp4", "sub_track": track, **plan.columns}
    row |= {"license": "synthetic, drawn by reasonav", "meta": f"synthetic/{name}.json"}
    figures = [
        Figure(plan.shape or "", *place, _COLOURS[(number + i) % 4]) for i, place in enumerate(plan.places)
    ]
    backdrop = landscape(size, number)
    pictures, masks = zip(*(draw(backdrop, figures, frame) for frame in range(FRAMES)), strict=True)
    sound = _residual(plan.residual, number)
    if not figures:
        write_video(folder / row["video"], map(from_rgb, pictures), sound)
        return row | {"empty_scene": True}

    if plan.shape == "person":
        row["words"] = synthesis.timed(_SENTENCES[number % 2])
        target = synthesis.voice(len(sound), row["words"], 110 + 3 * number)
    else:
        target = synthesis.barks(len(sound), 330 + 7 * number)
    row |= {
        "mask": f"{name}/mask.mp4",
        "target_audio": f"{name}/target.wav",
        "residual_audio": f"{name}/residual.wav",
    }
    write_video(folder / row["video"], map(from_rgb, pictures), target + sound)
    write_video(folder / row["mask"], map(from_mask, masks))
    write_wav(folder / row["target_audio"], target)
    write_wav(folder / row["residual_audio"], sound)
    return row | {
        "label": plan.shape,
        "target_point": (figures[0].x, 0.9 - 0.5 * figures[0].size),
        "target_kind": "voice" if plan.shape == "person" else "sound",
        "residual_kind": "voice" if plan.residual == "voice" else "sound",
        "residual_label": "wind" if plan.residual == "hush" else plan.residual,
    }


def _residual(kind: str, number: int) -> Samples:
    length = FRAMES * SAMPLES_PER_FRAME
    if kind == "voice":
        return synthesis.voice(
            length, synthesis.timed("they left the small town last week", 0.5), 260 + number
        )
    if kind == "bell":
        return synthesis.chimes(length, 520)
    return synthesis.noise(length, 0.09 if kind == "rain" else 0.01, number)
