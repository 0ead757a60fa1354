"""Times that a step ties to something that is heard."""

from dataclasses import replace

from reasonav.agent.clip import Span
from reasonav.agent.tools.call import EventSpans, Missed, ToolCall
from reasonav.agent.tools.sources import find_source
from reasonav.agent.tools.speakers import speech_spans
from reasonav.agent.tools.speech import find_words
from reasonav.language.lexicon import PEOPLE, VOICES, is_a

# Sounds that are closer than this are one event, so that an edit does not flicker between syllables.
_PAUSE = 0.4


def timed(call: ToolCall) -> ToolCall:
    """The call with its step's event found, if it has one."""
    if not (name := call.step.event):
        return call
    seeking = call.with_step(target=name, which=None, occurrence=None, event=None)
    stem = None
    if name.startswith('"'):
        spans = find_words(seeking.with_step(target=None), name.strip('"'))
    elif is_a(name, PEOPLE, VOICES) and not call.clip.sound.stems:
        spans = speech_spans(call)
    else:
        source = find_source(seeking)
        spans = list(source.spans)
        stem = source.stem
    joined: list[Span] = []
    for span in spans:
        start = joined.pop().start if joined and span.start - joined[-1].end < _PAUSE else span.start
        joined.append(Span(start, span.end))
    if not joined:
        raise Missed("sound", f"no sound of the {name} was found")
    ways = {
        "before": [Span(0, joined[0].start)],
        "after": [Span(joined[0].end, call.clip.seconds)],
        "from": [Span(joined[0].start, call.clip.seconds)],
    }
    return replace(
        call, event=EventSpans(tuple(joined), tuple(ways.get(call.step.timing or "", joined)), stem)
    )
