"""Where, which and when, as the agent found them, in the files of a bench's predictions."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from reasonav.agent.actions import ACTIONS, streams_of
from reasonav.agent.clip import Span, WorkingClip
from reasonav.agent.loop import Result
from reasonav.agent.tools.call import Lacking, Missed, Resources, ToolCall, ToolResult, Tuning
from reasonav.agent.tools.filling import widened
from reasonav.agent.tools.finding import outline
from reasonav.agent.tools.sources import find_source
from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench.bench.layout import MEDIA, annotation_path
from reasonav.language.lexicon import CALLERS, HUMMERS, PEOPLE, is_a
from reasonav.media.audio import write_wav
from reasonav.media.images import write_image
from reasonav.media.timeline import Window, to_frame
from reasonav.media.video import Image

_ADDING = ("insert_image", "copy_object", "add_sound", "insert_words")


def reasoning_paths(name: str) -> list[str]:
    return [
        MEDIA["reason_visual_mask"].format(name),
        MEDIA["reason_audio"].format(name),
        annotation_path(name),
    ]


def write_reasoning(
    folder: Path, name: str, source: WorkingClip, result: Result, resources: Resources
) -> None:
    """Write the region, source and window of the first step that was asked for.

    If that step was not done, its target is still looked for. What is not found gets no file.
    """
    step = next((step for step in result.plan.steps if not step.implied), None)
    if step is None:
        return
    region_file, sound_file, window_file = (folder / path for path in reasoning_paths(name))
    done = [work.best.outcome for work in result.run.works.values()] if result.run else []
    # Looking must not spend money on an edit that was refused.
    no_tools = replace(resources.generative, generators={})
    call = ToolCall(source, step, Tuning(search=1), replace(resources, generative=no_tools))
    with suppress(Missed):
        outcome = done[0] if done and done[0] else ToolResult(spans=(call.span,))
        taken = next((one.taken for one in done if one and one.taken is not None), None)
        if step.action in _ADDING:
            taken = np.zeros_like(source.sound.bed)
        elif taken is None and is_a(step.target, PEOPLE, CALLERS, HUMMERS):
            with suppress(Missed, Lacking):
                found = find_source(call)
                taken = found.samples
                outcome = outcome if "video" in streams_of(step) else replace(outcome, spans=found.spans)
        span = Span(outcome.spans[0].start, outcome.spans[-1].end)
        window = Window(to_frame(span.start), max(to_frame(span.end), to_frame(span.start) + 1))
        write_file(window_file, to_json({"id": name, "edit_window": window}, indent=2))
        if taken is not None:
            mono = source.sound.for_models(taken)
            mono[: window.samples.start] = mono[window.samples.stop :] = 0
            write_wav(sound_file, mono)
        if (mask := _region(call, outcome, source.picture.index(span.start))) is not None:
            write_image(region_file, widened(mask, source.picture.frames.shape[1:], 0))


def _region(call: ToolCall, outcome: ToolResult, index: int) -> Image | None:
    step = call.step
    if outcome.track:
        return outcome.track.masks[index]
    if step.which == "off screen":
        return np.zeros((2, 2), np.uint8)
    # A detector knows a person better than a speaker or a presenter.
    person = is_a(step.target, PEOPLE) or ACTIONS[step.action].stream == "speech"
    target = "person" if person else step.target
    return outline(call.with_step(target=target), index) if target else None
