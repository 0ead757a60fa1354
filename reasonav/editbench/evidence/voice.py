"""Whether a stem is a voice, where the corpus does not say: Silero's score and Whisper's."""

from collections.abc import Iterable
from importlib.util import find_spec

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.corpus import Kind
from reasonav.editbench.origin import VoiceScore
from reasonav.editbench.recipe import Voice, VoiceModel
from reasonav.media.audio import Samples

NEEDS_MODELS = "needs its stems' kinds declared, or the extra `models` to measure them"
_SCORES: dict[VoiceModel, str] = {"silero": "silero_speech", "whisper": "whisper_no_speech"}


def can_measure() -> bool:
    return all(find_spec(module) for module in ("torch", "transformers", "silero_vad"))


def revisions() -> list[str | None]:
    from reasonav.models import loading
    from reasonav.models.vad import Vad
    from reasonav.models.whisper import Whisper

    return loading.revisions(Vad(), Whisper())


def measure(stem: str, model: VoiceModel, samples: Samples) -> VoiceScore:
    """Rounded as the evidence is, so that the decision can be checked from the annotation."""
    from reasonav.models.vad import Vad
    from reasonav.models.whisper import Whisper

    vad, whisper = Vad(), Whisper()
    used, score = (vad, vad.speech_score) if model == "silero" else (whisper, whisper.no_speech)
    return VoiceScore(stem, model, round(score(samples), 4), used.name, used.revision)


def kind_of(found: VoiceScore, rule: Voice) -> Kind:
    spoken = found.score > rule.silero_above if found.model == "silero" else found.score < rule.whisper_below
    return "voice" if spoken else "sound"


def evidence_of(scores: Iterable[VoiceScore]) -> tuple[Evidence, ...]:
    return tuple(Evidence.measured(f"{found.stem}_{_SCORES[found.model]}", found.score) for found in scores)


class Listener:
    """The scores of one span's stems. A model runs only for a score that is asked for and not `known`."""

    def __init__(self, known: Iterable[VoiceScore] = ()) -> None:
        self._scores = {(found.stem, found.model): found for found in known}
        self._heard: dict[str, Samples] = {}

    def score(self, stem: str, model: VoiceModel, samples: Samples) -> VoiceScore | None:
        """None where it would take the extra `models`, and that is not installed."""
        if (stem, model) not in self._scores and can_measure():
            self._scores[stem, model] = measure(stem, model, samples)
        self._heard[stem] = samples
        return self._scores.get((stem, model))

    def record(self) -> tuple[VoiceScore, ...]:
        """Both models' scores of each stem that was asked about. Only chosen spans pay for the second."""
        scores = [self.score(stem, model, self._heard[stem]) for stem in self._heard for model in _SCORES]
        return tuple(filter(None, scores))
