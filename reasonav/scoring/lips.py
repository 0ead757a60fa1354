"""Whether the lips follow the output's speech, as well as the source's lips follow its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.phrases import thing
from reasonav.media.excerpts import frames_at, lumas_at
from reasonav.media.timeline import FPS, Window
from reasonav.media.video import Image
from reasonav.metrics.constants import LIPS
from reasonav.metrics.content import patch_likeness
from reasonav.metrics.lip_sync import (
    FACE_FRAMES,
    LEAST_FACE,
    Mouth,
    correlation,
    in_sync,
    loudness,
    movement,
    new_lips,
)
from reasonav.metrics.registration import Indices, warp
from reasonav.metrics.scales import Floats, at_least, ramp
from reasonav.metrics.sound import sound_kept
from reasonav.metrics.words import words_kept
from reasonav.models.detector import Box
from reasonav.scoring.findings import Findings
from reasonav.scoring.hearing import Hearing, is_less, is_speech
from reasonav.scoring.models import rounded_as_cached
from reasonav.scoring.output import OutputPicture
from reasonav.scoring.task import Footage

_SIDE, _MOUTH, _MOMENTS = 640, (112, 84), 3


@dataclass
class _Face:
    """Its box in each frame where it was found, and how its jaw dropped in every frame."""

    opening: Floats
    boxes: dict[int, Box] = field(default_factory=dict)
    mouth: Mouth | None = None


def _follow(grays: Iterable[Image], count: int, found: dict[int, list[Box]]) -> list[_Face]:
    """Track faces. A newly `found` box continues the face that lies in it, or else starts another."""
    faces = list[_Face]()
    before = None
    for index, gray in enumerate(grays):
        for face in faces:
            assert face.mouth and before is not None
            face.opening[index] = face.mouth.opening(before, gray)
        for box in found.get(index, ()):
            known = next((face for face in faces if face.mouth and face.mouth.is_in(box)), None)
            if known is None:
                faces.append(known := _Face(np.zeros(count)))
            known.boxes[index] = box
            known.mouth = Mouth(box)
        before = gray
    return faces


def _hides_speech(goal: Goal) -> bool:
    """Whether the speaker in view is not meant to be seen or heard as before."""
    name = goal.old or goal.target or ""
    is_theirs = goal.is_of_all or (is_speech(name) and thing(name).which != "off screen")
    return goal.kind in ("camera", "time") or (goal.kind != "words" and is_less(goal) and is_theirs)


class Lips:
    """The source's speaker is looked for in the window, or in the second around it."""

    def __init__(self, heard: Hearing, picture: OutputPicture | None) -> None:
        """Without a `picture`, the lips are the source's."""
        self.heard = heard
        self.picture = picture
        self.task = heard.task
        self.models = heard.models
        self.says_other_words = any(goal.kind in ("words", "lips") and goal.new for goal in self.task.goals)
        self.span = self.task.window_of_at_least(LIPS.least_frames)

    @cached_property
    def speaker(self) -> _Face | None:
        """None where no face is seen to speak, or where it is not meant to in the output."""
        task = self.task
        footage = self.task.footage
        if footage is None or "face" not in self.models.names or any(map(_hides_speech, task.goals)):
            return None
        if not len(self.heard.source_speech):
            return None
        faces = _follow(self._source_grays(footage), self.span.length, self._boxes(footage))
        level = loudness(self.heard.voices[0])[self.span.frames]
        talking = [face for face in faces if movement(face.opening).std() >= LIPS.speaking]
        best = max(talking, key=lambda face: correlation(face.opening, level), default=None)
        # A real speaker may correlate no better than chance, but an edit of speech says that there is one.
        is_said_to = any(goal.kind in ("words", "voice", "other") for goal in task.goals_of("audio"))
        return best if best and (is_said_to or correlation(best.opening, level) >= LIPS.usual[0]) else None

    def _source_grays(self, footage: Footage) -> Iterable[Image]:
        return lumas_at(footage.info, footage.indices[self.span.frames], _SIDE)

    def _boxes(self, footage: Footage) -> dict[int, list[Box]]:
        """By place in the span. Where a voice is the target, only a face on the mask can be its owner's."""
        places = range(0, max(self.span.length - FPS // 2, 1), FACE_FRAMES)
        frames = self.span.start_frame + np.array(places)
        found = {}
        cover = footage.cover if self.heard.is_about_speech else None
        images = frames_at(footage.info, footage.indices[frames], _SIDE)
        for place, frame, image in zip(places, frames, images, strict=True):
            boxes = self.models.once("face", self.models.face.faces, image)
            boxes = boxes[(boxes[:, 2:] - boxes[:, :2] >= (LEAST_FACE / 2, LEAST_FACE)).all(axis=1)]
            if cover is not None and cover.any():
                mask = cv2.resize(cover[frame], image.shape[1::-1])
                x, y = ((boxes[:, :2] + boxes[:, 2:]) // 2).astype(int).T
                boxes = boxes[mask[y, x] > 0]
            found[place] = [tuple(box) for box in boxes[: LIPS.most_faces].tolist()]
        return found

    def check(self, found: Findings) -> None:
        found.lip_sync = self._found.lip_sync
        found.checks |= self._found.checks
        found.unchecked += self._found.unchecked
        if not self.speaker and self.says_other_words and self.task.has_picture:
            why = self.models.missing.get("face", "no speaking face is found in the source")
            found.unchecked.append(f"whether the lips follow the new words: {why}")

    @cached_property
    def _found(self) -> Findings:
        found = Findings()
        picture = self.picture
        if (speaker := self.speaker) is None or (footage := self.task.footage) is None:
            return found
        old = new = speaker.opening
        face_kept = 1.0
        if picture:
            shown = self._shown(picture)
            new = self._opening(speaker, footage, picture, shown)
            times = (picture.registered.frames[shown] - self.span.start_frame).clip(0)
            old = np.diff(np.cumsum(old)[times.clip(max=len(old) - 1)], prepend=0)  # at the output's rate
            if not self.task.goals_of("video"):
                face_kept = found.note("face kept", self._face_kept(speaker, footage, picture, shown))
        before, after = (loudness(voice)[self.span.frames] for voice in self.heard.voices)
        fits = found.note("lips with the speech", correlation(new, after))
        usual = found.note("the source's lips with its speech", correlation(speaker.opening, before))
        window = self.task.window
        other_words = 0.0
        if sound_kept(*(voice[window.samples] for voice in self.heard.voices)) < LIPS.same_speech:
            other_words = self._other_words(found)
            usual = max(usual, LIPS.usual[0] * other_words)
        found.lip_sync = in_sync(fits, usual) * face_kept
        if other_words:  # one word is too short to correlate, so check only that the lips have changed
            part = window.shifted(-self.span.start_frame).frames
            moved = found.note("lips moved anew", new_lips(movement(old)[part], movement(new)[part]))
            found.lip_sync *= at_least(1 - other_words, moved)
        return found

    def _other_words(self, found: Findings) -> float:
        """How surely other words are said. Where a sound comes or goes, the old ones may only be misheard."""
        heard = self.heard
        if self.says_other_words:
            return 1.0
        misheard = any(
            goal.kind != "other" and not is_speech(goal.new) for goal in self.task.goals_of("audio")
        )
        if (
            misheard
            or not len(heard.speech[1])
            or not heard.can_check("whisper", "whether the words stayed", found)
        ):
            return 0.0
        return 1.0 if heard.is_dubbed else 1 - words_kept(heard.said_before, heard.said_after)

    def _shown(self, picture: OutputPicture) -> Indices:
        """Which of the registered pictures is on screen in each frame of the span."""
        frames = np.arange(self.task.frames)[self.span.frames]
        return (np.searchsorted(picture.registered.frames, frames, side="right") - 1).clip(0)

    def _opening(self, speaker: _Face, footage: Footage, picture: OutputPicture, shown: Indices) -> Floats:
        like = next(iter(self._source_grays(footage)))
        registered = picture.registered
        grays = lumas_at(picture.info, registered.pictures[shown], _SIDE)
        laid = (warp(gray[None], registered.placement, like)[0] for gray in grays)
        opening = np.zeros(len(shown))
        mouth = None
        before = like
        for index, gray in enumerate(laid):
            opening[index] = mouth.opening(before, gray) if mouth else 0
            mouth = Mouth(speaker.boxes[index]) if index in speaker.boxes else mouth
            before = gray
        return opening

    def _face_kept(self, speaker: _Face, footage: Footage, picture: OutputPicture, shown: Indices) -> float:
        """Whether the lower face is still this person's, however it moves."""
        inside = self.task.window.shifted(-self.span.start_frame) & Window(min(speaker.boxes), len(shown))
        places = np.linspace(inside.start_frame, inside.end_frame - 1, _MOMENTS + 2)[1:-1].astype(int)
        places = places.clip(min(speaker.boxes), len(shown) - 1)
        sources = list(frames_at(footage.info, footage.indices[self.span.frames][places], _SIDE))
        laid = picture.laid_over(shown[places], sources[0], _SIDE)
        boxes = [speaker.boxes[max(at for at in speaker.boxes if at <= place)] for place in places]
        before = self.models.once("scene", self.models.scene.patches, _mouths(sources, boxes))
        after = self.models.scene.patches(list(_mouths(laid, boxes)))
        likeness = patch_likeness(before, rounded_as_cached(after), reach=None).reshape(len(places), -1)
        least_like = np.sort(likeness)[:, : likeness.shape[1] // 4]
        return float(ramp(least_like.mean(axis=1), *LIPS.same_face).mean())


def _mouths(images: Iterable[Image], boxes: Iterable[Box]) -> Image:
    crops = []
    for image, (left, top, right, bottom) in zip(images, boxes, strict=True):
        size = (round(right - left), round((bottom - top) * 2 / 3))
        centre = ((left + right) / 2, (top + 3 * bottom) / 4)
        crop = cv2.getRectSubPix(np.ascontiguousarray(image), size, centre)
        crops.append(cv2.resize(crop, _MOUTH, interpolation=cv2.INTER_AREA))
    return np.array(crops)
