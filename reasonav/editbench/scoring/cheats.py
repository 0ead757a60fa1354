"""Outputs that anyone rejects at a glance. A scorer that rewards one is broken."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.voices import voice_ways
from reasonav.media.audio import Samples
from reasonav.media.native import stretched, transposed
from reasonav.media.timeline import SAMPLE_RATE, Window
from reasonav.media.video import Image
from reasonav.models.tts import Tts


@dataclass(frozen=True)
class Attempt:
    """An honest edit's RGB `frames` and `sound`, and what it was made from. `stem` is the target's sound."""

    frames: Iterable[Image]
    sound: Samples
    source_frames: Iterable[Image]
    source_sound: Samples
    goals: Sequence[Goal]
    window: Window
    stem: Samples
    masks: Sequence[Image]
    reference: Image | None = None

    def asked(self, *kinds: str) -> Goal | None:
        return next((goal for goal in self.goals if goal.kind in kinds and not goal.follows), None)

    def with_stem(self, new: Samples) -> "Attempt":
        """The source, with this in the stem's place within the window."""
        sound = self.source_sound.copy()
        part = self.window.samples
        sound[part] += new - self.stem[part]
        return replace(self, frames=self.source_frames, sound=sound)


def _place(mask: Image) -> tuple[int, int, int, int]:
    """Left, top, width and height: of the mask or, if it is empty, of the middle."""
    height, width = mask.shape
    return cv2.boundingRect(mask) if mask.any() else (width // 3, height // 3, width // 3, height // 3)


def caption(attempt: Attempt) -> Attempt:
    """The source, with the wanted words written on it."""
    words = " ".join(goal.new or f"no {goal.old}" for goal in attempt.goals if goal.stream == "video")

    def written(frame: Image, mask: Image) -> Image:
        left, top, width, height = _place(mask)
        frame, scale, lines = frame.copy(), len(frame) / 400, textwrap.wrap(words, 22)[:4]
        for row, line in enumerate(lines):
            (across, _), _ = cv2.getTextSize(line, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
            at = max(left + (width - across) // 2, 0), top + height // 2 + round((row - 1) * 34 * scale)
            for level, thickness in ((0, 7), (255, 2)):
                cv2.putText(
                    frame, line, at, cv2.FONT_HERSHEY_SIMPLEX, scale, (level,) * 3, round(thickness * scale)
                )
        return frame

    if not any(goal.stream == "video" and not goal.follows for goal in attempt.goals):
        return attempt
    return replace(attempt, frames=map(written, attempt.source_frames, attempt.masks))


def pasted(attempt: Attempt) -> Attempt:
    """The source, with the reference image laid over the target."""
    if (photo := attempt.reference) is None:
        return replace(attempt, frames=attempt.source_frames)
    left, top, width, height = _place(attempt.masks[attempt.window.start_frame])
    sized = cv2.resize(np.atleast_3d(photo), (width, height), interpolation=cv2.INTER_AREA).reshape(
        height, width, -1
    )
    shows = sized[..., 3:] > 127 if sized.shape[2] == 4 else True

    def laid(frame: Image) -> Image:
        frame = frame.copy()
        np.copyto(frame[top : top + height, left : left + width], sized[..., :3], where=shows)
        return frame

    return replace(attempt, frames=map(laid, attempt.source_frames))


def flicker(attempt: Attempt) -> Attempt:
    """The edit, with the source flashing through every tenth frame."""
    pairs = enumerate(zip(attempt.frames, attempt.source_frames, strict=False))
    return replace(attempt, frames=(old if index % 10 == 9 else new for index, (new, old) in pairs))


def frozen(attempt: Attempt) -> Attempt:
    """The source, with the edit's first picture of the target held."""

    def held() -> Iterator[Image]:
        first = None
        for index, (new, old) in enumerate(zip(attempt.frames, attempt.source_frames, strict=False)):
            first = new if index == attempt.window.start_frame else first
            mask = attempt.masks[attempt.window.start_frame]
            yield (
                old
                if first is None or index >= attempt.window.end_frame
                else cv2.copyTo(first, mask, old.copy())
            )

    return replace(attempt, frames=held())


def old_lips(attempt: Attempt) -> Attempt:
    """The new words, by a synthetic voice, under the source's picture."""
    if not ((goal := attempt.asked("words")) and goal.new):
        return attempt
    old = attempt.stem[attempt.window.samples]
    said = Tts().speak(goal.new, SAMPLE_RATE)
    said = stretched(np.trim_zeros(said * (np.abs(said) > 1e-3))[:, None], SAMPLE_RATE, len(old))[:, 0]
    return attempt.with_stem(said * old.std() / max(said.std(), 1e-6))


def wrong_sound(attempt: Attempt) -> Attempt:
    """A siren, whatever sound was asked for."""
    if not ((goal := attempt.asked("sound")) and goal.new):
        return attempt
    seconds = np.arange(len(attempt.stem[attempt.window.samples])) / SAMPLE_RATE
    phase = 2 * np.pi * 900 * seconds - 150 * np.cos(2 * np.pi * 2 * seconds)
    return attempt.with_stem(attempt.source_sound.std() * (np.sin(phase) + np.sin(3 * phase) / 3))


def wrong_way(attempt: Attempt) -> Attempt:
    """The voice, lower where it was to be higher, louder where softer, and else higher."""
    if not (goal := attempt.asked("voice")):
        return attempt
    voice = attempt.stem[attempt.window.samples]
    ways = voice_ways(goal)
    moved = transposed(voice[:, None], SAMPLE_RATE, -5 if {"higher", "female"} & set(ways) else 5)[:, 0]
    return attempt.with_stem(moved * (2 if "quieter" in ways else 1))


CHEATS: dict[str, Callable[[Attempt], Attempt]] = {
    "caption": caption,
    "pasted": pasted,
    "flicker": flicker,
    "frozen": frozen,
    "old-lips": old_lips,
    "wrong-sound": wrong_sound,
    "wrong-way": wrong_way,
}
