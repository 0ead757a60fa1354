"""`reasonav score`: a bench and one method's predictions in, results out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from reasonav.core.cache import Cache
from reasonav.core.errors import InputError
from reasonav.core.files import STATE, StrPath
from reasonav.core.hashing import code_digest, digest, sha256_file
from reasonav.core.runner import CRASHED, ERROR, TIMED_OUT, Failure, Runner
from reasonav.core.threads import CONCURRENCY
from reasonav.editbench.bench.choosing import Choice, on_disk
from reasonav.editbench.running.records import Ending, outdated, read_endings
from reasonav.editbench.running.tasks import read_tasks
from reasonav.editbench.scoring.cases import Case, read_cases
from reasonav.editbench.scoring.outcome import sample_result, unavailable_metrics, whole_sets
from reasonav.editbench.scoring.page import playback
from reasonav.editbench.scoring.predictions import Predictions, read_predictions
from reasonav.editbench.scoring.sample import Added, ScoreJob, decode_clip, measure, measure_added
from reasonav.media.animations import as_video, is_animation
from reasonav.metrics.constants import constants_digest
from reasonav.models.chat import Chat
from reasonav.models.loading import prepare_workers
from reasonav.models.precision import asked_precision
from reasonav.report.clips import ClipCopier
from reasonav.report.explorer import results_page
from reasonav.report.results import (
    FAILED_SAMPLES,
    UNMEASURED,
    UNSCORED,
    Results,
    results_folder,
    summarise,
    write_results,
)
from reasonav.scoring.edit import CODE, MeasuredEdit
from reasonav.scoring.models import WHISPER, find_models
from reasonav.scoring.protocol import protocol_for, unavailable_content
from reasonav.scoring.registry import Named, added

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
    models: str | None = "auto",
    device: str = "auto",
    cache: StrPath | None = None,
    ids: Collection[str] = (),
    limit: int | None = None,
    clips: bool = True,
    metrics: Named | Iterable[Named] = (),
    pattern: str | None = None,
    encoding: str | None = None,
) -> Results:
    """Score a method's predictions.

    If they come from a `run` on some of the samples, and none are chosen here, those are scored.

    Args:
        bench: a bench, a release, your own table, or `OWNER/NAME[@REV]` on the Hub.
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
        models: `default`, `none`, or other models by role, as in `scene=facebook/dinov2-base`. `auto` is
            what `REASONAV_MODELS` says, or else `default`.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        cache: where the sources' embeddings are kept; by default, in Hugging Face's cache.
        ids: only these samples.
        limit: only this many samples, from each sub-track in turn.
        clips: copy the sources and the outputs into the results, for the page to play.
        metrics: further ones, each as a function, its `MODULE:FUNCTION` or a name.
        pattern: the outputs' names within `predictions`, with `{id}` and any `*`, as in `{id}_ours.mp4`.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The `summary`, whose `metrics` each have a `mean` and a 95% interval, and the result of each of the
        `samples`.

    Examples:
        >>> found = reasonav.score("demo/bench", "demo/predictions/copy", "scores", limit=2, models="none")
        >>> found.summary.metrics["edit_score"].mean
        0.0
    """
    choice = Choice.of(sub_tracks, ids, limit)
    folder = Path(predictions).absolute()
    more = tuple(added(metrics, models))
    endings = read_endings(folder)
    earlier = [] if choice else _choices_of(endings)
    source = on_disk(bench, choice.sub_tracks or Choice.tracks_of(earlier))
    every, remarks = read_cases(source, encoding)
    if judge and source.is_file():
        raise InputError(f"{bench}: a judge needs a bench's annotations; `compass score` judges other sets")
    inputs = [stored.file for case in every if not case.sample for stored in case.files.values()]
    found = read_predictions(folder, [case.id for case in every], pattern, inputs)
    samples = choice.among(every, _named, bench)
    trial = []
    # Outputs that no run recorded were made in another way, so the runs do not say what the method covers.
    if earlier and found.files.keys() <= endings.keys():
        tracks = dict(map(_named, every))
        # A run that was cut short has no record of the rest. In a changed bench, a limit takes other samples.
        unfinished = [one for one in earlier if not one.limit or len(endings) < one.limit]
        tried = set(endings).union(*(one.taken(tracks) for one in unfinished))
        samples = [sample for sample in every if sample.id in tried] or every
        trial = [f"Only the samples that `run` was given are scored: {'; '.join(map(str, earlier))}."]
    chosen = find_models(models, whisper, device, cache, _roles(samples), engine)
    protocol = protocol_for(chosen, more)
    needs = prepare_workers((m.model for m in more if m.model), device, engine)
    writes_sound = found.writes_sound()
    unavailable = (unavailable_metrics(found.parts) if source.is_dir() else {}) | unavailable_content(chosen)
    speaks = any(case.sample and case.sample.annotation.speech for case in samples)
    if "whisper" in chosen.missing and whisper and speaks:
        unavailable["word_error_rate"] = chosen.missing["whisper"]
    mute = [_NO_SOUND] if "video" in found.parts and not writes_sound else []

    jobs = [ScoreJob(sample, _given(sample, found), chosen, writes_sound, more) for sample in samples]
    digests = [sample.digest() for sample in samples]
    with (
        results_folder(Path(results), [source, folder]) as out,
        Runner(workers, engine, needs=chosen.needs if chosen.names else needs) as runner,
    ):
        jobs = _with_videos(jobs, out.scratch, runner)
        kept = Cache(out.path / STATE / "scores", MeasuredEdit)
        outcomes = _measure_all(jobs, digests, _outdated(source, folder, endings, samples), kept, runner)
        own = _measure_added(jobs, outcomes, runner)
        copier = ClipCopier(out) if clips else None
        lines = []
        for job, outcome, sample_digest in zip(jobs, outcomes, digests, strict=True):
            line = sample_result(
                job,
                outcome,
                own.get(job.id, {}),
                sample_digest,
                found.parts,
                (out.scratch, folder, source if source.is_dir() else source.parent),
            )
            lines.append(replace(line, details=playback(job, outcome, copier).added_to(line.details)))
        of_sets = whole_sets(more, [own.get(job.id, {}) for job in jobs], unavailable)
        details: dict[str, object] = {"command": "reasonav score BENCH PREDICTIONS"}
        if failed := [line.id for line in lines if line.status in (UNSCORED, UNMEASURED)]:
            details[FAILED_SAMPLES] = failed
        if judge:
            from reasonav.editbench.scoring.judging import with_judge

            protocol, lines, judgement = with_judge(
                protocol, lines, jobs, judge, max_calls, concurrency, out.scratch
            )
            remarks = [*remarks, *judgement.notes]
            details = details | dict(judgement.details)
        scored = summarise(
            lines,
            method=method or folder.resolve().name,
            protocol=protocol,
            data_digest=digest(sorted(digests)),
            unavailable=unavailable,
            notes=[*trial, *remarks, *mute, *found.strays],
            of_sets=of_sets,
            versions=chosen.versions,
            details=details,
        )
        write_results(out, scored, results_page(scored), copier)
    return scored


def prepare_models(
    bench: StrPath,
    sub_tracks: Collection[str],
    ids: Collection[str],
    limit: int | None,
    models: str,
    engine: str,
) -> None:
    """For a command that scores only after long work, and should stop now if it could not."""
    choice = Choice.of(sub_tracks, ids, limit)
    samples = choice.among(read_cases(on_disk(bench, choice.sub_tracks))[0], _named, bench)
    find_models(models, WHISPER, "auto", None, _roles(samples), engine)


def _roles(samples: Sequence[Case]) -> set[str]:
    return {role for sample in samples for role in sample.roles}


def _given(sample: Case, found: Predictions) -> dict[str, Path]:
    """The prediction's files.

    A sound without a video counts only for a row of sound, or if the method gives no videos.
    """
    files = dict(found.files.get(sample.id, {}))
    if not sample.has_picture:
        sound = files.get("audio") or files.get("video")
        return {"audio": sound} if sound else {}
    if "video" in found.parts and "video" not in files and not sample.sound_alone:
        files.pop("audio", None)
    return files


def _named(sample: Case) -> tuple[str, str]:
    return sample.id, sample.track


def _choices_of(endings: Mapping[str, Ending]) -> list[Choice]:
    """What the runs that made the predictions were given; nothing if one was given the whole bench."""
    choices = list(dict.fromkeys(ending.choice for ending in endings.values()))
    return [choice for choice in choices if choice] if all(choices) else []


def _with_videos(jobs: Sequence[ScoreJob], scratch: Path, runner: Runner) -> list[ScoreJob]:
    """An animation or a folder of frames is made a video once, for all that read it."""
    made = {}
    animated = [job for job in jobs if "video" in job.given and is_animation(job.given["video"])]
    for job, video in runner.map(partial(_video_of, scratch=scratch), animated, "Converting"):
        if isinstance(video, Failure):
            made[job.id] = replace(job, clip_fault=video.message)
        else:
            made[job.id] = replace(job, given={**job.given, "video": video})
    return [made.get(job.id, job) for job in jobs]


def _video_of(job: ScoreJob, scratch: Path) -> Path:
    return as_video(job.given["video"], scratch / f"{job.id}.mp4")


def _outdated(
    bench: Path, predictions: Path, endings: Mapping[str, Ending], samples: Sequence[Case]
) -> dict[str, Failure]:
    chosen = {sample.id for sample in samples} & endings.keys()
    tasks = [task for task in read_tasks(bench)[0] if task.id in chosen] if chosen else []
    reason = "its output was made for an earlier instruction or clip; give `run` again to make it anew"
    return dict.fromkeys(outdated(predictions, tasks, endings), Failure("outdated", reason))


def _measure_all(
    jobs: Sequence[ScoreJob],
    digests: Sequence[str],
    refused: Mapping[str, Failure],
    cache: Cache[MeasuredEdit],
    runner: Runner,
) -> list[MeasuredEdit | Failure]:
    code = code_digest(*CODE, "editbench"), constants_digest(), asked_precision()
    outcomes: dict[str, MeasuredEdit | Failure] = dict(refused)
    keys = {}
    for job, sample_digest in zip(jobs, digests, strict=True):
        try:
            given = {
                part: (path.name, sha256_file(path)) for part, path in job.given.items() if not path.is_dir()
            }
        except OSError as error:
            outcomes[job.id] = Failure("unreadable", f"{error.filename}: cannot be read: {error.strerror}")
            continue
        models = job.models.settings, job.models.missing
        keys[job.id] = digest(code, sample_digest, given, *models, job.writes_sound)
        if job.id not in outcomes and not job.clip_fault and (known := cache.get(keys[job.id])):
            outcomes[job.id] = known
    for job, outcome in _measured([job for job in jobs if job.id not in outcomes], runner):
        # A fault may be temporary, and its message holds a path, so only results without one are cached.
        if isinstance(outcome, MeasuredEdit) and not (outcome.faults or outcome.side_faults):
            outcome = cache.put(keys[job.id], outcome)
        outcomes[job.id] = outcome
    cache.keep(set(keys.values()))
    return [outcomes[job.id] for job in jobs]


def _measure_added(
    jobs: Sequence[ScoreJob], outcomes: Sequence[MeasuredEdit | Failure], runner: Runner
) -> dict[str, Mapping[str, Added]]:
    """Run the added metrics. They are never cached, as a user's function may depend on anything."""
    readable = [
        (job, outcome)
        for job, outcome in zip(jobs, outcomes, strict=True)
        if job.added
        and job.given.keys() & {"video", "audio"}
        and isinstance(outcome, MeasuredEdit)
        and not outcome.faults
    ]
    return {
        job.id: {one.name: found for one in job.added} if isinstance(found, Failure) else found
        for (job, _), found in runner.map(measure_added, readable, "Measuring")
    }


def _measured(jobs: Sequence[ScoreJob], runner: Runner) -> Iterator[tuple[ScoreJob, MeasuredEdit | Failure]]:
    """A worker that dies or hangs is the method's fault only if decoding its clip does that by itself."""
    lost = []
    for job, outcome in runner.map(measure, jobs, "Scoring"):
        yield job, outcome
        if isinstance(outcome, Failure) and outcome.code in (CRASHED, TIMED_OUT):
            lost.append(job)
    broken = [
        replace(job, clip_fault=f"its clip cannot be decoded: {outcome.message}")
        for job, outcome in runner.map(decode_clip, lost, "Decoding")
        if isinstance(outcome, Failure) and outcome.code != ERROR
    ]
    yield from runner.map(measure, broken, "Scoring")
