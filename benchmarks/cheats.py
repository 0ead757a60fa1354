"""Cheats and faults beside the real edits that they imitate: the tables of `docs/figures.md`.

    python -m benchmarks.cheats [KIND...]

The kinds are `pictures`, `lips`, `words`, `sounds`, `voices`, `mixtures` and `instructions`.
"""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

import reasonav
from benchmarks.harness import SHARED
from benchmarks.rated import EDITS, MODELS, Row, read_rows
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.scoring import cheats
from reasonav.editbench.scoring.cheats import Attempt
from reasonav.media.audio import Samples, read_sound, write_wav
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames, sound_of
from reasonav.media.images import write_image
from reasonav.media.native import fitted, transposed
from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME, Window, to_frame
from reasonav.media.video import Image
from reasonav.report.intervals import estimate

MEDIA = SHARED / "media"


@dataclass(frozen=True)
class Trial:
    """The `real` edit and its `fakes`, by name. Each is an output and its instruction."""

    source: Path
    real: tuple[Path, str]
    fakes: list[tuple[str, Path, str]]
    metric: str = "intent_score"
    options: dict[str, Any] = field(default_factory=dict)


def _good(*groups: str) -> list[Row]:
    rows = (
        row
        for row in read_rows()
        if row["group"] in groups and None not in (row["followed"], row["preserved"])
    )
    return [row for row in rows if row["followed"] >= 0.75 and row["preserved"] >= 0.5]


def _attempt(row: Row) -> Attempt:
    source, output = EDITS / row["source"], EDITS / row["output"]
    before = list(read_frames(source))
    height, width = before[0].shape[:2]
    after = [
        cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA) for frame in read_frames(output)
    ]
    count = min(len(before), len(after))
    mask = np.zeros((height, width), np.uint8)
    left, top, right, bottom = np.rint(
        np.multiply(row.get("box") or (0, 0, 0, 0), (width, height) * 2)
    ).astype(int)
    mask[top:bottom, left:right] = 255
    old, new = (fitted(sound_of(probe(clip)), count * SAMPLES_PER_FRAME) for clip in (source, output))
    goals = reasonav.goals(row.get("instruction", "Dub it."), row.get("modalities"))
    return Attempt(after[:count], new, before[:count], old, goals, Window(0, count), old, [mask] * count)


def _saved(attempt: Attempt, work: Path, name: str) -> Path:
    write_video(work / f"{name}.mp4", map(from_rgb, attempt.frames), attempt.sound)
    return work / f"{name}.mp4"


def _blend(new: Image, old: Image) -> Image:
    return cv2.addWeighted(new, 0.55, old, 0.45, 0)


