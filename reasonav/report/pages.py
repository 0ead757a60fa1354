"""HTML pages that load nothing from the network."""

from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

from markupsafe import Markup

from reasonav.core.errors import listing
from reasonav.core.schemas import to_json
from reasonav.core.templates import fill
from reasonav.report.intervals import Estimate
from reasonav.report.leaderboard import Leaderboard
from reasonav.report.results import SIDE_FILE, UNSCORED, Metric, Results, Trivial


def page(template: str, package: str | None = None, **values: Any) -> str:
    """Render a template of `package`. It may build on `base.html`, `results.html` and `charts.html`."""
    packages = (package, __package__) if package else (__package__,)
    helpers = {helper.__name__: helper for helper in (figure, interval, trivial, last_part, script_json)}
    return fill(template, *packages, **helpers, side_file=SIDE_FILE, **values)


def last_part(model: object) -> str:
    """A model's name without its owner or, if it is a folder, the way to it."""
    return PureWindowsPath(str(model).partition("@")[0]).name


def script_json(data: object) -> Markup:
    """JSON that no text within it can end a script element with."""
    return Markup(to_json(data).decode().replace("<", "\\u003c"))


def decimals(top: float | None) -> int:
    """Scores out of 100 are stored with two, and so are shown as they are, not rounded again."""
    return {1.0: 3, 100: 2}.get(top or 0, 1)


def figure(value: float | None, top: float | None = 1.0) -> str:
    return "n/a" if value is None else f"{value:.{decimals(top)}f}"


def interval(found: Estimate, top: float | None = 1.0) -> str:
    return "" if found.low is None else f"[{figure(found.low, top)}, {figure(found.high, top)}]"


def trivial(best: Mapping[str, Trivial], metric: Metric) -> str:
    found = best.get(metric.name)
    return f"trivial: {figure(found.score, metric.top)} ({found.answer})" if found else ""


def summary_lines(results: Results) -> Iterator[str]:
    """The overall figures and all that went wrong, for a terminal."""
    summary = results.summary
    width = max(map(len, summary.metrics)) + 2
    for metric in summary.protocol.metrics:
        if (found := summary.metrics[metric.name]).n:
            mean = figure(found.mean, metric.top)
            bounds = interval(found, metric.top)
            line = f"{metric.name:<{width}}{mean:>7} {bounds:<18} n={found.n:<5}"
            yield f"{line}{trivial(summary.trivial, metric)}".rstrip()
    for name, reason in summary.unavailable.items():
        yield f"{name} is unavailable: {reason}"
    for status, ids in summary.problems.items():
        yield f"{len(ids)} {status}: {', '.join(ids[:8])}{', ...' if len(ids) > 8 else ''}"
    if unscored := [f"{s.id}: {s.notes[0]}" for s in results.samples if s.status == UNSCORED and s.notes]:
        yield f"why they are unscored:{listing(unscored, 8)}"
    for what, ids in summary.unchecked.items():
        yield f"not checked in {len(ids)} of {len(results.samples)}: {what}"
    yield from summary.notes[:20]


def ranking_lines(board: Leaderboard) -> Iterator[str]:
    metric = board.metrics[0]
    width = max(len(standing.method) for standing in board.standings) + 2
    yield f"{'':<{width + 4}}{metric.name}"
    for standing in board.standings:
        found = standing.metrics[metric.name]
        line = f"{standing.rank:>2}  {standing.method:<{width}}{figure(found.mean, metric.top)}"
        faults = "".join(
            f", {n} {what}" for what, n in (("missing", standing.missing), ("broken", standing.broken)) if n
        )
        yield f"{line} {interval(found, metric.top):<16} n={found.n}{faults}"
    if metric.name in board.trivial:
        yield trivial(board.trivial, metric)
    yield from board.notes
