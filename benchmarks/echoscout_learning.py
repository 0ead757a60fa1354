"""Does the compact policy learn to listen, in a room, in noise and with another head? Which stages help?

It trains on drawn scenes and collages, and tests on other drawn scenes and on real panoramas. The sounds and
the head are the real ones in ../shared/media, and no test scene or sound is trained on. Each question is
played from one of its four starts. It exits 1 unless, over the seeds, duration and order reach 0.7 in the
hard condition and naming reaches 0.75 in the clean one.
"""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from benchmarks.echoscout_scenes import write_scenes
from reasonav import echoscout
from reasonav.core.runner import Failure, Runner
from reasonav.echoscout.evaluating.evaluate import Player
from reasonav.echoscout.evaluating.score import replay
from reasonav.echoscout.train.config import read_config
from reasonav.report.intervals import estimate
from reasonav.report.pages import interval

BOXES = Path(__file__).with_name("echoscout_boxes.csv")
MEDIA = Path(__file__).resolve().parents[2] / "shared/media"
HRTF = MEDIA / "hrtf/MIT_KEMAR_normal_pinna.sofa"
SEED = 20
TEST_SCENES = 30
CONDITIONS: dict[str, dict[str, Any]] = {"clean": {}, "hard": {"echo": 0.6, "snr": 15, "vary_head": True}}
RECORDINGS = {"drawn": 3, "real": 12}
TESTS = [f"{scenes}-{condition}" for scenes in RECORDINGS for condition in CONDITIONS]
SEEDS = [f"trained-{seed}" for seed in range(3)]
ROWS = ["no-sft", *reversed(SEEDS), "no-alignment"]
_build = partial(echoscout.build, sounds=MEDIA / "sounds", hrtf=HRTF, seed=SEED)
Played = dict[str, dict[str, Any]]


def build(folder: Path, count: int) -> None:
    scenes, root = folder / "scenes", folder / "to_train"

    def table(name: str, rows: Iterable[dict[str, Any]]) -> Path:
        (folder / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
        return folder / f"{name}.jsonl"

    if not root.exists():
        clips = sorted([*MEDIA.glob("plain/*.mp4"), *MEDIA.glob("video/*.mp4")])
        rows = [
            write_scenes(scenes, split, n, SEED, clips)
            for split, n in (("train", count), ("validation", count // 10))
        ]
        _build(table("to_train", chain(*rows)), root, recordings=6, clean_share=0.15, **CONDITIONS["hard"])
    known = _origins(root, "train") | _origins(root, "validation")
    real = csv.DictReader(BOXES.read_text().splitlines())
    tables = {
        "drawn": list(write_scenes(scenes, "test", TEST_SCENES, SEED, [])),
        "real": [row | {"panorama": str(BOXES.parent / row["panorama"]), "split": "test"} for row in real],
    }
    for test in TESTS:
        kind, condition = test.split("-")
        if not (folder / test).exists():
            _build(
                table(kind, tables[kind]), folder / test, recordings=RECORDINGS[kind], **CONDITIONS[condition]
            )
        if leaked := known & _origins(folder / test, "test"):
            raise SystemExit(f"the test would not be unseen: {sorted(leaked)}")


def _origins(root: Path, split: str) -> set[str]:
    episodes = echoscout.read_episodes(root, split)
    return {name for e in episodes for name in (e.scene, *(event.source_id for event in e.events))}


def trained(folder: Path, preset: str, row: str) -> Any:
    """Without SFT, AV-IDM gets its steps. Alignment is simply left out."""
    kind, _, detail = row.partition("-")
    config = read_config(preset, ablation=row == "no-sft", seed=int(detail) if kind == "trained" else 0)
    if row != "no-sft":
        config = replace(config, stages=tuple(stage for stage in config.stages if stage.name != detail))
    (folder / f"{row}.toml").write_bytes(_toml(config))
    echoscout.train_policy(folder / "to_train", folder / row, config=folder / f"{row}.toml")
    return echoscout.load_policy(folder / row)


def _toml(config: Any) -> bytes:
    settings = msgspec.to_builtins(config)
    stages = settings.pop("stages")
    tables = [("", settings), *(("[[stages]]\n", stage) for stage in stages)]
    return "".join(
        head + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for head, table in tables
    ).encode()


def play(folder: Path, preset: str, row: str) -> Played:
    """Each episode's scene, chance and success, by row and then by test and task. It is kept in a file."""
    import torch

    torch.set_num_threads(1)
    if (kept := folder / f"{row}.json").exists():
        return dict(json.loads(kept.read_text()))
    policy = trained(folder, preset, row)
    found: Played = {}
    for name, mute in ({row: False} | ({"muted": True} if row == SEEDS[0] else {})).items():
        for test in TESTS:
            every = echoscout.read_episodes(folder / test, "test", read_config(preset).tasks)
            episodes = [e for index, e in enumerate(every) if index % 4 == index // 4 % 4]
            episodes.sort(key=lambda episode: str(episode.audio))
            for episode, said in zip(episodes, Player(folder / test, policy, mute)(episodes), strict=True):
                if isinstance(said, Failure):
                    raise SystemExit(said.message)
                cell = found.setdefault(name, {}).setdefault(f"{test} {episode.task}", [])
                cell.append({"scene": episode.scene, **replay(episode, said).metrics})
    kept.write_text(json.dumps(found))
    return found


def report(found: Played) -> bool:
    def mean(row: str, cell: str, metric: str = "success") -> float:
        return fmean(episode[metric] for episode in found[row][cell])

    others, seeds = [row for row in found if row not in SEEDS], [row for row in SEEDS if row in found]
    print("| test | n | chance | trained, 95% over scenes | by seed |", " | ".join(others), "|")
    means = {}
    for cell, episodes in sorted(found[SEEDS[0]].items()):
        pooled = [episode for seed in seeds for episode in found[seed][cell]]
        whole = estimate([episode["success"] for episode in pooled], [episode["scene"] for episode in pooled])
        means[cell] = whole.mean or 0
        print(
            f"| {cell} | {len(episodes)} | {mean(SEEDS[0], cell, 'chance'):.2f} |",
            f"{whole.mean:.2f} {interval(whole)} |",
            ", ".join(f"{mean(seed, cell):.2f}" for seed in seeds),
            *(f"| {mean(row, cell):.2f}" for row in others),
            "|",
        )
    targets = {"hard sound_duration": 0.7, "hard sound_order": 0.7, "clean sound_category": 0.75}
    return all(means[f"{scenes}-{cell}"] >= least for scenes in RECORDINGS for cell, least in targets.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, help="keep the roots, runs and results here, and resume")
    parser.add_argument("--preset", default="compact-whisper")
    parser.add_argument("--scenes", type=int, default=600, help="to train on")
    parser.add_argument("--once", action="store_true", help="one seed, and no ablation")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Runner(2, timeout=4 * 3600) as runner:
        folder = (given.output or Path(scratch)).absolute()
        build(folder, given.scenes)
        found: Played = {}
        for _, outcome in runner.map(
            partial(play, folder, given.preset), SEEDS[:1] if given.once else ROWS, "Runs"
        ):
            if isinstance(outcome, Failure):
                raise SystemExit(outcome.message)
            found |= outcome
    return int(not report(found))


if __name__ == "__main__":
    sys.exit(main())
