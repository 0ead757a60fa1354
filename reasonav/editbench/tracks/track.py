"""What a sub-track is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from reasonav.editbench.annotation import AcousticKind, Modality, TimedBy
from reasonav.editbench.evidence.scene import Scene, need
from reasonav.editbench.proposal import Proposal


@dataclass(frozen=True)
class Track:
    """A sub-track. `test` returns its proposal for a scene, or raises `Unfit`."""

    name: str
    category: str
    quota: int
    test: Callable[[Scene], Proposal]
    operation: str
    modalities: tuple[Modality, ...]
    acoustic: AcousticKind = "target"
    visual: Literal["region", "null_anchor", "unavailable"] = "region"
    needs_stems: bool = False
    needs_reference: bool = False

    @property
    def legacy(self) -> bool:
        return self.category == "legacy"

    def propose(self, scene: Scene) -> Proposal:
        """The test's proposal, with the row's own instruction where it has one."""
        need(scene.row.ref_image or not self.needs_reference, "needs a ref_image")
        need(scene.stems or not self.needs_stems, "needs stems")
        need(scene.row.instruction or not self.legacy, "a legacy row needs its own instruction")
        if scene.row.mixed_in:
            # Version 0.2's `mix` laid recorded calls over animals that made none.
            need(not scene.row.id.endswith("_calls"), "its calls were mixed in, and are not the animal's")
        proposal = self.test(scene)
        if proposal.targets:
            shows = scene.need_instances().shows[proposal.targets, proposal.window.start_frame]
            need(shows.any(), "the target does not show where the edit starts")
        if scene.row.instruction:
            instruction = scene.row.instruction
            goals = scene.row.goals or ()
            return replace(proposal, instruction=instruction, goals=goals, referred_by=None, is_given=True)
        if timed_by := self.own_timing(scene):
            return replace(proposal, timed_by=timed_by)
        return timed(replace(proposal, untimed=proposal.instruction), scene)

    def own_timing(self, scene: Scene) -> TimedBy | None:
        """The words that it quotes, or the sound that it names, may say when."""
        if self.operation in ("change_voice", "remove_sound"):
            return None if scene.given_window else "sound"
        if self.operation == "replace_words":
            return "words"
        return "event" if self.operation == "replace_sound" else None

    def acoustic_kind(self, has_stems: bool) -> AcousticKind:
        return "mixture" if self.acoustic == "target" and not has_stems else self.acoustic

    def asks(self, has_stems: bool) -> tuple[Modality, ...]:
        """What must change. Without stems, nothing says which sound goes with an instance."""
        if self.operation in ("replace_instance", "remove_instance") and not has_stems:
            return ("video",)
        return self.modalities


def timed(proposal: Proposal, scene: Scene) -> Proposal:
    """With its window in its instruction, if it is one that needs that."""
    if not (untimed := proposal.untimed):
        return proposal
    if proposal.window == scene.whole:
        return replace(proposal, instruction=untimed, timed_by="clip")
    clause = proposal.when or "From {:g} to {:g} seconds".format(*proposal.window.seconds)
    instruction = f"{clause}, {untimed[0].lower()}{untimed[1:]}"
    return replace(proposal, instruction=instruction, timed_by="event" if proposal.when else "seconds")
