"""What the two trainable policies share: an encoder, its projector, and how they are saved and asked."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn

from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.echoscout.geometry import VIEW_WIDTH
from reasonav.echoscout.observations import Observation, pose_of
from reasonav.echoscout.protocol import SearchStep
from reasonav.echoscout.train.config import Objective
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.encoder import WIDTH, BinauralEncoder, read_weights
from reasonav.echoscout.train.examples import (
    Description,
    Imitation,
    Inversion,
    Situation,
    event_steps,
    shrunk,
)
from reasonav.echoscout.train.features import Features

ENCODER, POLICY = "encoder.safetensors", "policy.safetensors"
_FORMAT = "reasonav echoscout policy 1"


class Learner(nn.Module):
    """A subclass gives the mean loss of each kind of example, and a response."""

    view_width = VIEW_WIDTH

    def __init__(self, token_width: int, cues: Cues) -> None:
        super().__init__()
        self.encoder = BinauralEncoder(cues)
        self.projector = nn.Sequential(
            nn.Linear(WIDTH, token_width), nn.ReLU(), nn.Linear(token_width, token_width)
        )
        self._latest: tuple[int, Features] | None = None

    def describe(self, examples: Sequence[Description]) -> Tensor:
        raise NotImplementedError

    def imitate(self, examples: Sequence[Imitation]) -> Tensor:
        raise NotImplementedError

    def invert(self, examples: Sequence[Inversion]) -> Tensor:
        raise NotImplementedError

    def respond(self, situation: Situation) -> str:
        raise NotImplementedError

    def forward(self, batches: dict[Objective, Sequence[Any]]) -> Tensor:
        """The loss of each objective. It is one call, as distributed training allows one for each step."""
        losses: dict[Objective, Any] = {"imitate": self.imitate, "invert": self.invert}
        return torch.stack(
            [losses.get(name, self._detect_and_describe)(batch) for name, batch in batches.items()]
        )

    def _detect_and_describe(self, examples: Sequence[Description]) -> Tensor:
        logits = self.encoder.detect(self.tensor([example.sound for example in examples]))
        sounding = self.tensor(event_steps(examples) >= 0)
        return 4 * nn.functional.binary_cross_entropy_with_logits(logits, sounding) + self.describe(examples)

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(np.asarray(values)).float().to(self.projector[0].weight.device)

    def hear(self, sounds: Sequence[Features]) -> Tensor:
        """(batch, steps, token width)."""
        return self.projector(self.encoder(self.tensor(sounds)))

    @torch.no_grad()
    def act(self, seen: Observation) -> str:
        """The policy, as `evaluate` takes it."""
        key = zlib.crc32(seen["audio"].tobytes())
        if self._latest is None or self._latest[0] != key:
            self._latest = key, self.encoder.cues(seen["audio"])
        views = [*(earlier["view"] for earlier in seen["history"]), seen["view"]]
        situation = Situation(
            seen["instruction"],
            self._latest[1] if seen["audio"].any() else None,
            tuple(SearchStep(pose_of(earlier), earlier["action"]) for earlier in seen["history"]),
            pose_of(seen),
            tuple(shrunk(view, self.view_width) for view in views),
            seen["decisions"],
        )
        return self.respond(situation)

    def learnable(self) -> dict[str, nn.Parameter]:
        """All that training may change. Nothing else is saved but the encoder's statistics."""
        return dict(self.named_parameters())

    def unfreeze(self, hearing_only: bool) -> list[nn.Parameter]:
        self.requires_grad_(False)
        return [
            weight.requires_grad_()
            for name, weight in self.learnable().items()
            if not hearing_only or name.startswith(("encoder.", "projector."))
        ]

    def weights(self) -> dict[str, Tensor]:
        kept = self.learnable() | dict(self.encoder.named_buffers("encoder"))
        return {name: weight.detach().cpu().clone() for name, weight in kept.items()}

    def restore(self, weights: dict[str, Tensor], source: Path) -> None:
        if {k: v.shape for k, v in weights.items()} != {k: v.shape for k, v in self.weights().items()}:
            raise InputError(f"{source}: its weights are not those of the model that the run names")
        self.load_state_dict(weights, strict=False)

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / ENCODER)
        rest = {name: weight for name, weight in self.weights().items() if not name.startswith("encoder.")}
        write_file(folder / POLICY, save(rest, {"format": _FORMAT}))

    def load(self, folder: Path, encoder: BinauralEncoder) -> None:
        self.restore(
            encoder.state_dict(prefix="encoder.") | read_weights(folder / POLICY, _FORMAT)[0], folder
        )
