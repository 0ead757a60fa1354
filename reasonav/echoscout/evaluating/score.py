"""`reasonav echoscout score`: replay recorded responses by the rules, and score where they end."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.hashing import content_digest, digest
from reasonav.core.output import OutputFolder
from reasonav.core.runner import Failure
from reasonav.echoscout import geometry
from reasonav.echoscout.episodes import Episode, require_episodes
from reasonav.echoscout.evaluating.page import replay_page
from reasonav.echoscout.evaluating.responses import Unusable, read_responses
from reasonav.echoscout.protocol import HISTORY, MAX_DECISIONS, Search
from reasonav.report.clips import ClipCopier
from reasonav.report.results import (
    Metric,
    Protocol,
    Results,
    SampleResult,
    results_folder,
    summarise,
    write_results,
)

PROTOCOL = Protocol(
    "EchoScout",
    1,
    (
        Metric("success", "submitted a pose that faces the target"),
        Metric("chance", "the success of turning to a random yaw and submitting"),
        Metric("steps", "decisions used", MAX_DECISIONS, lower_is_better=True),
        Metric("invalid_actions", "decisions that were no valid action", MAX_DECISIONS, lower_is_better=True),
    ),
    {
        "decisions": MAX_DECISIONS,
        "history": HISTORY,
        "view": [geometry.VIEW_WIDTH, geometry.VIEW_HEIGHT, geometry.FIELD_OF_VIEW],
        "tolerance": [geometry.YAW_TOLERANCE, geometry.PITCH_TOLERANCE],
    },
)


@dataclass(frozen=True)
class RecordedStep:
    """A decision as `samples.jsonl` keeps it: the pose before it, its action, its text and any fault."""

    yaw: int
    pitch: int
    action: str
    response: str
    fault: str | None


def score(
    root: StrPath,
    responses: StrPath,
    results: StrPath,
    *,
    split: str = "test",
    tasks: Collection[str] | None = None,
    method: str | None = None,
) -> Results:
    """Replay recorded responses, and score them. An episode with no usable responses has failed.

    Args:
        root: an EchoScout root.
        responses: a file with a line `{id, responses}` for each episode.
        results: the folder of results to write or bring up to date.
        split: `train`, `validation`, `test` or `all`.
        tasks: only these tasks; by default, all.
        method: its name on a leaderboard; by default, the file's.

    Returns:
        The `summary`, whose `metrics` each have a `mean` and a 95% interval, and the result of each of the
        `samples`.

    Examples:
        >>> responses = "demo/echoscout/results/responses.jsonl"
        >>> found = echoscout.score("demo/echoscout/root", responses, "replayed")
        >>> found.summary.breakdowns["task"]["sound_order"]["success"].n > 0
        True
    """
    folder, path = Path(root), Path(responses)
    episodes = require_episodes(root, split, tasks)
    recorded, notes = read_responses(path)
    unknown = sorted(recorded.keys() - {episode.id for episode in episodes})
    if len(unknown) == len(recorded):
        seen = f"; its first id is {unknown[0]!r}" if unknown else "".join(f"; {n}" for n in notes[:1])
        raise InputError(
            f"{path}: names no episode of the split {split!r}, which has {episodes[0].id!r}{seen}"
        )
    if unknown:
        notes.append(
            f"ignored {len(unknown)} ids of no episode in the split {split!r}: {', '.join(unknown[:5])}"
        )
    absent = Unusable("missing", f"{path.name} has no row for it")
    samples = [replay(episode, recorded.get(episode.id, absent)) for episode in episodes]
    data = data_digest(folder, episodes)
    with results_folder(Path(results), [folder, path]) as out:
        return report(
            folder,
            out,
            episodes,
            samples,
            method=method or path.stem,
            data_digest=data,
            notes=notes,
            details={"split": split},
        )


def replay(episode: Episode, responses: Sequence[str] | Unusable | Failure) -> SampleResult:
    """A method that gave nothing usable has failed. An episode that could not be played has no score."""
    groups = {"task": episode.task} | ({"level": episode.level} if episode.level else {})
    metrics: dict[str, float | None] = dict.fromkeys(metric.name for metric in PROTOCOL.metrics)

    def result(status: str, *notes: str, **details: Any) -> SampleResult:
        return SampleResult(
            id=episode.id,
            status=status,
            source=episode.scene,
            groups=groups,
            metrics=metrics,
            notes=notes,
            details=details,
        )

    if isinstance(responses, Failure):
        return result(responses.code, responses.message)
    metrics |= {"success": 0, "chance": round(episode.target.chance(episode.start.pitch), 6)}
    if isinstance(responses, Unusable):
        return result(responses.status, responses.reason)
    search = Search(episode.start)
    for response in responses:
        if search.over:
            break
        search = search.after(response)
    steps = [
        RecordedStep(decision.pose.yaw, decision.pose.pitch, decision.action, response, decision.fault)
        for decision, response in zip(search.decisions, responses, strict=False)
    ]
    metrics |= {
        "success": int(search.submitted and episode.target.faced_by(search.pose)),
        "steps": len(steps),
        "invalid_actions": search.invalid_actions,
    }
    details = {"steps": steps, "end": search.pose, "submitted": search.submitted}
    if not search.over:
        return result("unfinished", "the responses end before a submission", **details)
    extra = len(responses) - len(steps)
    return result("ok", *([f"ignored {extra} responses after its end"] if extra else []), **details)


def data_digest(root: Path, episodes: Sequence[Episode]) -> str:
    """Covers the episodes and all that they show and play."""
    media = {path: content_digest(root / path) for path in {p for episode in episodes for p in episode.media}}
    return digest(episodes, media)


def report(
    root: Path,
    out: OutputFolder,
    episodes: Sequence[Episode],
    samples: Sequence[SampleResult],
    **summary: Any,
) -> Results:
    results = summarise(samples, protocol=PROTOCOL, **summary)
    clips = ClipCopier(out)
    write_results(out, results, replay_page(root, episodes, results, clips), clips)
    return results
