"""`build` and `score` on real 720p footage."""

import io
import json
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import av
import numpy as np

import reasonav
from benchmarks.harness import SHARED, Command, Figure, cost, ffmpeg, on_all_cores, run, seconds, tool
from reasonav.core.runner import Runner
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.bench.origin import read_origin
from reasonav.media.encode import MASK_ENCODER, Encoder
from reasonav.media.video import decoded
from tests.support.cluster import own_network, two_nodes

CLIPS = 12
_FOOTAGE = (("dog_walk_silent", "dog"), ("dog_walk_silent", "person"), ("three_cups_silent", "ball"))


def _corpus(folder: Path) -> list[dict[str, str]]:
    """The silent 720p clips that have masks, each time with another bark and another rain as its stems."""
    media, rows = SHARED / "media", []
    sounds = zip(cycle(sorted(media.glob("sounds/dog_bark*"))), cycle(sorted(media.glob("sounds/rain*"))))
    for number, ((clip, label), stems) in enumerate(islice(zip(cycle(_FOOTAGE), sounds), CLIPS)):
        target, residual, video = (folder / f"{number}{end}" for end in ("t.flac", "r.flac", ".mp4"))
        for source, stem in zip(stems, (target, residual), strict=True):
            run(ffmpeg("-i", source, "-af", "volume=0.4", "-ac", 1, "-ar", 16000, stem))
        inputs = ("-i", media / f"video/{clip}.mp4", "-i", target, "-i", residual)
        run(
            ffmpeg(
                *inputs,
                "-filter_complex",
                "[1][2]amix=normalize=0",
                "-map",
                "0:v",
                "-c:v",
                "copy",
                "-t",
                5,
                video,
            )
        )
        files = {
            "video": video,
            "mask": media / f"masks/{clip}__{label}.mp4",
            "target_audio": target,
            "residual_audio": residual,
        }
        rows.append({"id": str(number), "label": label, "target_kind": "sound", "residual_kind": "sound"})
        rows[-1] |= {column: str(path) for column, path in files.items()}
    return rows


