"""`reasonav build`: a corpus in, a bench out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reasonav.core.devices import Needs
from reasonav.core.errors import ReasonAVError, Rejection, listing
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.runner import Runner
from reasonav.core.schemas import to_json
from reasonav.editbench.annotation import FROZEN, read_annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import (
    open_bench,
    put_indexes,
    refuse_emptying,
    remove_sample,
    sample_ids,
)
from reasonav.editbench.building.placer import Placer
from reasonav.editbench.building.report import Built, passed_over, report
from reasonav.editbench.evidence.grounding import CHECKER
from reasonav.editbench.evidence.identities import is_described
from reasonav.editbench.evidence.voice import can_measure, voice_models
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import Corpus, read_corpus
from reasonav.editbench.inputs.recipe import Recipe, read_recipe
from reasonav.editbench.reviewing.decisions import read_decisions
from reasonav.editbench.reviewing.log import fold, rejections
from reasonav.editbench.reviewing.rejected import keep_rejected
from reasonav.editbench.reviewing.round import ReviewRound, save_log
from reasonav.editbench.tracks import TRACKS, is_legacy
from reasonav.editbench.tracks.writers import ChatWriter, LocalWriter, choose_writer
from reasonav.models.chat.spec import key_variables
from reasonav.models.loading import Packaged, Pretrained, check_device, prepare_workers


def build(
    corpus: StrPath,
    bench: StrPath,
    *,
    recipe: StrPath | None = None,
    decisions: StrPath | Sequence[StrPath] | None = None,
    workers: int | None = None,
    engine: str = "local",
    reselect: bool = False,
    allow_emptying: bool = False,
    writer: str | None = None,
    device: str = "auto",
    encoding: str | None = None,
) -> Built:
    """Build a bench from a corpus, or bring it up to date.

    A sample keeps its sub-track, window and wording unless its own inputs changed.

    Args:
        corpus: a table of clips, or a folder with a `corpus.jsonl`.
        bench: the folder to write.
        recipe: a TOML file of quotas and thresholds.
        decisions: one or more files from the review page. The bench keeps them for later builds.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        reselect: choose all samples afresh, as for a new bench.
        allow_emptying: go on even if more than half of the bench's samples would be removed.
        writer: what proposes new words: `lexicon`, `models` or a chat model's spec. By default, what
            `REASONAV_WRITER` says, or else `models` where that extra is installed.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The number of `samples`, each sub-track's `counts` and `shortfall`, the rows that were `rejected`, and
        the samples that were `added`, `changed` and `removed`.

    Examples:
        >>> reasonav.build("demo/corpus", "demo/bench", writer="lexicon").samples
        26
    """
    table = read_corpus(Path(corpus), encoding)
    rules = Recipe() if recipe is None else read_recipe(Path(recipe))
    decided = read_decisions(decisions)
    author, notes = choose_writer(writer, any(row.words for row in table.rows))
    check_device(device, engine)
    needs = _needs(table, author, device, engine)
    quota = {name: rules.quota.get(name, track.quota) for name, track in TRACKS.items()}
    inputs = [table.path, *(path for row in table.rows for path in row.files(table.base).values())]
    with (
        open_bench(bench, FolderKind.BENCH, inputs, also=[FolderKind.PULLED]) as out,
        Runner(workers, engine, needs=needs) as runner,
    ):
        review = ReviewRound(out.path, decided, offered=[row.id for row in table.rows])
        placer = Placer(table, rules.settings, quota, out, review, runner, author)
        # Another corpus is refused before it is measured; only a new selection needs the measurements.
        refuse_emptying(out, () if allow_emptying else placer.leaving(reselect=False), placer.earlier, corpus)
        placer.survey()
        if reselect and not allow_emptying:
            refuse_emptying(out, placer.leaving(reselect=True), placer.earlier, corpus)
        placer.place(reselect)
        log = review.close(placer.refusals)
        in_review = rejections(fold(log.decisions))
        chosen = sorted(placer.placed.values())
        stored = report(
            chosen,
            quota,
            placer.surveys.values(),
            _rejections(placer, in_review),
            (*table.notes, *notes),
            review.unapplied(placer.refusals),
        )
        removed = tuple(_removals(placer, [*stored.rejected, *in_review.values()]))
        failure = None
        if not (chosen and placer.surveys):
            reasons = listing(f"{why.id}: {why.reason}" for why in stored.rejected)
            stays = ", so the bench stays as it was" if placer.earlier else ""
            failure = ReasonAVError(f"{corpus}: no row became a sample{stays}:{reasons}")
        if not (failure and placer.earlier):
            keep_rejected(out, in_review.keys())
            save_log(out.path, log)
            for name in sorted(sample_ids(out) - placer.placed.keys()):
                remove_sample(out, name)
            paths = (out.path / layout.annotation_path(candidate.id) for candidate in chosen)
            annotations = [read_annotation(path) for path in paths if path.exists()]
            if frozen := [a.id for a in annotations if any(found.name == FROZEN for found in a.evidence)]:
                stored = replace(
                    stored, notes=(*stored.notes, f"the picture is frozen throughout in {', '.join(frozen)}")
                )
            put_indexes(out, annotations, {layout.REPORT: to_json(stored, indent=2)})
        if failure:
            raise failure
        placer.forget_other_surveys()
    added = tuple(sorted(placer.placed.keys() - placer.earlier.keys()))
    changed = tuple(sorted(placer.changed & placer.earlier.keys()))
    kept = tuple(sorted(placer.kept.values()))
    return Built(**vars(stored), added=added, changed=changed, removed=removed, kept=kept)


def _needs(table: Corpus, writer: Writer | None, device: str, engine: str) -> Needs:
    models: list[Pretrained | Packaged] = []
    if isinstance(writer, LocalWriter):
        models += [writer.masked, writer.causal]
    if can_measure() and any(row.has_undeclared_stems for row in table.rows):
        models += voice_models()
    if can_measure() and any(
        is_described(row.files(table.base)["instances"]) for row in table.rows if row.instances
    ):
        models.append(CHECKER)
    keys = key_variables([writer.spec]) if isinstance(writer, ChatWriter) else []
    needs = prepare_workers(models, device, engine)
    return replace(needs, device=device if can_measure() else None, variables=keys)


def _rejections(placer: Placer, in_review: Mapping[str, Rejection]) -> Iterator[Rejection]:
    """Why each row has no sample, or only the one that it had before."""
    yield from (
        replace(why, reason=f"{why.reason}; its sample stays as it was") for why in placer.kept.values()
    )
    yield from (why for why in placer.failed if why.id not in placer.placed)
    by_source = {candidate.source: candidate for candidate in placer.placed.values()}
    for name in placer.surveys.keys() - placer.placed.keys():
        row = placer.rows[name]
        rival = None if is_legacy(row) else by_source.get(row.source)
        yield in_review.get(name) or passed_over(row, placer.surveys[name], rival)


def _removals(placer: Placer, rejected: Sequence[Rejection]) -> Iterator[Rejection]:
    reasons = {why.id: why for why in rejected}
    for name in sorted(placer.earlier.keys() - placer.placed.keys()):
        yield reasons.get(name) or Rejection(name, "its row is no longer in the corpus", code="no_row")
