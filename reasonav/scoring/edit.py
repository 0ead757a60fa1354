"""Measuring one output against its task: its locality, and with models its content."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path

from reasonav.language.goals import Goal
from reasonav.metrics.change import Change, edit_metrics
from reasonav.metrics.constants import EDIT
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.scales import at_least
from reasonav.metrics.sound import sound_gone
from reasonav.metrics.steadiness import Steadiness
from reasonav.metrics.words import word_error_rate
from reasonav.scoring.changes import changes_of, steadiness_of
from reasonav.scoring.costs import factors, main_cost
from reasonav.scoring.findings import Findings
from reasonav.scoring.hearing import Hearing, is_speech
from reasonav.scoring.illustration import Illustration
from reasonav.scoring.intent import Intent
from reasonav.scoring.lips import Lips
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.output import Output, read_output
from reasonav.scoring.picture_content import check_picture, frame_pairs, why_unseen
from reasonav.scoring.sound_content import check_for, check_sound, why_unheard
from reasonav.scoring.task import ScoringTask

# The packages whose code a score depends on.
CODE = ("media", "metrics", "language", "models", "scoring")
_NO_FIT = (
    "It has another shape or length than its source, and no way to lay it over that fits. Its scores may be "
    "those of how it was saved, and not of the edit."
)
_NO_TRUTH = (
    "where and when: with no mask and no partial window, only content can tell an edit from another change"
)


@dataclass
class MeasuredEdit:
    """The metrics that the given files allow, each file that was unusable, and how the clip was read."""

    metrics: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    alignment: list[str] = field(default_factory=list)
    checks: dict[str, float] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    trivial: dict[str, dict[str, float]] = field(default_factory=dict)
    side_faults: list[str] = field(default_factory=list)
    """Faults of the predicted region, source or window. `faults` are those of the clip."""
    unmeasurable: list[str] = field(default_factory=list)
    """The metrics that the sample and the models allow for no method."""
    lacks: str | None = None
    """The stream, `video` or `audio`, that the output should have and has not."""
    cause: str | None = None
    frames: int = 0
    window: tuple[int, int] = (0, 0)
    goals: tuple[Goal, ...] = ()
    """These three are the task's."""
    illustration: Illustration = field(default_factory=Illustration)

    @property
    def notes(self) -> list[str]:
        return [f"not checked: {what}" for what in self.unchecked]


def needed_roles(goals: Iterable[Goal], *, has_picture: bool, has_stem: bool, partial: bool) -> set[str]:
    """The models that scoring may call. Any speech that is heard is held against the source's."""
    roles = {"speech", "whisper", "speaker", *(("picture", "scene", "face") if has_picture else ())}
    heard = (goal for goal in goals if goal.stream == "audio" and not goal.follows)
    return roles | ({"sound"} & {check_for(goal, has_stem, partial) for goal in heard})


def unmeasurable(task: ScoringTask, models: ScoringModels) -> list[str]:
    """As `MeasuredEdit.unmeasurable`, where there is no output to measure."""
    return _unmeasurable(Lips(Hearing(task, None, models), None)) if models.check_content else []


def _unmeasurable(lips: Lips) -> list[str]:
    seen = (why_unseen(goal, lips.task) for goal in lips.task.goals_of("video"))
    heard = (why_unheard(goal, lips.heard) for goal in lips.task.goals_of("audio"))
    content = ["content_match", "intent_score"] if all((*seen, *heard)) else []
    return content if lips.speaker else [*content, "lip_sync"]


def measure_edit(
    task: ScoringTask,
    video: Path | None,
    audio: Path | None,
    writes_sound: bool,
    models: ScoringModels,
    illustrate: bool = False,
) -> MeasuredEdit:
    """Every route to a score comes through here."""
    compared = Comparison(task, read_output(task, video, audio, writes_sound=writes_sound), models)
    changes = changes_of(compared.task, compared.output)
    result = compared.measured(changes, steadiness_of(compared.task, compared.output, changes["video"]))
    if illustrate:
        result.illustration = Illustration.of(changes, compared.output.picture)
    return result


