"""Telling one source from the rest: by its stem, by a separator, or by how it behaves in time.

The name says which behaviour to look for, and the sound model which of several events has that name.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter, uniform_filter1d

from reasonav.agent.checker import HEARD
from reasonav.agent.clip import Span
from reasonav.agent.plan import Step
from reasonav.agent.tools.call import Lacking, Missed, ToolCall
from reasonav.agent.tools.finding import named_person, sightings
from reasonav.agent.tools.ordering import ordered_sound
from reasonav.agent.tools.pictures import small
from reasonav.agent.tools.speakers import holds, speech_spans, who_speaks
from reasonav.agent.tools.spectra import Flags, Grid, Spectrum, gates, level
from reasonav.language.lexicon import HUMMERS, HUMS, INSTRUMENTS, PEOPLE, VOICES, instrument_of, is_a, stems
from reasonav.media.audio import Samples, decibels
from reasonav.media.native import fitted
from reasonav.media.timeline import SAMPLE_RATE, runs

_SILENCE_DB = -70


@dataclass(frozen=True, eq=False)
class Source:
    samples: Samples
    spans: tuple[Span, ...]
    how: str
    stem: str | None = None


def needs_separation(step: Step) -> bool:
    """Whether no local tool can part the step's source from others that behave alike."""
    if is_a(step.target, PEOPLE, VOICES) and not instrument_of(step.target):
        return False  # that depends on who speaks
    placed = step.which not in (None, "on screen", "off screen")
    return placed or is_a(step.target, INSTRUMENTS) or bool(instrument_of(step.target))


def stem_named(step: Step, names: list[str]) -> str | None:
    """The stem that shares the most words with the step's target. A voice is also known by its place."""
    place = stems(step.which or "")
    wanted = stems(f"{step.target or ''} {instrument_of(step.target) or ''}")
    if is_a(step.target, PEOPLE, VOICES):
        wanted |= place or stems("voice speech")
    fitting = (name for name in names if stems(name) & wanted)
    return max(fitting, key=lambda name: len(stems(name) & (wanted | place)), default=None)


def separated_voice(call: ToolCall) -> Samples | None:
    """The voice, by the built-in separator. It leaks a little, so a second attempt does without it."""
    sound = call.clip.sound
    if call.resources.separate is None or call.tuning.strength != 1:
        return None
    mix = sound.for_models(sound.bed)
    if not speech_spans(call) or (voice := call.resources.separate(mix)) is None:
        return None
    # It hears 16 kHz mono. Its share of each cell is taken from the clip's own rate and channels.
    whole = Spectrum(mix[:, None], SAMPLE_RATE)
    own = Spectrum(voice[:, None], SAMPLE_RATE)
    spectrum = Spectrum(sound.bed, sound.rate)
    shares = np.sqrt(np.minimum(own.power / whole.power, 1))
    rows = np.minimum(np.arange(len(spectrum.power)), len(shares) - 8)
    return spectrum.part(
        shares[rows][:, np.searchsorted(whole.times, spectrum.times - 0.004).clip(max=len(whole.times) - 1)]
    )


def separated(call: ToolCall) -> Source | None:
    """The target as a stem, a separation tool or the separator of voices gives it, if any does."""
    sound = call.clip.sound
    step = call.step
    is_voice = is_a(call.step.target, PEOPLE, VOICES)
    if name := stem_named(step, list(sound.stems)):
        samples = sound.stems[name]
        how = f"the stem {name!r}"
    elif "separation" in call.resources.generative:
        prompt = f"{step.target or 'voice'} ({step.which})" if step.which else step.target or "voice"
        samples = fitted(ordered_sound(call, "separation", prompt, call.clip.seconds), len(sound.bed))
        samples = np.broadcast_to(samples, sound.bed.shape)
        how = "the separation tool"
    elif not needs_separation(step) and (voice := separated_voice(call)) is not None:
        if is_voice:
            return Source(voice, tuple(speech_spans(call)), "the separated voice")
        samples = sound.bed - voice
        how = "all but the voice"
        if is_a(step.target, HUMMERS, HUMS):
            return Source(samples, (Span(0, call.clip.seconds),), how)
    else:
        return None
    spectrum = Spectrum(samples, sound.rate)
    heard = spectrum.spans(_bursts(decibels(spectrum.power.sum(axis=0)), 18, -100))
    return Source(samples, tuple(heard) if level(samples) > _SILENCE_DB else (), how, name)


def find_source(call: ToolCall) -> Source:
    """The step's target within its span, or that occurrence of it which the step names."""
    step = call.step
    sound = call.clip.sound
    if level(sound.bed) < _SILENCE_DB:
        raise Missed("silent", "the clip is silent")
    if not (stem_named(step, list(sound.stems)) or "separation" in call.resources.generative):
        _require_only_source(call)
    source = separated(call) or _estimated(call)
    spans = [span & own for own in call.spans for span in source.spans if (span & own).seconds > 0]
    reach = list(call.spans)
    if step.occurrence:
        spans = step.picks(spans)
        reach = [span.padded(0.03, call.clip.seconds) for span in spans]
    if not spans:
        raise Missed("sound", f"no sound of the {step.target} was found")
    return replace(
        source, samples=source.samples * gates(reach, len(sound.bed), sound.rate), spans=tuple(spans)
    )


