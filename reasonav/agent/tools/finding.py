"""Finding the object that a step names, and following it through the clip."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from reasonav.agent.plan import PLACES
from reasonav.agent.tools.call import Missed, ObjectTrack, ToolCall
from reasonav.agent.tools.pictures import bounds, small
from reasonav.agent.tools.speakers import holds, who_speaks
from reasonav.editbench.evidence.grounding import related_to
from reasonav.language.lexicon import PEOPLE, bare, instrument_of, is_a, is_plural
from reasonav.language.phrases import RELATION, thing
from reasonav.media.video import Image
from reasonav.models.detector import FACE, Detection, box_area, common_area

# The least score that counts as a sighting, by how hard we look.
_SCORES = (0.08, 0.03, 0.015)
_RIVAL = 0.4
_KEYFRAMES = 3  # pictures a second that the segmenter sees
_FACES = re.compile(r"(?:(.+?)'s? )?faces?(?: of (?:the )?(.+))?")
# All of a kind, which the detector knows in the singular.
_KINDS = ("persons", "animals", "vehicles", "musical instruments")


def sightings(call: ToolCall, image: Image, name: str) -> list[Detection]:
    """The instances in a small picture, the surest first."""
    found = call.resources.perception.detect(image, name)
    least = max([_SCORES[call.tuning.search], *(_RIVAL * seen.score for seen in found)])
    return [seen for seen in found if seen.score >= least]


def choose(found: Sequence[Detection], which: str | None, shape: tuple[int, ...]) -> Detection:
    corners = np.array([seen.box for seen in found]).reshape(-1, 2, 2) / shape[1::-1]
    areas = np.diff(corners, axis=1)[:, 0].prod(axis=1)
    offsets = corners.mean(axis=1) - 0.5
    if which in ("largest", "smallest"):
        return found[(areas if which == "largest" else -areas).argmax()]
    if which == "centre":
        return found[abs(offsets[:, 0]).argmin()]
    if which in PLACES:
        return found[(offsets @ np.sign(np.array(PLACES[which]) - 0.5)).argmax()]
    return found[0]


@dataclass(frozen=True)
class Located:
    """The target's boxes in the picture `index`. `name` is what the detector was asked for."""

    index: int
    boxes: list[Detection]
    name: str
    others: int
    doubt: str | None = None
    is_told: bool = False
    """Whether its name tells it from the others."""


def locate(call: ToolCall, indices: Sequence[int]) -> Located:
    """In the first of these pictures that shows the target."""
    target = str(call.step.target)
    which = call.step.which
    face = None
    if which == "speaking":
        index, speaking = who_speaks(call)
        if (face := speaking.face) is None:
            raise Missed("speaker", f"it cannot be told who speaks: {speaking.doubt}")
        indices = [index]
    if owner := _FACES.fullmatch(target):
        return _faces(call, indices, owner[1] or owner[2])
    if related := RELATION.fullmatch(target):
        return _related(call, indices, *related.groups())
    # A detector that misses a long description often knows its noun, and any man or woman as a person.
    names = [target.removesuffix("s") if target in _KINDS else target]
    if call.tuning.search:
        names += [bare(target), "person"] if is_a(target, PEOPLE) else [bare(target)]
    # Asked for a guitarist, it finds the guitar.
    instrument = instrument_of(target)
    for index in indices:
        image = small(call.clip.source.frames[index] if face else call.clip.picture.frames[index])
        for name in ["person"] if instrument or face else dict.fromkeys(names):
            found = [one for one in sightings(call, image, name) if not face or holds(one.box, face)]
            if found and instrument:
                return _player(call, index, image, found, instrument)
            if found:
                chosen = found if is_plural(target) and not which else [choose(found, which, image.shape)]
                doubt = None
                if name != target and bare(target) != target:
                    doubt = f"only a {name} was found, and nothing checks the rest of {target!r}"
                return Located(index, chosen, name, len(found) - len(chosen), doubt)
    raise Missed("object", f"no {target} was found in the picture")


def _faces(call: ToolCall, indices: Sequence[int], owner: str | None) -> Located:
    """With an `owner`, the faces within whoever that is."""
    for index in indices:
        faces = sightings(call, image := small(call.clip.picture.frames[index]), FACE)
        own = faces
        if owner and faces:
            people = locate(call.with_step(target=owner), [index]).boxes
            own = [face for face in faces if any(holds(person.box, face.box) for person in people)]
        if own:
            every = str(call.step.target).endswith("faces") and not call.step.which
            chosen = own if every else [choose(own, None if owner else call.step.which, image.shape)]
            return Located(index, chosen, FACE, len(faces) - len(chosen), is_told=bool(owner))
    raise Missed("object", f"no {call.step.target} was found in the picture")


