"""A user's table of verdicts on outputs: `method`, `id`, `rating` and, optionally, `rater` and `output`."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.hashing import digest
from reasonav.core.tables import Row, read_table, unescaped
from reasonav.core.text import suggestion
from reasonav.report.results import SampleResult

_COLUMNS = ("method", "id", "rating")
_MOST_HINTS = 20


@dataclass(frozen=True)
class Rating:
    method: str
    id: str
    value: float
    rater: str | None
    output: object = None
    """Which output it was given to, if the table says."""


def output_of(sample: SampleResult) -> str:
    """A name for the content of the sample's output; empty where the results keep no clips."""
    files = sample.details.get("playback", {}).get("files", {})
    clips = [
        files[part] for part in ("video", "audio") if part in files and files[part] != files.get("source")
    ]
    # It starts with a letter, so that no spreadsheet takes it for a number.
    return f"x{digest(clips)[:12]}" if files else ""


def is_of(output: object, sample: SampleResult) -> bool:
    """Whether a rating that names this `output` may be of the sample's present one."""
    return not output or output_of(sample) in ("", output)


def read_ratings(
    path: Path, methods: Collection[str], ids: Collection[str], encoding: str | None = None
) -> tuple[list[Rating], list[str]]:
    """The ratings of these methods' outputs for these samples, and why each other row was left out."""
    known = {"method": _by_spelling(methods), "id": _by_spelling(ids)}
    ratings = []
    faults = list[str]()
    for row in read_table(path, _COLUMNS, encoding):
        try:
            ratings.append(_rating(row, known, hints=len(faults) < _MOST_HINTS))
        except InputError as error:
            faults.append(f"{path.name}, {row.place}: {error}")
    return ratings, faults


def _by_spelling(names: Collection[str]) -> dict[str, str]:
    """Each name as it is and, where that leaves no doubt, in any case."""
    folded = {normalize("NFC", name).casefold(): name for name in names}
    return (folded if len(folded) == len(names) else {}) | {name: name for name in names}


def _rating(row: Row, known: dict[str, dict[str, str]], hints: bool) -> Rating:
    if row.fault:
        raise InputError(row.fault)
    if absent := [column for column in _COLUMNS if column not in row.cells]:
        raise InputError(f"has no {absent[0]}")
    value = typed(row.cells["rating"], {"type": "number"})
    if not isinstance(value, int | float):
        raise InputError(f"the rating {value!r} is not a number")
    found = {}
    for column, names in known.items():
        text = unescaped(str(row.cells[column]))
        if (name := names.get(text) or names.get(normalize("NFC", text).casefold())) is None:
            raise InputError(
                f"no result has the {column} {text!r}{suggestion(text, names.values()) if hints else ''}"
            )
        found[column] = name
    rater = row.cells.get("rater")
    return Rating(
        found["method"],
        found["id"],
        float(value),
        None if rater is None else str(rater).casefold(),
        row.cells.get("output"),
    )
