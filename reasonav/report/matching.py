"""Bringing results to the same protocol and the same samples, or refusing those that cannot be."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from reasonav.core.errors import InputError
from reasonav.core.hashing import digest
from reasonav.core.text import suggestion
from reasonav.report.intervals import Estimate
from reasonav.report.results import UNMEASURED, UNSCORED, Metric, Protocol, Results, SampleResult, summarise


def comparable(
    paths: Sequence[Path], read: Sequence[Results], shared: bool
) -> tuple[list[Results], list[str]]:
    """The results summed up again over what all of them have, and notes on what that left out."""
    protocol, notes = common_protocol(paths, read)
    ids = _common_ids(paths, read, shared)
    if (most := max(len(found.samples) for found in read)) > len(ids):
        notes.append(f"Ranked on the {len(ids)} samples that all results share; the largest has {most}.")
    # A value that one method lacks counts for none, or a failure to be measured could raise a mean.
    lacking = {
        (sample.id, metric.name)
        for found in read
        for metric in protocol.metrics
        if _has(found, metric.name)
        for sample in found.samples
        if sample.metrics.get(metric.name) is None
    }
    if unscored := sorted({s.id for found in read for s in found.samples if _is_unscored(s)} & ids):
        notes.append(
            f"Left out for every method, as one could not be scored there: {', '.join(unscored[:8])}. "
            "For its rank, that method is taken to have done worst there, until it is scored again."
        )

    def reduced(sample: SampleResult) -> SampleResult:
        names = (metric.name for metric in protocol.metrics)
        return replace(
            sample, metrics={n: None if (sample.id, n) in lacking else sample.metrics.get(n) for n in names}
        )

    digests = {found.summary.data_digest for found in read}
    data = digests.pop() if len(digests) == 1 else digest(sorted(digests), sorted(ids))
    return [
        summarise(
            [reduced(sample) for sample in found.samples if sample.id in ids],
            method=found.summary.method,
            protocol=protocol,
            data_digest=data,
            of_sets=_of_sets(found) if len(found.samples) == len(ids) else None,
        )
        for found in read
    ], notes


def _of_sets(results: Results) -> dict[str, Estimate]:
    """The values that only the whole set has."""
    sampled = {
        name for sample in results.samples for name, value in sample.metrics.items() if value is not None
    }
    return {name: found for name, found in results.summary.metrics.items() if found.n and name not in sampled}


def _is_unscored(sample: SampleResult) -> bool:
    has_nothing = sample.status != "ok" and all(value is None for value in sample.metrics.values())
    return has_nothing or sample.status in (UNSCORED, UNMEASURED)


def merits(read: Sequence[Results], metric: Metric) -> list[float]:
    """What each method ranks by; the higher, the better. Failing to be scored can only lower it."""
    sign = -1 if metric.lower_is_better else 1
    if any(whole := [_of_sets(found).get(metric.name) for found in read]):
        return [sign * found.mean if found and found.mean is not None else -math.inf for found in whole]
    methods = [{s.id: s for s in found.samples} if _has(found, metric.name) else {} for found in read]
    values: list[list[float]] = [[] for _ in read]
    for name in sorted(set.intersection(*(set(samples) for samples in methods if samples))):
        samples = {index: held[name] for index, held in enumerate(methods) if held}
        known = {i: sign * v for i, s in samples.items() if (v := s.metrics.get(metric.name)) is not None}
        if known and all(_is_unscored(s) for index, s in samples.items() if index not in known):
            worst = min(-(metric.top or 0) if metric.lower_is_better else 0, *known.values())
            for index in samples:
                values[index].append(known.get(index, worst))
    return [round(fmean(own), 6) if own else -math.inf for own in values]


def common_protocol(paths: Sequence[Path], read: Sequence[Results]) -> tuple[Protocol, list[str]]:
    """Results that were scored without a model compare with others on the metrics that need none."""
    protocols = [found.summary.protocol for found in read]
    ranking = [protocol.metrics[0].name for protocol in protocols]
    newest = max(range(len(read)), key=lambda index: protocols[index].version)
    for path, found, protocol in zip(paths, read, protocols, strict=True):
        if protocol.name == protocols[newest].name and protocol.version < protocols[newest].version:
            command = read[newest].summary.details.get("command", "reasonav score BENCH PREDICTIONS")
            raise InputError(
                f"{path}: scored by another protocol than {paths[newest]} (version): {protocol.version}, not "
                f"{protocols[newest].version}; score it again with: {command} -o {shlex.quote(str(path))} "
                f"--method {shlex.quote(found.summary.method)}"
            )
    for path, protocol, ranks in zip(paths, protocols, ranking, strict=True):
        for other_path, other, other_ranks in zip(paths, protocols, ranking, strict=True):
            if differing := _differences(protocol, other, ranks == other_ranks):
                raise InputError(
                    f"{other_path}: scored by another protocol than {path} ({', '.join(differing)}); "
                    "score both alike"
                )
    # The first metric ranks, so one that some results lack gives way. Any other is only shown as absent.
    lacked = {name for name in ranking if not all(name in found.summary.metrics for found in read)}
    plain = next((protocol for protocol in protocols if protocol.metrics[0].name not in lacked), protocols[0])
    metrics = {metric.name: metric for protocol in (plain, *protocols) for metric in protocol.metrics}
    notes = [f"Not every result has {name}, so it does not rank." for name in sorted(lacked)]
    return replace(plain, metrics=tuple(metrics.values())), notes


def _differences(first: Protocol, second: Protocol, same_ranking: bool) -> list[str]:
    """A metric that only one has does not matter. Such a model does, if both rank by what models find."""
    ours, theirs = ({"name": p.name, **p.settings} for p in (first, second))
    own_models, other_models = (settings.pop("models", {}) for settings in (ours, theirs))
    own_added, other_added = (settings.pop("metrics", {}) for settings in (ours, theirs))
    roles = (
        own_models.keys() | other_models.keys() if same_ranking else own_models.keys() & other_models.keys()
    )
    return [
        *(key for key in ours | theirs if ours.get(key) != theirs.get(key)),
        *(
            f"the metric {name}"
            for name in own_added
            if own_added[name] != other_added.get(name, own_added[name])
        ),
        *(
            f"the {role} model"
            for role in sorted(roles)
            if own_models and other_models and own_models.get(role) != other_models.get(role)
        ),
    ]


def ranked_metrics(
    protocol: Protocol, read: Sequence[Results], wanted: str | None, columns: Sequence[str] = ()
) -> tuple[Metric, ...]:
    """The one that ranks, and then the `columns` or all others that any method has a score for."""
    known = {m.name: m for m in protocol.metrics if any(_has(found, m.name) for found in read)}

    def named(name: str, flag: str) -> list[Metric]:
        """A metric of a model may be named without it."""
        of_models = [
            metric
            for metric in known.values()
            if metric.name.startswith(f"{name}_") and ", by " in metric.meaning
        ]
        if not (found := [known[name]] if name in known else of_models):
            raise InputError(
                f"no method has a score for {name!r}{suggestion(name, known)}; choose with {flag}"
            )
        return found

    first = named(wanted or protocol.metrics[0].name, "--metric")[0]
    others = [metric for name in columns for metric in named(name, "--columns")] or known.values()
    return tuple(dict.fromkeys((first, *others)))


def _has(results: Results, metric: str) -> bool:
    return metric in results.summary.metrics and results.summary.metrics[metric].n > 0


def _common_ids(paths: Sequence[Path], read: Sequence[Results], shared: bool) -> set[str]:
    """A sample is shared if it has one id, source and content, so far as the results record it."""
    keys = [{(s.id, s.source, s.details.get("digest")) for s in found.samples} for found in read]
    for path, found, own in zip(paths, read, keys, strict=True):
        if not shared and (found.summary.data_digest != read[0].summary.data_digest or own != keys[0]):
            raise InputError(
                f"{path}: scored on other data than {paths[0]}; score both on the same samples, "
                "or rank them on those that they share with --shared"
            )
    if not (common := set.intersection(*keys)):
        raise InputError(f"{', '.join(map(str, paths))}: these results share no sample")
    return {name for name, _, _ in common}
