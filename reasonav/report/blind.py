"""Rating outputs without knowing whose they are. The page is never told a method's name or score."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.files import update_file
from reasonav.core.hashing import digest, seeded
from reasonav.core.locking import taking_turns
from reasonav.core.output import holds_work
from reasonav.core.table_edits import remove_rows, with_row
from reasonav.core.tables import Row, csv_text, read_table, unescaped
from reasonav.core.text import TextFile
from reasonav.report.explorer import ROWS
from reasonav.report.pages import page
from reasonav.report.ratings import is_of, output_of
from reasonav.report.results import Results, SampleResult, method_names

_REQUIRED = ("method", "id", "rating", "rater")
_COLUMNS = (*_REQUIRED, "output")
_SCALE = (1, 2, 3, 4, 5)
_Key = tuple[str, str, str]
"""A method, a sample's id and a rater."""


class BlindRating:
    """Samples and their outputs are shuffled by the rater's name, so that a second sitting has one order."""

    def __init__(self, read: Sequence[Results], table: Path, rater: str | None) -> None:
        if table.suffix.lower() != ".csv":
            raise InputError(f"{table}: ratings are saved as a CSV, so its name must end in .csv")
        if not table.absolute().parent.is_dir():
            raise InputError(f"{table}: there is no such folder to save it in")
        self._table = table.absolute()
        self._rater = " ".join((rater or "").split())
        by_id: dict[str, list[tuple[str, SampleResult]]] = defaultdict(list)
        for method, results in sorted(zip(method_names(read), read, strict=True), key=lambda pair: pair[0]):
            for sample in results.samples:
                if {"video", "audio"} & _files(sample).keys():
                    by_id[sample.id].append((method, sample))
        if not by_id:
            raise InputError("these results have no clips to rate; score the outputs again, with their clips")
        ids = seeded("samples", self._rater).sample(sorted(by_id), len(by_id))
        self._outputs = [seeded(name, self._rater).sample(by_id[name], len(by_id[name])) for name in ids]
        # A page that was opened on other results, or for another rater, has other outputs in these places.
        self._order = digest(
            self._rater, [[(method, s.id, output_of(s)) for method, s in held] for held in self._outputs]
        )
        self._read()

    def _key(self, method: str, sample: SampleResult) -> _Key:
        return method, sample.id, self._rater

    def _read(self) -> dict[_Key, Row]:
        """A table with other columns or repeated rows is someone's own, and is not to be rated into."""
        rows = {}
        for row in read_table(self._table, _REQUIRED) if holds_work(self._table.resolve()) else ():
            method, name, _, rater = (unescaped(str(row.cells.get(column, ""))) for column in _REQUIRED)
            if row.fault or row.others or row.cells.keys() - _COLUMNS or (method, name, rater) in rows:
                raise InputError(
                    f"{self._table}, {row.place}: `view` did not write this; choose another file"
                )
            rows[method, name, rater] = row
        return rows

    def page(self) -> str:
        rows = self._read()

        def rating(method: str, sample: SampleResult) -> object:
            row = rows.get(self._key(method, sample))
            stands = row and is_of(row.cells.get("output"), sample)
            return typed(row.cells.get("rating"), {"type": "number"}) if row and stands else None

        samples = []
        for outputs in self._outputs:
            first = outputs[0][1]
            playback = first.details["playback"]
            files = _files(first)
            shown = [
                {
                    **{part: _files(sample).get(part) for part in ("video", "audio")},
                    "rating": rating(method, sample),
                }
                for method, sample in outputs
            ]
            samples.append(
                {
                    "id": first.id,
                    **{name: playback[name] for name in ("instruction", "frames")},
                    **{part: files.get(part) for part in ("source", "reference")},
                    "outputs": shown,
                }
            )
        return page(
            "rate.html", data={"samples": samples, "scale": _SCALE, "rows": ROWS, "order": self._order}
        )

    def save(self, given: Any) -> None:
        """`given` has the places of a sample and of one of its outputs, and a rating or null."""
        match given:
            case {"order": order} if order != self._order:
                raise InputError("this page is of other results, or of another rater; reload it")
            case {"order": _, "sample": int(sample), "output": int(output), "rating": rating} if (
                rating in (*_SCALE, None)
                and sample in range(len(self._outputs))
                and output in range(len(self._outputs[sample]))
            ):
                method, rated = self._outputs[sample][output]
            case _:
                raise InputError(f"a rating needs a sample, one of its outputs, and one of {_SCALE}")
        table = self._table.resolve()
        with taking_turns(table.with_name(f".{table.name}.lock")):
            if not holds_work(table):
                update_file(table, csv_text(_COLUMNS, ()).encode())
            file = TextFile(table)
            earlier = self._read().get(self._key(method, rated))
            content = b"".join(remove_rows(file, [earlier.extent] if earlier else []))
            if rating is not None:
                cells = method, rated.id, rating, self._rater, output_of(rated)
                content = with_row(
                    content, file, dict(zip(_COLUMNS, cells, strict=True)), optional=["output"]
                )
            update_file(table, content)


def _files(sample: SampleResult) -> dict[str, str]:
    return sample.details.get("playback", {}).get("files", {})
