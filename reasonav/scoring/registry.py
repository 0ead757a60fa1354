"""Every metric: its name, direction, worst value, needs and function. A user adds one with a function."""

import inspect
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, Literal, SupportsFloat

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.plugins import is_registered, load_plugin, plugin_digest
from reasonav.core.text import fold, suggestion
from reasonav.models.audiobox import Audiobox
from reasonav.models.detector import Detector
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.dnsmos import Dnsmos
from reasonav.models.loading import Packaged, Pretrained, require_models
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.tagger import SUFFIX, Tagger
from reasonav.models.weights import short_name
from reasonav.report.results import Metric
from reasonav.scoring.clips import functions, published
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.files import EditFiles
from reasonav.scoring.models import parse_spec

GROUP = "reasonav.metrics"
Function = Callable[[EditFiles], float | None]
Named = str | Function


@dataclass(frozen=True)
class Measure:
    """One without a `function` is measured by the scorer, together with the others of its `group`.

    The function of one in the group `model` takes that first, and its name ends in the model's.
    """

    name: str
    meaning: str
    group: Literal["content", "edit", "reasoning", "speech", "clip", "model", "own"]
    function: Callable[..., Any] | None = None
    top: float | None = 1.0
    lower_is_better: bool = False
    worst: float = 0.0
    """What a missing or unreadable output gets."""
    parts: tuple[str, ...] = ()
    """The files of a prediction, beside its clip, of which it needs one."""
    model: Pretrained | Packaged | None = None
    listens: bool = False
    of_set: bool = False
    """Whether only a whole set has a value: the Fréchet distance of its samples' `features`."""

    @property
    def metric(self) -> Metric:
        return Metric(self.name, self.meaning, self.top, self.lower_is_better)

    def versions(self) -> dict[str, str]:
        """Of its model or a user's code. Raises `MissingExtra` if the extra is not installed."""
        if isinstance(self.model, Pretrained):
            require_models(self.name)
        if self.group == "own":
            return {self.name: plugin_digest(self.function)}
        return {short_name(self.model.name): self.model.revision} if self.model else {}

    def features(self, edit: EditFiles) -> Any:
        assert self.function
        if self.group != "model":
            return self.function(edit)
        model = replace(self.model, device=edit.device) if isinstance(self.model, Pretrained) else self.model
        return self.function(model, edit)

    def value(self, edit: EditFiles) -> float:
        """Raises `Unmeasurable` where it does not apply."""
        try:
            found = self.features(edit)
        except Exception as error:
            if self.group != "own":
                raise
            raise ReasonAVError(f"the metric {self.name} raised {type(error).__name__}: {error}") from error
        if found is None:
            raise Unmeasurable("it does not apply")
        is_number = not isinstance(found, str) and isinstance(found, SupportsFloat) and isfinite(found)
        if not is_number or (self.group == "own" and self.top is not None and found > self.top):
            raise ReasonAVError(f"the metric {self.name} gave {found!r}, and its top is {self.top}")
        return round(float(found), 6)


# fmt: off
_MEASURES = (
    Measure("intent_score", "content and scene together, with locality where there is a truth", "content"),
    Measure("content_match", "what was asked for is there, or gone if it was to go", "content"),
    Measure("scene_kept", "the rest is the same scene and sound, though redrawn", "content"),
    Measure("lip_sync", "the lips follow the output's speech, as the source's follow its own", "content"),
    Measure("edit_score", "edit_response times preservation", "edit"),
    Measure("edit_response", "the target changed in each stream that was asked for", "edit"),
    Measure("preservation", "all else, picture and sound, stayed", "edit"),
    Measure("edit_where", "the picture changed in the right region", "edit"),
    Measure("edit_which", "the right source of sound changed", "edit"),
    Measure("edit_when", "the change fills the window and no more", "edit"),
    Measure("steadiness", "the edit holds from frame to frame, and moves with its scene", "edit"),
    Measure("reasoning_score", "where, which and when, beyond the best trivial answer", "reasoning",
            parts=("reason_visual_mask", "reason_visual", "reason_audio", "annotation")),
    Measure("visual_iou", "predicted against true region", "reasoning",
            parts=("reason_visual_mask", "reason_visual")),
    Measure("acoustic_score", "predicted against true source, beyond the mixture", "reasoning",
            parts=("reason_audio",)),
    Measure("si_sdr_improvement", "the same, in dB", "reasoning", top=None, worst=-100,
            parts=("reason_audio",)),
    Measure("temporal_iou", "predicted against true window", "reasoning",
            parts=("annotation", "reason_audio")),
    Measure("word_error_rate", "what is heard against the wanted sentence", "speech",
            lower_is_better=True, worst=1.0),
    Measure("jaw_sync", "how well a jaw's opening follows the loudness", "clip",
            functions.jaw_sync, model=Detector(), listens=True),
    Measure("onset_sync", "1 less the offset of sound from motion, as a share of 0.5 s", "clip",
            functions.onset_sync, listens=True),
    Measure("picture_clarity", "sharpness, freedom from noise and contrast", "clip",
            functions.picture_clarity),
    Measure("subject_consistency", "how alike neighbouring frames are to DINOv2", "clip",
            functions.subject_consistency, model=Dino()),
    Measure("flow_smoothness", "how well optical flow rebuilds every other frame", "clip",
            functions.flow_smoothness),
    Measure("audio_aesthetic", "Audiobox's production quality and usefulness", "clip",
            functions.audio_aesthetic, model=Audiobox(), listens=True),
    Measure("dnsmos", "DNSMOS's overall opinion of the speech", "clip",
            functions.dnsmos, model=Dnsmos(), listens=True),
    Measure("dino_video_similarity", "whether the picture is the same scene, though redrawn", "clip",
            functions.video_similarity, model=Dino(PATCH_MODEL)),
    Measure("audio_similarity", "how like the source's spectrogram the output's is", "clip",
            functions.audio_similarity, listens=True),
    Measure("sound_kept", "whether it is the same sound, though resynthesised", "clip",
            functions.same_sound, listens=True),
    Measure("psnr", "PSNR in dB against the source, outside any mask", "clip",
            published.psnr_outside_mask, top=None),
    Measure("ssim", "SSIM against the source, outside any mask", "clip", published.ssim_outside_mask),
    Measure("si_sdr", "SI-SDR in dB against the source, less a stem that is to go", "clip",
            published.output_si_sdr, top=None, worst=-50, listens=True),
)
# These are named `NAME` or `NAME@MODEL`.
_OF_MODELS = {measure.name: measure for measure in (
    Measure("text_frame", "the cosine of the frames and the wanted text", "model",
            published.text_frame, worst=-1, model=Siglip()),
    Measure("text_direction", "the cosine of the frames' change and the text's", "model",
            published.text_direction, worst=-1, model=Siglip()),
    Measure("frame_consistency", "the cosine of frames that follow each other", "model",
            published.frame_consistency, model=Siglip()),
    Measure("speaker_similarity", "the cosine of the source's voice and the output's", "model",
            published.speaker_similarity, model=SpeakerEncoder(), listens=True),
    Measure("frechet_picture", "the Fréchet distance of the outputs' frames from the sources'", "model",
            published.picture_features, top=None, lower_is_better=True, model=Dino(), of_set=True),
    Measure("frechet_sound", "the Fréchet distance of the outputs' sound from the sources'", "model",
            published.sound_features, top=None, lower_is_better=True, model=Tagger(), of_set=True),
)}
# fmt: on
MEASURES = {measure.name: measure for measure in _MEASURES}


