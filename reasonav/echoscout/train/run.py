"""`reasonav echoscout train`, and the folder that it writes."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from reasonav.core.errors import InputError
from reasonav.core.fields import Count, Positive, versions
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind, if_marked
from reasonav.core.hashing import digest
from reasonav.core.output import output_folder
from reasonav.core.schemas import read_record, to_json
from reasonav.echoscout.episodes import require_episodes
from reasonav.echoscout.observations import Policy
from reasonav.echoscout.train.config import COMPACT, Config, StageName, read_config
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.examples import Examples
from reasonav.models.loading import require_models, torch_device
from reasonav.models.weights import pinned, revision

if TYPE_CHECKING:
    from reasonav.echoscout.train.encoder import BinauralEncoder
    from reasonav.echoscout.train.learner import Learner

REPORT, CHECKPOINT = "training.json", "checkpoint.pt"
_NEEDS = ("accelerate", "peft", "safetensors")


@dataclass(frozen=True)
class Losses:
    """`training` is the mean loss since the measure before. Step 0 is before the stage's first."""

    stage: StageName
    step: Count
    training: float | None
    validation: float


@dataclass(frozen=True, kw_only=True)
class Training:
    """A finished run's `training.json`."""

    format_version: Annotated[int, versions(2)] = 2
    config: Config
    revision: str | None
    """Of the pretrained model."""
    processes: Positive
    """How many trained together."""
    history: tuple[Losses, ...]
    unreadable: tuple[str, ...]
    """Why files were passed over."""

    def chosen(self, stage: str) -> Losses:
        """The checkpoint that the stage ended with."""
        return min((m for m in self.history if m.stage == stage and m.step), key=lambda m: m.validation)


def train_policy(
    root: StrPath, run: StrPath, *, config: StrPath = COMPACT, ablation: bool = False, seed: int | None = None
) -> Training:
    """Train a policy on `train`, and choose checkpoints on `validation`. It needs the extra `models`.

    Args:
        root: an EchoScout root.
        run: the folder to write. A stopped run there is resumed.
        config: `compact`, `compact-whisper`, `smolvlm2` or a TOML file.
        ablation: give the steps of SFT to AV-IDM.
        seed: in place of the config's.

    Returns:
        The `config`, and the losses at each checkpoint in `history`.

    Examples:
        >>> echoscout.train_policy("demo/echoscout/root", "run").history  # doctest: +SKIP
    """
    settings = read_config(config, ablation=ablation, seed=seed)
    folder = Path(run)
    splits = [require_episodes(root, split, settings.tasks) for split in ("train", "validation")]
    require_models("Training", *_NEEDS)
    from reasonav.echoscout.train.learner import ENCODER, POLICY
    from reasonav.echoscout.train.loop import Checkpoint, Loop, new_accelerator

    accelerator = new_accelerator()
    kind = FolderKind.TRAINING
    names = (REPORT, CHECKPOINT, ENCODER, POLICY)
    held = output_folder(folder, kind, names, [root], adopt=if_marked(kind, *names))
    with held if accelerator.is_main_process else nullcontext() as out:
        if out:
            out.claim(REPORT, names)
        checkpoint = Checkpoint.resume(folder / CHECKPOINT, digest(settings, splits))
        learner = _new_learner(settings, Cues(sound_model=settings.sound_model))
        train, validation = (
            Examples(Path(root), episodes, learner.view_width, learner.encoder.cues) for episodes in splits
        )
        Loop(settings, learner, train, validation, accelerator, checkpoint, folder / CHECKPOINT).run()
        training = Training(
            config=settings,
            revision=None if settings.model == COMPACT else revision(settings.model),
            processes=accelerator.num_processes,
            history=tuple(Losses(*row) for row in checkpoint.history),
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
    return read_record(path, "echoscout_run", Training)


def load_policy(run: StrPath, device: str = "auto") -> Policy:
    """Load the policy of a finished run. It needs the extra `models`.

    Args:
        run: the folder that `train_policy` wrote.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.

    Returns:
        A function from an observation to a response.

    Examples:
        >>> response = echoscout.load_policy("run")(seen)  # doctest: +SKIP
    """
    training = read_training(run)
    settings = replace(training.config, model=pinned(training.config.model, training.revision))
    require_models("A trained policy", *_NEEDS)
    from reasonav.echoscout.train.learner import ENCODER

    encoder = load_encoder(Path(run, ENCODER))
    learner = _new_learner(settings, encoder.cues)
    learner.load(Path(run), encoder)
    return learner.to(torch_device(device)).eval().act


def load_encoder(path: StrPath) -> "BinauralEncoder":
    """Load a run's audio encoder. It needs the extra `models`.

    Args:
        path: its `encoder.safetensors`.

    Returns:
        A torch module, whose `encode` takes (n, 2) samples at 16 kHz and gives 224 numbers for every 80 ms.

    Examples:
        >>> echoscout.load_encoder("run/encoder.safetensors").encode(np.zeros((16000, 2)))  # doctest: +SKIP
    """
    require_models("The audio encoder", "safetensors")
    from reasonav.echoscout.train.encoder import BinauralEncoder

    return BinauralEncoder.load(path)


def _new_learner(config: Config, cues: Cues) -> "Learner":
    import torch

    torch.manual_seed(config.seed)
    if config.model == COMPACT:
        from reasonav.echoscout.train.compact import CompactPolicy

        return CompactPolicy(cues)
    from reasonav.echoscout.train.vision_language import VisionLanguagePolicy

    return VisionLanguagePolicy(config.model, config.lora_rank, cues)
