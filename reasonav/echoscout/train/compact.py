"""A policy small enough to learn on a CPU. It scores every direction, and turns to the best or submits.

The instruction picks moments of the recording, which vote for directions; the view votes for those in it.
It is given the camera's geometry, but nothing of the head, the sounds or the questions.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from reasonav.echoscout.geometry import (
    FOCAL,
    PITCH_TOLERANCE,
    VIEW_HEIGHT,
    VIEW_WIDTH,
    YAW_TOLERANCE,
    Pose,
    wrap180,
)
from reasonav.echoscout.protocol import MAX_DECISIONS, SearchAction, submit
from reasonav.echoscout.sound.recording import SAMPLES
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.encoder import WHERE
from reasonav.echoscout.train.examples import Description, Imitation, Inversion, Situation, event_steps
from reasonav.echoscout.train.features import Features
from reasonav.echoscout.train.learner import Learner

_YAWS, _PITCHES = np.arange(0, 360, 10), np.arange(-90, 91, 10)
_AXES = [len(_YAWS), len(_PITCHES)]
_BLUR_DEGREES = 6
_FACES_YAW = expit((YAW_TOLERANCE - 2 - abs(wrap180(_YAWS[:, None] - _YAWS))) / 4)
_FACES_PITCH = expit((PITCH_TOLERANCE - 2 - abs(_PITCHES[:, None] - _PITCHES)) / 4)
_TOKEN, _WORDS, _PLACES, _CHANNELS = 96, 2048, 4, 16
_CELLS = (9, 16)


class CompactPolicy(Learner):
    view_width = 64

    def __init__(self, cues: Cues) -> None:
        super().__init__(_TOKEN, cues)
        self.words = nn.EmbeddingBag(_WORDS, _TOKEN, mode="sum", padding_idx=0)
        nn.init.normal_(self.words.weight, std=0.1)
        self.query = nn.Linear(_TOKEN, _TOKEN + _CHANNELS)
        # Attention starts even. Were it sharp and wrong, the policy would learn to distrust its ears first.
        nn.init.zeros_(self.query.weight[:_TOKEN])
        nn.init.zeros_(self.query.bias[:_TOKEN])
        self.direction = nn.Linear(_TOKEN if cues.version == 1 else WHERE, sum(_AXES))
        # Of a moment: whether it sounds, how long its sound is, and that sound's place from either end.
        self.timing = nn.Linear(_TOKEN, 2 + 2 * _PLACES)
        self.eye = nn.Sequential(
            nn.Conv2d(3, _CHANNELS, 4, 4), nn.ReLU(), nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1), nn.ReLU()
        )
        self.state = nn.Sequential(nn.Linear(MAX_DECISIONS + 5 + _CHANNELS, 64), nn.ReLU())
        self.habit = nn.Linear(64, sum(_AXES) + 3)
        self.motion = nn.Sequential(
            nn.Linear(2 * _CHANNELS * _CELLS[0] * _CELLS[1], 32), nn.ReLU(), nn.Linear(32, 64)
        )
        self.done = nn.Linear(64, 1)

    def describe(self, examples: Sequence[Description]) -> Tensor:
        tokens, directions = self._listen([example.sound for example in examples])
        which = event_steps(examples)
        events = [event for example in examples for event in example.events]
        facts = [
            (np.log(event.offset - event.onset) - 3, place, len(example.events) - 1 - place)
            for example in examples
            for place, event in enumerate(example.events)
        ]
        sounding = self.tensor(which >= 0)
        loss = functional.binary_cross_entropy_with_logits(self.timing(tokens)[..., 0], sounding)
        # Every sound counts the same, however short.
        tokens = tokens[sounding.bool()]
        directions = directions[sounding.bool()]
        index = which[which >= 0]
        share = self.tensor(1 / np.bincount(index)[index] / len(events))
        _, length, *places = self.timing(tokens).split([1, 1, _PLACES, _PLACES], -1)
        true_length, *true_places = self.tensor(facts)[index].T
        each = 2 * (length[:, 0] - true_length).abs()
        for scores, place in zip(places, true_places, strict=True):
            each = each + _surprise(scores, place.long().clamp(max=_PLACES - 1))
        # The other labels of the batch are the wrong answers, so no list of labels is kept.
        labels, label = np.unique([event.label for event in events], return_inverse=True)
        named = tokens @ self._read(labels.tolist()).T
        each = each + _surprise(named, self.tensor(label[index]).long(), 0.1)
        if examples[0].placed:
            near = self._near([event.box.centre for event in events])
            for scores, target in zip(directions.split(_AXES, -1), near, strict=True):
                each = each + _surprise(scores, target[index])
        return loss + each @ share

    def imitate(self, examples: Sequence[Imitation]) -> Tensor:
        scores, done = self._decide([example.situation for example in examples])
        submits = self.tensor([example.action.verb == "submit" for example in examples])
        return self._aim(scores, examples) + functional.binary_cross_entropy_with_logits(done, submits)

    def invert(self, examples: Sequence[Inversion]) -> Tensor:
        after = self._see([example.after for example in examples])
        return self._aim(self._decide([example.situation for example in examples], after)[0], examples)

    def respond(self, situation: Situation) -> str:
        (scores,), (done,) = self._decide([situation])
        # Not the likeliest direction, but the one likeliest to face the object.
        chances = scores.flatten().softmax(0).view_as(scores).cpu().numpy()
        yaw, pitch = divmod(int((_FACES_YAW @ chances @ _FACES_PITCH).argmax()), len(_PITCHES))
        turn = situation.pose.turn_to(int(_YAWS[yaw]), int(_PITCHES[pitch]))
        return (
            submit(situation.pose) if done > 0 or not any(turn) else SearchAction("rotate", *turn)
        ).response()

    def _listen(self, sounds: Sequence[Features]) -> tuple[Tensor, Tensor]:
        """Each moment's token, and its logits for the yaws and the pitches."""
        if self.encoder.cues.version == 1:
            return (tokens := self.hear(sounds)), self.direction(tokens)
        # Were they projected together, learning names and times would disturb learning directions.
        encoded = self.encoder(self.tensor(sounds))
        tokens = self.projector(functional.pad(encoded[..., WHERE:], (WHERE, 0)))
        return tokens, self.direction(encoded[..., :WHERE])

    def _decide(self, batch: Sequence[Situation], after: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits of each (yaw, pitch) to face next, and of submitting."""
        listen, look = self.query(self._read([s.instruction for s in batch])).split([_TOKEN, _CHANNELS], -1)
        sounds = [_silence(self.encoder.cues) if s.sound is None else s.sound for s in batch]
        tokens, directions = self._listen(sounds)
        attention = torch.einsum("btc,bc->bt", tokens, listen).softmax(-1)
        votes = directions.split(_AXES, -1)
        yaws, pitches = ((attention[..., None] * v.softmax(-1)).sum(1).add(1e-4).log() for v in votes)

        cells = self._see([s.views[-1] for s in batch])
        salience = torch.einsum("bchw,bc->bhw", cells, look)[:, None]
        grid = self.tensor([_in_view(s.pose) for s in batch])
        sight = functional.grid_sample(salience, grid, align_corners=False)[:, 0]

        centre = cells[:, :, _CELLS[0] // 2, _CELLS[1] // 2]
        state = self.state(torch.cat([self.tensor([_facts(s) for s in batch]), centre], -1))
        if after is not None:
            state = state + self.motion(torch.cat([cells, after], 1).flatten(1))
        turns, tilts, trust = self.habit(state).split([*_AXES, 3], -1)
        turns = torch.stack([t.roll(round(s.pose.yaw / 10)) for t, s in zip(turns, batch, strict=True)])
        trust = functional.softplus(trust + 0.5)[..., None]
        yaws, pitches = trust[:, 0] * yaws + turns, trust[:, 1] * pitches + tilts
        return yaws[:, :, None] + pitches[:, None] + trust[:, 2:] * sight, self.done(state)[:, 0]

    def _aim(self, scores: Tensor, examples: Sequence[Imitation | Inversion]) -> Tensor:
        """The loss of `scores`, against where each example's action leaves the agent."""
        moves = ((example.situation.pose, example.action) for example in examples)
        poses = [pose if a.verb == "submit" else pose.turned(a.yaw, a.pitch) for pose, a in moves]
        yaws, pitches = self._near([(pose.yaw, pose.pitch) for pose in poses])
        return _surprise(scores.flatten(1), (yaws[:, :, None] * pitches[:, None]).flatten(1)).mean()

    def _near(self, directions: Sequence[tuple[float, float]]) -> list[Tensor]:
        """For each direction, distributions over the yaws and over the pitches around it."""
        yaw, pitch = np.array(directions, float).T[..., None]
        offsets = (_YAWS - yaw + 180) % 360 - 180, _PITCHES - pitch
        return [
            self.tensor(-((offset / _BLUR_DEGREES) ** 2) / 2).clamp(min=-30).softmax(-1) for offset in offsets
        ]

    def _read(self, texts: Sequence[str]) -> Tensor:
        """Bags of hashed words."""
        bags = [
            [1 + zlib.crc32(w.encode()) % (_WORDS - 1) for w in re.findall(r"\w+", t.lower())] for t in texts
        ]
        most = 1 + max(map(len, bags))
        return self.words(self.tensor([bag + [0] * (most - len(bag)) for bag in bags]).long())

    def _see(self, views: Sequence[np.ndarray]) -> Tensor:
        return self.eye(self.tensor(views).permute(0, 3, 1, 2) / 64 - 2)


@cache
def _silence(cues: Cues) -> Features:
    return cues(np.zeros((SAMPLES, 2), np.float32))


def _surprise(scores: Tensor, target: Tensor, smoothing: float = 0) -> Tensor:
    return functional.cross_entropy(scores, target, reduction="none", label_smoothing=smoothing)


def _facts(situation: Situation) -> list[float]:
    pose = situation.pose
    before = situation.history[-1].pose if situation.history else pose
    turned, tilted = before.turn_to(pose.yaw, pose.pitch)
    step = [3.0 if situation.decisions == number else 0.0 for number in range(MAX_DECISIONS)]
    return [*step, situation.sound is None, pose.pitch / 45, pose.pitch == 0, abs(turned) / 90, tilted / 45]


@lru_cache(4096)
def _in_view(pose: Pose) -> np.ndarray:
    """Where each direction falls in the view, whose edges are at ±1."""
    aside = np.radians(_YAWS - pose.yaw)[:, None]
    up = np.radians(_PITCHES)
    tilt = np.radians(pose.pitch)
    ahead = np.cos(up) * np.cos(aside)
    depth = np.maximum(ahead * np.cos(tilt) + np.sin(up) * np.sin(tilt), 1e-3)
    x = np.cos(up) * np.sin(aside)
    y = ahead * np.sin(tilt) - np.sin(up) * np.cos(tilt)
    place = np.stack([x / VIEW_WIDTH, y / VIEW_HEIGHT], -1) * 2 * FOCAL / depth[..., None]
    return np.where(depth[..., None] > 1e-3, place.clip(-2, 2), 2).astype(np.float32)