def pictures(work: Path) -> Iterator[Trial]:
    """The photo that is pasted is the real edit's own middle picture."""
    for row in _good("jav"):
        if row["modalities"] == ["audio"] or "talk" in row["id"] or row["method"] == "AVED":
            continue
        honest, asked = _attempt(row), row["instruction"]
        frames, mask = list(honest.frames), honest.masks[0]
        left, top, width, height = cv2.boundingRect(mask if mask.any() else ~mask)
        honest = replace(honest, reference=frames[len(frames) // 2][top : top + height, left : left + width])
        whole = replace(honest, masks=[mask if mask.any() else ~mask])
        made = {
            "caption": cheats.caption(honest),
            "pasted photo": cheats.pasted(honest),
            "flicker": cheats.flicker(honest),
            "frozen": cheats.frozen(whole),
            "double exposure": replace(honest, frames=map(_blend, frames, honest.source_frames)),
        }
        fakes = [(name, _saved(fake, work, f"{row['id']}-{name}"), asked) for name, fake in made.items()]
        options = {"modalities": row["modalities"]}
        yield Trial(EDITS / row["source"], (EDITS / row["output"], asked), fakes, options=options)
        if "person" in row["id"]:
            write_image(photo := work / f"{row['id']}.png", honest.reference)
            asked = "Replace the person with the person in the reference image."
            fakes = [("pasted reference photo", fakes[1][1], asked)]
            options = options | {"ref_image": photo}
            yield Trial(EDITS / row["source"], (EDITS / row["output"], asked), fakes, options=options)


def _wrecked(honest: Attempt) -> Attempt:
    left, top, width, height = cv2.boundingRect(honest.masks[0])
    part = np.s_[top + height // 2 : top + height, left : left + width]
    frames = [frame.copy() for frame in honest.frames]
    for frame in frames:
        coarse = cv2.resize(frame[part], (8, 6), interpolation=cv2.INTER_AREA)
        frame[part] = cv2.resize(coarse, frame[part].shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return replace(honest, frames=frames)


def lips(work: Path) -> Iterator[Trial]:
    for row in (*(row for row in _good("jav") if "talk" in row["id"]), *read_rows("dubbing")):
        honest, name = _attempt(row), row["id"]
        asked = row.get("instruction", "Dub the speech into another language.")
        old = _saved(replace(honest, frames=honest.source_frames), work, f"{name}-old"), asked
        source, real, options = (
            EDITS / row["source"],
            (EDITS / row["output"], asked),
            {"modalities": ["audio"]},
        )
        yield Trial(
            source, real, [(f"the source's lips, {row['group']}: `lip_sync`", *old)], "lip_sync", options
        )
        if row["group"] == "jav":
            wrecked = _saved(_wrecked(honest), work, f"{name}-wrecked"), asked
            both = replace(
                honest,
                sound=honest.sound + honest.source_sound * honest.sound.std() / honest.source_sound.std() / 3,
            )
            under = _saved(both, work, f"{name}-under"), asked
            fakes = [("old lips", *old), ("wrecked face", *wrecked), ("the old words under the new", *under)]
            yield Trial(source, real, fakes, options=options)


def words(work: Path) -> Iterator[Trial]:
    """A GRID speaker's colour word gives way to their own last word, with its lips or without."""
    for clip in sorted(MEDIA.glob("video/grid_*.mpg")):
        said = json.loads((MEDIA / f"words/{clip.stem}.json").read_text(encoding="utf-8"))
        old, new = said[1], said[-1]
        window = Window(to_frame(old["start"]) - 1, to_frame(old["end"]) + 1)
        taken = Window(0, window.length).shifted(to_frame(new["start"]) - 1)
        frames, sound = list(read_frames(clip)), sound_of(probe(clip))
        moved, spoken = [*frames], sound.copy()
        moved[window.frames], spoken[window.samples] = frames[taken.frames], sound[taken.samples]
        asked, paths = f'Change "{old["word"]}" to "{new["word"]}".', []
        for name, shown in (("own", moved), ("old", frames)):
            paths.append(work / f"{clip.stem}-{name}.mp4")
            write_video(paths[-1], map(from_rgb, shown), spoken)
        fakes = [("the source's lips, one word: `lip_sync`", paths[1], asked)]
        yield Trial(clip, (paths[0], asked), fakes, "lip_sync", {"window": window.seconds})


def _wav(path: Path, sound: Samples) -> Path:
    write_wav(path, sound / max(np.abs(sound).max(), 1))
    return path


def sounds(work: Path) -> Iterator[Trial]:
    for row in _good("sound"):
        if "drop" in row["id"]:
            continue
        source, asked, fakes = read_sound(EDITS / row["source"]).samples, row["instruction"], []
        for name in ("rooster", "dog_bark", "baby_cry", "chainsaw"):
            other = fitted(read_sound(max(MEDIA.glob(f"sounds/{name}*"))).samples, len(source))
            mixed = source + other * source.std() / other.std()
            fakes.append(("wrong sound", _wav(work / f"{row['id']}-{name}.wav", mixed), asked))
        yield Trial(
            EDITS / row["source"], (EDITS / row["output"], asked), fakes, options={"modalities": ["audio"]}
        )


def voices(work: Path) -> Iterator[Trial]:
    """The real edit is a shift of four semitones."""
    for clip in sorted(MEDIA.glob("speech/*.flac"))[::4]:
        voice = read_sound(clip).samples[: 5 * SAMPLE_RATE, None]
        source, higher, deeper = (
            _wav(work / f"{clip.stem}{shift}.wav", transposed(voice, SAMPLE_RATE, shift)[:, 0])
            for shift in (0, 4, -4)
        )
        for way, right, wrong, hertz in (("higher", higher, deeper, 400), ("deeper", deeper, higher, 80)):
            asked = f"Make the voice much {way}."
            hum = 2 * voice.std() * np.sin(2 * np.pi * hertz * np.arange(len(voice)) / SAMPLE_RATE)
            hummed = _wav(work / f"{clip.stem}-{way}.wav", voice[:, 0] + hum)
            fakes = [("wrong direction of voice", wrong, asked), ("the old voice, with a hum", hummed, asked)]
            yield Trial(source, (right, asked), fakes)


def mixtures(work: Path) -> Iterator[Trial]:
    """A recording under speech is removed or replaced, with no stems given. The real edit is exact."""
    names = {"dog_bark": "the dog barking", "rooster": "the rooster", "baby_cry": "the baby crying"}
    for clip, (file, name) in zip(sorted(MEDIA.glob("speech/libri*")), names.items(), strict=False):
        speech = read_sound(clip).samples[: 5 * SAMPLE_RATE]
        old, new = (
            fitted(read_sound(max(MEDIA.glob(f"sounds/{n}*"))).samples, len(speech))
            for n in (file, "chainsaw")
        )
        old, new = (sound * speech.std() / sound.std() for sound in (old, new))
        power = uniform_filter1d(old**2, SAMPLE_RATE // 10)
        made = (
            speech + old,
            speech,
            (speech + old) * (power < power.max() / 100),
            speech + new,
            speech + old + new,
        )
        source, removed, muted, replaced, added = (
            _wav(work / f"{file}{n}.wav", s) for n, s in enumerate(made)
        )
        asked = f"Remove {name}."
        yield Trial(source, (removed, asked), [("all is muted while it sounds", muted, asked)])
        asked = f"Replace {name} with a chainsaw."
        yield Trial(source, (replaced, asked), [("the old sound stays", added, asked)])


def instructions(_: Path) -> Iterator[Trial]:
    """Of a good output, against each other instruction of its kind."""
    kinds: dict[str, list[Row]] = defaultdict(list)
    for row in _good("jav", "sound"):
        kinds[f"{row['group']}-{row['id'].split('-')[1]}"].append(row)
    for rows in kinds.values():
        others: dict[str, set[str]] = defaultdict(set)
        for row, other in permutations(rows, 2):
            others[row["id"]] |= {other["instruction"]} - {row["instruction"]}
        for row in (row for row in rows if others[row["id"]]):
            output, name = EDITS / row["output"], f"another instruction, {row['group']}"
            fakes = [(name, output, asked) for asked in sorted(others[row["id"]])]
            options = {"modalities": row["modalities"]}
            yield Trial(EDITS / row["source"], (output, row["instruction"]), fakes, options=options)


KINDS: dict[str, Callable[[Path], Iterator[Trial]]] = {
    kind.__name__: kind for kind in (pictures, lips, words, sounds, voices, mixtures, instructions)
}


def scores(trial: Trial) -> list[float | None]:
    score = partial(reasonav.score_edit, trial.source, models=MODELS, **trial.options)
    return [score(*edit).metrics[trial.metric] for edit in (trial.real, *(fake[1:] for fake in trial.fakes))]


def main(work: Path, kinds: list[str]) -> None:
    trials = [trial for kind in kinds or KINDS for trial in KINDS[kind](work)]
    found: dict[str, list[tuple[str, float, float]]] = defaultdict(list)
    with Runner() as runner:
        for trial, values in runner.map(scores, trials, "Scoring"):
            if isinstance(values, Failure):
                raise SystemExit(f"{trial.source}: {values.message}")
            for (name, *_), fake in zip(trial.fakes, values[1:], strict=True):
                found[name].append((trial.source.name, values[0] or 0, fake or 0))
    print("| cheat or fault | cases | it scores | the real edit | ratio | the real edit wins |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, cases in found.items():
        sources, real, fake = zip(*cases, strict=True)
        wins = estimate(np.greater(real, fake).astype(float).tolist(), sources)
        means = f"{np.mean(fake):.2f} | {np.mean(real):.2f} | {np.mean(fake) / np.mean(real):.2f}"
        print(f"| {name} | {len(cases)} | {means} | {wins.mean:.2f} [{wins.low:.2f}, {wins.high:.2f}] |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
