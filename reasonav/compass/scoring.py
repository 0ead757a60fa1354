"""`reasonav compass score`: one method's outputs, judged and measured."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.compass import catalogue, judging, measuring, scores
from reasonav.compass.judge import AnswerSource, Case, RecordedAnswers
from reasonav.compass.judging import Judged
from reasonav.compass.model_judge import ModelAnswers
from reasonav.compass.outputs import REFUSED
from reasonav.compass.records import Checklist
from reasonav.compass.reporting import ANSWERS, sample_result, with_playback
from reasonav.compass.sets import EDITED, CompassSample, read_set, set_digest
from reasonav.core.errors import Finding, InputError, listing
from reasonav.core.files import STATE, StrPath, temporary_folder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json_lines
from reasonav.core.threads import CONCURRENCY
from reasonav.media.tags import sha256_without_tags
from reasonav.models.chat import Chat
from reasonav.models.chat.judge import Cost
from reasonav.report.clips import ClipCopier
from reasonav.report.explorer import results_page
from reasonav.report.results import (
    FAILED_SAMPLES,
    Protocol,
    Results,
    results_folder,
    summarise,
    write_results,
)
from reasonav.scoring.registry import Named

NAME, VERSION = "AVE-Compass", 2
_COMMAND = "reasonav compass score ROOT --edited OUTPUTS"


@dataclass(frozen=True)
class _Submission:
    """A set's samples, and the outputs for them. `judged` says whether a sample needs its checklist."""

    samples: Sequence[CompassSample]
    edited: Path
    judged: bool

    @classmethod
    def read(cls, root: StrPath, edited: StrPath | None, judged: bool, upstream: bool) -> "_Submission":
        work = cls(read_set(Path(root), upstream), Path(edited or Path(root, EDITED)), judged)
        if not work.edited.is_dir():
            raise InputError(
                f"{work.edited}: no such folder; put the outputs there, or name theirs with --edited"
            )
        faults = [finding for sample in work.samples for finding in work.refusal(sample)]
        if all(map(work.refusal, work.samples)):
            raise InputError(f"{root}: no sample can be scored:{listing(faults)}")
        absent = [f"{path}: is missing" for s in work.samples if not (path := work.output(s)).is_file()]
        if upstream and (faults or absent):
            raise InputError(f"{root}: upstream's scorer would stop here:{listing([*faults, *absent])}")
        return work

    def output(self, sample: CompassSample) -> Path:
        return self.edited / f"{sample.id}.mp4"

    def refusal(self, sample: CompassSample) -> Sequence[Finding]:
        return sample.findings if self.judged or not sample.source else ()

    def cases(self, scratch: Path) -> dict[str, list[Case]]:
        """By branch."""
        cases = defaultdict(list)
        for s in self.samples:
            if s.instruction and s.source and not self.refusal(s):
                checklist = s.checklist or Checklist(questions=())
                source = s.source.on_disk(scratch)
                cases[s.instruction.branch].append(
                    Case(s.id, s.instruction.text, checklist, source, self.output(s))
                )
        return cases

    def digest(self, scratch: Path) -> str:
        sources = {sample.source.path: sample.source for sample in self.samples if sample.source}
        return set_digest(
            self.samples, {p: sha256_without_tags(held.on_disk(scratch)) for p, held in sources.items()}
        )

    def strays(self) -> list[str]:
        expected = {self.output(sample).name for sample in self.samples}
        if names := {path.name for path in self.edited.glob("[!.]*")} - expected:
            return [f"{len(names)} files among the outputs match no instruction, such as {min(names)}."]
        return []


def _cache(results: StrPath, cache: StrPath | None) -> Path:
    return Path(cache or Path(results, STATE, "cache"))


def estimate(
    root: StrPath,
    results: StrPath,
    *,
    judge: str | Chat,
    edited: StrPath | None = None,
    cache: StrPath | None = None,
    upstream_compatible: bool = False,
) -> Cost:
    """Count what `score` would ask of the judge. Nothing is sent or written.

    Args:
        root: a Compass set, or its release.
        results: the folder that `score` would write.
        judge: a chat model: a spec such as `gemini:MODEL`, or a `Chat`.
        edited: the folder of outputs; by default, `edited_videos` in the set.
        cache: where answers are kept; by default, in `results`.
        upstream_compatible: score as AVE-Compass's own code does, faults included.

    Returns:
        The `calls` to make, their `input_tokens`, and the calls that are `cached`.

    Examples:
        >>> compass.estimate("set", "judged", judge="gemini:gemini-3.1-pro-preview").calls  # doctest: +SKIP
    """
    work = _Submission.read(root, edited, True, upstream_compatible)
    model = ModelAnswers(judge, _cache(results, cache) / "judge", upstream=upstream_compatible)
    with temporary_folder() as scratch:
        cases = [case for held in work.cases(scratch).values() for case in held]
        return model.cost(judging.to_ask(cases, judging.find_faults(cases), upstream_compatible))


