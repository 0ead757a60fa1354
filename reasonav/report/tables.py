"""A leaderboard as Markdown, CSV and LaTeX. A method's name stays text in each."""

import re
from collections.abc import Callable
from unicodedata import normalize

from reasonav.core.tables import csv_text
from reasonav.report.intervals import Estimate
from reasonav.report.leaderboard import Leaderboard
from reasonav.report.pages import figure, interval

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: f"\\{c}" for c in "&%$#_{}"}
_LATEX |= {'"': r"\texttt{\char34}"}
_LETTERS = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿČčŁłŒœŠšŽž"


def _cells(board: Leaderboard, text: Callable[[str], str]) -> list[list[str]]:
    first, *others = board.metrics

    def with_interval(found: Estimate | None) -> str:
        return f"{figure(found.mean, first.top)} {interval(found, first.top)}".strip() if found else ""

    header = ["rank", "method", "n", first.name, "against next", *(metric.name for metric in others)]
    rows = [
        [
            str(standing.rank),
            text(" ".join(standing.method.split())),
            str(standing.metrics[first.name].n),
            with_interval(standing.metrics[first.name]),
            with_interval(standing.against_next),
            *(figure(standing.metrics[metric.name].mean, metric.top) for metric in others),
        ]
        for standing in board.standings
    ]
    if board.trivial:
        best = [
            figure(board.trivial[m.name].score, m.top) if m.name in board.trivial else ""
            for m in board.metrics
        ]
        rows.append(["", "best trivial answer", "", best[0], "", *best[1:]])
    return [list(map(text, header)), *rows]


def markdown(board: Leaderboard) -> str:
    header, *rows = _cells(board, lambda text: re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", text))
    rule = ["--:", "---", *["--:"] * (len(header) - 2)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _latex_text(text: str) -> str:
    """A character that plain pdfLaTeX would stop at is given by its number."""
    shown = (
        _LATEX.get(c, c) if " " <= c <= "~" or c in _LETTERS else f"(U+{ord(c):04X})"
        for c in normalize("NFC", text)
    )
    return re.sub(r"(?<=[-!?`'])(?=[-`'])", "{}", "".join(shown))


def latex(board: Leaderboard) -> str:
    """A `tabular` that needs no package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(board, _latex_text))
    begin = rf"\begin{{tabular}}{{rl{'r' * (len(board.metrics) + 2)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def csv(board: Leaderboard) -> str:
    names = [*(metric.name for metric in board.metrics), "against_first", "against_next"]
    header = ["rank", "method", *(name + part for name in names for part in ("", "_low", "_high", "_n"))]
    rows = []
    for standing in board.standings:
        row: list[object] = [standing.rank, standing.method]
        for found in (*standing.metrics.values(), standing.against_first, standing.against_next):
            row += (found.mean, found.low, found.high, found.n) if found else [None] * 4
        rows.append(row)
    return csv_text(header, rows)
