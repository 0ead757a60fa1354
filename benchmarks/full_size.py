"""The whole way at the published size, on synthetic clips with small frames: time and peak memory.

Each step runs at a tenth of the size too. Time is linear if the whole takes about ten times as long or less.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SHARED, Cost, cost, ffmpeg, run, tool
from reasonav.core.runner import Runner
from reasonav.editbench.building.selection import Candidate, select
from reasonav.editbench.demo.corpus import draw_corpus
from reasonav.editbench.tracks import TRACKS
from tests.support.hub import loopback_hub

HEADER = "| work | size | time | ÷ time at a tenth | largest process |\n|---|--:|--:|--:|--:|"
_BROWSE = (sys.executable, "-m", "benchmarks.browsing")
_LOAD = "import datasets; assert sum(1 for _ in datasets.load_dataset('me/bench', split='test')) == {}"


def _rows(size: str, tenth: dict[str, Cost], whole: dict[str, Cost]) -> Iterator[str]:
    for work, own in whole.items():
        growth = f"{own.seconds / tenth[work].seconds:.1f}" if tenth else ""
        yield f"| {work} | {size} | {own.seconds:.1f} s | {growth} | {own.megabytes:.0f} MB |"


def _corpus(work: Path, share: float) -> tuple[Path, int]:
    """The demo's clips, each under as many ids as this share of its sub-track's quota."""
    with Runner() as runner:
        table = draw_corpus(work / "corpus", runner, (128, 64))
    rows = [
        row | {"id": f"{row['id']}_{number}"}
        for row in map(json.loads, table.read_text().splitlines())
        for number in range(max(round(TRACKS[row["sub_track"]].quota * share), 1))
    ]
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return table, len(rows)


def _whole_way(work: Path, share: float) -> dict[str, Cost]:
    (table, count), bench, release = _corpus(work, share), work / "bench", work / "release"
    with loopback_hub(work / "hub"):
        steps = {
            "`build`": tool("reasonav", "build", table, "-o", bench),
            "`validate`": tool("reasonav", "validate", bench),
            "`shard`": tool("reasonav", "shard", bench, "-o", release),
            "`push` to the loopback Hub": tool("reasonav", "push", release, "me/bench"),
            "`load_dataset` from it": [sys.executable, "-c", _LOAD.format(count)],
            "`score --models none`": tool(
                "reasonav", "score", release, bench, "-o", work / "results", "--models", "none"
            ),
            "`review`, accepting 50 samples in Chromium": [*_BROWSE, "review", bench],
            "`view`, opening 50 samples in Chromium": [*_BROWSE, "view", work / "results"],
        }
        return {name: cost(command) for name, command in steps.items()}


def whole_way(work: Path) -> Iterator[str]:
    yield from _rows("2,313 samples", _whole_way(work / "tenth", 0.1), _whole_way(work / "whole", 1))


def _metadata(work: Path, seed: Path, count: int) -> dict[str, Cost]:
    """A bench whose annotations are real and whose media are a byte each."""
    from reasonav.editbench.bench import layout
    from tests.support.paths import write_indexes

    bench, release, models = work / "bench", work / "release", layout.read_annotations(seed)
    for folder in layout.FOLDERS[:-1]:
        (bench / folder).mkdir(parents=True)
    for number in range(count):
        model = models[number % len(models)]
        text = (seed / layout.annotation_path(model.id)).read_text()
        (bench / layout.annotation_path(f"s{number}")).write_text(
            text.replace(f'"{model.id}"', f'"s{number}"')
        )
        for path in layout.media_paths(model).values():
            (bench / path.replace(model.id, f"s{number}")).write_bytes(b"x")
    write_indexes(bench, layout.read_annotations(bench))
    steps = {
        "`validate`": tool("reasonav", "validate", bench),
        "`shard`": tool("reasonav", "shard", bench, "-o", release),
        "`verify`": tool("reasonav", "verify", release),
        "`diff`": tool("reasonav", "diff", release, release),
    }
    return {name: cost(command) for name, command in steps.items()}


def metadata(work: Path) -> Iterator[str]:
    run(tool("reasonav", "build", _corpus(work, 0)[0], "-o", work / "seed"))
    costs = (_metadata(work / str(count), work / "seed", count) for count in (2313, 23130))
    yield from _rows("23,130 annotations", *costs)


def select_among(count: int) -> None:
    """`count` rows, each of which passes the tests of one to six tracks."""
    chance, quota = (
        random.Random(0),
        {name: track.quota for name, track in TRACKS.items() if not track.legacy},
    )
    candidates = [
        Candidate(str(row), track, str(row // 2), chance.random())
        for row in range(count)
        for track in chance.sample(list(quota), chance.randint(1, 6))
    ]
    assert len(select(candidates, quota)) == sum(quota.values())


def selection(work: Path) -> Iterator[str]:
    code = "from benchmarks.full_size import select_among; select_among({})"
    costs = ({"selection": cost([sys.executable, "-c", code.format(count)])} for count in (10_000, 100_000))
    yield from _rows("100,000 rows", *costs)


def long_source(work: Path) -> Iterator[str]:
    """Five seconds of real footage and its mask, scaled to 1080p and repeated for ten minutes."""
    media, scale = (
        SHARED / "media",
        ("-t", 5, "-vf", "scale=1920:1080", "-preset", "veryfast", "-g", 50, "-an"),
    )
    run(ffmpeg("-i", media / "video/dog_walk_silent.mp4", *scale, work / "picture.mp4"))
    run(ffmpeg("-i", media / "masks/dog_walk_silent__person.mp4", *scale, work / "region.mp4"))
    loop, barks = ("-stream_loop", -1, "-i"), next(iter(sorted(media.glob("sounds/dog_bark*"))))
    run(ffmpeg(*loop, barks, "-t", 600, "-ar", 48000, "-ac", 2, work / "target.flac"))
    run(
        ffmpeg(
            *loop,
            work / "picture.mp4",
            "-i",
            work / "target.flac",
            "-t",
            600,
            "-c:v",
            "copy",
            work / "clip.mp4",
        )
    )
    run(ffmpeg(*loop, work / "region.mp4", "-t", 600, "-c", "copy", work / "mask.mp4"))
    row = {
        "id": "long",
        "video": "clip.mp4",
        "mask": "mask.mp4",
        "target_audio": "target.flac",
        "label": "person",
    }
    (work / "corpus.json").write_text(json.dumps([row | {"target_kind": "sound", "residual_kind": "sound"}]))
    spent = cost(tool("reasonav", "build", work / "corpus.json", "-o", work / "bench"))
    kept, given = (
        sum(path.stat().st_size for path in paths)
        for paths in (work.glob("bench/raw/*/*"), map(work.joinpath, ("clip.mp4", "mask.mp4", "target.flac")))
    )
    yield from _rows(
        "10 min at 1080p", {}, {f"`build`, keeping {kept / given:.1%} of the source in `raw/`": spent}
    )
