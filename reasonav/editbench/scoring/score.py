"""`reasonav score`: a bench and one method's predictions in, results out."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from reasonav.core.cache import Cache
from reasonav.core.files import STATE, StrPath
from reasonav.core.hashing import code_digest, digest, sha256_file
from reasonav.core.runner import Failure, Runner
from reasonav.core.threads import CONCURRENCY
from reasonav.editbench.bench.choosing import Choice, on_disk
from reasonav.editbench.bench.samples import Sample, read_samples
from reasonav.editbench.scoring.edit import MeasuredEdit
from reasonav.editbench.scoring.models import WHISPER, find_models
from reasonav.editbench.scoring.outcome import sample_result, unavailable_content, unavailable_metrics
from reasonav.editbench.scoring.page import playback
from reasonav.editbench.scoring.predictions import Predictions, read_predictions
from reasonav.editbench.scoring.protocol import WER, protocol_for
from reasonav.editbench.scoring.sample import ScoreJob, measure
from reasonav.models.chat import Chat
from reasonav.report.clips import ClipCopier
from reasonav.report.explorer import results_page
from reasonav.report.results import Results, results_folder, summarise, write_results

_NO_SOUND = "no output has any sound, so the method is taken to leave the sound alone"


def score(
    bench: StrPath,
    predictions: StrPath,
    results: StrPath,
    *,
    sub_tracks: Collection[str] = (),
    method: str | None = None,
    whisper: str | None = WHISPER,
    judge: str | Chat | None = None,
    max_calls: int | None = None,
    concurrency: int = CONCURRENCY,
    workers: int | None = None,
    engine: str = "local",
    models: str | None = "default",
    device: str = "auto",
    cache: StrPath | None = None,
    ids: Collection[str] = (),
    limit: int | None = None,
    clips: bool = True,
) -> Results:
    """Score a method's predictions.

    Args:
        bench: a bench, a release, or `OWNER/NAME[@REV]` on the Hub.
        predictions: one method's outputs, laid out like a bench.
        results: the folder of results to write or bring up to date.
        sub_tracks: only these, in full or as `W1`.
        method: the method's name on a leaderboard; by default, its folder's.
        whisper: the model that hears speech edits, or None to leave their words unchecked.
        judge: a chat model, which adds Editing Intent and Realism.
        max_calls: the most calls to the chat model; by default, no limit.
        concurrency: the most calls in flight at once.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        models: `default`, `none`, or other models by role, as in `scene=facebook/dinov2-base`.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        cache: where the sources' embeddings are kept; by default, in Hugging Face's cache.
        ids: only these samples.
        limit: only this many samples, from each sub-track in turn.
        clips: copy the sources and the outputs into the results, for the page to play.

    Returns:
        The `summary`, whose `metrics` each have a `mean` and a 95% interval, and the result of each of the
        `samples`.

    Examples:
        >>> found = reasonav.score("demo/bench", "demo/predictions/copy", "scores", limit=2, models="none")
        >>> found.summary.metrics["edit_score"].mean
        0.0
    """
    choice, folder = Choice.of(sub_tracks, ids, limit), Path(predictions).absolute()
    every = read_samples(source := on_disk(bench, choice.sub_tracks))
    samples = choice.among(every, lambda sample: (sample.annotation.id, sample.annotation.sub_track), bench)
    found = read_predictions(folder, [sample.annotation.id for sample in every])
    chosen, writes_sound = find_models(models, whisper, device, cache, engine), found.writes_sound()
    unavailable = unavailable_metrics(found.parts) | unavailable_content(chosen)
    if whisper and "whisper" in chosen.missing and any(sample.annotation.speech for sample in samples):
        unavailable[WER.name] = chosen.missing["whisper"]
    mute = [_NO_SOUND] if "video" in found.parts and not writes_sound else []

    jobs = [ScoreJob(sample, _given(sample, found), chosen, writes_sound) for sample in samples]
    digests = [sample.digest() for sample in samples]
    with (
        results_folder(Path(results), [source, folder]) as out,
        Runner(workers, engine, device=device if chosen.names else None) as runner,
    ):
        outcomes = _measure_all(jobs, digests, Cache(out.path / STATE / "scores", MeasuredEdit), runner)
        copier, lines = ClipCopier(out) if clips else None, []
        for job, outcome, sample_digest in zip(jobs, outcomes, digests, strict=True):
            line = sample_result(job, outcome, sample_digest, found.parts, (folder, source))
            lines.append(replace(line, details=playback(job, outcome, copier).added_to(line.details)))
        protocol, remarks = protocol_for(chosen), list[str]()
        details: dict[str, object] = {"command": "reasonav score BENCH PREDICTIONS"}
        if judge:
            from reasonav.editbench.scoring.judging import with_judge

            protocol, lines, judgement = with_judge(
                protocol, lines, jobs, judge, max_calls, concurrency, out.scratch
            )
            remarks, details = list(judgement.notes), details | dict(judgement.details)
        scored = summarise(
            lines,
            method=method or folder.resolve().name,
            protocol=protocol,
            data_digest=digest(sorted(digests)),
            unavailable=unavailable,
            notes=[*remarks, *mute, *found.strays],
            versions={name: chosen.revisions[role] for role, name in chosen.names.items()},
            details=details,
        )
        write_results(out, scored, results_page(scored), copier)
    return scored


def _given(sample: Sample, found: Predictions) -> dict[str, Path]:
    """A sound stands for the whole edit only from a method that gives no videos at all."""
    files = dict(found.files.get(sample.annotation.id, {}))
    if "video" in found.parts and "video" not in files:
        files.pop("audio", None)
    return files


def _measure_all(
    jobs: Sequence[ScoreJob],
    digests: Sequence[str],
    cache: Cache[MeasuredEdit],
    runner: Runner,
) -> list[MeasuredEdit | Failure]:
    code = code_digest("media", "metrics", "language", "models", "editbench/scoring")
    keys = {
        job.sample.annotation.id: digest(
            code,
            sample_digest,
            {
                part: (path.name, sha256_file(path) if path.is_file() else None)
                for part, path in job.given.items()
            },
            job.models.settings,
            job.models.missing,
            job.writes_sound,
        )
        for job, sample_digest in zip(jobs, digests, strict=True)
    }
    outcomes: dict[str, MeasuredEdit | Failure | None] = {name: cache.get(key) for name, key in keys.items()}
    pending = [job for job in jobs if outcomes[job.sample.annotation.id] is None]
    for job, outcome in runner.map(measure, pending, "Scoring"):
        name = job.sample.annotation.id
        # A fault names its file's place, and may be a passing one, so only clean results are kept.
        if isinstance(outcome, MeasuredEdit) and not (outcome.faults or outcome.side_faults):
            outcome = cache.put(keys[name], outcome)
        outcomes[name] = outcome
    cache.keep(set(keys.values()))
    return [outcome for outcome in outcomes.values() if outcome is not None]