class Comparison:
    """An output beside its source. It keeps what the models made of the two."""

    def __init__(self, task: ScoringTask, output: Output, models: ScoringModels) -> None:
        self.output = output
        self.models = models
        self.heard = Hearing(task, output.track, models)
        self.task = self.heard.task = replace(task, goals=tuple(filter(self._applies, task.goals)))
        self.lips = Lips(self.heard, output.picture)
        self.seen = frame_pairs(self.task, output.picture, models) if models.check_content else None

    def _applies(self, goal: Goal) -> bool:
        """Whether an implied goal applies.

        None does to a silent source, or to someone who is not heard to speak.
        """
        if not (goal.follows and goal.stream == "audio"):
            return True
        speaks = goal.kind == "voice" or is_speech(goal.old)
        if speaks and self.models.check_content and not len(self.heard.source_speech):
            return False
        return not is_silent(self.heard.task.sound)

    def measured(self, changes: dict[str, Change], steady: Steadiness) -> MeasuredEdit:
        task = self.task
        found = Findings(followed=self._followed(changes["audio"]))
        result = MeasuredEdit(_locality(task, changes, found.followed), alignment=list(self.output.steps))
        result.alignment += _matched(changes)
        if task.has_picture:
            result.metrics["steadiness"] = steady.value
        result.unchecked += [
            f"{goal.target!r} is not understood; give the goals by hand, or have a chat model read them"
            for goal in task.goals
            if goal.kind == "other" and goal.target
        ]
        if task.modalities and not any(map(task.has_truth, task.modalities)):
            result.unchecked.append(_NO_TRUTH)
        if task.quotes_words and "whisper" in self.models.names:
            result.metrics["word_error_rate"] = word_error_rate(
                self.heard.wanted_transcript, self.heard.said_after
            )
        intent = None
        if self.models.check_content:
            check_picture(task, self.seen, changes["video"], found)
            check_sound(self.heard, self.output.track is not None, changes["audio"], found)
            self.lips.check(found)
            intent = Intent(task, changes, found, steady, self.lips.says_other_words)
            result.metrics |= intent.metrics
            result.unmeasurable = _unmeasurable(self.lips)
            result.checks = found.checks
        result.unchecked = list(dict.fromkeys(result.unchecked + found.unchecked))
        result.lacks = self._lacks(owes_silence=found.followed < 1)
        result.cause = main_cost(factors(task, changes, found, intent), result.lacks)
        if self.output.picture and not self.output.picture.registered.fits and not result.lacks:
            result.cause = _NO_FIT
            result.alignment.append("no alignment fits")
        return result

    def _followed(self, change: Change) -> float:
        """The factor for whether what is removed has fallen silent."""
        task = self.task
        track = self.output.track
        owed = [goal for goal in task.following("audio") if goal.follows == "must" and goal.removes]
        if not owed:
            return 1
        if track is None:
            gone = 0.0
        elif task.stem is not None and task.has_stem:
            gone = sound_gone(task.sound, track.aligned, task.stem)
        elif self.models.check_content and is_speech(owed[0].old) and not task.partial:
            gone = self.heard.speech_gone
        else:
            gone = change.response
        return at_least(EDIT.unfollowed, gone)

    def _lacks(self, owes_silence: bool) -> str | None:
        task = self.task
        track = self.output.track
        if (track.lost and not is_silent(task.sound)) if track else owes_silence:
            return "audio"
        absent = {"video": self.output.picture is None, "audio": track is None or track.lost}
        return next((stream for stream in task.modalities if absent[stream]), None)


def _locality(task: ScoringTask, changes: dict[str, Change], followed: float) -> dict[str, float]:
    if not task.modalities:
        return {"preservation": prod(change.preservation for change in changes.values())}
    metrics = edit_metrics(
        changes["video"], changes["audio"], task.modalities, task.window.bounds, keep=task.keep
    )
    return metrics | {name: metrics[name] * followed for name in ("edit_score", "edit_response")}


def _matched(changes: dict[str, Change]) -> Iterator[str]:
    if round(gain := changes["audio"].global_change):
        yield f"level matched, from {gain:.1f} dB apart"
    if (colour := changes["video"].global_change) > 2:
        yield f"colour matched, from {colour:.0f} levels apart"
