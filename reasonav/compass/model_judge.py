"""A checklist's answers and the ratings of realism, from a judge."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from reasonav.compass import prompts
from reasonav.compass.answers import NOT_APPLICABLE, RATINGS, Answers
from reasonav.compass.judge import Case
from reasonav.core.errors import InputError
from reasonav.media.probe import probe
from reasonav.models.chat import Chat
from reasonav.models.chat.judge import Cost, Judge, JudgeCall, Verdict


class ModelAnswers:
    rates_realism = True

    def __init__(
        self, spec: str | Chat, cache: Path | None, max_calls: int | None = None, upstream: bool = False
    ) -> None:
        self.judge = Judge(spec, cache, max_calls)
        self._upstream = upstream
        if not (self.judge.traits.sees or self.judge.traits.hears):
            raise InputError(f"{self.judge.identity}: can neither see nor hear, so it cannot judge a clip")
        self.settings = {"judge": self.judge.identity, "prompts": prompts.DIGEST}

    def __call__(self, case: Case) -> Verdict[Answers]:
        checked = self.judge.ask(self._checklist(case))
        rated = self.judge.ask(self._realism(case))
        silent = {} if probe(case.edited).has_audio else dict.fromkeys(RATINGS["audio"], NOT_APPLICABLE)
        found = Answers(
            id=case.id, judge=self.judge.identity, answers=checked.answers, realism=silent | rated.answers
        )
        return Verdict(found, tuple(dict.fromkeys(checked.failures + rated.failures)))

    def cost(self, cases: Iterable[Case]) -> Cost:
        return self.judge.cost(
            call for case in cases for call in (*self._checklist(case), *self._realism(case))
        )

    def _checklist(self, case: Case) -> Iterator[JudgeCall]:
        return prompts.checklist_calls(case, self.judge.traits, self._upstream)

    def _realism(self, case: Case) -> Iterator[JudgeCall]:
        streams = ["video", "audio"] if probe(case.edited).has_audio else ["video"]
        return prompts.realism_calls(case, streams, self.judge.traits, self._upstream)
