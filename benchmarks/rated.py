"""The rated outputs in `../shared/edits`, and their scores by both routes: one pair, and a bench."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import reasonav
from benchmarks.harness import SHARED, ffmpeg, run
from reasonav.media.audio import read_sound, write_wav
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.probe import VideoInfo, probe

EDITS = SHARED / "edits"
MODELS = f"sound={SHARED / 'models/yamnet.tflite'}"
Row = dict[str, Any]
_HISS = "-f lavfi -i anoisesrc=a=0.01:seed=1 -shortest -c:v copy -c:a flac"
_GRAY = "-f lavfi -i color=gray:256x160:25 -shortest -c:a flac"


def read_rows(name: str = "edits") -> list[Row]:
    lines = (EDITS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [{"group": name, **json.loads(line)} for line in lines]
    return [{"id": f"{row['source_id']}-{row['method']}", **row} for row in rows]


def held_out_sources(rows: Sequence[Row]) -> set[str]:
    """Every other source of each group, in the order of their ids. Constants are set on the rest."""
    sources = sorted({(row["group"], row["source_id"]) for row in rows})
    return {source for _, group in groupby(sources, lambda pair: pair[0]) for _, source in list(group)[1::2]}


def rating_of(row: Row) -> float | None:
    return None if None in (row["followed"], row["preserved"]) else row["followed"] * row["preserved"]


def score_pair(row: Row) -> Row:
    """The output gets only its source, its instruction and its modalities, and its `stem` if it has one."""
    files = EDITS / row["source"], EDITS / row["output"]
    found = reasonav.score_edit(
        *files, row["instruction"] or "", row["modalities"], models=MODELS, target_audio=row.get("stem")
    )
    return {**found.metrics, "checks": found.checks, "cause": found.cause}


def build_bench(rows: Sequence[Row], work: Path, workers: int | None = None) -> Path:
    """It has a sample for each source, with its `box` as the mask, and all but its `voice` as the stem."""
    work.mkdir(exist_ok=True)
    sources = {row["source_id"]: row for row in rows}
    lines = (json.dumps(_corpus_row(row, work)) for row in sources.values())
    (work / "corpus.jsonl").write_text("\n".join(lines), encoding="utf-8")
    if rejected := reasonav.build(work / "corpus.jsonl", work / "bench", workers=workers).rejected:
        raise SystemExit(f"{rejected[0].id}: {rejected[0].reason}")
    return work / "bench"


def score_through_bench(rows: Sequence[Row], work: Path, workers: int | None = None) -> dict[str, Row]:
    """By the rows' ids."""
    bench, scores = build_bench(rows, work, workers), {}
    for method in sorted({row["method"] for row in rows}):
        own = {row["source_id"]: row for row in rows if row["method"] == method}
        (videos := work / "predictions" / method / "videos").mkdir(parents=True, exist_ok=True)
        for name, row in own.items():
            _as_video(EDITS / row["output"], videos / f"{name}.mkv")
        options = {"ids": own, "models": MODELS, "clips": False, "workers": workers}
        for sample in reasonav.score(bench, videos.parent, work / "results" / method, **options).samples:
            scores[own[sample.id]["id"]] = {**sample.metrics, **sample.details}
    return scores


def _corpus_row(row: Row, work: Path) -> Row:
    name, source = row["source_id"], EDITS / row["source"]
    video = _as_video(source, work / f"{name}.mkv")
    if not (info := probe(video)).has_audio:  # a bench needs a sound, which these editors leave alone
        run(ffmpeg("-i", source, *_HISS.split(), video))
    sub_track = "L7_reason_prod" if len(row["modalities"]) == 2 else "L2_region_human_swap"
    found = {"id": name, "video": str(video), "instruction": row["instruction"], "label": "subject"}
    if row["modalities"] == ["audio"]:
        sub_track, found["edit_frac"] = "L5_speech_edit_wordlevel", [0, 1]
    if box := row.get("box"):
        found["mask"] = _mask(box, info, work / f"{name}-mask.mp4")
        sub_track = sub_track.replace("L7_reason_prod", "L4_region_animal_object")
    if "voice" in row:
        sub_track = "H3_offscreen_source"
        found |= {"residual_audio": str(write_instruments(row, work)), "target_kind": "voice"}
        found |= {
            "residual_kind": "sound",
            "mask": _mask((0.4, 0.3, 0.6, 0.7), info, work / f"{name}-mask.mp4"),
        }
    return found | {"sub_track": sub_track}


def _mask(box: Sequence[float], info: VideoInfo, path: Path) -> str:
    width, height = map(round, info.display_size)
    left, top, right, bottom = np.rint(np.multiply(box, (width, height) * 2)).astype(int)
    mask = np.zeros((height, width, 3), np.uint8)
    mask[top:bottom, left:right] = 255
    write_video(path, [from_rgb(mask)] * len(info.times))
    return str(path)


def write_instruments(row: Row, work: Path) -> Path:
    """The stem that is to go. Each file's loudness was normalised, so the voice's level must be found."""
    song, voice = (read_sound(EDITS / row[name]).samples for name in ("source", "voice"))
    write_wav(
        path := work / f"{row['source_id']}-instruments.wav", song - voice * (song @ voice) / (voice @ voice)
    )
    return path


def _as_video(clip: Path, path: Path) -> Path:
    """A sound gets a gray picture."""
    if clip.suffix == ".mp4":
        run(ffmpeg("-i", clip, "-c", "copy", path))
    else:
        run(ffmpeg("-i", clip, *_GRAY.split(), path))
    return path
