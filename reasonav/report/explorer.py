"""The results' page, and the data of its list of samples, for one method or several."""

from collections.abc import Mapping, Sequence

from reasonav.report.pages import decimals, page
from reasonav.report.results import Metric, Results

ROWS = 50
_SHOWN = ("cause", "playback", "alignment")


def explorer_data(methods: Mapping[str, Results], metrics: Sequence[Metric]) -> dict[str, object]:
    """All `methods` have the same samples."""
    by_id = [{sample.id: sample for sample in results.samples} for results in methods.values()]
    return {
        "methods": list(methods),
        "metrics": [vars(metric) | {"decimals": decimals(metric.top)} for metric in metrics],
        "rows": ROWS,
        "samples": [
            {
                "id": name,
                "groups": first.groups,
                "results": [
                    {
                        "status": sample.status,
                        "values": [sample.metrics.get(metric.name) for metric in metrics],
                        "notes": sample.notes,
                        **{key: sample.details[key] for key in _SHOWN if key in sample.details},
                    }
                    for sample in (held[name] for held in by_id)
                ],
            }
            for name, first in by_id[0].items()
        ],
    }


def results_page(
    results: Results, template: str = "results.html", package: str | None = None, **more: object
) -> str:
    """`template` may build on `results.html`, and `more` is added to the data of its scripts."""
    summary = results.summary
    metrics = [metric for metric in summary.protocol.metrics if summary.metrics[metric.name].n]
    data = explorer_data({summary.method: results}, metrics or summary.protocol.metrics[:1])
    return page(template, package, results=results, metrics=metrics, data=data | more)