def _require_only_source(call: ToolCall) -> None:
    """The local tools take every voice or none. That is right only if the named person speaks."""
    step = call.step
    lacking = f"needs a separation tool or a stem, to tell this {step.target} from the others"
    if needs_separation(step):
        raise Lacking(lacking)
    if not (is_a(step.target, PEOPLE, VOICES) and speech_spans(call)):
        return
    if not (step.which or (is_a(step.target, PEOPLE) and _people_seen(call) > 1)):
        return
    index, speaking = who_speaks(call)
    if speaking.face is None or step.which == "off screen":
        raise Lacking(f"{lacking}: {speaking.doubt or 'someone in view speaks too'}")
    if not holds(named_person(call, index).box, speaking.face):
        raise Missed("speaker", f"another person speaks, and not this {step.target}")


def _estimated(call: ToolCall) -> Source:
    step = call.step
    sound = call.clip.sound
    spectrum = Spectrum(sound.bed, sound.rate)
    spoken = speech_spans(call)
    speech = spectrum.within(span.padded(0.06 * call.tuning.margin, call.clip.seconds) for span in spoken)
    if is_a(step.target, PEOPLE, VOICES):
        mask = spectrum.above(spectrum.background(speech) / call.tuning.strength) * speech
        return Source(spectrum.part(mask), tuple(spoken), "speech over the background")
    if is_a(step.target, HUMMERS, HUMS):
        mask = steady(spectrum, spectrum.background(speech if spoken else None), call.tuning.strength)
        if spoken:
            mask = np.maximum(mask, 0.98 * uniform_filter1d((~speech).astype(float), 5))
        return Source(spectrum.part(mask), (Span(0, call.clip.seconds),), "the steady background")
    mask, events = _events(call, spectrum, speech)
    return Source(spectrum.part(mask), tuple(events), "the loudest event that is not speech, and its like")


def _people_seen(call: ToolCall) -> int:
    return len(sightings(call, small(call.clip.source.frames[0]), "person"))


def steady(spectrum: Spectrum, background: Grid, strength: float) -> Grid:
    """A Wiener mask of the background, smoothed so that what it leaves does not twitter."""
    clear = np.maximum(spectrum.smooth / (1.5 * strength * background) - 1, 0)
    return np.minimum(uniform_filter(1 / (1 + clear), (1, 3)), 0.97)


def _bursts(levels: Grid, depth: float, floor: float) -> Flags:
    """A burst comes within `depth` dB of the peak, and lasts until it has died away."""
    peak = levels.max()
    flags = np.zeros(len(levels), bool)
    for run in runs(levels > max(peak - depth - 12, floor + 5)):
        flags[run.frames] = levels[run.frames].max() > max(peak - depth, floor + 10)
    return flags


def _named(call: ToolCall, spectrum: Spectrum, loudness: Grid) -> Flags:
    """The loud moments that are the target's. Without a model, or where it finds none, all are."""
    levels = decibels(loudness)
    sound = call.clip.sound
    checker = call.resources.checker
    bursts = (
        spectrum.spans(_bursts(levels, 25, float(np.percentile(levels[loudness > 0], 20))))
        if loudness.any()
        else []
    )
    parts = [
        sound.for_models(sound.bed[burst.padded(0.05, call.clip.seconds).at(sound.rate)]) for burst in bursts
    ]
    leads = checker.sound_leads(parts, str(call.step.target)) if checker and len(parts) > 1 else None
    named = [burst for burst, lead in zip(bursts, leads or (), strict=False) if lead >= HEARD]
    return spectrum.within(named) if named else np.ones(len(loudness), bool)


def _events(call: ToolCall, spectrum: Spectrum, speech: Flags) -> tuple[Grid, list[Span]]:
    """Events are heard through the loudest one's spectrum, so that those of another timbre stay."""
    loudness = uniform_filter1d(spectrum.power.sum(axis=0), 9) * ~speech
    peak = int((loudness * _named(call, spectrum, loudness)).argmax())
    timbre = spectrum.smooth[:, max(peak - 6, 0) : peak + 7].mean(axis=1)
    envelope = timbre @ spectrum.smooth / (timbre @ timbre)
    levels = decibels(envelope)
    floor = float(np.percentile(levels, 20))
    flags = _bursts(np.where(speech, floor, levels), 15 + 6 * call.tuning.search, floor)
    events = spectrum.spans(flags)
    if not events:
        return np.zeros_like(spectrum.power), []
    tail = 0.12 * call.tuning.margin
    reach = spectrum.within(Span(event.start - 0.02, event.end + tail) for event in events) & ~speech
    # What sounds in only some of the events, or far above what the event explains, is something else.
    insides = [spectrum.within([event]) for event in events]
    shapes = [spectrum.smooth[:, inside].sum(axis=1) / envelope[inside].sum() for inside in insides]
    explained = maximum_filter(np.outer(np.median(shapes, axis=0), envelope), (9, 7))
    foreign = uniform_filter((spectrum.smooth > 12 * call.tuning.strength * explained).astype(float), 3)
    return spectrum.above(spectrum.background(reach | speech)) * (1 - foreign) * reach, events
