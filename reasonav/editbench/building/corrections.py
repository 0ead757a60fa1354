"""A reviewer's window and wording, laid over what the sub-track's test proposed.

The test is not run again with them, as it might then choose another target.
"""

from dataclasses import replace

from reasonav.core.errors import ReasonAVError
from reasonav.editbench.annotation import Evidence, Speech
from reasonav.editbench.bench.origin import BUILT_WINDOW, Correction
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.evidence.words import text_of
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.reviewing.decisions import REFUSED
from reasonav.editbench.tracks.spoken import quoted_change, speech_of
from reasonav.editbench.tracks.track import Track, timed
from reasonav.media.audio import to_pcm
from reasonav.media.timeline import Window


def corrected(scene: Scene, track: Track, built: Proposal, correction: Correction) -> Proposal:
    window = correction.window or built.window
    is_reworded = correction.instruction not in (None, built.instruction)
    proposal = built
    if window != built.window:
        first = Evidence(BUILT_WINDOW, None, _text(built.window), "derived")
        proposal = timed(replace(built, window=window, when=None, evidence=(*built.evidence, first)), scene)
        wording = correction.instruction or built.instruction
        if fault := _window_fault(scene, track, built, window) or _misses_words(scene, wording, window):
            raise ReasonAVError(f"window {_text(window)}: {fault}", REFUSED)
    if correction.instruction and is_reworded:
        proposal = replace(
            reworded(scene, track, proposal, correction.instruction, built.window), is_given=True
        )
    return proposal


def reworded(scene: Scene, track: Track, proposal: Proposal, instruction: str, built: Window) -> Proposal:
    """The proposal with a reviewer's wording.

    Words that it quotes must lie in the proposal's or the `built` window.
    """
    if instruction == proposal.instruction:
        return proposal
    proposal = replace(proposal, instruction=instruction, goals=(), referred_by=None, timed_by=None)
    if track.operation != "replace_words":
        return proposal
    speech = _speech(scene, instruction, built, proposal.window)
    evidence = [found for found in proposal.evidence if found.name not in ("words", "word_count")]
    if speech:
        evidence.append(Evidence.declared("words", speech.original))
    return replace(proposal, speech=speech, evidence=tuple(evidence))


def _text(window: Window) -> str:
    return f"{window.start_frame}:{window.end_frame}"


def _window_fault(scene: Scene, track: Track, built: Proposal, window: Window) -> str | None:
    if window.length <= 0 or not scene.whole.holds(window):
        return f"it must hold at least one frame, within {_text(scene.whole)}"
    if built.targets and not scene.need_instances().shows[built.targets, window.start_frame].any():
        return f"the target does not show in frame {window.start_frame}, which would be the anchor"
    kind = track.acoustic_kind(scene.stems is not None)
    if kind != "null_anchor" and not track.legacy and not to_pcm(scene.sound(kind)[window.samples]).any():
        return f"the {kind} is all zeros there, which would leave no acoustic truth"
    return None


def _misses_words(scene: Scene, instruction: str, window: Window) -> str | None:
    change = quoted_change(scene, instruction, None) if scene.words else None
    if change and not quoted_change(scene, instruction, window):
        return f"{text_of(scene.words[change.place])!r} is said outside it; correct the wording too"
    return None


def _speech(scene: Scene, instruction: str, built: Window, window: Window) -> Speech | None:
    """The change that the new wording quotes. One that quotes none has no `speech`."""
    if change := quoted_change(scene, instruction, window) or quoted_change(scene, instruction, built):
        return speech_of(scene, change)
    if change := quoted_change(scene, instruction, None):
        said = text_of(scene.words[change.place])
        raise ReasonAVError(f"{said!r} is said outside the window {_text(window)}; correct both", REFUSED)
    return None
