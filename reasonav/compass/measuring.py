"""Mapping the automated metrics over samples. A worker keeps its models; a value is kept by content."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reasonav.compass.catalogue import ObjectiveMetric
from reasonav.compass.judge import Case
from reasonav.compass.outputs import NO_AUDIO, REFUSED
from reasonav.core.cache import Cache
from reasonav.core.errors import MissingExtra, MissingModel
from reasonav.core.hashing import digest, sha256_file
from reasonav.core.runner import Failure, Runner
from reasonav.language.reader import read_goals
from reasonav.media.probe import probe
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.files import EditFiles
from reasonav.scoring.registry import Measure
from reasonav.scoring.single import score_edit, scorer_versions

# Raise this whenever a formula changes.
VERSION = 2


@dataclass(frozen=True)
class Reading:
    """A value, or why there is none. `failed` tells a fault from a clip with nothing to measure."""

    value: float | None
    note: str | None = None
    failed: bool = False


@dataclass
class Readings:
    readings: dict[str, dict[str, Reading]] = field(default_factory=lambda: defaultdict(dict))
    """By sample and metric."""
    unavailable: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


def _models(measure: Measure) -> str:
    return "auto" if measure.group == "content" else "none"


def versions_of(measure: Measure) -> dict[str, str]:
    return measure.versions() if measure.function else scorer_versions(_models(measure))


def _read(measure: Measure, device: str, case: Case) -> Reading:
    if not measure.function:
        found = score_edit(case.source, case.edited, case.instruction, models=_models(measure), device=device)
        value = found.metrics[measure.name]
        return Reading(value, "; ".join(found.notes) if value is None else None)
    # No built-in function looks at the goals.
    goals = (
        read_goals(case.instruction, None, probe(case.source).duration)
        if measure.group in ("own", "model")
        else ()
    )
    try:
        return Reading(
            measure.value(EditFiles(case.source, case.edited, case.instruction, goals, device=device))
        )
    except Unmeasurable as reason:
        return Reading(None, str(reason))


@dataclass(frozen=True)
class Meter:
    """With `upstream`, an output without sound is left out of the metrics that listen, not given 0."""

    runner: Runner
    cache: Path
    device: str
    upstream: bool

    def measure(
        self,
        measures: Sequence[ObjectiveMetric],
        cases: Mapping[str, Sequence[Case]],
        faults: Mapping[str, Failure],
    ) -> Readings:
        """`cases` are by branch."""
        found = Readings()
        for one in measures:
            measure = one.measure
            held = [case for branch in cases if one.applies(branch) for case in cases[branch]]
            if not held:
                continue
            if one.replaces:
                name, model = one.replaces
                found.unavailable[name] = f"{model} is not included; {measure.name} stands in for it"
            try:
                versions = versions_of(measure)
                readings = self._measure_one(measure, versions, held, faults)
            except MissingModel:
                raise
            except MissingExtra as error:
                found.unavailable[measure.name] = str(error)
                continue
            found.versions |= versions
            for name, reading in readings.items():
                found.readings[name][measure.name] = reading
        return found

    def _measure_one(
        self, measure: Measure, versions: object, cases: Sequence[Case], faults: Mapping[str, Failure]
    ) -> dict[str, Reading]:
        cache = Cache(self.cache, Reading)
        readings = {}
        keys = {}
        for case in cases:
            fault = faults.get(case.id)
            if fault and (fault.code != NO_AUDIO or measure.listens):
                readings[case.id] = Reading(None if fault.code == REFUSED or self.upstream else measure.worst)
                continue
            files = sha256_file(case.source), sha256_file(case.edited)
            key = digest(
                VERSION, measure.name, versions, *files, *([] if measure.function else [case.instruction])
            )
            # A user's function may depend on anything, so it is always called.
            if measure.group != "own" and (known := cache.get(key)):
                readings[case.id] = known
            else:
                keys[case.id] = key
        todo = [case for case in cases if case.id in keys]
        for case, outcome in self.runner.map(partial(_read, measure, self.device), todo, measure.name):
            if isinstance(outcome, Failure):
                readings[case.id] = Reading(None, outcome.message, failed=True)
            else:
                readings[case.id] = cache.put(keys[case.id], outcome)
        return readings