def _write(path: Path, rows: list[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def _x264(encoder: Encoder) -> tuple[object, ...]:
    same = f"-c:v libx264 -preset {encoder.preset} -crf {encoder.crf} -x264-params cpu-independent=1"
    return *same.split(), "-pix_fmt", "yuv420p"


def _script(row: dict[str, str], a: Annotation, start: float, out: Path) -> list[Command]:
    """One ffmpeg command for each of a sample's media; the first two encode its video and its mask."""

    def cut(column: str) -> tuple[object, ...]:
        return "-ss", start, "-i", row[column]

    length, mono = ("-t", a.num_frames / 25), ("-ac", 1, "-ar", 16000)
    frame, anchor = f"fps=25,crop={a.width}:{a.height}", f"select=eq(n\\,{a.anchor_frame})"
    gray = (
        f"[0]{frame},{anchor}[f];[1]{frame},{anchor},format=gray[m];color=0x7f7f7f:{a.width}x{a.height}[g];"
    )
    gray += "[g][m]alphamerge[r];[f][r]overlay=format=rgb"
    gate = "volume=0:enable='not(between(t,{},{}))'".format(*a.edit_window.seconds)
    return [
        ffmpeg(*cut("video"), *length, "-vf", frame, *_x264(Encoder()), *mono, out / f"{a.id}.mp4"),
        ffmpeg(*cut("mask"), *length, "-vf", frame, *_x264(MASK_ENCODER), out / f"{a.id}-mask.mp4"),
        ffmpeg(*cut("video"), *length, *mono, out / f"{a.id}.wav"),
        ffmpeg(*cut("target_audio"), *length, "-af", gate, *mono, out / f"{a.id}-reason.wav"),
        ffmpeg(
            *cut("mask"), "-vf", f"{frame},{anchor},format=gray", "-frames:v", 1, out / f"{a.id}-mask.png"
        ),
        ffmpeg(*cut("video"), *cut("mask"), "-filter_complex", gray, "-frames:v", 1, out / f"{a.id}.png"),
    ]


def build(work: Path) -> Iterator[Figure]:
    rows, bench = _corpus(work), work / "bench"
    command = tool("reasonav", "build", _write(work / "corpus.jsonl", rows), "-o", bench)
    ours = seconds(command, 3, lambda: shutil.rmtree(bench, ignore_errors=True))
    samples = read_annotations(bench)
    assert len(samples) == CLIPS
    (out := work / "ffmpeg").mkdir()

    starts = (read_origin(bench / f"raw/{a.id}/origin.json").span.seconds[0] for a in samples)
    scripts = [_script(rows[int(a.id)], a, start, out) for a, start in zip(samples, starts, strict=True)]
    coding = seconds(lambda: on_all_cores(command for script in scripts for command in script[:2]), 3)
    rest = seconds(lambda: on_all_cores(command for script in scripts for command in script[2:]), 3)
    name = f"`build`, {CLIPS} clips"
    yield Figure(name, "ffmpeg making the same media", ours, coding + rest, 0.8)
    yield Figure(name, "ffmpeg only decoding and encoding", ours, coding)


def rebuild(work: Path) -> Iterator[Figure]:
    rows = [row | {"id": str(number)} for number, row in enumerate(islice(cycle(_corpus(work)), 100))]
    command = tool("reasonav", "build", _write(work / "corpus.jsonl", rows), "-o", work / "bench")
    first = seconds(command)
    yield Figure("`build` again, 100 rows unchanged", "the first build", seconds(command), first, 0.05)
    _write(work / "corpus.jsonl", [rows[0] | {"label": "puppy"}, *rows[1:]])
    yield Figure("`build` again, one row changed", "the first build", seconds(command), first, 0.05)


def _decode(path: Path) -> int:
    return sum(1 for _ in decoded(path))


def _edited(work: Path, count: int) -> tuple[Path, Path, list[Path]]:
    """A bench, the oracle's predictions, and every clip that scoring them must decode."""
    rows = [row | {"id": str(number)} for number, row in enumerate(islice(cycle(_corpus(work)), count))]
    bench, method = work / "bench", work / "method"
    reasonav.build(_write(work / "corpus.jsonl", rows), bench)
    reasonav.baseline(bench, "oracle", method)
    return bench, method, [*bench.glob("videos/*"), *bench.glob("masks/*"), *method.glob("videos/*")]


def score(work: Path) -> Iterator[Figure]:
    """The peer is the quickest way that there is to get the frames: PyAV, in as many processes."""
    bench, method, clips = _edited(work, 2 * CLIPS)

    def decode() -> None:
        with Runner() as runner:
            assert all(frames > 0 for _, frames in runner.map(_decode, clips, ""))

    command = tool("reasonav", "score", bench, method, "-o", work / "results", "--models", "none")
    ours = seconds(command, 2, lambda: shutil.rmtree(work / "results", ignore_errors=True))
    name = f"`score --models none`, {2 * CLIPS} clips"
    yield Figure(name, "only decoding source, output and mask", ours, seconds(decode, 2), 1.5)


def ray_scaling(work: Path) -> Iterator[Figure]:
    bench, method, _ = _edited(work, 2 * CLIPS)
    with own_network() as inside, two_nodes(inside) as (environment, _):
        times = []
        for workers in (2, 1):
            options = "--models", "none", "--engine", "ray", "--workers", workers
            command = tool("reasonav", "score", bench, method, "-o", work / f"results{workers}", *options)
            times.append(cost([*inside, *command], env=environment, cwd=work).seconds)
    yield Figure(
        f"`score --models none`, {2 * CLIPS} clips, on two Ray workers", "on one", times[0], times[1]
    )


def _bare_arrays(rows: list[dict[str, Any]]) -> list[np.ndarray]:
    """The video and the mask, by plain PyAV. With its scaler's threads, a forked worker hangs."""
    arrays = []
    for row, (column, form) in product(rows, (("video", "rgb24"), ("mask", "gray"))):
        with av.open(io.BytesIO(row[column]["bytes"])) as container:
            arrays.append(
                np.stack([frame.to_ndarray(format=form, threads=1) for frame in container.decode(video=0)])
            )
    return arrays


def _as_tensors(collate: Callable[[Any], Any], rows: list[dict[str, Any]]) -> Any:
    from torch.utils.data import default_convert

    return default_convert(collate(rows))


def data_loader(work: Path) -> Iterator[Figure]:
    """Ours also decodes the sounds and the pictures."""
    from datasets import load_dataset
    from torch.utils.data import DataLoader

    reasonav.build(_write(work / "corpus.jsonl", _corpus(work)), work / "bench")
    reasonav.shard(work / "bench", work / "release")
    rows = load_dataset(str(work / "release"), split="test", cache_dir=str(work / "cache"))
    for workers in (0, 2):
        ours, theirs = (
            seconds(partial(deque, DataLoader(rows, collate_fn=collate, num_workers=workers), 0), 2)
            for collate in (partial(_as_tensors, reasonav.collate_rows), partial(_as_tensors, _bare_arrays))
        )
        yield Figure(f"`DataLoader`, {CLIPS} rows, {workers} workers", "plain PyAV", ours, theirs, 1)
