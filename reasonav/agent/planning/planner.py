"""The two planners: one of rules, and one that asks a chat model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reasonav.agent.actions import ACTIONS
from reasonav.agent.clip import WorkingClip
from reasonav.agent.judge import shown
from reasonav.agent.plan import ClipFacts, Plan, Step
from reasonav.agent.planning.builtin import plan_by_rules
from reasonav.agent.planning.checking import read_plan
from reasonav.agent.tools.call import Resources
from reasonav.core.schemas import load_schema, plain, to_json
from reasonav.core.templates import fill
from reasonav.models.chat import Part, Request
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.reading import read_answer
from reasonav.models.chat.stills import still

_TRIES = 3
Faults = Mapping[str, Sequence[str]]
"""What went wrong, by the id of the step at fault; under "" where none is."""


@dataclass(frozen=True)
class Planner:
    """Plans by the built-in rules."""

    instruction: str
    clip: WorkingClip
    resources: Resources

    @property
    def name(self) -> str:
        return "built-in"

    @property
    def facts(self) -> ClipFacts:
        sound = self.clip.sound
        return ClipFacts(
            self.clip.seconds, not sound.silent, self.resources.reference is not None, bool(sound.stems)
        )

    def plan(self) -> Plan:
        return plan_by_rules(self.instruction, self.facts)

    def replan(self, tried: Plan, faults: Faults) -> Plan:
        """Hand the picture steps that failed to the video tool, which is the only alternative that the rules
        have.
        """

        def handed_over(step: Step) -> Step:
            local = ACTIONS[step.action].stream == "video" and not ACTIONS[step.action].capability
            if step.id not in faults or not local or "video" not in self.resources.generative:
                return step
            prompt = f"Edit the video so that {step.criteria[0].statement}. Change nothing else."
            return replace(step, action="generate_video", new=prompt, amount=None, criteria=())

        return read_plan(plain(replace(tried, steps=tuple(map(handed_over, tried.steps)))), self.facts)


@dataclass(frozen=True)
class ChatPlanner(Planner):
    chat: Metered

    @property
    def name(self) -> str:
        return self.chat.identity

    def plan(self) -> Plan:
        return self.replan(Plan(()), {})

    def replan(self, tried: Plan, faults: Faults) -> Plan:
        """An invalid plan goes back to the model with its faults."""
        schema = load_schema("agent_plan")
        prompt = fill(
            "planner.txt",
            "reasonav.agent",
            instruction=self.instruction,
            facts=self.facts,
            actions=ACTIONS,
            capabilities=sorted(self.resources.generative.generators),
            stems=list(self.clip.sound.stems),
            schema=json.dumps(schema),
            tried=to_json(tried).decode(),
            faults=[f"{step or 'the whole'}: {fault}" for step, found in faults.items() for fault in found],
        )
        request = Request.of(*self._media_parts(), prompt, schema=schema, max_tokens=4096)
        return self.chat.answer(request, lambda text: read_plan(read_answer(text, {}), self.facts), _TRIES)

    def _media_parts(self) -> list[Part]:
        traits = self.chat.traits
        parts = shown("The clip:", self.clip, traits, traits.sees, traits.hears)
        if traits.sees and self.resources.reference:
            parts += ["The reference image:", still(self.resources.reference, traits.side)]
        return parts