def in_groups(*groups: str) -> list[Measure]:
    return [measure for measure in _MEASURES if measure.group in groups]


def listed(names: Named | Iterable[Named]) -> list[Named]:
    """Each text may hold several names, with commas."""
    given = [names] if isinstance(names, str) or callable(names) else names
    parts = (one.split(",") if isinstance(one, str) else [one] for one in given)
    return [part.strip() if isinstance(part, str) else part for some in parts for part in some if part]


def _with_model(name: str, model_name: str, models: str | None) -> Measure:
    """Without a name, a tagger is the one that `models` gives for sound."""
    measure = _OF_MODELS[name]
    if isinstance(model := measure.model, Pretrained):
        sound = (parse_spec(models) or {}).get("sound", "")
        usual = sound if isinstance(model, Tagger) and sound.endswith(SUFFIX) else model.name
        model = replace(model, name=os.path.expanduser(model_name) or usual)  # noqa: PTH111
    elif model_name:
        raise InputError(f"the metric {name} takes no other model")
    assert model
    short = short_name(model.name).rpartition("/")[2].removesuffix(SUFFIX)
    named = f"{name}_{re.sub(r'[^a-z0-9]+', '_', short.lower())}"
    return replace(measure, name=named, meaning=f"{measure.meaning}, by {short}", model=model)


def measure_named(name: Named, also: Iterable[str] = (), models: str | None = "auto") -> Measure:
    """A built-in one, a function, `MODULE:FUNCTION` or an entry point. `also` are names to suggest."""
    if callable(name):
        return _own(name, getattr(name, "__name__", type(name).__name__))
    if fold(name) in MEASURES:
        return MEASURES[fold(name)]
    if fold((parts := name.partition("@"))[0]) in _OF_MODELS:
        return _with_model(fold(parts[0]), parts[2], models)
    if ":" in name or is_registered(name, GROUP):
        return _own(load_plugin(name, GROUP, "metric"), re.split("[:.]", name)[-1])
    raise InputError(f"there is no metric {name!r}{suggestion(name, [*MEASURES, *_OF_MODELS, *also])}")


def distinct(measures: Iterable[Measure]) -> list[Measure]:
    found: dict[str, Measure] = {}
    for measure in measures:
        if found.setdefault(measure.name, measure) != measure:
            raise InputError(f"two metrics are named {measure.name!r}; rename one")
    return list(found.values())


def added(names: Named | Iterable[Named], models: str | None = "auto") -> list[Measure]:
    """Those of these metrics that the scorer does not give by itself."""
    measures = distinct(measure_named(name, models=models) for name in listed(names))
    return [measure for measure in measures if measure.function]


def _own(function: Any, name: str) -> Measure:
    if name in MEASURES or not re.fullmatch(r"[A-Za-z]\w*", name):
        raise InputError(f"a metric cannot be named {name!r}; give its function a name of its own")
    measure = Measure(name, (inspect.getdoc(function) or name).partition("\n")[0], "own", function)
    stated = {
        key: getattr(function, key) for key in ("top", "lower_is_better", "worst") if hasattr(function, key)
    }
    if "worst" not in stated and (stated.get("lower_is_better") or stated.get("top", 1) is None):
        if stated.get("top", 1) is None:
            raise InputError(
                f"the metric {name!r} has no top, so set {name}.worst: what a missing output gets"
            )
        stated["worst"] = stated.get("top", 1.0)
    return replace(measure, **stated)
