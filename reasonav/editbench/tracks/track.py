"""What a sub-track is, and what its test proposes for a scene that passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from reasonav.editbench.annotation import AcousticKind, Evidence, Modality, Speech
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
        proposal = self.test(scene)
        if proposal.targets:
            shows = scene.need_instances().shows[proposal.targets, proposal.window.start_frame]
            need(shows.any(), "the target does not show where the edit starts")
        if scene.row.instruction:
            return replace(proposal, instruction=scene.row.instruction, goals=scene.row.goals or ())
        if scene.rules > 1 and not self._fixes_window(scene):
            timed = with_time(proposal.instruction, proposal.window, scene)
            return replace(proposal, instruction=timed, untimed=proposal.instruction)
        return proposal

    def _fixes_window(self, scene: Scene) -> bool:
        """Whether the words that it quotes, or the sound that it names, say when."""
        if self.operation in ("change_voice", "remove_sound"):
            return scene.given_window is None
        return self.operation in ("replace_words", "replace_sound")

    def acoustic_kind(self, has_stems: bool) -> AcousticKind:
        return "mixture" if self.acoustic == "target" and not has_stems else self.acoustic

    def asks(self, has_stems: bool) -> tuple[Modality, ...]:
        """What must change. Without stems, nothing says which sound goes with an instance."""
        if self.operation in ("replace_instance", "remove_instance") and not has_stems:
            return ("video",)
        return self.modalities


def with_time(instruction: str, window: Window, scene: Scene) -> str:
    if window == scene.whole:
        return instruction
    start, end = window.seconds
    return f"From {start:g} to {end:g} seconds, {instruction[0].lower()}{instruction[1:]}"
