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

# The first `WHERE` numbers say where a sound is.
WIDTH, WHERE = 224, 160
_FORMAT = r"reasonav binaural encoder (?P<version>[12])(?: (?P<model>.+))?"
_DROPOUT, _TIMBRE_NOISE = 0.1, 0.7
# Sounds are counted up to this many, from either end.
_PLACES = 4


class BinauralEncoder(nn.Module):
    """Gives `WIDTH` numbers for every 80 ms: where a sound is, what it is, and when it comes.

    Each of the three sees only its own cues, or a few recordings' timbres would stand in for the others.
    One moment says little in a room, so the encoder finds the sounds first, and averages the cues of each.
    Version 1 takes each moment alone.
    """

    def __init__(self, cues: Cues) -> None:
        super().__init__()
        self.cues = cues
        self._widths = cues.widths
        place, envelope, timbre = self._widths
        self.edges = nn.Sequential(nn.Conv1d(envelope, 16, 15, padding="same"), nn.ReLU())
        self.when = nn.LSTM(16, 40, batch_first=True, bidirectional=True)
        if cues.version == 1:
            self.where = nn.Sequential(nn.Linear(place, 128), nn.ReLU(), nn.Linear(128, 96), nn.ReLU())
            self.what = nn.Sequential(nn.Linear(timbre, 64), nn.ReLU(), nn.Linear(64, 48), nn.ReLU())
            return
        self.sounding = nn.Linear(80, 1)
        self.timing = nn.Linear(2 + 2 * _PLACES, 16)
        self.where = nn.Sequential(
            nn.Conv1d(place // BANDS, 32, 5, 2, 2),
            nn.ReLU(),
            nn.Conv1d(32, 32, 5, 2, 2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * BANDS // 4, 256),
            nn.ReLU(),
            nn.Linear(256, WHERE),
            nn.ReLU(),
        )
        # A few of a pretrained model's features are far larger than the rest.
        self.standardised = nn.BatchNorm1d(timbre, affine=False)
        self.what = nn.Sequential(nn.Linear(timbre, 48))
        nn.init.zeros_(self.what[0].weight)

    def forward(self, features: Tensor) -> Tensor:
        """(batch, steps, features) from `cues` as (batch, steps, `WIDTH`)."""
        place, envelope, timbre = features.float().split(self._widths, -1)
        if self.cues.version == 1:
            return torch.cat([self.where(place), self.what(timbre), self._in_time(envelope)], -1)
        with torch.no_grad():
            members, timing = _sounds(self.detect(features) > 0)
            shares = nn.functional.normalize(members * (envelope[:, None, :, 0] ** 4 + 1e-3), 1, -1)
            timbre = shares @ self.standardised(timbre.flatten(0, 1)).view_as(timbre)
            place = (shares @ place).flatten(0, 1).unflatten(1, (-1, BANDS))
        if self.training:  # a category must rest on many features, as it has few recordings
            place = _through_other_ears(place)
            timbre = timbre + _TIMBRE_NOISE * torch.randn_like(timbre)
        where = self.where(place).unflatten(0, timbre.shape[:2])
        return members.mT @ torch.cat([where, self.what(timbre) / 8, self.timing(timing)], -1)

    def detect(self, features: Tensor) -> Tensor:
        """(batch, steps): the logit that a moment is within a sound."""
        return self.sounding(self._in_time(features.split(self._widths, -1)[1].float()))[..., 0]

    def _in_time(self, envelope: Tensor) -> Tensor:
        return self.when(self.edges(envelope.mT).mT)[0]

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


def _sounds(sounding: Tensor) -> tuple[Tensor, Tensor]:
    """Which steps each sound has, as (batch, sounds, steps); and its length and place from either end."""
    begun = (sounding & ~nn.functional.pad(sounding[:, :-1], (1, 0))).cumsum(1)
    before = torch.arange(max(int(begun.max()), 1), device=begun.device).expand(len(begun), -1)
    members = (sounding[:, None] & (begun[:, None] == before[..., None] + 1)).float()
    length = members.sum(2, keepdim=True).log1p() - 2
    places = (
        nn.functional.one_hot(n.clamp(0, _PLACES - 1), _PLACES) for n in (before, begun[:, -1:] - 1 - before)
    )
    return members, torch.cat([torch.ones_like(length), length, *places], -1)


def _through_other_ears(place: Tensor) -> Tensor:
    """Each sound loses some bands, and is coloured anew, so that no room, head or recording is learnt."""
    colour = torch.zeros_like(place)
    colour[:, ::3] = nn.functional.interpolate(0.1 * torch.randn_like(place[:, :1, :8]), BANDS, mode="linear")
    return (place + colour) * nn.functional.dropout(torch.ones_like(place[:, :1]), _DROPOUT)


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
