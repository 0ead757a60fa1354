"""Windows that an instruction can give by an event, as in "after the second bark"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reasonav.editbench.evidence.identities import SPEECH
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.evidence.words import agreement_of, occurrences, window_of
from reasonav.editbench.tracks.english import is_coarse
from reasonav.editbench.tracks.rewording import FUNCTION_WORDS
from reasonav.media.timeline import FPS, Window

# Both the window and the rest of the clip last this long.
_LEAST_FRAMES = FPS
_LEAST_LETTERS = 4
# An edit has no need of such a word, so it takes only one whose whole sentence was heard twice.
_SURE = 0.95


@dataclass(frozen=True)
class Cue:
    clause: str
    window: Window


def cues(scene: Scene) -> Iterator[Cue]:
    """Only events that models have measured, in a clip's own sound."""
    if not (scene.identities and scene.identities.is_described) or scene.row.mixed_in:
        return
    for event, when in (*_calls(scene), *_words(scene)):
        after = Window(when.end_frame, scene.span.length)
        until = Window(0, when.start_frame)
        for word, window in (("After", after), ("Until", until)):
            if _LEAST_FRAMES <= window.length <= scene.span.length - _LEAST_FRAMES:
                yield Cue(f"{word} {event}", window)


def ordinals(events: Sequence[Window], scene: Scene) -> dict[int, str]:
    """By index. Nobody counts far, so only the first few events and the last can be named."""
    if not events:
        return {}
    named = dict(enumerate(("first", "second", "third")[: len(events)]))
    named[len(events) - 1] = "last"
    # Who hears only the end of a sound may count it or not, and one that is cut short is not edited.
    if events[0].start_frame < 0:
        named = {len(events) - 1: "last"}
    return {index: word for index, word in named.items() if events[index].end_frame < scene.span.length}


def _calls(scene: Scene) -> Iterator[tuple[str, Window]]:
    assert scene.identities
    for one in scene.identities.instances:
        calls = scene.turns(one) if one.sound and one.sound != SPEECH else []
        for index, ordinal in ordinals(calls, scene).items():
            yield f"the {ordinal} {one.sound}" if len(calls) > 1 else f"the {one.sound}", calls[index]


def _words(scene: Scene) -> Iterator[tuple[str, Window]]:
    assert scene.identities
    if sum(bool(one.turns) for one in scene.identities.instances) > 1:  # another may say the same word
        return
    for word in scene.words[scene.heard]:
        is_plain = len(word.bare) >= _LEAST_LETTERS and word.bare.isalpha() and not is_coarse(word.bare)
        is_sure = agreement_of([word]) >= _SURE
        is_once = len(occurrences(word.bare, scene.words)) == 1
        if is_plain and is_sure and is_once and word.bare.lower() not in FUNCTION_WORDS:
            yield f'the word "{word.bare}"', window_of([word])
