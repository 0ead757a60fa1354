"""Every command on real footage, at two sizes; and the slow ones beside the last release."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import SHARED, Cost, Figure, cost
from reasonav.core.schemas import to_json, to_json_lines
from reasonav.core.tables import csv_text
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.inputs.corpus import corpus_lines, read_corpus
from reasonav.report.results import SAMPLES, SUMMARY, read_results, summarise
from tests.support.hub import loopback_hub

HEADER = (
    "| command | start-up | 3 samples: all, call | 30 samples: all, call | growth | largest process |\n"
    "|---|--:|--:|--:|--:|--:|"
)
RELEASE = "7115fbd"
_ROOT = Path(__file__).resolve().parents[1]
_SMALL = ("pair_left", "007", "dog_barks")
_PAIR = [SHARED / f"edits/jav/jav-talk-1188-{name}.mp4" for name in ("source", "javedit")]
_PLACES = {
    "media": SHARED / "media",
    "boxes": _ROOT / "benchmarks/echoscout_boxes.csv",
    "editor": _ROOT / "examples/mute_and_gray.py",
    "pair": shlex.join(map(str, _PAIR)),
}
# Each may read what those before it wrote. `{n}` is 1 or 10.
_COMMANDS = {
    "build": "build corpus.jsonl -o bench",
    "rederive": "rederive bench",
    "validate --deep": "validate bench --deep",
    "mix": "mix corpus.jsonl -o mixed --sounds {media}/sounds",
    "import": "import bench -o imported",
    "shard": "shard bench -o release",
    "verify": "verify release",
    "diff": "diff release release",
    "extract": "extract release -o extracted",
    "baseline": "baseline bench oracle -o oracle",
    "run": "run bench -o gray --editor {editor}:edit",
    "score --models none": "score bench oracle -o oracle-results --models none",
    "score --models none, another method": "score bench gray -o gray-results --models none",
    "compare": "compare oracle-results gray-results -o board",
    "leakage": "leakage bench train.jsonl",
    "compass score --metrics light": "compass score compass -o compass-results --metrics light",
    "echoscout build": "echoscout build {boxes} -o root --sounds {media}/sounds --recordings {n}",
    "echoscout eval": "echoscout eval root --policy listener --split all -o played",
    "echoscout score": "echoscout score root played/responses.jsonl --split all -o replayed",
}
_ON_THE_HUB = {"push": "push release me/bench", "pull": "pull me/bench -o pulled"}
_SCORE = "score bench oracle -o {} --cache embeddings"
_SCORE_EDIT = """score-edit {pair} 'Change the words to "It is a fine day".' --cache embeddings"""
_AGREEMENT = "agreement {} --ratings ratings.csv --metric edit_score"
_METHODS = [f"method{number}" for number in range(10)]


def _run(words: str, work: Path, source: Path = _ROOT, module: str = "reasonav", **more: object) -> Cost:
    arguments = shlex.split(words.format(**_PLACES, **more))
    variables = {
        "PYTHONPATH": f"{source}:{_ROOT}",
        "XDG_CACHE_HOME": str(work / "cache"),
        "HF_HOME": _hf_home(),
    }
    return cost([sys.executable, "-m", module, *arguments], cwd=work, env=os.environ | variables)


def _hf_home() -> str:
    from huggingface_hub.constants import HF_HOME

    return HF_HOME


def _write_corpus(work: Path, ids: tuple[str, ...] = ()) -> None:
    table = read_corpus(SHARED / "corpus/corpus.jsonl")
    rows = [
        replace(row, **{column: str(path) for column, path in row.files(table.base).items()})
        for row in table.rows
        if row.id in ids or not ids
    ]
    work.mkdir(parents=True, exist_ok=True)
    (work / "corpus.jsonl").write_bytes(corpus_lines(rows))
    (work / "train.jsonl").write_text("".join(json.dumps({"video": row.video}) + "\n" for row in rows))


def _write_compass_set(work: Path) -> None:
    shutil.copytree(work / "bench/videos", work / "compass/videos")
    shutil.copytree(work / "oracle/videos", work / "compass/edited_videos")
    (folder := work / "compass/edit_instructions").mkdir()
    for a in read_annotations(work / "bench"):
        asked = {"category_label": "joint", "prompt_en": a.instruction}
        (folder / f"{a.id}.json").write_text(json.dumps({"video": f"{a.id}.mp4", "instruction": asked}))


def _costs(work: Path, times: int) -> dict[str, Cost]:
    _write_corpus(work, _SMALL if times == 1 else ())
    costs = {}
    for name, words in _COMMANDS.items():
        if name.startswith("compass"):
            _write_compass_set(work)
        costs[name] = _run(words, work, module="benchmarks.timed_call", n=times)
    with loopback_hub(work / "hub"):
        for name, words in _ON_THE_HUB.items():
            costs[name] = _run(words, work, module="benchmarks.timed_call")
    return costs


def table(work: Path) -> Iterator[str]:
    small, large = _costs(work / "small", 1), _costs(work / "large", 10)
    for name in small:
        calls = [float(own[name].printed.split()[-1]) for own in (small, large)]
        cells = (
            f"`{name}`",
            f"{small[name].seconds - calls[0]:.1f} s",
            f"{small[name].seconds:.1f} s, {calls[0]:.1f} s",
            f"{large[name].seconds:.1f} s, {calls[1]:.1f} s",
            f"{large[name].seconds / small[name].seconds:.1f}",
            f"{large[name].megabytes:.0f} MB",
        )
        yield f"| {' | '.join(cells)} |"


def _both(work: Path) -> list[tuple[Path, Path]]:
    """The code and a working folder of this version, and of the release."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(work / "code", filter="data")
    for name in ("now", "before"):
        _write_corpus(work / name)
    return [(work / "now", _ROOT), (work / "before", work / "code")]


