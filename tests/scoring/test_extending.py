"""A user's metric is one function, and a user's model is one small class."""

import ast
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import reasonav
from reasonav.core.text import read_json
from reasonav.media.audio import read_sound
from reasonav.metrics import constants
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.protocol import protocol_for

MINE = """
import numpy as np

def words_asked(edit):
    'how many words the instruction has'
    assert edit.source.is_file() and edit.output.is_file() and edit.goals and edit.window
    return len(edit.instruction.split())

words_asked.top, words_asked.lower_is_better, words_asked.worst = None, True, 99

def fussy(edit):
    return None if "W1" in edit.output.name else 1 / 0

class Loudness:
    def knows(self, name):
        return "beep" in name

    def log_probabilities(self, sounds, names):
        tones = [np.abs(np.fft.rfft(sound)).max() > 1000 for sound in sounds]
        return 9 * np.outer(tones, ["loud" in name for name in names]) - np.arange(len(names)) / 99 - 9
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_metrics.py").write_text(MINE)
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[reasonav.metrics]\nwords_asked = my_metrics:words_asked\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("my_metrics", None)


@pytest.mark.parametrize("name", ["my_metrics:words_asked", "my_metrics.py:words_asked", "words_asked"])
def test_a_function_gets_intervals_a_column_and_a_place_on_the_pages(demo, oracle, mine, cli, name):
    if ":" not in name:
        sys.path.append(str(Path.cwd()))
    (oracle / "videos/synthetic_W3.mp4").unlink()
    flags = "--limit", 3, "--models", "none", "--workers", 1, "--metrics", f"{name},sound_kept"
    for method, predictions in (("a", oracle), ("b", demo / "predictions/copy")):
        status, out, error = cli(
            "score", demo / "bench", predictions, "-o", method, "--method", method, *flags
        )
        assert status == 0 and "words_asked" in out, error
    found = read_json(Path("a/summary.json"))["metrics"]
    assert (
        found["words_asked"]["low"] < 99 / 3 < found["words_asked"]["mean"] and found["sound_kept"]["n"] == 3
    )
    assert cli("compare", "a", "b", "-o", "board", "--metric", "words_asked")[1].index(" b ") > 0
    for page in ("a/report.html", "board/leaderboard.html", "board/leaderboard.csv"):
        assert "words_asked" in Path(page).read_text("utf-8")


def test_a_metric_that_fails_is_no_score_and_spoils_no_other(scored, oracle, mine):
    found = scored("W1", "W2", metrics="my_metrics:fussy,my_metrics:words_asked")
    assert found["W2"].metrics["words_asked"] and "fussy raised ZeroDivisionError" in found["W2"].notes[0]
    assert [(one.status, one.metrics["fussy"]) for one in found.values()] == [
        ("ok", None),
        ("unmeasured", None),
    ]
    assert found["W2"].metrics["edit_score"] > 0.9 and scored.results.summary.details["failed_samples"]
    for name, fault in (
        ("my_metrics:absent", "cannot be loaded"),
        ("dnsmoss", "did you mean"),
        (lambda edit: 1, "name"),
    ):
        with pytest.raises(reasonav.InputError, match=fault):
            scored("W1", metrics=name)


@pytest.mark.slow
def test_any_class_with_a_roles_methods_fills_it(mine, tmp_path):
    quiet = np.random.default_rng(0).normal(0, 0.01, 32000)
    soundfile.write("a.wav", quiet, 16000)
    soundfile.write("b.wav", quiet + 0.3 * np.sin(np.arange(32000)) * (np.arange(32000) > 16000), 16000)

    def match(text, models="sound=my_metrics:Loudness"):
        return reasonav.score_edit("a.wav", "b.wav", text, models=models, cache=tmp_path).metrics[
            "content_match"
        ]

    assert match("Add a loud beep") > 0.9 and match("Add a beep") < 0.1
    assert match("Add a bark") is None
    with pytest.raises(reasonav.InputError, match="needs the methods spoken_language and transcribe"):
        match('Say "no"', "whisper=my_metrics:Loudness")


@pytest.mark.slow
def test_a_tagger_tells_which_sound_was_added(shared, tmp_path):
    rain, dog = (
        read_sound(min(shared.glob(f"media/sounds/**/*{name}*.*"))).samples[:64000]
        for name in ("rain", "dog")
    )
    soundfile.write(source := tmp_path / "a.wav", 0.05 * rain / rain.std(), 16000)
    soundfile.write(
        output := tmp_path / "b.wav", 0.05 * rain / rain.std() + 0.1 * dog / dog.std(), 16000, "FLOAT"
    )
    options = {"models": f"sound={shared}/models/yamnet.tflite", "cache": tmp_path}
    right, wrong = (
        reasonav.score_edit(source, output, f"Add the sound of {name}", **options).metrics["content_match"]
        for name in ("a dog barking", "a piano")
    )
    assert right > 0.3 and wrong < 0.2 * right


def test_every_constant_is_used_explained_and_in_the_protocol(monkeypatch):
    root = Path(reasonav.__file__).parent
    files = [*root.glob("metrics/*.py"), *root.glob("scoring/*.py")]
    used = set(re.findall(r"\b([A-Z]+)\.(\w+)", "".join(file.read_text("utf-8") for file in files)))
    text = (root / "metrics/constants.toml").read_text("utf-8")
    for (section, name), origin in constants.ORIGINS.items():
        assert (section.upper(), name) in used or name.startswith("scene_"), name
        assert origin in ("ratings", "trials", "guess") and re.search(
            rf"^# .+\n{name} = ", text, re.MULTILINE
        )
    # These have the wording of causes, what only `annotate` measures, and what input is refused.
    for file in (file for file in files if file.stem not in ("costs", "lip_sync", "asking", "pairs")):
        numbers = (
            node.value
            for node in ast.walk(ast.parse(file.read_text("utf-8")))
            if isinstance(node, ast.Constant)
        )
        assert [n for n in numbers if isinstance(n, float) and n > 1e-3 and n not in (0.5, 1)] == [], (
            file.name
        )
    before = protocol_for(ScoringModels())
    monkeypatch.setattr(constants.SOUND, "damage", [0.1, 0.5])
    assert protocol_for(ScoringModels()) != before
