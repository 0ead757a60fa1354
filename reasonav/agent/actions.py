"""Every action that a plan may use: its tool, its fields and what is checked of it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from math import inf

from reasonav.agent.plan import PLACES, Criterion, Step
from reasonav.agent.tools import (
    blurring,
    colouring,
    effects,
    framing,
    objects,
    ordering,
    sounds,
    speech,
    subtitles,
    timing,
)
from reasonav.agent.tools.call import Resources, ToolCall, ToolResult
from reasonav.agent.tools.sources import needs_separation, stem_named
from reasonav.language.lexicon import PEOPLE, VOICES, is_a


@dataclass(frozen=True)
class Action:
    tool: Callable[[ToolCall], ToolResult]
    stream: str
    """What it changes: `video`, `audio`, `speech` or `both`."""
    summary: str
    needs: tuple[str, ...]
    criteria: Mapping[str, str]
    """Statements, filled from the step's fields, by their measure. Only a judge can decide `judged`."""
    choices: Mapping[str, Collection[str]] = field(default_factory=dict)
    amounts: tuple[float, float] = (-inf, inf)
    capability: str | None = None


_SHADES = [f"{shade}{name}" for shade in ("", "dark ", "light ") for name in colouring.COLOURS]
_PLACED = {"place": PLACES}
_LENGTH = {"length_right": "picture and sound have the length asked for"}
_REST_SAID = {"other_words_kept": "the other words are still heard"}
_SAID = {"words_heard": "the words {new!r} are heard"} | _REST_SAID
_UNSAID = {"words_gone": "the words are no longer heard"} | _REST_SAID
_GONE = {
    "source_gone": "the sound of the {target} is gone",
    "speech_kept": "as much speech is heard as before",
}
_HEARD = {"sound_heard": "the new sound is heard", "sound_named": "the new sound is that of {new}"}
_STEADY = {"steady": "the edit holds from frame to frame"}
_LEFT = {
    "object_gone": "the {target} is no longer seen where it was",
    "gap_filled": "no smear is left in its place",
} | _STEADY
_BLURS = {"new": ("blur", "pixelate")}
NEW_WORDS = ("replace_words", "insert_words")
# The actions on sound that take no source out of the rest.
_OF_ALL = ("mute", "denoise", "add_sound")
_WAYS = {"new": ("in", "out")}

ACTIONS = {
    action.tool.__name__: action
    for action in (
        Action(objects.remove_object, "video", "erase target and fill in the background", ("target",),
               _LEFT),
        Action(colouring.recolour, "video", "change target's colour old, or its main one, to new",
               ("target", "new"), {"colour_reached": "the {target} is {new}",
               "colour_even": "all of it changed",
               "colour_stays": "its old colour does not come back"} | _STEADY,
               {"new": _SHADES, "old": _SHADES}),
        Action(objects.move_object, "video", "move target to place", ("target", "place"),
               {"object_placed": "the {target} is now at the {place}"} | _LEFT, _PLACED),
        Action(objects.copy_object, "video", "add a copy of target at place", ("target",),
               {"object_placed": "there is one more {target}"}, _PLACED),
        Action(objects.insert_image, "video", "paste target from the reference image at place, amount "
               "of the picture high", (), {"object_placed": "the reference is seen"}, _PLACED, (0.02, 1)),
        Action(blurring.blur, "video", "blur or pixelate (new) target, or else everything", (),
               {"detail_gone": "it can no longer be made out"}, _BLURS),
        Action(blurring.blur_background, "video", "the same, of all but the people or animals", (),
               {"detail_gone": "the background is blurred"} | _STEADY, _BLURS),
        Action(subtitles.add_subtitles, "video", "write what is said along the bottom", (),
               {"subtitles_right": "the subtitles are what is said"}),
        Action(framing.grade, "video", "give the picture the look new, amount times as strong as usual",
               ("new",), {"look_reached": "the picture looks {new}"}, {"new": framing.LOOKS}, (0.1, 3)),
        Action(framing.crop, "video", "crop to the aspect ratio amount, or to place or target", (),
               {"shape_right": "the picture is cropped"}, _PLACED, (0.1, 10)),
        Action(framing.zoom, "video", "magnify amount times on place or target; with new, gradually", (),
               {"view_closer": "the view is closer"}, _PLACED | _WAYS, (1.01, 10)),
        Action(effects.fade_picture, "video", "fade in from black or out to it (new), over start to end or "
               "amount seconds", ("new",), {"picture_fades": "the picture fades {new}"}, _WAYS, (0.05, 60)),
        Action(timing.speed, "both", "play amount times as fast", ("amount",), _LENGTH, {}, (0.05, 50)),
        Action(timing.reverse, "both", "play backwards", (), {"runs_backwards": "the clip runs backwards"}),
        Action(timing.trim, "both", "keep only start to end", (), _LENGTH),
        Action(timing.cut, "both", "drop start to end", (), _LENGTH),
        Action(sounds.gain, "audio", "change the level, of all or of target, by amount dB", ("amount",),
               {"level_right": "the level has moved by {amount:+g} dB"}, {}, (-60, 30)),
        Action(sounds.mute, "audio", "silence everything", (), {"silent": "there is silence"}),
        Action(sounds.denoise, "audio", "reduce steady background noise", (),
               {"noise_lower": "there is less noise", "foreground_kept": "the main sound is unharmed"}),
        Action(effects.fade_sound, "audio", "the same fade, of all sound or of target", ("new",),
               {"sound_fades": "the sound fades {new}"}, _WAYS, (0.05, 60)),
        Action(effects.filter_sound, "audio", "give all sound, or target, the effect new", ("new",),
               {"filter_heard": "the sound has the effect: {new}"}, {"new": effects.FILTERS}),
        Action(sounds.remove_sound, "audio", "take out the sound of target", ("target",), _GONE),
        Action(sounds.replace_sound, "audio", "put the sound new where that of target was", ("target", "new"),
               _GONE | _HEARD),
        Action(sounds.add_sound, "audio", "add the sound new, amount dB louder than usual", ("new",), _HEARD,
               {}, (-12, 12)),
        Action(sounds.change_voice, "speech", "make target's voice new, by amount semitones", ("new",),
               {"voice_changed": "the voice is {new}"}, {"new": sounds.VOICE_CHANGES}, (0.5, 12)),
        Action(speech.replace_words, "speech", "have target say new instead of old, or of all they say",
               ("new",), _SAID),
        Action(speech.delete_words, "speech", "cut the words old out of sound and picture", ("old",),
               _UNSAID | _LENGTH),
        Action(speech.silence_words, "speech", "silence the words old, or all words", (), _UNSAID),
        Action(speech.bleep_words, "speech", "put a tone over the words old", ("old",), _UNSAID),
        Action(speech.insert_words, "speech", "say new before or after (place) the words old, or at start",
               ("new",), _SAID, {"place": ("before", "after")}),
        Action(speech.generate_voice, "speech", "say target's words again in the voice that new describes",
               ("new",), {"judged": "the voice is as asked: {new}"}, capability="voice"),
        Action(ordering.generate_video, "video", "any other change to the picture, which new describes",
               ("new",), {"picture_changed": "the picture has changed", "judged": "the picture shows: {new}"},
               capability="video"),
        Action(ordering.lip_sync, "video", "move the lips with the present sound", (),
               {"judged": "the lips move with the words"}, capability="lip_sync"),
    )
}  # fmt: skip


