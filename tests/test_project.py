"""The project as it is installed and run."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, fields
from importlib.metadata import distribution, requires
from typing import Annotated, Literal

import pytest
import yaml
from jsonschema import Draft202012Validator
from packaging.requirements import Requirement

from reasonav.core.fields import Always, Count, NonEmpty, Share, Text, versions
from reasonav.core.schemas import plain
from tests.support.paths import ROOT, edit_json, environment
from tools.record_schema import record_schema
from tools.sync_schemas import generated


@pytest.mark.parametrize("path", sorted((ROOT / "schemas").iterdir()), ids=lambda path: path.name)
def test_each_schema_is_valid_and_stands_alone(path):
    Draft202012Validator.check_schema(json.loads(path.read_text()))
    assert '"$ref"' not in path.read_text().replace('"$ref": "#', "")


def test_make_schemas_has_been_run():
    assert [path.name for path, text in generated().items() if path.read_text() != text] == []


Side = Literal["left"]


@dataclass(frozen=True)
class Example:
    """A record.

    For readers of the code alone.
    """

    share: Share | None
    """Of the
    whole."""
    format_version: Annotated[int, versions(2)] = 2
    names: Always[NonEmpty[tuple[Text, ...]]] = ("a",)
    side: Side | Literal["right"] | None = None
    box: tuple[Count, Count] = (0, 0)


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({}, True),
        ({"share": None, "side": "left"}, True),
        ({"format_version": 1, "side": "right"}, True),
        ({"box": ..., "side": ...}, True),
        ({"share": 1.1}, False),
        ({"format_version": 3}, False),
        ({"format_version": ...}, False),
        ({"names": ...}, False),
        ({"names": []}, False),
        ({"names": [""]}, False),
        ({"side": "up"}, False),
        ({"box": [0]}, False),
        ({"box": [0, -1]}, False),
        ({"other": 1}, False),
    ],
)
def test_a_schema_holds_what_its_class_says(change, is_valid):
    schema = record_schema(Example)
    document = {name: value for name, value in (plain(Example(0.5)) | change).items() if value is not ...}
    assert Draft202012Validator(schema).is_valid(document) == is_valid
    assert list(schema["properties"]) == [field.name for field in fields(Example)]
    assert (schema["description"], schema["properties"]["share"]["description"]) == (
        "A record.",
        "Of the whole.",
    )


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "reasonav", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "build" in result.stdout and "typer" in imported
    assert not imported & {
        "numpy",
        "av",
        "cv2",
        "datasets",
        "pyarrow",
        "jsonschema",
        "torch",
        "huggingface_hub",
    }


def test_statuses_and_messages(demo, tmp_path, cli):
    corpus, bench = demo / "corpus/corpus.jsonl", shutil.copytree(demo / "bench", tmp_path / "bench")
    status, out, _ = cli("build", corpus, "-o", bench, "--json")
    assert status == 0 and json.loads(out)["samples"] == 26
    assert cli("build", corpus, "-o", bench, "--strict")[0] == 1
    assert cli("build", tmp_path / "none.csv", "-o", bench) == (
        2,
        "",
        f"error: {tmp_path}/none.csv: No such file or directory\n",
    )


def test_the_pre_commit_hook_stops_a_bad_annotation(demo, tmp_path):
    (offered,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ours = yaml.safe_load((ROOT / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"][0]
    assert ours["files"] == offered["files"] and ours["entry"].endswith(offered["entry"])
    hook = offered | {"language": "system", "entry": f"{sys.executable} -m {offered['entry']}"}
    (tmp_path / ".pre-commit-config.yaml").write_text(
        yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]})
    )
    shutil.copytree(demo / "bench/annotations", tmp_path / "annotations")
    subprocess.run("git init --quiet && git add .", shell=True, cwd=tmp_path, check=True)

    def run():
        command = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
        environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    assert "Passed" in run().stdout
    edit_json(tmp_path / "annotations/synthetic_H3.json", visual_reasoning_kind="region")
    result = run()
    assert result.returncode == 1 and "the rule of H3" in result.stdout


@pytest.mark.slow
def test_the_demo_runs_from_a_git_url_with_the_core_alone_and_no_other_program(tmp_path):
    """pip builds a wheel from the URL, so this also shows that the wheel is whole."""
    files = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), files.splitlines()):
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "clone" / name)
    commit = (
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm test"
    )
    subprocess.run(commit, shell=True, cwd=tmp_path / "clone", check=True)
    installed = environment(tmp_path / "env", f"git+{(tmp_path / 'clone').as_uri()}")
    # One reference method shows what all nine would, in a fraction of the time.
    code = "import reasonav.cli, reasonav.tour as r; r.METHODS = ['blind']\n"
    code += "reasonav.cli.main(['demo'])"
    bare = {"cwd": tmp_path, "env": {"PATH": "", "HOME": str(tmp_path)}, "timeout": 300}
    out = subprocess.check_output([installed / "python", "-c", code], text=True, **bare)
    subprocess.run([installed / "reasonav", "verify", "demo/release"], check=True, **bare)
    assert "26 samples" in out and (tmp_path / "demo/release/schemas/annotation.schema.json").is_file()


@pytest.mark.slow
def test_nothing_that_the_extras_install_needs_a_compiler():
    """A wheel that was compiled here has the tag of plain Linux. So have Ray's and PyTorch's."""
    pending, needed = [Requirement("reasonav[models,tts,judges,ray]")], set()
    while pending:
        if (asked := pending.pop()) not in needed:
            needed.add(asked)
            for inner in map(Requirement, requires(asked.name) or ()):
                extras = ({"extra": extra} for extra in ("", *asked.extras))
                pending += [inner] if not inner.marker or any(map(inner.marker.evaluate, extras)) else []
    tags = {asked.name: distribution(asked.name).read_text("WHEEL") or "" for asked in needed}
    built = [
        name
        for name, text in tags.items()
        if re.search(r"Tag: .*-linux_", text) and name not in ("ray", "torch", "torchaudio")
    ]
    assert len(tags) > 50 and built == []
