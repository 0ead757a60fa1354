import os
import shutil
from pathlib import Path

# Before anything imports the Hugging Face libraries, which read these once.
os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
# Language models are tested apart, and the other tests are the same with the extra as without.
os.environ["REASONAV_WRITER"] = "lexicon"

from reasonav.core.processes import thread_limits

# Before anything imports NumPy or torch, for the same reason.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ |= thread_limits(1)

import pytest
from filelock import FileLock
from hypothesis import settings

import reasonav
from tests.support.paths import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, make)` calls `make(folder)` one time for the whole run, and returns that folder."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    # Set this to keep the folders from run to run, while working on code that only reads them.
    root = Path(os.environ.get("REASONAV_TEST_CACHE", root))

    def shared_folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return shared_folder


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage beside the clone."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("there is no ../shared")
    return SHARED


@pytest.fixture
def sound_model(shared, monkeypatch):
    monkeypatch.setenv("REASONAV_MODELS", f"sound={shared / 'models/yamnet.tflite'}")


@pytest.fixture(scope="session")
def demo(once):
    """The demo's folder, with `corpus`, `bench` and `release`. Tests only read it."""
    return once("demo", reasonav.demo)


@pytest.fixture
def bench(demo, tmp_path):
    """A copy of the demo's bench, to change."""
    return Path(shutil.copytree(demo / "bench", tmp_path / "bench"))


@pytest.fixture(scope="session")
def real_bench(once, shared):
    """The bench of the real corpus. Tests only read it."""
    return once("real_bench", lambda out: reasonav.build(shared / "corpus/corpus.jsonl", out))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its exit status, stdout and stderr."""
    from reasonav.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code or 0, *capsys.readouterr()

    return run
