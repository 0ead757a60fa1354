"""A leaderboard as LaTeX that needs only `booktabs`. A method's name stays text."""

import re
import unicodedata
from collections.abc import Sequence

from reasonav.report.headings import heading
from reasonav.report.leaderboard import Leaderboard
from reasonav.report.results import Metric
from reasonav.report.tables import Cell, finest_breakdown, footnotes, group_rows, main_rows, trivial_row

_SIGNS = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "[": "{[}", "]": "{]}", "*": "{*}",
    "\N{MULTIPLICATION SIGN}": r"$\times$", "→": r"$\rightarrow$", "\N{EN DASH}": "--{}", "—": "---{}",
    "“": "``", "”": "''", "\N{RIGHT SINGLE QUOTATION MARK}": "'", "²": "$^2$", "³": "$^3$",
}  # fmt: skip
_LETTERS = "ÆØßæøŁłŒœ"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΦΨΩ"


def _character(c: str) -> str:
    """One that plain pdfLaTeX has no shape for is given by its number."""
    if c in _SIGNS or " " <= c <= "~" or c in _LETTERS:
        return _SIGNS.get(c, c)
    letter, *marks = list(unicodedata.normalize("NFD", c))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    greek = re.fullmatch(r"GREEK \w+ LETTER (?!OMICRON)(\w+)", unicodedata.name(c, ""))
    if greek and ("\N{GREEK SMALL LETTER ALPHA}" <= c <= "ω" or c in _GREEK_CAPITALS):
        name = greek[1].lower().replace("lamda", "lambda")
        return f"$\\{name.title() if c.isupper() else name}$"
    return f"(U+{ord(c):04X})"


def text(plain: str) -> str:
    """Signs that TeX would join, as it does two hyphens, are kept apart."""
    parts = re.split(r"(?<=[-!?`'])(?=[-`'])", unicodedata.normalize("NFC", " ".join(plain.split())))
    return "{}".join("".join(map(_character, part)) for part in parts)


def _heading(metric: Metric) -> str:
    words, model = heading(metric)
    title = rf"{text(words)}\,$\{'down' if metric.lower_is_better else 'up'}arrow$"
    return rf"\shortstack[r]{{{title}\\{{\tiny {text(model)}}}}}" if model else title


def _cell(cell: Cell) -> str:
    shown = re.sub(r"^-(?=\d+\.\d+$)", "$-$", text(cell.text))
    shown = rf"\textbf{{{shown}}}" if cell.is_best else shown
    bounds = rf" {{\scriptsize {text(cell.bounds)}}}" if cell.bounds else ""
    star = r"\rlap{*}\," if cell.leads else ""
    return shown + star + bounds


def _tabular(header: Sequence[str], *blocks: Sequence[Sequence[Cell]], notes: Sequence[str] = ()) -> str:
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\toprule", " & ".join(header) + r" \\"]
    for rows in filter(any, blocks):
        lines += [r"\midrule", *(" & ".join(map(_cell, row)) + r" \\" for row in rows)]
    lines.append(r"\bottomrule")
    width = f"{min(2 + 1.6 * len(header), 40):.0f}cm"
    lines += [
        rf"\multicolumn{{{len(header)}}}{{p{{{width}}}}}{{\scriptsize {text(note)}}} \\" for note in notes
    ]
    return "\n".join([*lines, r"\end{tabular}", ""])


def table(board: Leaderboard) -> str:
    header = ["Method", *map(_heading, board.metrics), "$n$", "Missing", "Broken"]
    return _tabular(header, main_rows(board), [trivial_row(board)], notes=footnotes(board))


def groups(board: Leaderboard) -> str:
    """The metric that ranks, by sub-track or else by category."""
    breakdown = finest_breakdown(board) or ""
    header = [f"{_heading(board.metrics[0])} by {text(breakdown.replace('_', '-'))}", "$n$"]
    header += [text(standing.method) for standing in board.standings]
    faults = [
        [Cell("missing or broken"), Cell(""), *(Cell(str(s.missing + s.broken)) for s in board.standings)]
    ]
    return _tabular(header, group_rows(board, breakdown), faults)


def page(board: Leaderboard, figures: Sequence[str]) -> str:
    """A whole document with the tables and these figures, which shows how to take them in."""
    tables = ["leaderboard", *(["groups"] if finest_breakdown(board) else [])]
    parts = [rf"\fitted{{\input{{{name}}}}}" for name in tables]
    parts += [rf"\fitted{{\includegraphics{{{path}}}}}" for path in figures]
    return _PAGE.replace("BODY", "\n".join(parts))


_PAGE = r"""% `reasonav compare` writes this file anew each time. Copy it before you edit it.
\documentclass{article}
\usepackage{booktabs}
\usepackage{graphicx}
\usepackage[margin=2cm]{geometry}
% Centred, and shrunk if it is wider than the text.
\newcommand{\fitted}[1]{\begin{center}%
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}\end{center}}
\pagestyle{empty}
\begin{document}
BODY
\end{document}
"""
