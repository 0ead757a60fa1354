"""The binaural audio encoder. It knows nothing of the policy that it serves."""

import re
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, write_file
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.features import BANDS
from reasonav.media.audio import Samples

WIDTH = 224
_FORMAT = r"reasonav binaural encoder (?P<version>[12])(?: (?P<model>.+))?"
_DROPOUT = 0.3


class BinauralEncoder(nn.Module):
    """Gives `WIDTH` numbers for every 80 ms: where a sound is, what it is, and when it comes.

    Each of the three sees only its own cues, or a few recordings' timbres would stand in for the others.
    """

    def __init__(self, cues: Cues) -> None:
        super().__init__()
        self.cues, self._widths = cues, cues.widths
        place, envelope, timbre = self._widths
        self.where = nn.Sequential(nn.Linear(place, 128), nn.ReLU(), nn.Linear(128, 96), nn.ReLU())
        self.what = nn.Sequential(nn.Linear(timbre, 64), nn.ReLU(), nn.Linear(64, 48), nn.ReLU())
        if cues.sound_model:  # a few of a pretrained model's features are far larger than the rest
            self.standardised = nn.BatchNorm1d(timbre, affine=False)
        self.edges = nn.Sequential(nn.Conv1d(envelope, 16, 15, padding="same"), nn.ReLU())
        self.when = nn.LSTM(16, 40, batch_first=True, bidirectional=True)
        for name, bias in self.when.named_parameters():
            if name.startswith("bias_hh"):  # the forget gates start open, as a count must last for seconds
                nn.init.constant_(bias.chunk(4)[1], 2)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, steps, features) from `cues` as (batch, steps, `WIDTH`)."""
        place, envelope, timbre = features.float().split(self._widths, -1)
        if self.training:
            place = _through_other_ears(place)
        if self.cues.sound_model:
            timbre = self.standardised(timbre.flatten(0, 1)).view_as(timbre)
            # The same features go for all of a recording, so that a category rests on many.
            timbre = timbre * nn.functional.dropout(torch.ones_like(timbre[:, :1]), _DROPOUT, self.training)
        elif self.training:
            # As if through another microphone, so that a category is more than its recordings.
            colour = 0.4 * torch.randn(len(timbre), 2, 6, device=timbre.device)
            timbre = timbre + nn.functional.interpolate(colour, BANDS, mode="linear").flatten(1)[:, None]
        return torch.cat([self.where(place), self.what(timbre), self.when(self.edges(envelope.mT).mT)[0]], -1)

    def encode(self, samples: Samples) -> Tensor:
        """(n, 2) samples at 16 kHz, left ear first, as (steps, `WIDTH`)."""
        return self(torch.as_tensor(self.cues(samples), device=self.edges[0].weight.device)[None])[0]

    def save(self, path: StrPath) -> None:
        # One key, as safetensors writes several in no fixed order.
        name = " ".join(
            filter(None, ("reasonav binaural encoder", str(self.cues.version), self.cues.sound_model))
        )
        write_file(
            Path(path), save({k: v.cpu().clone() for k, v in self.state_dict().items()}, {"format": name})
        )

    @classmethod
    def load(cls, path: StrPath) -> "BinauralEncoder":
        weights, found = read_weights(Path(path), _FORMAT)
        encoder = cls(Cues(int(found["version"]), found["model"]))
        encoder.load_state_dict(weights)
        return encoder.eval()


def _through_other_ears(place: Tensor) -> Tensor:
    """Each recording loses some bands, and its ears are coloured anew, so that no room or head is learnt."""
    planes = place.unflatten(-1, (-1, 3, BANDS))
    colour = torch.zeros(len(place), 3, BANDS, device=place.device)
    colour[:, :1] = nn.functional.interpolate(
        0.15 * torch.randn_like(colour[:, :1, :8]), BANDS, mode="linear"
    )
    kept = nn.functional.dropout(torch.ones_like(colour[:, :1]), _DROPOUT)
    return ((planes + colour[:, None, None]) * kept[:, None, None]).flatten(2)


def read_weights(path: Path, pattern: str) -> tuple[dict[str, Tensor], re.Match[str]]:
    """The tensors of a safetensors file, and the name of its format, which must match the pattern."""
    try:
        with safe_open(path, "pt") as file:
            name = (file.metadata() or {}).get("format", "")
            if not (found := re.fullmatch(pattern, name)):
                raise InputError(f"{path}: is not of the format that is needed here, but of {name!r}")
            return {key: file.get_tensor(key) for key in file.keys()}, found  # noqa: SIM118
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{path}: cannot be read as safetensors: {error}") from error