def _beside(name: str, costs: list[Cost], target: float, wall: bool = False) -> Figure:
    now, before = (own.seconds if wall else own.cpu_seconds for own in costs)
    held = [f"{own.megabytes / 1000:.1f} GB" for own in costs]
    return Figure(
        f"{name}{'' if wall else ', CPU time'}; {held[0]}", f"0.2.0; {held[1]}", now, before, target
    )


def score(work: Path) -> Iterator[Figure]:
    versions = _both(work)
    for version, step in product(versions, ("build", "baseline")):
        _run(_COMMANDS[step], *version)
    for results, name in (("first", "`score`, 30 samples"), ("second", "the same, with the sources cached")):
        yield _beside(name, [_run(_SCORE.format(results), *version) for version in versions], 1 / 3)


def score_edit(work: Path) -> Iterator[Figure]:
    costs = [[_run(_SCORE_EDIT, *version) for _ in range(2)][-1] for version in _both(work)]
    yield _beside("`score-edit`, second call", costs, 1 / 4, wall=True)


def annotate(work: Path) -> Iterator[Figure]:
    words = "annotate {media}/plain -o corpus --label person --label dog --label horse --label bus"
    yield _beside("`annotate`, 17 s of footage", [_run(words, *version) for version in _both(work)], 1 / 2)


def agent(work: Path) -> Iterator[Figure]:
    words = "agent edit {media}/plain/bus.mp4 'Make the bus red' -o out.mp4"
    yield _beside("`agent edit`", [_run(words, *version) for version in _both(work)], 1 / 3, wall=True)


def write_ratings(work: Path, like: Path) -> None:
    """Ten methods' results for 2,000 samples, each like a real one, and five raters of every output."""
    real, chance, rows = read_results(like), np.random.default_rng(0), []
    for method in _METHODS:
        samples = []
        for number, value in enumerate(chance.random(2000).round(4).tolist()):
            model = real.samples[number % len(real.samples)]
            metrics = {**model.metrics, "edit_score": value}
            samples.append(replace(model, id=f"s{number}", source=f"s{number}", metrics=metrics))
            ratings = np.clip(np.rint(1 + 4 * value + chance.normal(0, 1, 5)), 1, 5)
            rows += [(method, f"s{number}", rater, int(rating)) for rater, rating in enumerate(ratings)]
        made = summarise(samples, method=method, protocol=real.summary.protocol, data_digest="0" * 64)
        (work / method).mkdir()
        (work / method / SAMPLES).write_bytes(to_json_lines(made.samples))
        (work / method / SUMMARY).write_bytes(to_json(made.summary))
    (work / "ratings.csv").write_text(csv_text(("method", "id", "rater", "rating"), rows))


def agreement(work: Path) -> Iterator[Figure]:
    """Both read results that the release could have written."""
    (_, ours), (before, theirs) = _both(work)
    _write_corpus(before, _SMALL)
    for step in ("build", "baseline", "score --models none"):
        _run(_COMMANDS[step], before, theirs)
    write_ratings(before, before / "oracle-results")
    costs = [_run(_AGREEMENT.format(" ".join(_METHODS)), before, code) for code in (ours, theirs)]
    yield _beside("`agreement`, 100,000 ratings", costs, 1 / 10)
