"""The metrics, and where each applies. Any change that can move a score needs a new version."""

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.scoring.models import ScoringModels
from reasonav.report.results import Metric, Protocol

NAME, VERSION = "ReasonAVEdit-Bench", 3

CONTENT = (
    Metric("intent_score", "content and scene together, with locality where there is a truth"),
    Metric("content_match", "what was asked for is there, or gone if it was to go"),
    Metric("scene_kept", "the rest is the same scene and sound, though redrawn"),
)
EDIT = (
    Metric("edit_score", "edit_response times preservation"),
    Metric("edit_response", "the target changed in each stream that was asked for"),
    Metric("preservation", "all else, picture and sound, stayed"),
    Metric("edit_where", "the picture changed in the right region"),
    Metric("edit_which", "the right source of sound changed"),
    Metric("edit_when", "the change fills the window and no more"),
)
REASONING = (
    Metric("visual_iou", "predicted against true region"),
    Metric("acoustic_score", "predicted against true source, beyond the mixture"),
    Metric("si_sdr_improvement", "the same, in dB", top=None),
    Metric("temporal_iou", "predicted against true window"),
)
WER = Metric("word_error_rate", "what is heard against the wanted sentence", lower_is_better=True)


def protocol_for(models: ScoringModels) -> Protocol:
    metrics = (*(CONTENT if models.check_content else ()), *EDIT, *REASONING, WER)
    return Protocol(NAME, VERSION, metrics, {"models": models.settings} if models.names else {})


def applies(metric: str, annotation: Annotation) -> bool:
    """Whether the sample has a truth to hold this metric against."""
    visual, acoustic = annotation.visual_reasoning_kind, annotation.acoustic_reasoning_kind
    stems = acoustic in ("target", "residual")
    return {
        "visual_iou": visual != "unavailable",
        "si_sdr_improvement": stems,
        "edit_where": visual == "null_anchor" or (visual == "region" and "video" in annotation.modalities),
        "edit_which": acoustic == "null_anchor" or (stems and "audio" in annotation.modalities),
        "word_error_rate": annotation.speech is not None,
    }.get(metric, True)
