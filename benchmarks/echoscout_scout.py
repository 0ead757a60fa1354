"""`scout` and `listener` on the real panoramas, sounds and HRTF in ../shared/media, clean and hard.

    python -m benchmarks.echoscout_scout [SEED]

The boxes in echoscout_boxes.csv are model-labelled. Each question is played from one of its four starts.
Seed 1 and the first three panoramas below were used to set `scout`'s constants.
"""

import csv
import sys
import tempfile
from pathlib import Path

import msgspec

from benchmarks.echoscout_baselines import BOXES, HRTF, MEDIA
from reasonav import echoscout
from reasonav.core.runner import Failure
from reasonav.echoscout.episodes import TASKS
from reasonav.echoscout.evaluating.baselines import Listener
from reasonav.echoscout.evaluating.evaluate import Player, scout_for
from reasonav.echoscout.evaluating.score import replay
from reasonav.echoscout.sound.head import load_head
from reasonav.echoscout.sound.locating import Locator
from reasonav.report.intervals import estimate
from reasonav.report.pages import interval

TUNED_ON = ("courtyard", "hotel_room", "spruit")
CONDITIONS = {"clean": {}, "hard": {"echo": 0.6, "snr": 15, "vary_head": True}}


def main(seed: int, folder: Path) -> None:
    rows = csv.DictReader(BOXES.read_text().splitlines())
    boxes = [row | {"panorama": str(BOXES.parent / row["panorama"]), "split": "train"} for row in rows]
    table = folder / "boxes.jsonl"
    table.write_bytes(msgspec.json.Encoder().encode_lines(boxes))
    locator = Locator(load_head(HRTF))
    policies = {"scout": scout_for(locator, seed, TASKS)[0], "listener": Listener(locator, seed)}
    for condition, options in CONDITIONS.items():
        root = folder / condition
        echoscout.build(
            table, root, sounds=MEDIA / "sounds", hrtf=HRTF, recordings=10, seed=seed, workers=0, **options
        )
        for task in TASKS[condition == "hard" :]:
            every = echoscout.read_episodes(root, "train", [task])
            episodes = [e for index, e in enumerate(every) if index % 4 == index // 4 % 4]
            for name in policies if task == "sound_category" else ["scout"]:
                said = Player(root, policies[name], mute=False)(episodes)
                if failed := [one for one in said if isinstance(one, Failure)]:
                    sys.exit(failed[0].message)
                won = [replay(*pair).metrics["success"] for pair in zip(episodes, said, strict=True)]
                whole = estimate(won, [episode.scene for episode in episodes])
                unseen = [
                    one for one, e in zip(won, episodes, strict=True) if not e.scene.startswith(TUNED_ON)
                ]
                print(
                    f"| {condition} {task} | {name} | {len(won)} | {whole.mean:.2f} {interval(whole)} |",
                    f"{sum(unseen) / len(unseen):.2f} of {len(unseen)} in the other panoramas |",
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 31, Path(scratch))
