"""A leaderboard's figures, as PDF and PNG."""

import textwrap
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.errors import InputError, MediaError
from reasonav.core.text import suggestion
from reasonav.report.clips import PREVIEWS, original_of
from reasonav.report.headings import with_arrow
from reasonav.report.intervals import Estimate
from reasonav.report.leaderboard import Leaderboard, Standing
from reasonav.report.results import Results, SampleResult
from reasonav.report.tables import finest_breakdown, group_rows

FIGURES = "figures"
FIGURE_FILES = tuple(
    f"{FIGURES}/{name}.{suffix}"
    for name in ("scores", "trade-off", "groups", "frames")
    for suffix in ("pdf", "png")
)
# Text stays text, both a name with dollar signs and the letters in a PDF.
_STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 8, "savefig.dpi": 200}
_STYLE |= {"axes.spines.top": False, "axes.spines.right": False}
_FOLLOWING_AND_PRESERVING = (
    ("content_match", "scene_kept"),
    ("instruction_following", "fidelity_preserving"),
    ("edit_response", "preservation"),
)
_INK, _SAMPLES, _MOST_SAMPLES = "#1f5fa8", 3, 12


@dataclass(frozen=True)
class StripRow:
    """`clips` are the source's and then each method's, or None. They are shown at `share` of their length."""

    instruction: str
    clips: Sequence[Path | None]
    share: float


def strip_of(methods: Mapping[str, Results], folders: Sequence[Path], ids: Sequence[str]) -> list[StripRow]:
    """Of these samples, or else of the first few that have a picture."""
    by_id = [{sample.id: sample for sample in results.samples} for results in methods.values()]
    if unknown := [name for name in ids if name not in by_id[0]]:
        raise InputError(f"--frames: there is no sample {unknown[0]!r}{suggestion(unknown[0], by_id[0])}")
    if len(ids) > _MOST_SAMPLES:
        raise InputError(f"--frames: a strip has at most {_MOST_SAMPLES} samples")

    def clip(sample: SampleResult, part: str) -> Path | None:
        path = sample.details.get("playback", {}).get("files", {}).get(part, "")
        files = (folder / (original_of(path) if path.startswith(PREVIEWS) else path) for folder in folders)
        return next((file for file in files if file.is_file() and not file.is_symlink()), None)

    rows = []
    for name in ids or by_id[0]:
        samples = [held[name] for held in by_id]
        outputs = [clip(sample, "video") for sample in samples]
        source = clip(samples[0], "source")
        if source and any(outputs):
            playback = samples[0].details["playback"]
            share = sum(playback["window"]) / 2 / playback["frames"] if playback.get("window") else 0.5
            rows.append(StripRow(playback["instruction"], [source, *outputs], share))
        elif ids:
            raise InputError(f"--frames: the results keep no pictures of {name!r}")
        if len(rows) == (len(ids) or _SAMPLES):
            break
    return rows


def draw_figures(
    board: Leaderboard, methods: Mapping[str, Results], strip: Sequence[StripRow], folder: Path
) -> list[str]:
    """Those that the leaderboard allows. It gives their PDFs' paths beside it."""
    import matplotlib

    folder.mkdir()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figures = {
            "scores": _scores(board),
            "trade-off": _trade_off(board, methods),
            "groups": _groups(board),
        }
        figures["frames"] = _frames(board, strip) if strip else None
        for name, figure in figures.items():
            if figure:
                figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None}, bbox_inches="tight")
                figure.savefig(folder / f"{name}.png", bbox_inches="tight")
    return [f"{FIGURES}/{name}.pdf" for name, figure in figures.items() if figure]


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height))


def _name(standing: Standing, width: int = 28) -> str:
    faults = [
        f"{count} {what}"
        for what, count in (("missing", standing.missing), ("broken", standing.broken))
        if count
    ]
    return textwrap.fill(f"{standing.method} ({', '.join(faults)})" if faults else standing.method, width)


def _with_bounds(found: Estimate) -> tuple[float, list[list[float]]]:
    """The mean, and how far its interval reaches down and up."""
    if found.mean is None or found.low is None or found.high is None:
        return np.nan if found.mean is None else found.mean, [[0], [0]]
    return found.mean, [[max(found.mean - found.low, 0)], [max(found.high - found.mean, 0)]]


def _scores(board: Leaderboard) -> Any:
    metric = board.metrics[0]
    figure = _figure(3.4, 0.5 + 0.28 * len(board.standings))
    axes = figure.subplots()
    for row, standing in enumerate(board.standings):
        mean, reach = _with_bounds(standing.metrics[metric.name])
        axes.errorbar(mean, row, xerr=reach, fmt="o", color=_INK, capsize=2, markersize=4, clip_on=False)
    if trivial := board.trivial.get(metric.name):
        axes.axvline(trivial.score, color="gray", linestyle=":")
    axes.set_yticks(range(len(board.standings)), [_name(standing) for standing in board.standings])
    axes.set_ylim(len(board.standings) - 0.5, -0.5)
    if metric.top and axes.get_xlim()[0] > -0.1 * metric.top:
        axes.set_xlim(-0.03 * metric.top, metric.top)
    axes.set_xlabel(f"{with_arrow(metric)}, with 95% intervals; {board.samples} samples")
    axes.grid(axis="x", alpha=0.25)
    return figure


