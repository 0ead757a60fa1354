"""Mapping the automated metrics over samples. A worker keeps its models; a value is kept by content."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reasonav.compass.judge import Case
from reasonav.compass.metrics.catalogue import ClipPair, ObjectiveMetric
from reasonav.compass.metrics.sound import Unmeasurable
from reasonav.compass.outputs import NO_AUDIO, REFUSED
from reasonav.core.cache import Cache
from reasonav.core.errors import MissingExtra, MissingModel
from reasonav.core.hashing import digest, sha256_file
from reasonav.core.runner import Failure, Runner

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


def _read(measure: ObjectiveMetric, device: str, case: Case) -> Reading:
    try:
        return Reading(round(measure.compute(ClipPair(case.source, case.edited, device)), 6))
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
        for measure in measures:
            held = [case for branch in cases if measure.applies(branch) for case in cases[branch]]
            if not held:
                continue
            if measure.replaces:
                name, model = measure.replaces
                found.unavailable[name] = f"{model} is not included; {measure.name} stands in for it"
            try:
                versions = measure.versions()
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
        self, measure: ObjectiveMetric, versions: object, cases: Sequence[Case], faults: Mapping[str, Failure]
    ) -> dict[str, Reading]:
        cache, readings, keys = Cache(self.cache, Reading), {}, {}
        for case in cases:
            fault = faults.get(case.id)
            if fault and (fault.code != NO_AUDIO or measure.listens):
                readings[case.id] = Reading(None if fault.code == REFUSED or self.upstream else 0.0)
                continue
            key = digest(VERSION, measure.name, versions, sha256_file(case.source), sha256_file(case.edited))
            if known := cache.get(key):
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
