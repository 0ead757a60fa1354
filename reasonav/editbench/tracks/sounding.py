"""The tests of sub-tracks that edit one source of sound."""

from collections.abc import Callable

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.evidence.identities import SPEECH
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.evidence.stems import Stem
from reasonav.editbench.inputs.corpus import Kind
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks import english, timing
from reasonav.editbench.tracks.naming import name_over
from reasonav.language.goals import WAYS, Goal
from reasonav.media.timeline import Window

# How strongly something competes with the target's voice in a window, and the evidence; or `Unfit`.
Rivalry = Callable[[Scene, Window], tuple[float, tuple[Evidence, ...]]]


def _kinds(scene: Scene, **wanted: Kind) -> tuple[Evidence, ...]:
    """Declared kinds are looked at first, as one of them may save running a model."""
    for stem in sorted(wanted, key=lambda stem: not scene.declared_kind(stem)):
        need(scene.kind(stem) == wanted[stem], f"needs {stem}_kind {wanted[stem]}, not {scene.kind(stem)}")
    return tuple(
        (Evidence.declared if scene.declared_kind(stem) else Evidence.measured)(f"{stem}_kind", kind)
        for stem, kind in wanted.items()
    )


def _active(scene: Scene, stem: Stem, name: str) -> Window:
    window = scene.given_window or stem.span
    if window is None or not stem.active[window.frames].any():
        raise Unfit(f"the {name} is silent")
    return window


def second_voice(scene: Scene, window: Window) -> tuple[float, tuple[Evidence, ...]]:
    overlap = scene.need_stems().overlap(window)
    ratio = scene.need_stems().level_ratio(window)
    need(overlap >= scene.limits.overlap, "the voices overlap too little")
    need(ratio <= scene.limits.audible_db, "the second voice is too faint")
    return overlap, (
        *_kinds(scene, target="voice", residual="voice"),
        Evidence.measured("overlap", overlap),
        Evidence.measured("level_ratio_db", ratio),
    )


def loud_ambience(scene: Scene, window: Window) -> tuple[float, tuple[Evidence, ...]]:
    ratio = scene.need_stems().level_ratio(window)
    limit = scene.limits.level_db
    need(abs(ratio) <= limit, f"voice and ambience are not within {limit:g} dB")
    kinds = _kinds(scene, target="voice", residual="sound")
    return 1 - abs(ratio) / limit, (*kinds, Evidence.measured("level_ratio_db", ratio))


def _voice_change(scene: Scene, rivalry: Rivalry) -> Proposal:
    window = _active(scene, scene.need_stems().target, "target")
    name = name_over(scene, scene.target(), window)
    strength, evidence = rivalry(scene, window)
    change = scene.chance("voice").choice(english.LEXICON["voice_changes"])
    speaker = english.speaker(name)
    rest = english.the_rest(scene.row, scene.kind("residual"))
    way = next((way for way in WAYS["voice"] if way in change), None)
    goal = Goal("audio", "voice", speaker, new=change, way=way)
    instruction = english.phrase(scene, "voice", goal, rest=rest)
    evidence = evidence + name.evidence(window)
    return Proposal(
        strength, window, instruction, evidence, (scene.target(),), goals=(goal,), referred_by=name.kind
    )


def overlapping_voices(scene: Scene) -> Proposal:
    return _voice_change(scene, second_voice)


def speech_vs_ambient(scene: Scene) -> Proposal:
    return _voice_change(scene, loud_ambience)


def offscreen_source(scene: Scene) -> Proposal:
    stems = scene.need_stems()
    instances = scene.need_instances()
    need(len(instances) == 1, f"needs exactly 1 instance, not {len(instances)}")
    need(instances.counted(scene.target()).all(), "a second instance may be in view")
    need(
        not english.is_in_view(scene.row.residual_label, scene.identities),
        "what makes the residual may be in view",
    )
    need(scene.row.stem_origin != "separated", "nothing shows that the rest of its own sound is off screen")
    need(stems.target.span, "the target is silent")
    window = _active(scene, stems.residual, "residual")
    ratio = stems.level_ratio(window)
    limit = scene.limits.audible_db
    need(ratio <= limit, "the residual is too faint")
    goal, instruction = english.offscreen_removal(scene)
    return Proposal(
        (1 - min(abs(ratio) / limit, 1)) * instances.shows[0].mean(),
        window,
        instruction,
        (Evidence.measured("instance_count", 1), Evidence.measured("level_ratio_db", ratio)),
        goals=(goal,),
        referred_by="sound",
    )


def _events(scene: Scene) -> tuple[list[Window], str | None]:
    """The target's single calls and their name, such as `bark`, where those are known. Else its bursts."""
    followed = scene.instances.followed if scene.instances else []
    if len(followed) == 1 and followed[0].turns and followed[0].sound != SPEECH:
        return scene.turns(followed[0]), followed[0].sound or None
    return scene.need_stems().target.events(scene.limits.event_gap_frames), None


def one_event(scene: Scene) -> Proposal:
    need(scene.row.target_kind != "voice", "needs target_kind sound, not voice")
    events, call = _events(scene)
    need(len(events) >= 2, "needs 2 or more separate sounds from the target")
    target = scene.target()
    given = scene.given_window
    ordinals = timing.ordinals(events, scene)
    usable = [
        index
        for index in ordinals
        if scene.need_instances().apart[target, events[index].start_frame]
        and (given is None or [event for event in events if (event & given).length] == [events[index]])
    ]
    need(usable, "no sound starts with the target in view")
    in_view = {index: scene.need_instances().area[target, events[index].frames].mean() for index in usable}
    index = scene.chance("event").choice([i for i in usable if in_view[i] >= max(in_view.values()) / 2])
    window = given or events[index]
    noun = english.subject(scene.row)
    name = name_over(scene, target, window)
    new = english.other_sound(noun, scene.chance("sound"))
    old = f"the {ordinals[index]} {call} of" if call else f"the {ordinals[index]} burst of sound from"
    goal = Goal("audio", "sound", old=f"{old} {name.phrase}", new=new)
    return Proposal(
        (1.0 if english.is_animal(noun) else 0.5) * min(len(events) / 3, 1),
        window,
        english.phrase(scene, "event", goal, which=ordinals[index], call=call or "sound", target=name.phrase),
        (
            *_kinds(scene, target="sound"),
            Evidence.measured("event_count", len(events)),
            Evidence.measured("event_index", index),
            *name.evidence(window),
        ),
        (target,),
        goals=(goal,),
        referred_by=name.kind,
    )
