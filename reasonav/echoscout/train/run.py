"""`reasonav echoscout train`, and the folder that it writes."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, write_file
from reasonav.core.hashing import digest
from reasonav.core.output import FolderKind, if_marked, output_folder
from reasonav.core.schemas import parse, plain, read_record, to_json
from reasonav.echoscout.episodes import require_episodes
from reasonav.echoscout.observations import Policy
from reasonav.echoscout.train.config import COMPACT, Config, read_config
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.lessons import Lessons
from reasonav.models.loading import require_models, revision, torch_device

if TYPE_CHECKING:
    from reasonav.echoscout.train.encoder import BinauralEncoder
    from reasonav.echoscout.train.learner import Learner

REPORT, CHECKPOINT = "training.json", "checkpoint.pt"
_NEEDS = ("accelerate", "peft", "safetensors")


@dataclass(frozen=True)
class Measure:
    """`training` is the mean loss since the measure before. Step 0 is before the stage's first."""

    stage: str
    step: int
    training: float | None
    validation: float


@dataclass(frozen=True, kw_only=True)
class Training:
    """`schemas/echoscout_run.schema.json` defines it. `revision` is that of a pretrained model."""

    format_version: int = 2
    config: Config
    revision: str | None
    processes: int
    history: tuple[Measure, ...]
    unreadable: tuple[str, ...]

    def chosen(self, stage: str) -> Measure:
        """The checkpoint that the stage ended with."""
        return min((m for m in self.history if m.stage == stage and m.step), key=lambda m: m.validation)


def train_policy(
    root: StrPath, run: StrPath, *, config: StrPath = COMPACT, ablation: bool = False, seed: int | None = None
) -> Training:
    """Train on `train`, and choose checkpoints on `validation`. A stopped `run` is resumed.

    `config` is a preset's name or a TOML file.
    """
    settings, folder = read_config(config, ablation=ablation, seed=seed), Path(run)
    splits = [require_episodes(root, split, settings.tasks) for split in ("train", "validation")]
    require_models("Training", *_NEEDS)
    from reasonav.echoscout.train.learner import ENCODER, POLICY
    from reasonav.echoscout.train.loop import Checkpoint, Loop, new_accelerator

    accelerator = new_accelerator()
    kind, names = FolderKind.TRAINING, (REPORT, CHECKPOINT, ENCODER, POLICY)
    held = output_folder(folder, kind, names, [root], adopt=if_marked(kind, *names))
    with held if accelerator.is_main_process else nullcontext() as out:
        if out:
            out.claim(REPORT, names)
        checkpoint = Checkpoint.resume(folder / CHECKPOINT, digest(settings, splits))
        learner = _new_learner(settings)
        train, validation = (
            Lessons(Path(root), episodes, learner.view_width, learner.encoder.cues) for episodes in splits
        )
        Loop(settings, learner, train, validation, accelerator, checkpoint, folder / CHECKPOINT).run()
        training = Training(
            config=settings,
            revision=None if settings.model == COMPACT else revision(settings.model),
            processes=accelerator.num_processes,
            history=tuple(Measure(*row) for row in checkpoint.history),
            unreadable=tuple(sorted(train.unreadable | validation.unreadable)),
        )
        if accelerator.is_main_process:
            learner.save(folder)
            write_file(folder / REPORT, to_json(training, indent=2))
    accelerator.wait_for_everyone()
    return training


def read_training(run: StrPath) -> Training:
    path = Path(run, REPORT)
    if not path.is_file():
        raise InputError(f"{run}: has no {REPORT}, so it is no finished run of `reasonav echoscout train`")
    training = read_record(path, "echoscout_run", Training)
    parse(plain(training.config), "echoscout_training", Config, path)
    return training


def load_policy(run: StrPath, device: str = "auto") -> Policy:
    """The policy of a finished run, as a function from an observation to a response."""
    settings = read_training(run).config
    require_models("A trained policy", *_NEEDS)
    learner = _new_learner(settings)
    learner.load(Path(run))
    return learner.to(torch_device(device)).eval().act


def load_encoder(path: StrPath) -> "BinauralEncoder":
    """A run's `encoder.safetensors`, which needs no other file."""
    require_models("The audio encoder", "safetensors")
    from reasonav.echoscout.train.encoder import BinauralEncoder

    return BinauralEncoder.load(path)


def _new_learner(config: Config) -> "Learner":
    import torch

    cues = Cues(sound_model=config.sound_model)
    torch.manual_seed(config.seed)
    if config.model == COMPACT:
        from reasonav.echoscout.train.compact import CompactPolicy

        return CompactPolicy(cues)
    from reasonav.echoscout.train.vision_language import VisionLanguagePolicy

    return VisionLanguagePolicy(config.model, config.lora_rank, cues)
