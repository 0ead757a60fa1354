"""Fits the scorer's constants on rated outputs, and shows how far each one moves any score.

    python -m benchmarks.constants fit
    python -m benchmarks.constants moves BENCH PREDICTIONS...

A trial makes one constant smaller or larger. `fit` tries those that were set on ratings or guessed, and
chooses the best trial for all sources but one, in turn. `moves` tries those of locality, with no model, on
every third output of the real editors and of these predictions.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.real_edits import EDITS, MODELS, RATED, VIDEO, Row, rating_of
from reasonav.core.files import temporary_folder
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.bench.samples import Sample, read_samples
from reasonav.editbench.scoring.task import sample_task
from reasonav.metrics import constants
from reasonav.metrics.constants import ORIGINS
from reasonav.scoring.changes import changes_of, picture_change, sound_change
from reasonav.scoring.edit import Comparison
from reasonav.scoring.models import WHISPER, ScoringModels, find_models
from reasonav.scoring.output import read_output
from reasonav.scoring.roles import ROLES
from reasonav.scoring.single import pair_task, with_goals

Trial = tuple[str, str, float]
Case = Row | tuple[Sample, Path]
FACTORS = (0.7, 1.4)
# These choose what the models are shown, so each trial would run the models again.
_OF_VIEWS = ("square", "crop_margin", "crop_aspect")
_EVERY = {"edits": 3, "predictions": 3}


@contextmanager
def trying(section: str, name: str, factor: float) -> Iterator[None]:
    """Of a ramp or a list, the last value is changed by this factor of its distance from the one before."""
    values = vars(constants.SECTIONS[section])
    value = values[name]
    if isinstance(value, list):
        values[name] = [*value[:-1], value[-2] + (value[-1] - value[-2] or value[-1]) * factor]
    else:
        values[name] = value * factor
    try:
        yield
    finally:
        values[name] = value


def scores(case: Case, trials: Sequence[Trial], models: ScoringModels) -> list[dict[str, float]]:
    """The metrics as they are, and then in each trial. Only what a constant bears on is worked out again."""
    with temporary_folder() as scratch:
        if isinstance(case, tuple):
            task, file = sample_task(case[0], scratch, with_picture=True), case[1]
        else:
            task = with_goals(
                pair_task(EDITS / case["source"]), case["instruction"] or "", case["modalities"]
            )
            file = EDITS / case["output"]
        read = partial(
            read_output, task, *((file, None) if task.footage else (None, file)), writes_sound=False
        )
        compared = Comparison(task, read(), models)
        changes = changes_of(compared.task, compared.output)
        found = [compared.measured(changes).metrics]
        for trial in trials:
            with trying(*trial):
                again = {
                    "alignment": lambda: changes_of(compared.task, read()),
                    "edit": lambda: changes_of(compared.task, compared.output),
                    "picture": lambda: {"video": picture_change(compared.task, compared.output)},
                    "sound": lambda: {"audio": sound_change(compared.task, compared.output)},
                }
                found.append(compared.measured(changes | again.get(trial[0], dict)()).metrics)
    return found


def all_scores(
    cases: Sequence[Case], trials: Sequence[Trial], models: ScoringModels
) -> list[list[dict[str, float]]]:
    found = []
    with Runner(needs=models.needs) as runner:
        for _, outcome in runner.map(partial(scores, trials=trials, models=models), cases, "Trying"):
            if isinstance(outcome, Failure):
                raise SystemExit(outcome.message)
            found.append(outcome)
    return found


def fit(rows: list[Row]) -> None:
    rows = [row for row in rows if row["group"] in RATED and rating_of(row) is not None]
    free = [key for key, origin in ORIGINS.items() if origin != "trials" and key[0] != "alignment"]
    trials = [
        (*key, factor)
        for key in free
        if key[1] not in _OF_VIEWS and key[0] != "picture"
        for factor in FACTORS
    ]
    found = all_scores(rows, trials, find_models(MODELS, WHISPER, "auto", None, ROLES))
    names = ["as they are", *(f"{section}.{name} times {factor}" for section, name, factor in trials)]
    print("| groups | outputs | as they are | fitted, leaving one source out | best on all sources |")
    print("|---|---|---|---|---|")
    for groups in (VIDEO, ("sound",)):
        own = [n for n, row in enumerate(rows) if row["group"] in groups and "intent_score" in found[n][0]]
        table = np.array([[metrics["intent_score"] for metrics in found[n]] for n in own]).T
        ratings, sources = (
            np.array([read(rows[n]) for n in own]) for read in (rating_of, lambda row: row["source_id"])
        )
        predicted = np.zeros(len(own))
        for source in set(sources):
            held = sources == source
            predicted[held] = table[_best(table[:, ~held], ratings[~held]), held]
        best = _best(table, ratings)
        figures = [f"{spearmanr(values, ratings)[0]:.2f}" for values in (table[0], predicted, table[best])]
        print(f"| {', '.join(groups)} | {len(own)} | {' | '.join(figures)}, with {names[best]} |")


def _best(table: np.ndarray, ratings: np.ndarray) -> int:
    return int(np.nanargmax([spearmanr(values, ratings)[0] for values in table]))


def moves(rows: list[Row], bench: Path, methods: Sequence[Path]) -> None:
    outputs = [
        (s, method / f"videos/{s.annotation.id}.mp4") for s in read_samples(bench) for method in methods
    ]
    cases: list[Case] = [*rows[:: _EVERY["edits"]], *outputs[:: _EVERY["predictions"]]]
    keys = [key for key in ORIGINS if key[0] not in ("content", "speech")]
    found = all_scores(cases, [(*key, factor) for key in keys for factor in FACTORS], ScoringModels())
    moved = [[max(abs(one[name] - base[name]) for name in base) for one in tried] for base, *tried in found]
    largest = np.max(moved, axis=0).reshape(len(keys), -1).max(axis=1)
    print(f"| constant | its largest move of a metric, over {len(cases)} outputs |\n|---|---|")
    for move, (section, name) in sorted(zip(largest, keys, strict=True)):
        print(f"| {section}.{name} | {move:.4f} |")


if __name__ == "__main__":
    edits = [json.loads(line) for line in (EDITS / "edits.jsonl").read_text(encoding="utf-8").splitlines()]
    if sys.argv[1:] == ["fit"]:
        fit(edits)
    elif sys.argv[1:2] == ["moves"] and len(sys.argv) > 3:
        moves(edits, Path(sys.argv[2]), list(map(Path, sys.argv[3:])))
    else:
        raise SystemExit(__doc__)
