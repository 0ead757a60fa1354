"""Fits the scorer's constants on rated outputs, and shows how far each one moves any score.

    python -m benchmarks.constants fit
    python -m benchmarks.constants moves BENCH PREDICTIONS...

A trial makes one constant smaller or larger. `fit` tries those that were set on ratings, and
chooses the best trial for all sources but one, in turn. `moves` tries those of locality, with no model, on
every third output of the real editors and of these predictions.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.rated import EDITS, MODELS, Row, build_bench, rating_of, read_rows, write_instruments
from reasonav.core.files import temporary_folder
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.bench.samples import Sample, read_samples
from reasonav.editbench.scoring.task import sample_task
from reasonav.metrics import constants
from reasonav.metrics.constants import ORIGINS
from reasonav.report.correlation import Rated, correlation
from reasonav.scoring.changes import changes_of, picture_change, sound_change, steadiness_of
from reasonav.scoring.edit import Comparison
from reasonav.scoring.models import WHISPER, ScoringModels, find_models
from reasonav.scoring.output import read_output
from reasonav.scoring.pairs import pair_task, with_goals
from reasonav.scoring.roles import ROLES

Trial = tuple[str, str, float]
Case = Row | tuple[Sample, Path]
FACTORS = (0.7, 1.4)
# These bear on what is worked out once for all trials.
_OF_VIEWS = ("square", "inset_contrast")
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
                pair_task(EDITS / case["source"], stem=case.get("stem")),
                case["instruction"] or "",
                case["modalities"],
            )
            file = EDITS / case["output"]
        read = partial(
            read_output, task, *((file, None) if task.footage else (None, file)), writes_sound=False
        )
        compared = Comparison(task, read(), models)
        changes = changes_of(compared.task, compared.output)
        steady = partial(steadiness_of, compared.task, compared.output, changes["video"])
        found = [compared.measured(changes, usual := steady()).metrics]
        for trial in trials:
            with trying(*trial):
                again = {
                    "alignment": lambda: changes_of(compared.task, read()),
                    "picture": lambda: {"video": picture_change(compared.task, compared.output)},
                    "sound": lambda: {"audio": sound_change(compared.task, compared.output)},
                }
                tried = changes | again.get("alignment" if trial[1] == "short_frames" else trial[0], dict)()
                found.append(
                    compared.measured(tried, steady() if trial[0] == "steadiness" else usual).metrics
                )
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


def fit(edits: list[Row], work: Path) -> None:
    rated = [row for row in edits if rating_of(row) is not None]
    videos = [row for row in rated if row["group"] in ("jav", "ive")]
    samples = {sample.annotation.id: sample for sample in read_samples(build_bench(videos, work))}
    songs = [row for row in read_rows("separation") if not row["control"]]
    groups: dict[str, tuple[list[Row], list[Case]]] = {
        "jav and ive, one pair at a time": (videos, [*videos]),
        "jav and ive, through a bench": (
            videos,
            [(samples[row["source_id"]], EDITS / row["output"]) for row in videos],
        ),
        "sound": (sounds := [row for row in rated if row["group"] == "sound"], [*sounds]),
        "separation, with stems": (songs, [row | {"stem": write_instruments(row, work)} for row in songs]),
        "separation, without": (songs, [*songs]),
    }
    free = [key for key, origin in ORIGINS.items() if origin == "ratings" and key[1] not in _OF_VIEWS]
    trials = [(*key, factor) for key in free for factor in FACTORS]
    models = find_models(MODELS, WHISPER, "auto", None, ROLES)
    print("| groups | outputs | as they are | fitted, leaving one source out | best on all sources |")
    print("|---|--:|---|---|---|")
    for title, (rows, cases) in groups.items():
        found = zip(rows, all_scores(cases, trials, models), strict=True)
        scored = [
            (row, [one["intent_score"] for one in tried])
            for row, tried in found
            if "intent_score" in tried[0]
        ]
        print(f"| {title} | {len(scored)} | {_fitted(scored, trials)} |", flush=True)


def _fitted(scored: list[tuple[Row, list[float]]], trials: Sequence[Trial]) -> str:
    table = np.array([values for _, values in scored]).T
    ratings = np.array([rating_of(row) for row, _ in scored])
    sources = np.array([row["source_id"] for row, _ in scored])
    predicted = np.zeros(len(scored))
    for source in set(sources):
        held = sources == source
        predicted[held] = table[_best(table[:, ~held], ratings[~held]), held]

    def cell(values: np.ndarray) -> str:
        found = correlation(list(map(Rated, values, ratings, sources, sources))).spearman
        return f"{found.mean:.2f} [{found.low:.2f}, {found.high:.2f}]"

    best = _best(table, ratings)
    name = "{}.{} times {}".format(*trials[best - 1]) if best else "no change"
    return f"{cell(table[0])} | {cell(predicted)} | {cell(table[best])}, with {name}"


def _best(table: np.ndarray, ratings: np.ndarray) -> int:
    return int(np.nanargmax([spearmanr(values, ratings)[0] for values in table]))


def moves(rows: list[Row], bench: Path, methods: Sequence[Path]) -> None:
    outputs = [
        (s, method / f"videos/{s.annotation.id}.mp4") for s in read_samples(bench) for method in methods
    ]
    cases: list[Case] = [*rows[:: _EVERY["edits"]], *outputs[:: _EVERY["predictions"]]]
    keys = [key for key in ORIGINS if key[0] in ("edit", "alignment", "picture", "steadiness", "sound")]
    found = all_scores(cases, [(*key, factor) for key in keys for factor in FACTORS], ScoringModels())
    moved = [[max(abs(one[name] - base[name]) for name in base) for one in tried] for base, *tried in found]
    largest = np.max(moved, axis=0).reshape(len(keys), -1).max(axis=1)
    print(f"| constant | its largest move of a metric, over {len(cases)} outputs |\n|---|---|")
    for move, (section, name) in sorted(zip(largest, keys, strict=True)):
        print(f"| {section}.{name} | {move:.4f} |")


if __name__ == "__main__":
    edits = read_rows()
    if sys.argv[1:] == ["fit"]:
        with temporary_folder() as folder:
            fit(edits, folder)
    elif sys.argv[1:2] == ["moves"] and len(sys.argv) > 3:
        moves(edits, Path(sys.argv[2]), list(map(Path, sys.argv[3:])))
    else:
        raise SystemExit(__doc__)
