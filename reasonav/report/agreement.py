"""`reasonav agreement`: how well a metric agrees with a user's ratings, and the raters with each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from reasonav.core.errors import InputError, listing
from reasonav.core.files import StrPath
from reasonav.report.correlation import Correlation, Rated, correlation, krippendorff_alpha
from reasonav.report.intervals import Estimate
from reasonav.report.matching import common_protocol, ranked_metrics
from reasonav.report.pages import figure, interval
from reasonav.report.ratings import Rating, is_of, read_ratings
from reasonav.report.results import SampleResult, method_names, read_results

Output = tuple[str, str]
"""A method and a sample's id."""


@dataclass(frozen=True)
class RaterAgreement(Correlation):
    """Each rater against the mean of the others, on the outputs that several rated."""

    alpha: Estimate
    """Krippendorff's, for interval ratings."""
    raters: int


@dataclass(frozen=True)
class MetricAgreement(Correlation):
    """The metric against each output's mean rating. One for which lower is better is turned round first."""

    metric: str
    outputs: int
    sources: int
    between_raters: RaterAgreement | None
    notes: tuple[str, ...]
    """The ratings that were left out, and why."""


def agreement(
    results: Sequence[StrPath],
    ratings: StrPath,
    *,
    metric: str | None = None,
    min_gap: float = 0.0,
    encoding: str | None = None,
) -> MetricAgreement:
    """Measure how well a metric agrees with ratings.

    Args:
        results: a folder of results for each method that was rated.
        ratings: a table of `method`, `id`, `rating` and optionally `rater`. A higher rating is better.
        metric: by default, the one that `compare` would rank by.
        min_gap: the least difference in rating at which two outputs of a sample count as a pair.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        `spearman`, `kendall` and `pairwise`, each with a 95% interval over sources; the agreement
        `between_raters`; and `notes` on the ratings that were left out.

    Examples:
        >>> reasonav.agreement(["results/mine", "results/theirs"], "ratings.csv").spearman  # doctest: +SKIP
    """
    paths = [Path(path) for path in results]
    if not paths:
        raise InputError("there are no results to hold against the ratings")
    read = [read_results(path) for path in paths]
    chosen = ranked_metrics(common_protocol(paths, read)[0], read, metric)[0]
    methods = method_names(read)
    scored = {(found.summary.method, sample.id): sample for found in read for sample in found.samples}
    rows, notes = read_ratings(Path(ratings), methods, {name for _, name in scored}, encoding)
    by_output = defaultdict(list)
    for row in rows:
        if (sample := scored.get((row.method, row.id))) is None or is_of(row.output, sample):
            by_output[row.method, row.id].append(row)
    if earlier := len(rows) - sum(map(len, by_output.values())):
        notes.append(f"{earlier} of the ratings are of outputs that have since been replaced")

    rated = []
    for output, own in by_output.items():
        if output in scored and (score := scored[output].metrics.get(chosen.name)) is not None:
            rating = fmean(_by_rater(own).values())
            rated.append(
                Rated(-score if chosen.lower_is_better else score, rating, output[1], scored[output].source)
            )
    if unscored := len(by_output) - len(rated):
        notes.append(f"{unscored} of the rated outputs have no {chosen.name}")
    if len(rated) < 3:
        raise InputError(
            f"{ratings}: rates {len(rated)} of the scored outputs, and 3 are needed{listing(notes)}"
        )
    return MetricAgreement(
        **vars(correlation(rated, min_gap)),
        metric=chosen.name,
        outputs=len(rated),
        sources=len({one.source for one in rated}),
        between_raters=_between_raters(
            {k: own for k, own in by_output.items() if k in scored}, scored, min_gap
        ),
        notes=tuple(notes),
    )


def _by_rater(ratings: Sequence[Rating]) -> dict[str | None, float]:
    """A rater who saw an output twice counts once."""
    given = defaultdict(list)
    for rating in ratings:
        given[rating.rater].append(rating.value)
    return {rater: sum(values) / len(values) for rater, values in given.items()}


def _between_raters(
    by_output: Mapping[Output, Sequence[Rating]], scored: Mapping[Output, SampleResult], min_gap: float
) -> RaterAgreement | None:
    several = {output: own for output in sorted(by_output) if len(own := _by_rater(by_output[output])) > 1}
    if len(several) < 2:
        return None
    rated = [
        Rated(
            value,
            fmean(v for other, v in own.items() if other != rater),
            (output[1], rater),
            scored[output].source,
        )
        for output, own in several.items()
        for rater, value in own.items()
    ]
    sources = [scored[output].source for output in several]
    return RaterAgreement(
        **vars(correlation(rated, min_gap)),
        alpha=krippendorff_alpha([list(own.values()) for own in several.values()], sources),
        raters=len({rater for own in several.values() for rater in own}),
    )


def agreement_lines(found: MetricAgreement) -> Iterator[str]:
    def lines(of: Correlation) -> Iterator[str]:
        for name, value in vars(of).items():
            if isinstance(value, Estimate):
                yield f"  {name:<10}{figure(value.mean):>7} {interval(value):<18} n={value.n}"

    yield f"{found.metric} against the ratings of {found.outputs} outputs of {found.sources} sources:"
    yield from lines(found)
    if found.between_raters:
        yield f"Each of {found.between_raters.raters} raters against the others:"
        yield from lines(found.between_raters)
    else:
        yield "The raters' own agreement needs a column rater, and outputs that several rated."
