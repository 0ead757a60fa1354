"""A leaderboard's tables, and these as Markdown and CSV. A method's name stays text in each."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields

from reasonav.core.tables import csv_text
from reasonav.report.headings import with_arrow
from reasonav.report.intervals import Estimate
from reasonav.report.leaderboard import Leaderboard, PairTest
from reasonav.report.pages import figure, interval
from reasonav.report.results import Metric


@dataclass(frozen=True)
class Cell:
    text: str
    is_best: bool = False
    bounds: str = ""
    leads: bool = False
    """Whether it is shown to be ahead of the next row's."""


def cells(found: Sequence[Estimate], metric: Metric) -> list[Cell]:
    """One for each method. The best are those that look it, unless all are alike."""
    texts = [figure(one.mean, metric.top) for one in found]
    known = {text for text, one in zip(texts, found, strict=True) if one.mean is not None}
    best = (min if metric.lower_is_better else max)(known, key=float) if len(known) > 1 else None
    return [Cell(text, text == best) for text in texts]


def main_rows(board: Leaderboard) -> list[list[Cell]]:
    """Under the headings: method, each metric, n, missing and broken."""
    first = board.metrics[0]
    standings = board.standings
    columns = [cells([standing.metrics[m.name] for standing in standings], m) for m in board.metrics]
    rows = []
    for standing, below, (ranked, *others) in zip(
        standings, [*standings[1:], None], zip(*columns, strict=True), strict=True
    ):
        test = below and board.test_of(standing.method, below.method)
        own = standing.metrics[first.name]
        ranked = Cell(
            ranked.text, ranked.is_best, interval(own, first.top), bool(test and test.verdict == "differ")
        )
        counts = (Cell(str(count)) for count in (own.n, standing.missing, standing.broken))
        rows.append([Cell(" ".join(standing.method.split())), ranked, *others, *counts])
    return rows


def trivial_row(board: Leaderboard) -> list[Cell]:
    """Empty if the benchmark gives none."""
    best = [
        figure(board.trivial[m.name].score, m.top) if m.name in board.trivial else "" for m in board.metrics
    ]
    return list(map(Cell, ["best trivial answer", *best, "", "", ""])) if any(best) else []


def finest_breakdown(board: Leaderboard) -> str | None:
    breakdowns = board.standings[0].breakdowns
    return "sub_track" if "sub_track" in breakdowns else next(iter(breakdowns), None)


def group_rows(board: Leaderboard, breakdown: str) -> list[list[Cell]]:
    """Under the headings: group, n and each method."""
    rows = []
    for group in board.standings[0].breakdowns[breakdown]:
        found = [standing.breakdowns[breakdown][group] for standing in board.standings]
        rows.append([Cell(group), Cell(str(max(one.n for one in found))), *cells(found, board.metrics[0])])
    return rows


def footnotes(board: Leaderboard) -> list[str]:
    """`*` is the mark of a cell that `leads`."""
    marked = "* ahead of the next row by a paired sign-flip test over sources, at 5% after Holm's correction."
    legend = "Brackets are 95% intervals over sources. A missing or broken output gets the worst score."
    return [f"{legend} {marked}" if any(row[1].leads for row in main_rows(board)) else legend, *board.notes]


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    def shown(cell: Cell) -> str:
        text = f"**{cell.text}**" if cell.is_best else _markdown_text(cell.text)
        return f"{text}{_markdown_text('*') * cell.leads} {cell.bounds}".strip()

    lines = [list(map(_markdown_text, header)), ["---", *["--:"] * (len(header) - 1)]]
    return "".join(
        f"| {' | '.join(line)} |\n" for line in (*lines, *(map(shown, row) for row in rows if row))
    )


def markdown(board: Leaderboard) -> str:
    header = ["Method", *map(with_arrow, board.metrics), "n", "Missing", "Broken"]
    parts = [_markdown_table(header, [*main_rows(board), trivial_row(board)])]
    parts.append("".join(f"- {_markdown_text(note)}\n" for note in footnotes(board)))
    if breakdown := finest_breakdown(board):
        title = f"{with_arrow(board.metrics[0])} by {breakdown.replace('_', '-')}"
        parts.append(
            _markdown_table([title, "n", *(s.method for s in board.standings)], group_rows(board, breakdown))
        )
    return "\n".join(parts)


def csv(board: Leaderboard) -> str:
    names = [*(metric.name for metric in board.metrics), "against_first", "against_next"]
    header = ["rank", "method", *(name + part for name in names for part in ("", "_low", "_high", "_n"))]
    rows = []
    for standing in board.standings:
        row: list[object] = [standing.rank, standing.method]
        for found in (*standing.metrics.values(), standing.against_first, standing.against_next):
            row += (found.mean, found.low, found.high, found.n) if found else [None] * 4
        rows.append([*row, standing.missing, standing.broken, " | ".join(board.notes)])
    return csv_text([*header, "missing", "broken", "notes"], rows)


def pairs(board: Leaderboard) -> str:
    return csv_text([field.name for field in fields(PairTest)], map(astuple, board.tests))
