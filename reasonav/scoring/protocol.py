"""How scores are made. Any change that can move one needs a new version, unless it is of a constant."""

from collections.abc import Iterable

from reasonav.metrics.constants import constants_digest
from reasonav.report.results import Protocol
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.registry import Measure, in_groups

NAME, VERSION = "ReasonAVEdit-Bench", 3


def measures_for(models: ScoringModels, added: Iterable[Measure] = ()) -> list[Measure]:
    return [*in_groups("content" if models.check_content else "", "edit", "reasoning", "speech"), *added]


def protocol_for(models: ScoringModels, added: Iterable[Measure] = ()) -> Protocol:
    measures = measures_for(models, added)
    own = {measure.name: measure.versions() for measure in measures if measure.function}
    settings = {"constants": constants_digest(), "models": models.settings, "metrics": own}
    metrics = tuple(measure.metric for measure in measures)
    return Protocol(NAME, VERSION, metrics, {name: value for name, value in settings.items() if value})


def unavailable_content(models: ScoringModels) -> dict[str, str]:
    """Why the metrics of content could not be had, unless nobody asked for them."""
    reason = models.missing.get("picture")
    return {measure.name: reason for measure in in_groups("content")} if reason else {}