def _trade_off(board: Leaderboard, methods: Mapping[str, Results]) -> Any:
    summaries = [results.summary for results in methods.values()]
    metrics = {
        metric.name: metric
        for metric in summaries[0].protocol.metrics
        if all(metric.name in summary.metrics for summary in summaries)
        and any(summary.metrics[metric.name].n for summary in summaries)
    }
    names = next((pair for pair in _FOLLOWING_AND_PRESERVING if set(pair) <= metrics.keys()), None)
    if names is None:
        return None
    following, preserving = map(metrics.__getitem__, names)
    figure = _figure(2.6, 2.4)
    axes = figure.subplots()
    for number, summary in enumerate(summaries):
        (y, up), (x, across) = (_with_bounds(summary.metrics[name]) for name in names)
        look = {"fmt": "osD^vP<>X*"[number % 10], "color": f"C{number}", "elinewidth": 0.6, "clip_on": False}
        axes.errorbar(x, y, xerr=across, yerr=up, markersize=5, **look)
    axes.set(xlim=(0, preserving.top), ylim=(0, following.top))
    axes.set(xlabel=f"Preserving: {with_arrow(preserving)}", ylabel=f"Following: {with_arrow(following)}")
    marks = [bar.lines[0] for bar in axes.containers]
    axes.legend(marks, map(_name, board.standings), loc="upper left", bbox_to_anchor=(1.04, 1), frameon=False)
    return figure


def _groups(board: Leaderboard) -> Any:
    if not (breakdown := finest_breakdown(board)):
        return None
    metric = board.metrics[0]
    rows = group_rows(board, breakdown)
    values = np.array(
        [[np.nan if cell.text == "n/a" else float(cell.text) for cell in row[2:]] for row in rows]
    )
    figure = _figure(0.3 + 0.62 * len(board.standings), 0.2 + 0.24 * len(rows))
    axes = figure.subplots()
    image = axes.imshow(values, "Blues", aspect="auto", vmin=0 if metric.top else None, vmax=metric.top)
    for (row, column), value in np.ndenumerate(values):
        cell = rows[row][2 + column]
        ink = "white" if image.norm(value) > 0.55 else "black"
        axes.text(
            column,
            row,
            cell.text,
            ha="center",
            va="center",
            color=ink,
            weight="bold" if cell.is_best else None,
        )
    axes.set_yticks(range(len(rows)), [f"{group.text} (n={count.text})" for group, count, *_ in rows])
    names = [_name(standing, 22) for standing in board.standings]
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_title(f"{with_arrow(metric)} by {breakdown.replace('_', '-')}", fontsize=8)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def _picture(clip: Path | None, share: float) -> Any:
    from reasonav.media.excerpts import frames_at
    from reasonav.media.probe import probe

    with suppress(MediaError):
        if clip:
            info = probe(clip)
            return next(frames_at(info, [min(int(share * len(info.times)), len(info.times) - 1)], 400))
    return None


def _frames(board: Leaderboard, strip: Sequence[StripRow]) -> Any:
    """Each row is as high as its source, with its instruction beneath it."""
    names = ["Source", *(standing.method for standing in board.standings)]
    cell = 1.4
    caption = 0.32
    pictures = [[_picture(clip, row.share) for clip in row.clips] for row in strip]
    heights = [cell * (9 / 16 if own[0] is None else np.divide(*own[0].shape[:2])) for own in pictures]
    width = cell * len(names)
    height = sum(heights) + caption * len(strip)
    figure = _figure(width, height)
    top = height
    for row, own, high in zip(strip, pictures, heights, strict=True):
        for column, (name, picture) in enumerate(zip(names, own, strict=True)):
            axes = figure.add_axes(
                (column / len(names), (top - high) / height, 0.98 / len(names), high / height)
            )
            axes.set_axis_off()
            if picture is None:
                axes.text(0.5, 0.5, "no picture", ha="center", va="center", color="gray")
            else:
                axes.imshow(picture)
            if row is strip[0]:
                figure.text(
                    (column + 0.5) / len(names), 1.01, textwrap.fill(name, 22), ha="center", va="bottom"
                )
        said = textwrap.fill(row.instruction, round(19 * width), max_lines=2, placeholder=" …")
        figure.text(0, (top - high - 0.03) / height, said, va="top", fontsize=7, style="italic")
        top -= high + caption
    return figure
