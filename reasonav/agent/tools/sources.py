"""Telling one source from the rest: by its stem, by a separation tool, or by how it behaves in time.

No local model knows what a sound is. The name says only which behaviour to look for.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter, uniform_filter, uniform_filter1d

from reasonav.agent.clip import Span
from reasonav.agent.plan import Step
from reasonav.agent.tools.call import Call, Lacking, Missed
from reasonav.agent.tools.finding import sightings, small
from reasonav.agent.tools.ordering import ordered_sound
from reasonav.agent.tools.spectra import Flags, Grid, Spectrum, gate, level
from reasonav.language.lexicon import HUMMERS, HUMS, PEOPLE, VOICES, is_a, stems
from reasonav.media.audio import Samples, decibels
from reasonav.media.native import fitted
from reasonav.media.timeline import runs

_SILENCE_DB = -70


@dataclass(frozen=True, eq=False)
class Source:
    samples: Samples
    spans: tuple[Span, ...]
    how: str
    stem: str | None = None


def one_of_several(step: Step) -> bool:
    """Whether the step picks one among sources that behave alike, which only separation can do."""
    if is_a(step.target, PEOPLE, VOICES):
        return step.which is not None
    return step.which not in (None, "on screen", "off screen")


def stem_named(step: Step, names: list[str]) -> str | None:
    """The stem that shares the most words with the step's target."""
    wanted = stems(f"{step.which or ''} {step.target or ''}")
    wanted |= stems("voice speech") if is_a(step.target, PEOPLE, VOICES) and not step.which else set()
    return max(
        (name for name in names if stems(name) & wanted), key=lambda n: len(stems(n) & wanted), default=None
    )


def separated(call: Call) -> Source | None:
    """The target as a stem or a separation tool gives it, if there is either."""
    sound, step = call.clip.sound, call.step
    if name := stem_named(step, list(sound.stems)):
        samples, how = sound.stems[name], f"the stem {name!r}"
    elif "separation" in call.kit.studio:
        prompt = f"{step.target or 'voice'} ({step.which})" if step.which else step.target or "voice"
        samples = fitted(ordered_sound(call, "separation", prompt, call.clip.seconds), len(sound.bed))
        samples, how = np.broadcast_to(samples, sound.bed.shape), "the separation tool"
    else:
        return None
    spectrum = Spectrum(samples, sound.rate)
    heard = spectrum.spans(_bursts(decibels(spectrum.power.sum(axis=0)), 18, -100), bridge=10)
    return Source(samples, tuple(heard) if level(samples) > _SILENCE_DB else (), how, name)


def find_source(call: Call) -> Source:
    """The step's target within its span, or that occurrence of it which the step names."""
    step, sound = call.step, call.clip.sound
    if level(sound.bed) < _SILENCE_DB:
        raise Missed("silent", "the clip is silent")
    source = separated(call) or _estimated(call)
    spans = [span & call.span for span in source.spans if (span & call.span).seconds > 0]
    reach = call.span
    if step.occurrence:
        spans = spans[step.occurrence - (step.occurrence > 0) :][:1]
        reach = spans[0].padded(0.03, call.clip.seconds) if spans else reach
    if not spans:
        raise Missed("sound", f"no sound of the {step.target} was found")
    return replace(
        source, samples=source.samples * gate(reach, len(sound.bed), sound.rate), spans=tuple(spans)
    )


def speech_spans(call: Call) -> list[Span]:
    sound = call.clip.sound
    return call.kit.senses.speech(sound.for_models(sound.bed))


def _estimated(call: Call) -> Source:
    step, sound = call.step, call.clip.sound
    if one_of_several(step) or (is_a(step.target, PEOPLE) and _people_seen(call) > 1):
        raise Lacking(f"needs a separation tool or a stem, to tell this {step.target} from the others")
    spectrum, spoken = Spectrum(sound.bed, sound.rate), speech_spans(call)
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


def _people_seen(call: Call) -> int:
    return len(sightings(call, small(call.clip.source.frames[0]), "person"))


def steady(spectrum: Spectrum, background: Grid, strength: float) -> Grid:
    """A Wiener mask of the background, smoothed so that what it leaves does not twitter."""
    clear = np.maximum(spectrum.smooth / (1.5 * strength * background) - 1, 0)
    return np.minimum(uniform_filter(1 / (1 + clear), (1, 3)), 0.97)


def _bursts(levels: Grid, depth: float, floor: float) -> Flags:
    """A burst comes within `depth` dB of the peak, and lasts until it has died away."""
    peak, flags = levels.max(), np.zeros(len(levels), bool)
    for run in runs(levels > max(peak - depth - 12, floor + 5)):
        flags[run.frames] = levels[run.frames].max() > max(peak - depth, floor + 10)
    return flags


def _events(call: Call, spectrum: Spectrum, speech: Flags) -> tuple[Grid, list[Span]]:
    """Events are heard through the loudest one's spectrum, so that those of another timbre stay."""
    loudness = uniform_filter1d(spectrum.power.sum(axis=0), 9) * ~speech
    peak = int(loudness.argmax())
    timbre = spectrum.smooth[:, max(peak - 6, 0) : peak + 7].mean(axis=1)
    envelope = timbre @ spectrum.smooth / (timbre @ timbre)
    levels = decibels(envelope)
    floor = float(np.percentile(levels, 20))
    flags = _bursts(np.where(speech, floor, levels), 15 + 6 * call.tuning.search, floor)
    events = spectrum.spans(flags, bridge=10)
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
