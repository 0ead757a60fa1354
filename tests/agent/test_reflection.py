"""The chat planner, the judge, the improver and the evaluator's repairs."""

from dataclasses import replace

import numpy as np
import pytest

from reasonav.agent.clip import Span
from reasonav.agent.executor import Tried, Work
from reasonav.agent.plan import Step
from reasonav.agent.tools.call import ToolResult, Tuning
from reasonav.agent.tools.spectra import during, level
from reasonav.agent.trace import Attempt, Check
from reasonav.media.audio import write_wav
from reasonav.models.chat import ChatError
from tests.support.chat import ChatServer, Status
from tests.support.scenes import BARKS, RATE, DrawnPerception, tone, where

MUTE = {"id": "a", "action": "mute", "end": 1}
SEPIA = {"id": "b", "action": "grade", "new": "sepia"}


def decisions(trace):
    return [one.decision for one in trace.rounds]


def judge(*faults):
    """Passes every step. The whole clip gets each of `faults` in turn, and then passes."""
    faults = list(faults)

    def script(asked):
        count = asked.schema["properties"]["answers"]["minItems"]
        answers = [{"true": True, "reason": "so it is"}] * count
        if "meant to be" in asked.text and faults:
            answers[0] = {"true": False, "reason": "not so", **faults.pop(0)}
        return {"answers": answers}

    return ChatServer(script)


class Doubtful(DrawnPerception):
    def detect(self, image, name):
        return [replace(found, score=0.05) for found in super().detect(image, name)]


def test_the_improver_changes_what_the_failure_points_to(edited):
    trace, clip = edited("Make the dog blue", perception=Doubtful())
    (step,) = trace.rounds[0].steps
    assert [a.change for a in step.attempts] == ["", "look harder"] and step.kept == 1
    assert not where(clip.picture.frames[9], "dog").any()
    assert edited("Make the dog blue", perception=Doubtful(), reflect=False)[0].status == "failed"


def test_the_best_attempt_is_kept_not_the_last():
    def tried(strength, passed, score):
        verdict = Check("look_reached", "it is warmer", passed, score, "")
        return Tried(Tuning(strength=strength), ToolResult(), Attempt("", (), (verdict,)))

    work = Work(
        "key", Step(id="a", action="grade", new="warmer"), 3, [tried(1, False, 0.8), tried(1.5, False, 0.4)]
    )
    assert work.best.tuning.strength == 1


def test_clipping_is_remixed_and_a_removed_sound_stays_away(edited, agent):
    trace, clip = edited("Remove the first bark and make it louder by 12 dB")
    assert decisions(trace) == ["remix", "pass"] and all(step.reused for step in trace.rounds[1].steps)
    assert np.abs(clip.sound.bed).max() < 1.05 and level(during(clip.sound.bed, BARKS[:1], RATE)) < -30


def test_the_judge_can_ask_for_a_remix(edited, tmp_path):
    write_wav(tmp_path / "sounds/bell.wav", tone(700, Span(0, 0.3)), RATE)
    instruction, levels = "Add the sound of a bell at 1.7 s", []
    for faults in ([], [{"step": "s1", "level": "quieter"}]):
        with judge(*faults) as server:
            trace, clip = edited(instruction, sounds=tmp_path / "sounds", judge=server.spec(hears="yes"))
        levels.append(level(clip.sound.bed[Span(1.7, 2).at(RATE)]))
    assert decisions(trace) == ["remix", "pass"] and levels[1] == pytest.approx(levels[0] - 6, abs=0.5)


def test_only_the_step_at_fault_is_redone(edited, agent):
    with judge({"step": "s1"}) as server:
        trace, _ = edited("Make it warmer and remove the barks", judge=server.spec(hears="yes"))
    assert decisions(trace) == ["redo", "pass"] and (trace.status, trace.kept) == ("passed", 1)
    assert [(len(step.attempts), step.reused) for step in trace.rounds[1].steps] == [(2, False), (1, True)]


def test_a_fault_of_no_step_is_replanned_and_finished_steps_are_kept(edited):
    plans = [{"steps": [MUTE]}, {"steps": [SEPIA, MUTE | {"id": "renamed"}]}]
    with ChatServer(plans) as planner, judge({}) as server:
        trace, _ = edited("Hush it and age it", planner=planner.spec(), judge=server.spec(hears="yes"))
    assert decisions(trace) == ["replan", "pass"] and "not so" in planner.asked[1].text
    assert [step.reused for step in trace.rounds[1].steps] == [False, True]


def test_a_check_that_could_not_run_is_no_pass(edited):
    with ChatServer(lambda _: Status(500)) as server:
        trace, _ = edited("Make it sepia", judge=server.spec(attempts=1))
    assert trace.status == "unverified" and trace.interrupted
    with judge() as server:
        assert edited("Mute it", judge=server.spec())[0].status == "unverified"
        assert server.asked == []


def test_the_model_sees_the_clip_and_mends_its_plan(edited):
    cyclic = {"steps": [MUTE | {"after": ["b"]}, SEPIA | {"after": ["a"]}]}
    with ChatServer(["Sure!", cyclic, {"steps": [MUTE, SEPIA]}]) as server:
        trace, _ = edited("Hush it and age it", planner=server.spec(hears="yes"))
    assert trace.status == "passed" and [step.action for step in trace.rounds[0].plan.steps] == [
        "mute",
        "grade",
    ]
    assert (
        server.asked[0].images and server.asked[0].audios and "wait for one another" in server.asked[2].text
    )


def test_a_plan_that_stays_invalid_never_runs(edited, tmp_path):
    with (
        ChatServer(lambda _: {"steps": [MUTE, MUTE]}) as server,
        pytest.raises(ChatError, match="used 2 times"),
    ):
        edited("Hush it", planner=server.spec())
    assert not (tmp_path / "out.mp4").exists()
