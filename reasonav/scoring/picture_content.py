"""Whether the picture shows what was asked for, and is otherwise the same scene."""

import re

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import COLOUR
from reasonav.language.near_misses import is_flat, is_written, near_misses
from reasonav.language.phrases import thing
from reasonav.metrics.change import Change
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.content import scene_kept, view_change
from reasonav.metrics.overlays import left_untouched, shows_through
from reasonav.metrics.scales import at_least, falloff, ramp
from reasonav.scoring.findings import Findings
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.moments import Moments
from reasonav.scoring.output import OutputPicture
from reasonav.scoring.task import ScoringTask


def looked_for(goal: Goal) -> str | None:
    """The words for what the picture is to show or, if the goal `removes`, is not to."""
    if goal.removes:
        return thing(goal.old or "").name
    target = thing(goal.target or "").name
    new = goal.new
    if not new or goal.kind in ("place", "camera", "time", "fade", "lips"):
        return None
    if goal.kind == "style":
        return new if "style" in new or len(new.split()) > 3 else f"{new} style"
    if goal.kind not in ("colour", "look") or not target:
        return new
    if re.match(r"(?:an?|some) ", new):
        return f"{target} with {new}"
    return f"{new} {target}" if goal.kind == "colour" or " " not in new else f"{target} {new}"


def why_unseen(goal: Goal, task: ScoringTask) -> str | None:
    """Why no model can check this goal of the picture, whatever the output."""
    if goal.kind == "camera":
        return None if goal.way else "which way the camera moved: only that the view changed was measured"
    if goal.way in ("faster", "slower", "reversed") or looked_for(goal):
        return None
    if goal.kind in ("thing", "look", "other") and task.reference is not None:
        return None
    if goal.kind == "other":
        return "what the picture was to show: the instruction does not say"
    return f"{goal}: only that the picture changed was measured"


def frame_pairs(task: ScoringTask, picture: OutputPicture | None, models: ScoringModels) -> Moments | None:
    return Moments(task, task.footage, picture, models) if picture and task.footage else None


def check_picture(task: ScoringTask, pair: Moments | None, change: Change, found: Findings) -> None:
    goals = task.goals_of("video")
    if pair is None:
        for goal in goals:
            if why := why_unseen(goal, task):
                found.leave_unchecked(goal, 0.0, why)
            else:
                found.verify(goal, 0.0)
        return
    for goal in goals:
        if why := why_unseen(goal, task):
            found.leave_unchecked(goal, _view_moved(pair) if goal.kind == "camera" else change.response, why)
        elif goal.kind == "time":
            found.verify(goal, _timing_match(goal, pair.speed))
        elif goal.kind == "camera":
            found.verify(goal, _zoom_match(goal, pair))
        else:
            found.verify(goal, _shown(goal, task, pair, found) * _not_laid_over(task, pair, found))
    kept = scene_kept(*pair.patches, stays=pair.stays, target=pair.target_patches)
    # The removed thing may have filled the picture.
    if pair.stays == "most" and any(goal.removes for goal in goals):
        kept = max(kept, CONTENT.little_left * scene_kept(*pair.patches, stays="foreground"))
    kept *= pair.length_kept**0.5
    if pair.stays in ("all", "most", "contents"):  # DINOv2 takes little notice of colour
        kept *= falloff(change.global_change, CONTENT.half_colour)
    found.kept["video"] = found.note("picture kept", kept)


def _shown(goal: Goal, task: ScoringTask, pair: Moments, found: Findings) -> float:
    if task.reference is not None and not goal.removes:
        return pair.like_reference(task.reference)
    text = looked_for(goal) or ""
    match = pair.like_text(text, gone=goal.removes)
    is_recoloured = re.fullmatch(rf"(?:\w+ ){{0,2}}(?:{COLOUR}|blur\w*|dark\w*|bright\w*|focus)", text)
    if goal.removes or (goal.kind == "background" and not is_recoloured):
        match *= at_least(
            CONTENT.missed, 1 - found.note("the old shows through", pair.usually(shows_through))
        )
    if goal.kind == "style" and pair.masks is None and "vignet" not in text:
        match *= at_least(CONTENT.missed, 1 - found.note("a part is untouched", pair.usually(left_untouched)))
    if goal.removes or not match or not (misses := near_misses(text, goal.kind)):
        return match
    return match * at_least(CONTENT.missed, found.note(f"{text}, and not the like", pair.beats(text, misses)))


def _not_laid_over(task: ScoringTask, pair: Moments, found: Findings) -> float:
    """Penalises a caption or a pasted picture in place of the thing, unless that is what was asked for."""
    asked = [text for goal in task.goals_of("video") for text in (goal.target, goal.new) if text]
    captioned = 0 if any(map(is_written, asked)) else found.note("writing laid over it", pair.captioned)
    pasted = 0 if any(map(is_flat, asked)) else found.note("a picture laid over it", pair.pasted)
    found.laid_over = max(captioned, pasted)
    return 1 - found.laid_over


def _timing_match(goal: Goal, speed: float) -> float:
    if goal.way == "reversed":
        return float(ramp(-speed, 0, CONTENT.reversed))
    if round(speed, 1) <= 0:  # a still
        return 0.0
    return float(ramp(np.log(speed) * (1 if goal.way == "faster" else -1), *CONTENT.speed))


def _view_moved(pair: Moments) -> float:
    """How far the camera moved as asked. A move may build up, so the two moments that moved most are used."""
    shifts = [view_change(*moment)[1] for moment in zip(*pair.patches, strict=True)]
    return float(ramp(np.sort(shifts)[-2:].mean(), *CONTENT.view_moved))


def _zoom_match(goal: Goal, pair: Moments) -> float:
    zooms = np.array([view_change(*moment)[0] for moment in zip(*pair.patches, strict=True)])
    zooms = np.log(zooms.clip(1 / 10, 10)) * (1 if goal.way == "closer" else -1)
    return float(ramp(np.sort(zooms)[-2:].mean(), *CONTENT.zoom))
