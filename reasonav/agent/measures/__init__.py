"""The measurements that decide a criterion. Each looks at the clips, and not at what the tool meant to do."""

from collections.abc import Callable

from reasonav.agent.measures import picture, presence, scoring, sound, speech, timing
from reasonav.agent.measures.reading import Reading
from reasonav.agent.tools.call import ToolCall, ToolResult

Measure = Callable[[ToolCall, ToolResult], Reading]

# That the named thing was there to edit. Where one of these fails, the tool edited something else.
PRESENCE: dict[str, Measure] = {
    measure.__name__: measure
    for measure in (
        presence.object_seen, presence.source_heard, presence.speaker_seen, presence.words_said,
        presence.event_heard,
    )
}  # fmt: skip

MEASURES: dict[str, Measure] = PRESENCE | {
    measure.__name__: measure
    for measure in (
        picture.object_gone, picture.gap_filled, picture.object_placed, picture.picture_changed,
        picture.colour_reached, picture.look_reached, picture.view_closer, picture.shape_right,
        picture.picture_fades, timing.length_right, timing.runs_backwards, sound.level_right, sound.silent,
        sound.noise_lower, sound.source_gone, sound.foreground_kept, sound.sound_heard, sound.sound_named,
        sound.sound_fades, sound.filter_heard, speech.speech_kept, speech.words_heard,
        speech.words_gone, speech.other_words_kept, speech.subtitles_right, picture.colour_even,
        picture.colour_stays, picture.detail_gone, scoring.steady,
    )
} | {"voice_changed": scoring.content}  # fmt: skip
