"""What to train, and in which stages. `schemas/echoscout_training.schema.json` defines the file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.schemas import parse
from reasonav.core.text import read_toml
from reasonav.echoscout.episodes import Task

COMPACT = "compact"
PRESETS = (COMPACT, "compact-whisper", "smolvlm2")
Objective = Literal["describe", "imitate", "invert", "describe_dry"]
# A stage lowers the sum of its objectives. The first one's loss on validation chooses its checkpoint.
OBJECTIVES: dict[str, tuple[Objective, ...]] = {
    "alignment": ("describe",),
    "sft": ("imitate",),
    "av_idm": ("imitate", "invert", "describe_dry"),
}


@dataclass(frozen=True)
class StageConfig:
    name: str
    steps: int
    learning_rate: float


@dataclass(frozen=True, kw_only=True)
class Config:
    """`model` is `compact`, or a vision-language model's Hub name or folder. `sound_model` names sounds."""

    format_version: int = 1
    model: str = COMPACT
    sound_model: str | None = None
    stages: tuple[StageConfig, ...]
    ablation: bool = False
    tasks: tuple[Task, ...] = ()
    seed: int = 0
    batch_size: int = 16
    checkpoint_every: int = 200
    validation_examples: int = 256
    auxiliary_weight: float = 0.3
    lora_rank: int = 16

    @property
    def schedule(self) -> tuple[StageConfig, ...]:
        """The stages to run. The ablation gives the steps of SFT to AV-IDM, so their total is the same."""
        if not self.ablation:
            return self.stages
        spare = sum(stage.steps for stage in self.stages if stage.name == "sft")
        return tuple(
            replace(stage, steps=stage.steps + spare) if stage.name == "av_idm" else stage
            for stage in self.stages
            if stage.name != "sft"
        )


def read_config(given: StrPath, *, ablation: bool = False, seed: int | None = None) -> Config:
    """`given` is a preset's name or a TOML file. `ablation` and `seed` override what it says."""
    path = Path(__file__).with_name(f"{given}.toml") if given in PRESETS else Path(given)
    if not path.is_file():
        raise InputError(f"{given}: is no file, and no preset ({', '.join(PRESETS)})")
    config = parse(read_toml(path), "echoscout_training", Config, path)
    config = replace(config, ablation=ablation or config.ablation, seed=config.seed if seed is None else seed)
    names = [stage.name for stage in config.stages]
    if names != [name for name in OBJECTIVES if name in names]:
        raise InputError(f"{path}: its stages must come once each, in the order {', '.join(OBJECTIVES)}")
    if config.ablation and not {"sft", "av_idm"} <= set(names):
        raise InputError(f"{path}: the ablation gives the steps of sft to av_idm, so it needs both stages")
    return config