def _related(call: ToolCall, indices: Sequence[int], kind: str, relation: str, other: str) -> Located:
    mark = thing(other)
    beside = locate(call.with_step(target=mark.name, which=mark.which), indices)
    found = {one.box: one for one in sightings(call, small(call.clip.picture.frames[beside.index]), kind)}
    for box in related_to(list(found), relation, beside.boxes[0].box):
        return Located(beside.index, [found[box]], kind, len(found) - 1, beside.doubt, is_told=True)
    raise Missed("object", f"no {call.step.target} was found in the picture")


def named_person(call: ToolCall, index: int) -> Detection:
    """The person whom a step on a voice names, in this picture of the source."""
    step = replace(call.step, target=call.step.target if is_a(call.step.target, PEOPLE) else "person")
    clip = replace(call.clip, picture=call.clip.source)
    tuning = replace(call.tuning, search=1)
    return locate(replace(call, clip=clip, step=step, tuning=tuning), [index]).boxes[0]


def _player(call: ToolCall, index: int, image: Image, people: list[Detection], instrument: str) -> Located:
    """Whoever the instrument lies over, and the instrument too, which would else hang in the air."""
    if not (held := sightings(call, image, instrument)):
        raise Missed("object", f"no {instrument} was found in the picture")
    own = choose(held, call.step.which, image.shape)
    player = max(people, key=lambda one: common_area(one.box, own.box) / box_area(one.box) ** 0.5)
    doubt = None if len(held) == 1 or call.step.which else f"the detector sees more than one {instrument}"
    return Located(index, [player, own], "person", len(people) - 1, doubt)


def follow(call: ToolCall) -> ObjectTrack:
    """The segmenter sees a few pictures a second. Optical flow carries its masks over the rest.

    The whole clip is covered whatever the step's span, as any picture may show what is behind the object.
    """
    picture = call.clip.picture
    inside = range(picture.length)[call.span.at(picture.rate)]
    found = locate(call, inside[:: max(len(inside) // (2 + 2 * call.tuning.search), 1)])
    stride = max(round(picture.rate / _KEYFRAMES), 1)
    seed = found.index
    images = [small(frame) for frame in picture.frames]
    masks = _masks(call, images[seed:], found.boxes, stride)
    if seed:
        masks = np.concatenate([_masks(call, images[seed::-1], found.boxes, stride)[:0:-1], masks])
    if not masks[inside].any():
        raise Missed("object", f"the {call.step.target} could not be outlined")
    doubt = found.doubt
    if found.others and not (doubt or found.is_told or call.step.which or instrument_of(call.step.target)):
        doubt = f"the detector sees {found.others + 1} of them, and the instruction does not say which"
    return ObjectTrack(masks, found.boxes[0].score, found.others, found.name, doubt)


def outline(call: ToolCall, index: int) -> Image:
    """The target's small mask in one picture."""
    return _masks(call, [small(call.clip.picture.frames[index])], locate(call, [index]).boxes)[0]


def _masks(call: ToolCall, images: Sequence[Image], seen: Sequence[Detection], stride: int = 1) -> Image:
    return reduce(np.maximum, (call.resources.perception.segment(images, one.box, stride) for one in seen))


def cut_out(call: ToolCall, image: Image) -> Image:
    """The reference as RGBA: by its own alpha, else the target in it, else whole."""
    rgba = cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_RGB2RGBA)
    if image.ndim == 3 and image.shape[2] == 4:
        rgba = image.copy()
    if rgba[..., 3].min() == 255 and call.step.target:
        seen = small(np.ascontiguousarray(rgba[..., :3]))
        if not (found := sightings(call, seen, call.step.target)):
            raise Missed("object", f"no {call.step.target} was found in the reference image")
        rgba[..., 3] = cv2.resize(
            call.resources.perception.segment([seen], found[0].box)[0], rgba.shape[1::-1]
        )
    left, top, right, bottom = bounds(rgba[..., 3])
    if right == left:
        raise Missed("reference", "the reference image is wholly transparent")
    return rgba[top:bottom, left:right]
