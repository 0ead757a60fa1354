"""What to train, and in which stages."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from reasonav.core.errors import InputError
from reasonav.core.fields import Amount, NonEmpty, Positive, PositiveAmount, Text, between, one_of, versions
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
StageName = Annotated[str, one_of(OBJECTIVES)]


@dataclass(frozen=True)
class StageConfig:
    name: StageName
    steps: Positive
    learning_rate: PositiveAmount


@dataclass(frozen=True, kw_only=True)
class Config:
    """What `reasonav echoscout train` trains, and in which stages."""

    format_version: Annotated[int, versions(1, required=False)] = 1
    model: Text = COMPACT
    """`compact`, or a vision-language model's Hub name or folder."""
    sound_model: Text | None = None
    """What tells the encoder what a sound is: yamnet.tflite or another tagger's file, or a Whisper."""
    stages: NonEmpty[tuple[StageConfig, ...]]
    ablation: bool = False
    """Give the steps of sft to av_idm."""
    tasks: tuple[Task, ...] = ()
    """Empty for all."""
    seed: Annotated[int, between(0, 2**32 - 1)] = 0
    """Of the first weights, the examples and the noise."""
    batch_size: Positive = 16
    """Examples of each objective, for each process and step."""
    checkpoint_every: Positive = 200
    """Steps between validations and checkpoints."""
    validation_examples: Positive = 256
    """How many examples a validation draws."""
    auxiliary_weight: Amount = 0.3
    """Of inverse dynamics and of dry audio, beside imitation."""
    lora_rank: Positive = 16
    """Of a vision-language model's adapters."""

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
