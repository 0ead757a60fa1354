import shutil

import pytest

import reasonav
from reasonav.core.text import short_name


@pytest.fixture
def scored(demo, tmp_path):
    """Scores `predictions` on the demo's samples of these sub-tracks, and returns them by code."""
    from reasonav.editbench.tracks import TRACKS

    def run(*codes, predictions=tmp_path / "method", bench=demo / "bench", **options):
        tracks = [name for name in TRACKS if short_name(name) in codes]
        options = {"models": None, "workers": 0, **options}
        run.results = reasonav.score(bench, predictions, tmp_path / "results", sub_tracks=tracks, **options)
        return {sample.id.removeprefix("synthetic_"): sample for sample in run.results.samples}

    (tmp_path / "method").mkdir()
    return run


@pytest.fixture
def oracle(demo, tmp_path):
    """The oracle's predictions, where `scored` reads them."""
    return shutil.copytree(demo / "predictions/oracle", tmp_path / "method", dirs_exist_ok=True)
