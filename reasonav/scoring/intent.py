"""`intent_score`, as a product of factors that each have a cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

from reasonav.language.goals import Goal
from reasonav.metrics.change import Change
from reasonav.metrics.constants import EDIT, LIPS
from reasonav.metrics.scales import at_least
from reasonav.metrics.steadiness import Steadiness
from reasonav.scoring.findings import Findings
from reasonav.scoring.task import ScoringTask


def _removes_sound(goal: Goal) -> bool:
    return goal.kind == "sound" and goal.removes


@dataclass(frozen=True)
class Intent:
    task: ScoringTask
    changes: Mapping[str, Change]
    found: Findings
    steady: Steadiness
    says_other_words: bool

    def response(self, stream: str) -> float:
        """The factor for whether the stream changed where it should, if that is known.

        It enters by its square root, as the check of content also rewards a change.
        """
        task = self.task
        counts = stream in task.modalities and task.has_truth(stream)
        if (
            stream == "audio"
            and task.has_stem
            and all(_removes_sound(goal) for goal in task.goals_of(stream))
        ):
            counts = False  # the check of content already measures how far the stem has gone
        least = EDIT.unresponsive if stream == "video" else 0
        return at_least(least, self.changes[stream].response ** 0.5) if counts else 1.0

    @property
    def picture_kept(self) -> float:
        """How far the rest of the picture is kept: by the model and, with a mask or window, by the pixels
        too.

        Both measure the same thing, so this is their geometric mean. A redrawn picture fails only the pixels.
        """
        seen = self.found.kept.get("video", 1.0)
        if not self.task.has_truth("video"):
            return seen
        return float((seen * at_least(EDIT.redrawn * seen, self.changes["video"].preservation)) ** 0.5)

    @property
    def lips(self) -> float:
        least = LIPS.least_with_new_words if self.says_other_words else LIPS.least
        return 1.0 if self.found.lip_sync is None else at_least(least, self.found.lip_sync)

    @property
    def metrics(self) -> dict[str, float]:
        found = self.found
        metrics = {"scene_kept": prod(found.kept.values())}
        if found.lip_sync is not None:
            metrics["lip_sync"] = found.lip_sync
        if (content := found.content_match) is None:
            return metrics
        kept = self.picture_kept * found.kept.get("audio", 1.0)
        done = content * min(map(self.response, self.changes))
        return metrics | {
            "content_match": content,
            "intent_score": done * kept * self.lips * self.steady.value,
        }
