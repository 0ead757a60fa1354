"""The checks of a corpus: what `build` would refuse, without building."""

from functools import partial
from pathlib import Path

from reasonav.core.errors import Finding, InputError
from reasonav.core.records import unreadable
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.building.survey import spans_of
from reasonav.editbench.inputs.corpus import CorpusRow, read_corpus
from reasonav.editbench.inputs.ingredients import open_row
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.editbench.tracks import is_legacy
from reasonav.media.images import read_image


def check_corpus(path: Path, deep: bool, runner: Runner, encoding: str | None) -> list[Finding]:
    try:
        corpus = read_corpus(path, encoding)
    except InputError as error:
        return [unreadable(path, error)]
    findings = [
        Finding(str(path), str(r.code), r.reason.removeprefix(f"{path.name}, ")) for r in corpus.rejected
    ]
    whole = []
    for row in corpus.rows:
        absent = [column for column, file in row.files(corpus.base).items() if not file.exists()]
        for column in absent:
            findings.append(
                Finding(str(path), "missing_file", f"{row.id}: no {column} at {getattr(row, column)}")
            )
        if is_legacy(row) and not row.instruction:
            findings.append(
                Finding(str(path), "invalid_row", f"{row.id}: a legacy row needs its own instruction")
            )
        if deep and not absent:
            whole.append(row)
    for row, outcome in runner.map(partial(_decode, base=corpus.base, encoding=encoding), whole, "Decoding"):
        if isinstance(outcome, Failure):
            findings.append(Finding(str(path), outcome.code, f"{row.id}: {outcome.message}"))
    return findings


def _decode(row: CorpusRow, base: Path, encoding: str | None) -> None:
    ingredients = open_row(row, base, Thresholds(), encoding)
    spans_of(row, ingredients)
    for stream in (ingredients.frames, ingredients.masks):
        for _ in stream(ingredients.covered):
            pass
    if row.ref_image:
        read_image(row.files(base)["ref_image"])
