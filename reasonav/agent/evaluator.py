"""Checks the assembled clip, and finds the cheapest repair for what is wrong with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from reasonav.agent.actions import NEW_WORDS
from reasonav.agent.checker import Checker
from reasonav.agent.clip import Soundtrack, WorkingClip
from reasonav.agent.executor import Run
from reasonav.agent.judge import Opinion, opinions_of, perceives
from reasonav.agent.measures.scoring import lips_follow
from reasonav.agent.plan import Plan
from reasonav.agent.tools.spectra import amplified, level
from reasonav.agent.trace import Check
from reasonav.models.chat.judge import Judge

_LOST_DB, _REMIX_DB, _CEILING = -12, 6, 0.98


@dataclass(frozen=True)
class Mix:
    """How the edited bed and the layers are put together. It never goes back to the source's sound."""

    gains: Mapping[str, float] = field(default_factory=dict)
    limited: bool = False

    def apply(self, clip: WorkingClip) -> WorkingClip:
        sound = clip.sound
        if self == Mix():
            return clip
        layers = {key: amplified(part, self.gains.get(key, 0)) for key, part in sound.layers.items()}
        sound = replace(sound, layers=layers)
        return replace(clip, sound=_limited(sound) if self.limited else sound)


def _limited(sound: Soundtrack) -> Soundtrack:
    """Turned down smoothly around each peak that would clip, and nowhere else."""
    width = sound.rate // 100
    over = np.maximum(np.abs(sound.mixed).max(axis=1) / _CEILING, 1)
    divisor = uniform_filter1d(maximum_filter1d(over, 2 * width + 1), width)[:, None]
    return sound.mapped(lambda samples: samples / divisor)


def evaluate(
    instruction: str,
    plan: Plan,
    source: WorkingClip,
    clip: WorkingClip,
    run: Run,
    judge: Judge | None,
    checker: Checker | None,
) -> list[Opinion]:
    opinions = [*_measured(source.sound, clip.sound, run), *_lips(source, run, checker)]
    if judge:
        changed = {"video": clip.picture is not source.picture, "audio": clip.sound is not source.sound}
        kept = f" ({'; '.join(plan.keep)})" if plan.keep else ""
        statements = [
            "the edit does all that was asked",
            f"nothing else has changed, but for what follows from the edit{kept}",
            "picture and sound agree, and the edit does not stand out",
        ]
        if missed := [stream for stream in changed if changed[stream] and not perceives(judge, stream)]:
            # A judge that cannot hear would fail every edit of the sound, or pass it blindly.
            why = f"the judge cannot perceive the {' or '.join(missed)}"
            return opinions + [Opinion(Check("judge", said, None, 0.0, why)) for said in statements]
        steps = [step for step in plan.steps if step.id in run.works]
        opinions += opinions_of(judge, statements, source, clip, list(changed), instruction, steps)
    return opinions


def _lips(source: WorkingClip, run: Run, checker: Checker | None) -> Iterator[Opinion]:
    for work in run.works.values():
        if work.step.action in NEW_WORDS and (outcome := work.best.outcome):
            passed, score, detail = lips_follow(source, run.in_step, work.step, outcome.spans, checker)
            yield Opinion(Check("lips", "the lips follow the new words", passed, round(score, 3), detail))
            return


def prominence(sound: Soundtrack, step: str) -> float:
    """By how many dB a step's layer is louder than all the rest, while it sounds."""
    layer = sound.layers[step]
    heard = np.abs(layer).max(axis=1) > 0
    return level(layer[heard]) - max(level((sound.mixed - layer)[heard]), -60)


def _measured(source: Soundtrack, sound: Soundtrack, run: Run) -> Iterator[Opinion]:
    if sound is source:
        return
    peak, allowed = (float(np.abs(track.mixed).max(initial=0)) for track in (sound, source))
    fits = peak <= max(allowed, 1.0)
    score = 1 / max(peak, 1)
    yield Opinion(Check("headroom", "the sound does not clip", fits, score, f"its peak is {peak:.2f}"))
    for step, work in run.works.items():
        # A layer that a later step muted or cut away is meant to be gone.
        if work.key in sound.layers and sound.layers[work.key].any():
            heard = (margin := prominence(sound, work.key)) >= _LOST_DB
            detail = f"it is {margin:+.0f} dB against the rest (wanted {_LOST_DB} or more)"
            yield Opinion(
                Check("balance", f"what {step} added is heard", heard, float(heard), detail), step, "louder"
            )


def remixed(mix: Mix, faults: list[Opinion], run: Run, sound: Soundtrack) -> Mix:
    """The mix with its levels changed, for each fault that this can mend."""
    gains = dict(mix.gains)
    for fault in faults:
        work = run.works.get(fault.step or "")
        if fault.level and work and work.key in sound.layers:
            louder = max(_REMIX_DB, _LOST_DB + 3 - prominence(sound, work.key))
            gains[work.key] = mix.gains.get(work.key, 0) + (louder if fault.level == "louder" else -_REMIX_DB)
    return Mix(gains, mix.limited or any(fault.verdict.check == "headroom" for fault in faults))
