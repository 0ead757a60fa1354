"""Whether a stem is a voice, where the corpus does not say: by Silero and RNNoise, or by Whisper."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Literal

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.bench.origin import VoiceScore
from reasonav.editbench.inputs.corpus import Kind
from reasonav.editbench.inputs.recipe import Voice, VoiceModel
from reasonav.media.audio import Samples
from reasonav.models.loading import Packaged, Pretrained
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.vad import Vad
from reasonav.models.whisper import Whisper

NEEDS_MODELS = "needs its stems' kinds declared, or the extra `models` to measure them"
Model = VoiceModel | Literal["rnnoise"]
_SCORES = {"silero": "silero_speech", "whisper": "whisper_no_speech", "rnnoise": "rnnoise_kept"}


def can_measure() -> bool:
    return all(find_spec(module) for module in ("torch", "transformers", "silero_vad", "pyrnnoise"))


def voice_models() -> list[Pretrained | Packaged]:
    return [Vad(), Whisper(), Rnnoise()]


def measure(stem: str, model: Model, samples: Samples) -> VoiceScore:
    """Rounded as the evidence is, so that the decision can be checked from the annotation."""
    used: Vad | Whisper | Rnnoise
    if model == "silero":
        used = Vad()
        score = Vad().speech_score(samples)
    elif model == "whisper":
        used = Whisper()
        score = Whisper().no_speech(samples)
    else:
        used = Rnnoise()
        score = Rnnoise().kept_share(samples, Vad().likeliest_speech(samples))
    return VoiceScore(stem, model, round(score, 4), used.name, used.revision)


def is_voice(found: VoiceScore, rule: Voice) -> bool:
    if found.model == "whisper":
        return found.score < rule.whisper_below
    return found.score > (rule.silero_above if found.model == "silero" else rule.rnnoise_above)


def evidence_of(scores: Iterable[VoiceScore]) -> tuple[Evidence, ...]:
    return tuple(Evidence.measured(f"{found.stem}_{_SCORES[found.model]}", found.score) for found in scores)


class VoiceScores:
    """The scores of one span's stems. A model runs only for a score that is asked for and not `known`."""

    def __init__(self, known: Iterable[VoiceScore] = ()) -> None:
        self._scores = {(found.stem, found.model): found for found in known}
        self._heard: dict[str, Samples] = {}

    def kind(self, stem: str, samples: Samples, rule: Voice) -> Kind | None:
        """None where it would take the extra `models`, and that is not installed.

        Silero takes some animals' calls for speech. So RNNoise must agree, which it then seldom does.
        """
        self._heard[stem] = samples
        models: tuple[Model, ...] = ("silero", "rnnoise") if rule.model == "silero" else (rule.model,)
        for model in models:
            if (found := self._score(stem, model)) is None:
                return None
            if not is_voice(found, rule):
                return "sound"
        return "voice"

    def _score(self, stem: str, model: Model) -> VoiceScore | None:
        if (stem, model) not in self._scores and can_measure():
            self._scores[stem, model] = measure(stem, model, self._heard[stem])
        return self._scores.get((stem, model))

    def record(self) -> tuple[VoiceScore, ...]:
        """The scores of each stem that was asked about. Only chosen spans pay for all the models."""
        for stem in self._heard:
            self._score(stem, "silero")
            self._score(stem, "whisper")
        return tuple(self._scores.values())
