import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

from reasonav import echoscout
from reasonav.core.errors import InputError
from reasonav.echoscout.train.config import read_config
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.examples import Examples
from reasonav.echoscout.train.run import read_training

pytestmark = pytest.mark.slow
STAGES = ("alignment", "sft", "av_idm")
SMOLVLM = read_config("smolvlm2").model


def write_config(folder, stages=STAGES, steps=4, rate=3e-3, **settings):
    settings = {"batch_size": 2, "checkpoint_every": 2, "validation_examples": 4} | settings
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    lines += [f'[[stages]]\nname = "{name}"\nsteps = {steps}\nlearning_rate = {rate}' for name in stages]
    (folder / "config.toml").write_text("\n".join(lines))
    return folder / "config.toml"


def saved(run):
    return [(run / name).read_bytes() for name in ("encoder.safetensors", "policy.safetensors")]


def test_training_needs_nothing_of_the_test_split_and_eval_plays_the_result(scout, root, tmp_path, cli):
    for path in {path for episode in echoscout.read_episodes(root, "test") for path in episode.files}:
        (root / path).unlink()
    for path in (root / "episodes/test").iterdir():
        path.write_text("unreadable")
    run, config = tmp_path / "run", write_config(tmp_path)
    status, out, error = cli("echoscout", "train", root, "-o", run, "--config", config, "--strict")
    assert status == 0 and "av_idm: 4/4" in error and "validation loss" in out
    arguments = "--policy", run, "--task", "sound_duration", "-o", tmp_path / "results", "--json"
    status, out, _ = cli("echoscout", "eval", scout / "root", *arguments)
    summary = json.loads(out)
    assert status == 0 and set(summary["statuses"]) == {"ok"}
    assert summary["metrics"]["invalid_actions"]["mean"] == 0

    alone = shutil.copy(run / "encoder.safetensors", tmp_path / "alone.safetensors")
    seen, _ = gymnasium.make("reasonav/EchoScout-v0", root=root, split="train", tasks=["sound_order"]).reset()
    encoded = echoscout.load_encoder(alone).encode(seen["audio"])
    assert encoded.shape == (125, 224)
    assert encoded.equal(echoscout.load_policy(run, "cpu").__self__.encoder.encode(seen["audio"]))
    with pytest.raises(InputError, match="is not of the format"):
        echoscout.load_encoder(run / "policy.safetensors")


@pytest.mark.parametrize("stop", [("sft", 1), ("sft", 4)])
def test_a_resumed_run_is_the_same_run(stop, scout, tmp_path, monkeypatch):
    from reasonav.echoscout.train import loop

    root, config, rate, steps = scout / "root", write_config(tmp_path), loop._rate, []
    whole = echoscout.train_policy(root, tmp_path / "whole", config=config)

    def stopping(stage, step):
        steps.append((stage.name, step))
        if steps[-1] == stop and steps.count(stop) == 1:
            raise KeyboardInterrupt
        return rate(stage, step)

    monkeypatch.setattr(loop, "_rate", stopping)
    with pytest.raises(KeyboardInterrupt):
        echoscout.train_policy(root, tmp_path / "stopped", config=config)
    assert echoscout.train_policy(root, tmp_path / "stopped", config=config) == whole
    assert saved(tmp_path / "stopped") == saved(tmp_path / "whole")
    assert b"partial" not in (tmp_path / "whole/checkpoint.pt").read_bytes()
    assert steps.count(("alignment", 4)) == steps.count(("sft", 2)) == 1
    with pytest.raises(InputError, match="other settings"):
        echoscout.train_policy(root, tmp_path / "whole", config=config, seed=1)


def test_alignment_keeps_its_best_checkpoint_and_leaves_the_policy_frozen(scout, tmp_path, monkeypatch):
    import torch

    from reasonav.echoscout.train.compact import CompactPolicy
    from reasonav.echoscout.train.loop import Loop

    losses, weights = iter([9.0, 5.0, 3.0, 4.0]), []
    monkeypatch.setattr(
        Loop, "_validate", lambda self, _: weights.append(self.learner.weights()) or next(losses)
    )
    config = write_config(tmp_path, ["alignment"], steps=6)
    assert (
        echoscout.train_policy(scout / "root", tmp_path / "run", config=config).chosen("alignment").step == 4
    )
    policy = CompactPolicy(Cues())
    policy.load(tmp_path / "run", echoscout.load_encoder(tmp_path / "run/encoder.safetensors"))
    torch.testing.assert_close(policy.weights(), weights[2], rtol=0, atol=0)
    changed = {name.split(".")[0] for name, first in weights[0].items() if not first.equal(weights[2][name])}
    assert changed == {"encoder", "projector"}


def test_two_processes_train_together(scout, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    config = write_config(tmp_path)
    # `--multi_gpu` selects the launcher that starts several processes; the variable keeps them on the CPU.
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}".split()
    train = ["echoscout", "train", scout / "root", "-o", tmp_path / "two", "--config", config, "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *launch, "-m", "reasonav", *train],
        env=os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["processes"] == 2
    two, one = (
        read_training(tmp_path / "two"),
        echoscout.train_policy(scout / "root", tmp_path / "one", config=config),
    )
    # They share out the same validation, and the second process's gradients count.
    assert two.history[0].validation == pytest.approx(one.history[0].validation)
    assert two.history[1].validation != pytest.approx(one.history[1].validation)


@pytest.fixture
def smolvlm(tmp_path):
    """SmolVLM2's own weights. Its pictures are 128 pixels wide, not 512, to spare the CPU."""
    from transformers import AutoProcessor
    from transformers.utils import cached_file

    processor = AutoProcessor.from_pretrained(SMOLVLM)
    processor.image_processor.size = {"longest_edge": 128}
    processor.image_processor.max_image_size = {"longest_edge": 128}
    processor.image_seq_len = 4
    processor.save_pretrained(tmp_path / "smolvlm")
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (tmp_path / "smolvlm" / name).symlink_to(Path(cached_file(SMOLVLM, name)))
    return str(tmp_path / "smolvlm")


def test_each_stage_lowers_smolvlms_loss_and_it_reloads(smolvlm, scout, tmp_path, monkeypatch):
    import torch

    from reasonav.core.hashing import seeded
    from reasonav.echoscout.train import vision_language

    root, tasks = scout / "root", ["sound_order"]
    settings = {"model": smolvlm, "tasks": tasks, "batch_size": 1, "validation_examples": 1, "lora_rank": 4}
    config = write_config(tmp_path, steps=2, rate=1e-3, **settings)
    # Alignment reaches the frozen model only through its audio tokens, so it needs more steps to show.
    config.write_text(config.read_text().replace("steps = 2", "steps = 8", 1))
    training = echoscout.train_policy(root, tmp_path / "run", config=config)
    before = {measure.stage: measure.validation for measure in training.history if not measure.step}
    assert [stage for stage in STAGES if training.chosen(stage).validation < before[stage]] == list(STAGES)

    policy = echoscout.load_policy(tmp_path / "run", "cpu")
    examples = Examples(root, echoscout.read_episodes(root, "validation", tasks), 640, Cues())
    with torch.no_grad():
        reloaded = policy.__self__.imitate([examples.draw("imitate", seeded(0, 0))])
    assert float(reloaded) == pytest.approx(training.chosen("av_idm").validation, rel=1e-4)

    monkeypatch.setattr(vision_language, "MAX_TOKENS", 4)
    seen, _ = gymnasium.make("reasonav/EchoScout-v0", root=root, tasks=tasks).reset(seed=0)
    assert policy(seen | {"instruction": "Face the <image> and <|binaural|>."})
