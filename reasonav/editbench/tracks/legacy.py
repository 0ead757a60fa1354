"""Legacy rows bring their own instruction, so only their window and region are found here."""

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.evidence.words import window_of
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks.spoken import quoted_change, speech_of
from reasonav.media.timeline import longest_run


def _targets(scene: Scene) -> tuple[int, ...]:
    """The instance at `target_point`, or else all that the mask shows."""
    if scene.instances is None:
        return ()
    if scene.point or scene.chosen is not None:
        return (scene.target(),)
    return tuple(range(len(scene.need_instances())))


def free_form(scene: Scene) -> Proposal:
    return Proposal(1, scene.given_window or scene.whole, "")


def addition(scene: Scene) -> Proposal:
    return Proposal(1, scene.given_window or scene.whole, "", targets=_targets(scene))


def region(scene: Scene) -> Proposal:
    if not (targets := _targets(scene)):
        return free_form(scene)
    instances = scene.need_instances()
    window = scene.given_window or longest_run(instances.shows[list(targets)].any(axis=0))
    count = Evidence.measured("instance_count", len(instances))
    return Proposal(window.length / scene.span.length, window, "", (count,), targets)


def words(scene: Scene) -> Proposal:
    change = quoted_change(scene, scene.row.instruction, scene.given_window)
    window = scene.given_window or (window_of(scene.words[change.place]) & scene.whole if change else None)
    if window is None:
        raise Unfit("needs an edit_frac, or word times and an instruction that quotes the old and new words")
    need(window.length, "the words lie outside the clip")
    speech = speech_of(scene, change) if change else None
    evidence = (Evidence.declared("words", speech.original),) if speech else ()
    return Proposal(1, window, "", evidence, _targets(scene), speech=speech)
