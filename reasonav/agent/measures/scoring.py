"""A step's result, put before the scorer with the goal that the step stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reasonav.agent.checker import Checker, scored
from reasonav.agent.clip import Soundtrack, Span, VideoStream, WorkingClip
from reasonav.agent.measures.reading import NO_CHECKER, Reading, at_least, new_picture, new_sound
from reasonav.agent.plan import Step
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.pictures import small
from reasonav.core.files import temporary_folder
from reasonav.language.goals import WAYS, Goal
from reasonav.language.lexicon import bare
from reasonav.media.encode import Encoder, from_rgb, write_video
from reasonav.media.native import fitted
from reasonav.media.probe import VideoInfo, probe
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME, Window, to_frame
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.output import Output, OutputSound, read_output
from reasonav.scoring.task import ScoringTask, read_footage

_ENCODER = Encoder("ultrafast", 14)
# The least of each metric that passes.
_CONTENT, _STEADY, _LIPS = 0.15, 0.92, 0.6


def goal_of(step: Step) -> Goal:
    target = step.target or "voice"
    match step.action:
        case "remove_object" | "move_object":
            return Goal("video", "thing", old=target)
        case "recolour":
            return Goal("video", "colour", bare(target).rpartition(" ")[2], new=step.new)
        case "change_voice" if step.new in WAYS["voice"]:
            return Goal("audio", "voice", way=step.new)
        case "change_voice":
            return Goal("audio", "voice", new=step.new)
        case "replace_words" | "insert_words":
            return Goal("audio", "words", old=step.old, new=step.new)
    return Goal("video", "other")


def content(call: ToolCall, outcome: ToolResult) -> Reading:
    """Whether the goal was met, as `content_match` has it."""
    if call.resources.checker is None:
        return NO_CHECKER
    if (match := _metrics(call, outcome).get("content_match")) is None:
        return None, 0.0, "the scorer has no check of this"
    return at_least(match, _CONTENT, f"its content_match is {match:.2f}")


def steady(call: ToolCall, outcome: ToolResult) -> Reading:
    value = _metrics(call, outcome)["steadiness"]
    return at_least(value, _STEADY, f"its steadiness is {value:.2f}")


def lips_follow(
    before: WorkingClip, after: WorkingClip, step: Step, spans: Sequence[Span], checker: Checker | None
) -> Reading:
    if checker is None:
        return NO_CHECKER
    with temporary_folder() as folder:
        task, heard = _heard(goal_of(step), before.sound, after.sound, spans)
        task = replace(
            task,
            has_picture=True,
            footage=read_footage(_written(before.picture, task.frames, folder / "a.mp4"), None),
        )
        shown = None
        if after.picture is not before.picture:
            shown = read_output(
                task, _written(after.picture, task.frames, folder / "b.mp4").path, None, writes_sound=False
            ).picture
        value = checker.score(task, replace(heard, picture=shown)).get("lip_sync")
    if value is None:
        return True, 1.0, "no face is seen to speak"
    hint = "" if shown else "; they still say the old words, and new ones need a lip_sync tool (--tools)"
    return at_least(value, _LIPS, f"its lip_sync is {value:.2f}{hint}")


def _metrics(call: ToolCall, outcome: ToolResult) -> Mapping[str, float]:
    """Several checks of one result share one scoring."""
    if not outcome.metrics:
        outcome.metrics.update(_score(call, outcome))
    return outcome.metrics


def _score(call: ToolCall, outcome: ToolResult) -> Mapping[str, float]:
    goal = goal_of(call.step)
    checker = call.resources.checker
    if goal.stream == "audio":
        assert checker
        return checker.score(*_heard(goal, call.clip.sound, new_sound(outcome), outcome.spans))
    picture = call.clip.picture
    track = outcome.found
    frames = max(to_frame(call.clip.seconds), 1)
    with temporary_folder() as folder:
        masks = (track.masks[picture.index(frame / FPS)] for frame in range(frames)) if track else None
        task = ScoringTask(
            goals=(goal,),
            modalities=["video"],
            frames=frames,
            window=_window(outcome.spans, frames),
            footage=read_footage(_written(picture, frames, folder / "before.mp4"), masks),
            sound=np.zeros(frames * SAMPLES_PER_FRAME, np.float32),
        )
        after = _written(new_picture(outcome), frames, folder / "after.mp4")
        output = read_output(task, after.path, None, writes_sound=False)
        if checker and goal.kind != "other":
            return checker.score(task, output)
        return scored(task, output, ScoringModels())


def _heard(
    goal: Goal, before: Soundtrack, after: Soundtrack, spans: Sequence[Span]
) -> tuple[ScoringTask, Output]:
    frames = max(to_frame(len(before.bed) / before.rate), 1)
    old, new = (
        fitted(sound.for_models(sound.mixed)[:, None], frames * SAMPLES_PER_FRAME)[:, 0]
        for sound in (before, after)
    )
    task = ScoringTask(
        goals=(goal,),
        modalities=["audio"],
        frames=frames,
        window=_window(spans, frames),
        footage=None,
        has_picture=False,
        sound=old,
    )
    return task, Output(None, OutputSound(new, Window(0, frames), new), ())


def _window(spans: Sequence[Span], frames: int) -> Window:
    start = min(to_frame(spans[0].start), frames - 1)
    return Window(start, int(np.clip(to_frame(spans[-1].end), start + 1, frames)))


def _written(picture: VideoStream, frames: int, path: Path) -> VideoInfo:
    """Small, and at the scorer's frame rate."""
    images = (small(picture.frames[picture.index(frame / FPS)]) for frame in range(frames))
    even = (image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2] for image in images)
    write_video(path, (from_rgb(np.ascontiguousarray(image)) for image in even), encoder=_ENCODER)
    return probe(path)
