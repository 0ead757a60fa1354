"""Every default model is pinned, and the revision that is recorded is the one that is loaded."""

import re

import pytest

from reasonav.core.errors import MissingModel
from reasonav.core.files import write_file
from reasonav.models import weights
from reasonav.models.tagger import Tagger
from tests.support.paths import ROOT
from tests.support.serving import plain_server

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Holds two commits of a default model and of another. `main` is the newer."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setitem(weights.PINNED, "test/default", OLD)
    for name in ("default", "other"):
        write_file(tmp_path / f"models--test--{name}/refs/main", NEW)
        for commit in (OLD, NEW):
            for file in ("config.json", "model.safetensors"):
                write_file(tmp_path / f"models--test--{name}/snapshots/{commit}/{file}", "{}")
    yield tmp_path
    weights._snapshot.cache_clear()


@pytest.mark.parametrize(
    ("name", "commit"), [("test/default", OLD), ("test/other", NEW), (f"test/other@{OLD}", OLD)]
)
def test_the_recorded_revision_is_loaded(cache, name, commit):
    assert weights.revision(name) == weights.folder_of(name).name == commit
    assert weights.folder_of(weights.pinned(name)).name == commit


@pytest.mark.slow
def test_what_is_not_cached_is_named_offline(cache):
    for fetch in (
        lambda: weights.folder_of(f"test/absent@{OLD}"),
        lambda: weights.pinned_file("resemblyzer"),
    ):
        with pytest.raises(MissingModel, match="cannot be loaded"):
            fetch()


def test_a_local_model_is_recorded_without_its_path_and_never_asked_of_the_hub(cache, monkeypatch):
    monkeypatch.chdir(cache)
    write_file(cache / "test/other", "a file")
    assert weights.short_name("test/other") == "other" and not weights.needs_token("test/other")
    with pytest.raises(MissingModel, match="no folder of a model"):
        weights.folder_of("test/other")


def test_every_model_that_the_source_names_is_pinned():
    owners = "|".join(
        {name.partition("/")[0] for name in weights.PINNED} | {"microsoft", "sentence-transformers"}
    )
    files = (path for path in (ROOT / "reasonav").rglob("*") if path.suffix in (".py", ".toml"))
    named = {
        name for path in files for name in re.findall(rf'"((?:{owners})/[\w.-]+)"', path.read_text("utf-8"))
    }
    assert named == weights.PINNED.keys()


@pytest.mark.slow
def test_the_sound_model_is_downloaded_once_and_only_with_its_checksum(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path))
    sha256 = weights.PINNED_FILES[Tagger.name][1]
    with plain_server(shared) as address:
        for path, cause in (("README.md", "another SHA-256"), ("absent", "404")):
            monkeypatch.setitem(weights.PINNED_FILES, Tagger.name, (f"{address}/{path}", sha256))
            with pytest.raises(MissingModel, match=cause):
                Tagger().fetch()
        assert not [path for path in tmp_path.rglob("*") if path.is_file()]
        monkeypatch.setitem(weights.PINNED_FILES, Tagger.name, (f"{address}/models/yamnet.tflite", sha256))
        size = Tagger().fetch()
    assert Tagger().fetch() == size  # with the server gone
    assert Tagger().knows("a dog barking") and not Tagger().knows("quarterly revenue")
    assert Tagger().revision == Tagger(str(shared / "models/yamnet.tflite")).revision
