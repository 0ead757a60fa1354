"""`reasonav compass agree`: how far two judges, or a judge and people, say the same."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.compass.answers import Answers, read_answers
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.report.intervals import Estimate, estimate
from reasonav.report.results import read_results


@dataclass(frozen=True)
class Agreement:
    """Over the items that both answered. `kappa` is None where both always gave one and the same answer."""

    agreement: Estimate
    kappa: float | None
    counts: dict[str, int]
    """How often each pair came, such as `Yes/No`."""
    only_first: int
    only_second: int


@dataclass(frozen=True)
class JudgeAgreement:
    checklist: Agreement
    realism: Agreement
    notes: tuple[str, ...]


def cohens_kappa(pairs: Sequence[tuple[object, object]]) -> float | None:
    """(observed - chance) / (1 - chance), unweighted."""
    first = Counter(a for a, _ in pairs)
    second = Counter(b for _, b in pairs)
    chance = sum(first[label] * second[label] for label in first)
    total = len(pairs) ** 2
    observed = sum(a == b for a, b in pairs) * len(pairs)
    return None if chance == total else round((observed - chance) / (total - chance), 6)


def agree(first: StrPath, second: StrPath) -> JudgeAgreement:
    """Measure how far two sets of answers agree.

    Args:
        first: a file of answers, or a folder of results.
        second: another.

    Returns:
        For the `checklist` and for `realism`: the share of `agreement`, with an interval over samples, and
        Cohen's `kappa`.

    Examples:
        >>> compass.agree("answers.jsonl", "answers.jsonl").checklist.agreement.mean
        1.0
    """
    ours, our_faults = _read(Path(first))
    theirs, their_faults = _read(Path(second))
    checklist, realism = (
        _agreement(
            *({(a.id, k): v for a in side for k, v in getattr(a, part).items()} for side in (ours, theirs))
        )
        for part in ("answers", "realism")
    )
    if not (checklist.agreement.n or realism.agreement.n):
        raise InputError(f"{first} and {second} answer no item in common")
    return JudgeAgreement(checklist, realism, (*our_faults, *their_faults))


def _read(path: Path) -> tuple[list[Answers], list[str]]:
    if not path.is_dir():
        found, faults = read_answers(path)
        return list(found.values()), faults
    return [
        Answers(id=s.id, answers=s.details.get("answers", {}), realism=s.details.get("realism", {}))
        for s in read_results(path).samples
    ], []


def _agreement(
    first: Mapping[tuple[str, str], object], second: Mapping[tuple[str, str], object]
) -> Agreement:
    both = sorted(first.keys() & second.keys())
    pairs = [(first[item], second[item]) for item in both]
    return Agreement(
        estimate([float(a == b) for a, b in pairs], [sample for sample, _ in both]),
        cohens_kappa(pairs),
        dict(sorted(Counter(f"{a}/{b}" for a, b in pairs).items())),
        len(first) - len(both),
        len(second) - len(both),
    )