def score(
    root: StrPath,
    results: StrPath,
    *,
    judge: str | Chat | None = None,
    answers: StrPath | None = None,
    edited: StrPath | None = None,
    method: str | None = None,
    metrics: Named | Iterable[Named] = "all",
    upstream_compatible: bool = False,
    max_calls: int | None = None,
    concurrency: int = CONCURRENCY,
    cache: StrPath | None = None,
    workers: int | None = None,
    engine: str = "local",
    device: str = "auto",
) -> Results:
    """Judge and measure one method's outputs.

    Args:
        root: a Compass set, or its release.
        results: the folder of results to write or bring up to date.
        judge: a chat model: a spec such as `gemini:MODEL`, or a `Chat`.
        answers: a file of recorded answers, in place of a judge. With neither, only the metrics are measured.
        edited: the folder of outputs; by default, `edited_videos` in the set.
        method: the method's name on a leaderboard; by default, its folder's.
        metrics: `all`, `none`, `light` for those without models, or names with commas, such as
            `intent_score` or            a user's `MODULE:FUNCTION`.
        upstream_compatible: score as AVE-Compass's own code does, faults included.
        max_calls: the most calls to the chat model; by default, no limit.
        concurrency: the most calls in flight at once.
        cache: where answers are kept; by default, in `results`.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.

    Returns:
        The `summary`, whose `metrics` each have a `mean` and a 95% interval, and the result of each of the
        `samples`.

    Examples:
        >>> found = compass.score("set", "judged", answers="answers.jsonl", metrics="none")
        >>> found.summary.metrics["editing_intent"].mean
        100.0
    """
    folder = Path(results)
    upstream = upstream_compatible
    store = _cache(results, cache)
    measures = catalogue.chosen(metrics)
    if judge and answers:
        raise InputError("give a judge or recorded answers, not both")
    if not (judge or answers or measures):
        raise InputError("there is nothing to score; give a judge, recorded answers or some metrics")
    work = _Submission.read(root, edited, bool(judge or answers), upstream)
    answering: AnswerSource | None = None
    notes = work.strays()
    if answers:
        answering = RecordedAnswers(Path(answers), upstream)
        notes += answering.remarks(work.samples)
    if judge:
        answering = ModelAnswers(judge, store / "judge", max_calls, upstream)
    asked = [ANSWERS] if judge else []
    branches = {sample.instruction.branch for sample in work.samples if sample.instruction}
    needs = catalogue.prepare([m for m in measures if any(map(m.applies, branches))], device, engine)
    with (
        Runner(workers, engine, needs=needs) as runner,
        results_folder(folder, [root, work.edited, answers], *asked) as out,
    ):
        by_branch = work.cases(out.scratch)
        cases = {case.id: case for held in by_branch.values() for case in held}
        faults = judging.find_faults(list(cases.values()))
        judged: dict[str, Judged] = {}
        if answering:
            judged = judging.judge_all(
                list(cases.values()), faults, answering, upstream=upstream, concurrency=concurrency
            )
            notes = [*judging.remarks(list(judged.values()), answering), *notes]
        meter = measuring.Meter(runner, store / "metrics", device if engine == "local" else "auto", upstream)
        measured = meter.measure(measures, by_branch, faults)
        faults |= {
            s.id: Failure(REFUSED, "; ".join(map(str, f))) for s in work.samples if (f := work.refusal(s))
        }
        protocol = _protocol(answering, measures, upstream)
        details: dict[str, object] = {"bounds": judging.mean_bounds(judged.values()), "command": _COMMAND}
        if isinstance(answering, ModelAnswers):
            details |= judging.judge_details(judged.values(), answering)
            out.write(ANSWERS, {ANSWERS: to_json_lines(j.answers for j in judged.values() if j.answers)})
        lines = [
            sample_result(s, protocol, faults.get(s.id), judged.get(s.id), measured.readings[s.id])
            for s in work.samples
        ]
        if failed := [
            name for name, read in measured.readings.items() if any(r.failed for r in read.values())
        ]:
            details[FAILED_SAMPLES] = failed
        clips = ClipCopier(out)
        found = summarise(
            [with_playback(line, cases.get(line.id), clips) for line in lines],
            method=method
            or (work.edited if edited and work.edited.name != EDITED else folder).resolve().name,
            protocol=protocol,
            data_digest=work.digest(out.scratch),
            unavailable=measured.unavailable,
            notes=notes,
            versions=measured.versions,
            details=details,
        )
        write_results(out, found, results_page(found), clips)
    return found


def _protocol(
    judge: AnswerSource | None, measures: Sequence[catalogue.ObjectiveMetric], upstream: bool
) -> Protocol:
    settings = judge.settings if judge else {"judge": None, "prompts": None}
    others = [one.measure for one in measures if one not in catalogue.CATALOGUE]
    if others:
        settings = {**settings, "metrics": {one.name: measuring.versions_of(one) for one in others}}
    return Protocol(
        NAME,
        VERSION,
        (*(scores.METRICS if judge else ()), *(one.measure.metric for one in measures)),
        {**settings, "upstream_compatible": upstream, "metrics_version": measuring.VERSION},
    )
