"""What a sub-track is, and what its test proposes for a scene that passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from reasonav.editbench.annotation import AcousticKind, Evidence, Modality, ReferredBy, Speech, TimedBy
from reasonav.editbench.bench.origin import NewWords
from reasonav.editbench.evidence.scene import Scene, need
from reasonav.language.goals import Goal
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class Proposal:
    """An edit that is true of its scene. `strength`, in 0..1, is how well the evidence shows the track."""

    strength: float
    window: Window
    instruction: str
    evidence: tuple[Evidence, ...] = ()
    targets: tuple[int, ...] = ()
    """The instances that make the visual truth."""
    box: tuple[float, float, float, float] | None = None
    """Or where to add something, in 0..1 of the frame."""
    speech: Speech | None = None
    new_words: NewWords | None = None
    goals: tuple[Goal, ...] = ()
    """What the instruction was made from. A user's wording has none."""
    untimed: str | None = None
    """The instruction without its times, if it needs them whenever its window is not the whole clip."""
    when: str | None = None
    """A clause that gives the window by an event."""
    referred_by: ReferredBy | None = None
    timed_by: TimedBy | None = None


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
        if scene.rules > 2 and scene.row.mixed_in:
            # Version 0.2's `mix` laid recorded calls over animals that made none.
            need(not scene.row.id.endswith("_calls"), "its calls were mixed in, and are not the animal's")
        proposal = self.test(scene)
        if proposal.targets:
            shows = scene.need_instances().shows[proposal.targets, proposal.window.start_frame]
            need(shows.any(), "the target does not show where the edit starts")
        if scene.row.instruction:
            return replace(
                proposal, instruction=scene.row.instruction, goals=scene.row.goals or (), referred_by=None
            )
        if (timed_by := self._own_timing(scene)) or scene.rules == 1:
            return replace(proposal, timed_by=timed_by)
        return timed(replace(proposal, untimed=proposal.instruction), scene)

    def _own_timing(self, scene: Scene) -> TimedBy | None:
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
