"""The stages, step by step, under accelerate.

A step's examples and noise follow from the seed and its number alone, so a resumed run is the same run.
"""

import math
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.files import replacing
from reasonav.core.hashing import seeded
from reasonav.core.progress import progress
from reasonav.echoscout.train.config import OBJECTIVES, Config, StageConfig
from reasonav.echoscout.train.examples import Examples
from reasonav.echoscout.train.learner import Learner

_WARM_UP = 0.05


@dataclass
class Checkpoint:
    """`history` has (stage, step, training loss, validation loss). `best` is of its last stage."""

    run: str
    history: list[tuple[str, int, float | None, float]] = field(default_factory=list)
    weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best: dict[str, torch.Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def resume(cls, path: Path, run: str) -> "Checkpoint":
        if not path.exists():
            return cls(run)
        try:
            found = cls(**torch.load(path, "cpu", weights_only=True))
        except (RuntimeError, pickle.UnpicklingError, EOFError, TypeError) as error:
            raise InputError(f"{path}: is no readable checkpoint; delete it to start again") from error
        if found.run != run:
            raise InputError(f"{path}: is of a run with other settings or episodes; choose another folder")
        return found


def new_accelerator() -> Accelerator:
    # A batch without sound leaves the encoder unused.
    return Accelerator(kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)])


@dataclass(frozen=True)
class Loop:
    config: Config
    learner: Learner
    train: Examples
    validation: Examples
    accelerator: Accelerator
    checkpoint: Checkpoint
    path: Path

    def run(self) -> None:
        """Leave the learner with the best weights of the last stage. Each starts from the best before it."""
        self.learner.to(self.accelerator.device)
        for stage in self.config.schedule:
            done = max((step for name, step, *_ in self.checkpoint.history if name == stage.name), default=0)
            if done < stage.steps:
                if weights := self.checkpoint.weights if done else self.checkpoint.best:
                    self.learner.restore(weights, self.path)
                self._stage(stage, done)
        self.learner.restore(self.checkpoint.best, self.path)

    def _stage(self, stage: StageConfig, done: int) -> None:
        accelerator = self.accelerator
        config = self.config
        weights = self.learner.unfreeze(hearing_only=stage.name == "alignment")
        optimizer = torch.optim.AdamW(weights, stage.learning_rate, betas=(0.9, 0.98), fused=True)
        if done:
            optimizer.load_state_dict(self.checkpoint.optimizer)
        else:
            self.checkpoint.history.append((stage.name, 0, None, self._validate(stage)))
        model, optimizer = accelerator.prepare(self.learner, optimizer)
        losses = []
        with progress(stage.name, (stage.steps - done) * accelerator.is_main_process) as advance:
            for step in range(done + 1, stage.steps + 1):
                chance = seeded(config.seed, stage.name, step, accelerator.process_index)
                torch.manual_seed(chance.getrandbits(63))
                batches = {
                    objective: [self.train.draw(objective, chance) for _ in range(config.batch_size)]
                    for objective in OBJECTIVES[stage.name]
                }
                found = model.train()(batches)
                loss = found[0] + config.auxiliary_weight * found[1:].sum()
                accelerator.backward(loss)
                accelerator.clip_grad_norm_(weights, 1.0)
                optimizer.param_groups[0]["lr"] = _rate(stage, step)
                optimizer.step()
                optimizer.zero_grad()
                losses.append(loss.detach())
                if step % config.checkpoint_every == 0 or step == stage.steps:
                    self._keep(stage, step, self._total(torch.stack(losses).mean(), "mean"), optimizer)
                    losses.clear()
                advance(1)
        # The next stage wraps the learner again, with other weights unfrozen.
        accelerator.unwrap_model(model, keep_fp32_wrapper=False)
        accelerator.free_memory()

    @torch.no_grad()
    def _validate(self, stage: StageConfig) -> float:
        """The same examples every time, in batches that the processes share out."""
        config = self.config
        objective = OBJECTIVES[stage.name][0]
        count = self.config.validation_examples
        total = torch.zeros((), device=self.accelerator.device)
        starts = range(0, count, config.batch_size)
        for start in starts[self.accelerator.process_index :: self.accelerator.num_processes]:
            numbers = range(start, min(start + config.batch_size, count))
            batch = [self.validation.draw(objective, seeded(config.seed, number)) for number in numbers]
            total += self.learner.eval()({objective: batch})[0] * len(batch)
        return self._total(total, "sum") / count

    def _total(self, value: torch.Tensor, reduction: str) -> float:
        return float(self.accelerator.reduce(value, reduction))

    def _keep(self, stage: StageConfig, step: int, loss: float, optimizer: torch.optim.Optimizer) -> None:
        kept = self.checkpoint
        validation = self._validate(stage)
        if not math.isfinite(loss + validation):
            raise ReasonAVError(f"{stage.name} diverged by step {step}; lower its learning_rate")
        kept.weights = self.learner.weights()
        kept.optimizer = optimizer.state_dict()
        if all(validation < other for name, at, _, other in kept.history if name == stage.name and at):
            kept.best = kept.weights
        kept.history.append((stage.name, step, loss, validation))
        if self.accelerator.is_main_process:
            # Given a path, torch would store its passing name.
            with replacing(self.path) as partial, partial.open("wb") as file:
                torch.save(vars(kept), file)


def _rate(stage: StageConfig, step: int) -> float:
    """A linear warm-up, then a cosine."""
    rising = min(1, step / (_WARM_UP * stage.steps))
    return stage.learning_rate * rising * (1 + math.cos(math.pi * (step - 1) / stage.steps)) / 2