def streams_of(step: Step) -> list[str]:
    """Which of `video` and `audio` it changes."""
    if step.action == "delete_words":
        return ["audio", "video"]
    return {"video": ["video"], "both": ["video", "audio"]}.get(ACTIONS[step.action].stream, ["audio"])


def usual_criteria(step: Step) -> tuple[Criterion, ...]:
    """The criteria of its action, and that whatever it names was in the clip."""
    action = ACTIONS[step.action]
    is_voice = is_a(step.target, PEOPLE, VOICES)
    criteria = dict(action.criteria)
    if is_voice:
        criteria.pop("speech_kept", None)
    if not step.old and step.action != "insert_words":
        criteria.pop("other_words_kept", None)
    if step.target and action.stream == "video" and not action.capability and step.action != "insert_image":
        criteria["object_seen"] = "what was edited is the {target}"
    if (
        step.target and action.stream == "audio" and step.action not in _OF_ALL
    ) or step.action == "change_voice":
        criteria["source_heard"] = (
            "the sound that was edited is that of the {target}" if step.target else "someone speaks"
        )
    if action.stream in ("audio", "speech") and is_voice and (step.which or is_a(step.target, PEOPLE)):
        criteria["speaker_seen"] = "the voice is that of the {target} who is meant"
    if action.stream == "speech" and step.old:
        criteria["words_said"] = "the words {old!r} were said"
    if step.event:
        criteria["event_heard"] = "the times that were found are those of {event!r}"
    return tuple(
        Criterion(statement.format_map(vars(step)), None if measure == "judged" else measure)
        for measure, statement in criteria.items()
    )


def capability(step: Step, resources: Resources | None = None, stems: Collection[str] = ()) -> str | None:
    """The generative capability without which the step cannot be done."""
    if step.action in ("add_sound", "replace_sound") and not sounds.sound_files(
        resources.sounds if resources else None, str(step.new)
    ):
        return "sound"
    picks = ACTIONS[step.action].stream == "audio" and step.action not in _OF_ALL and needs_separation(step)
    return "separation" if picks and not stem_named(step, list(stems)) else ACTIONS[step.action].capability


def lack(step: Step, resources: Resources, stems: Collection[str]) -> str | None:
    """What the step needs that the agent has not been given."""
    if step.action == "insert_image" and resources.reference is None:
        return "needs a reference image (--reference)"
    if (needed := capability(step, resources, stems)) is None or needed in resources.generative:
        return None
    other = {"sound": " or a file named for it (--sounds)", "separation": " or a stem (--stem)"}
    return f"needs a generative {needed} tool (--tools){other.get(needed, '')}"
