"""What each instance looks like and does, and what kind of place the clip shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.text import read_toml
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.editbench.evidence.identities import BLUR, Identities, Sighting, Trait, TraitKind
from reasonav.editbench.tracks.english import LEXICON, is_animal, is_person, plain
from reasonav.media.colours import has_colour
from reasonav.media.timeline import FPS
from reasonav.media.video import Image, decoded, to_rgb
from reasonav.models.detector import box_area
from reasonav.models.siglip import Siglip

QUESTIONS = read_toml(Path(__file__).with_name("questions.toml"))
_SIDE, _GROUND, _CONTEXT = 224, 128, 0.15
# A colour is an instance's if SigLIP gives it this chance, and this share of the pixels have it.
_COLOUR_CHANCE, _COLOUR_SHARE = 0.4, 0.25
_GARMENT_CHANCE, _SETTING_CHANCE = 0.5, 0.65
_MOST_DOUBTS = 8
# From this score a trait may name an instance, so every instance's score for it is kept.
_NAMES, _RECOGNISABLE = 0.8, 0.5


@dataclass(frozen=True)
class Appearance:
    recognisable: float
    traits: tuple[Trait, ...]


@dataclass(frozen=True)
class Appearances:
    """`blurs` are the numbers of the sightings that nobody would take for their label."""

    instances: tuple[Appearance, ...]
    blurs: tuple[int, ...]
    setting: str | None
    files = ()


@dataclass(frozen=True, eq=False)
class _Views:
    """Embeddings of an instance `alone` on a plain ground and `amid` what it may hold, and its pixels."""

    label: str
    alone: NDArray[np.float32]
    amid: NDArray[np.float32]
    pixels: Image


def describe(video: Path, known: Identities, matcher: Siglip) -> Appearances:
    moments = [clear_moments(known, number) for number in range(len(known.instances))]
    doubts = _doubts(known)
    wanted = {len(known) // 2}.union(*moments, doubts.values())
    frames = {index: to_rgb(frame) for index, frame in enumerate(decoded(video)) if index in wanted}
    views = [
        _views(known, number, {t: frames[t] for t in own}, matcher) for number, own in enumerate(moments)
    ]
    recognisable = [_recognisable(one.label, one.alone, matcher) for one in views]
    plainly = {number: one for number, one in enumerate(views) if recognisable[number] >= _RECOGNISABLE}
    traits: dict[int, list[Trait]] = defaultdict(list)
    for label in {one.label for one in plainly.values()}:
        alike = {number: one for number, one in enumerate(views) if one.label == label}
        for kind, phrase, scores in _traits(label, list(alike.values()), matcher):
            if any(
                score >= _NAMES and number in plainly for number, score in zip(alike, scores, strict=True)
            ):
                for number, score in zip(alike, scores, strict=True):
                    traits[number].append(Trait(kind, phrase, round(float(score), 2)))
    instances = (Appearance(score, tuple(traits[number])) for number, score in enumerate(recognisable))
    blurs = (
        number
        for number, index in doubts.items()
        if _is_blur(known.sightings[number], frames[index], matcher)
    )
    return Appearances(tuple(instances), tuple(blurs), _setting(frames[len(known) // 2], matcher))


def _doubts(known: Identities) -> dict[int, int]:
    """The largest sightings that could be counted with instances, and the picture in which each was made."""
    labels = {one.label for one in known.instances}
    alike = [number for number, seen in enumerate(known.sightings) if seen.label in labels]
    largest = sorted(alike, key=lambda number: -box_area(known.sightings[number].box))[:_MOST_DOUBTS]
    bounds = {number: known.sightings[number].pictures.bounds for number in largest}
    return {
        number: min(start + FPS, end - 1) if start else max(end - FPS, 0)
        for number, (start, end) in bounds.items()
    }


def _is_blur(seen: Sighting, frame: Image, matcher: Siglip) -> bool:
    left, top, right, bottom = np.rint(np.multiply(seen.box, frame.shape[1::-1] * 2)).astype(int)
    crop = frame[top:bottom, left:right]
    return (
        not crop.size or _recognisable(plain(seen.label), matcher.images([on_square(crop)]), matcher) < BLUR
    )


def clear_moments(known: Identities, number: int) -> list[int]:
    """Two pictures, well apart, in which the instance is at least as large as usual."""
    shown = np.flatnonzero([bool(mask) for mask in known.instances[number].masks])[::4]
    areas = np.array([np.count_nonzero(known.mask(number, index)) for index in shown])
    large = shown[areas >= np.median(areas)]
    return sorted({int(large[len(large) // 4]), int(large[3 * len(large) // 4])})


def on_square(image: Image) -> Image:
    """As SigLIP takes it, which would otherwise stretch a standing person to a square."""
    height, width = image.shape[:2]
    down = (max(height, width) - height) // 2
    across = (max(height, width) - width) // 2
    padded = cv2.copyMakeBorder(image, down, down, across, across, cv2.BORDER_CONSTANT, value=(_GROUND,) * 3)
    return cv2.resize(padded, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _views(known: Identities, number: int, frames: dict[int, Image], matcher: Siglip) -> _Views:
    label = known.instances[number].label
    ground = np.uint8(_GROUND)
    rivals = [n + 1 for n, one in enumerate(known.instances) if n != number and one.label == label]
    alone = []
    amid = []
    pixels = []
    for index, frame in frames.items():
        mask = known.mask(number, index)
        left, top, right, bottom = mask_box(mask)
        alone.append(on_square(np.where(mask[..., None], frame, ground)[top:bottom, left:right]))
        pad = round(_CONTEXT * max(right - left, bottom - top))
        around = np.where(np.isin(known.owners(index), rivals)[..., None], ground, frame)
        amid.append(on_square(around[max(top - pad, 0) : bottom + pad, max(left - pad, 0) : right + pad]))
        pixels.append(frame[mask][::7])
    # What it does tells an instance only from others of its kind.
    embedded = matcher.images(alone + amid if rivals else alone)
    return _Views(plain(label), embedded[: len(alone)], embedded[len(alone) :], np.concatenate(pixels))


def _recognisable(label: str, pictures: NDArray[np.float32], matcher: Siglip) -> float:
    names = [f"a {label}", *(["a man", "a woman", "a child"] if label == "person" else [])]
    chances = matcher.chances(pictures, [*names, *QUESTIONS["unrecognisable"]])
    return round(float(chances[:, : len(names)].sum(axis=1).mean()), 2)


def _traits(
    label: str, alike: Sequence[_Views], matcher: Siglip
) -> Iterator[tuple[TraitKind, str, Sequence[float]]]:
    """Each phrase, with a score for each of a label's instances."""

    def ask(form: str, options: Sequence[str], amid: bool = False) -> dict[str, NDArray[np.float64]]:
        things = [form.format(option) for option in options]
        chances = [matcher.chances(one.amid if amid else one.alone, things).mean(axis=0) for one in alike]
        return dict(zip(options, np.transpose(chances), strict=True))

    if label == "person":
        nouns = ask("a {}", ["man", "woman", "child", "baby"])
        nouns["child"] += nouns.pop("baby")
        yield from (("noun", noun, list(scores)) for noun, scores in nouns.items())
    if len(alike) == 1:
        return
    if not is_person(label):
        chances = ask(f"a {{}} {label}", QUESTIONS["colours"])
        for colour in QUESTIONS["coat_colours" if is_animal(label) else "clothes_colours"]:
            yield "looks", colour, _colour_scores(colour, chances[colour], alike)
        return
    chances = ask("a person wearing a {} top", QUESTIONS["colours"])
    garments = ask("a person wearing a {}", QUESTIONS["garments"])
    for colour in QUESTIONS["clothes_colours"]:
        scores = _colour_scores(colour, chances[colour], alike)
        worn = [name for name, chance in garments.items() if chance[np.argmax(scores)] >= _GARMENT_CHANCE]
        # Many a pale top is taken for a dress.
        yield "looks", f"in the {colour} {worn[0]}" if worn and worn != ["dress"] else f"in {colour}", scores
    actions = ask("a person {}", [*QUESTIONS["idle"], *QUESTIONS["actions"]], amid=True)
    yield from (("action", action, list(actions[action])) for action in QUESTIONS["actions"])


def _colour_scores(colour: str, chances: NDArray[np.float64], alike: Sequence[_Views]) -> list[float]:
    """To name an instance, SigLIP and the pixels must both find the colour. To rule one out, neither may."""
    scores = []
    for chance, views in zip(chances, alike, strict=True):
        share = float(has_colour(views.pixels, colour).mean())
        is_so = chance >= _COLOUR_CHANCE and share >= _COLOUR_SHARE
        scores.append(_NAMES + (1 - _NAMES) * chance if is_so else min(max(chance, share), _NAMES - 0.1))
    return scores


def _setting(frame: Image, matcher: Siglip) -> str | None:
    settings = LEXICON["settings"]
    (chances,) = matcher.chances(matcher.images([frame]), [setting["shows"] for setting in settings.values()])
    return list(settings)[chances.argmax()] if chances.max() >= _SETTING_CHANCE else None
