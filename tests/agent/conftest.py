from dataclasses import replace

import pytest

from reasonav.agent import Agent, edit
from reasonav.agent.clip import WorkingClip
from tests.support.scenes import DrawnPerception, write_scene


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene") / "scene.mp4")


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("talk") / "talk.mp4", speech=True)


@pytest.fixture
def agent(tmp_path):
    return Agent(perception=DrawnPerception(), cache=tmp_path / "cache")


@pytest.fixture
def edited(agent, scene, tmp_path):
    """Makes an edit, and returns its trace and the clip as it reads back from `out.mp4`."""

    def run(instruction, clip=scene, reference=None, stems=None, **settings):
        out = tmp_path / "out.mp4"
        trace = edit(
            clip, instruction, out, reference=reference, stems=stems, agent=replace(agent, **settings)
        )
        return trace, WorkingClip.open(out) if trace.delivered else None

    return run


@pytest.fixture(autouse=True)
def no_sound_model(monkeypatch):
    """It would be downloaded. A test that needs it asks for `sound_model`."""
    monkeypatch.setenv("REASONAV_MODELS", "sound=none")
