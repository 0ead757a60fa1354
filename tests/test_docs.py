"""The manual: what it names exists, and its examples run."""

import doctest
import importlib
import inspect
import json
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import reasonav.echoscout
from reasonav.editbench.inputs.recipe import Recipe, read_recipe
from reasonav.editbench.tracks import TRACKS
from tests.support import compass as sets
from tests.support.commands import COMMANDS, options
from tests.support.hub import loopback_hub
from tests.support.manual import PAGES, arguments_of, blocks, command_of, shell_lines, spans
from tests.support.paths import ROOT, write_lines

MODULES = [f"reasonav{name}" for name in ("", ".agent", ".compass", ".echoscout", ".metrics", ".models.chat")]
# Shell lines that are only parsed, by how they start. So is a synopsis, which has a placeholder in capitals.
NOT_RUN = {
    "reasonav annotate": "its models need real footage; test_annotate.py runs them",
    "reasonav review": "it serves until Ctrl-C",
    "reasonav view demo/results/oracle demo": "it serves until Ctrl-C",
    "reasonav echoscout demo": "the page's folder already holds what its function wrote",
    "make ": "this test is one of the things that it runs",
    "hf download": "it needs the real Hub",
    "python benchmarks/": "it needs ../shared, and minutes",
    "python -m benchmarks": "it needs ../shared, and minutes",
    "pip install": "it would change this environment",
    "ray ": "it needs a cluster; test_cluster.py starts one",
}
PLACEHOLDER = re.compile(r"(?<![\w=])[A-Z]{3,}\b|\[--|--engine ray")
FLAGS = {flag for command in COMMANDS.values() for option in options(command) for flag in option.opts}


def each_page(pages=PAGES):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def lines_of(page):
    return [line for language, text in blocks(page) if language == "sh" for line in shell_lines(text)]


def runs(line):
    return not line.startswith(tuple(NOT_RUN)) and not PLACEHOLDER.search(line)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page()
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text("utf-8")
    ] == []


@each_page()
def test_the_files_modules_and_targets_that_a_page_names_exist(page):
    code = "\n".join([*spans(page), *lines_of(page)])
    folders = r"(?<![\w/.])(?:reasonav|tests|tools|benchmarks|examples|hub_tools|schemas|\.ci|\.github)"
    paths = re.findall(rf"{folders}/[\w./*-]*", code)
    paths += [f"{name.replace('.', '/')}*" for name in re.findall(rf"-m ({folders}[\w.]*)", code)]
    assert [path for path in paths if not any(ROOT.glob(path.rstrip("/")))] == []
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([\w-]+)", code, re.MULTILINE)) <= set(targets)


@each_page()
def test_command_lines_parse(page):
    for line in lines_of(page):
        if {"--help", "--version"} & set(arguments := arguments_of(line) or ()):
            continue
        if arguments:
            # A synopsis is parsed with every optional part given.
            words = [re.sub(r"[][]|\.\.\.", "", word) for word in arguments if word != "|"]
            name, rest = command_of(["1" if word == "N" else word for word in words])
            COMMANDS[name].make_context(name, rest)
        elif not line.startswith(("cp ", "printf ")):
            assert line.startswith(tuple(NOT_RUN)), f"run this, or say why not: {line}"


@each_page()
def test_flags_and_functions_in_the_prose_exist(page):
    for span in spans(page):
        flags = set(re.findall(r"(?<!\S)--[\w-]+", span)) - {"--help", "--prompt"}
        if (arguments := arguments_of(span)) and flags:
            own = options(COMMANDS[command_of(arguments)[0]])
            assert flags <= {flag for option in own for flag in option.opts}, span
        elif span.startswith("--"):
            assert flags <= FLAGS, span
        elif (name := re.match(r"reasonav(\.\w+)+", span)) and span != "reasonav.separators":  # entry points
            pkgutil.resolve_name(name[0])


def test_every_flag_is_in_the_manual():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert FLAGS - set(re.findall(r"(?<![\w-])--?[\w-]+", text)) == set()


@each_page()
def test_data_examples_parse(page):
    readers = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
    for language, text in blocks(page):
        assert language in ("sh", "python", "text") or readers[language](text)


def test_the_recipe_shown_is_the_default(tmp_path):
    (text,) = [text for language, text in blocks(ROOT / "docs/building.md") if language == "toml"]
    (tmp_path / "recipe.toml").write_text(text)
    assert replace(read_recipe(tmp_path / "recipe.toml"), quota=Recipe().quota) == Recipe()


def test_the_sub_tracks_shown_are_the_toolkits():
    shown = re.findall(r"`(\w+)` \| (\d+) \|", (ROOT / "docs/sub-tracks.md").read_text("utf-8"))
    assert {name: int(quota) for name, quota in shown} == {name: t.quota for name, t in TRACKS.items()}


def has_examples(page):
    return any(language == "python" for language, _ in blocks(page)) or any(map(runs, lines_of(page)))


@pytest.fixture
def desk(page, demo, once, tmp_path, monkeypatch):
    """A working folder with what the pages take their reader to have, and a Hub to publish on."""
    folder = tmp_path / "desk"
    shutil.copytree(demo, folder / "demo")
    if page.name == "walkthroughs.md":  # in place of what annotate would make
        for name in ("corpus", "bench"):
            shutil.copytree(demo / name, folder / name)
    if re.search("demo/echoscout|echoscout demo", page.read_text("utf-8")):
        shutil.copytree(once("echoscout_demo", reasonav.echoscout.demo), folder / "demo/echoscout")
    shutil.copytree(ROOT / "examples", folder / "examples")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("REASONAV_MODELS", "none")  # that Hub has none
    monkeypatch.chdir(folder)
    with loopback_hub(tmp_path / "hub"):
        yield folder


@pytest.mark.slow
@each_page(list(filter(has_examples, PAGES)))
def test_a_page_runs_from_top_to_bottom(page, desk, cli):
    names, printed = {"__name__": "example"}, None
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            outputs = [output_of(line, cli) for line in filter(runs, shell_lines(text))]
            printed = "".join(outputs) if outputs else None
        elif language == "text" and printed is not None:
            shown = filter(str.strip, re.split(r"\.\.\.|\n", text))
            assert [part for part in shown if not is_printed(part, printed)] == [], printed


def output_of(line, cli):
    if not (arguments := arguments_of(line)):
        return subprocess.check_output(["bash", "-o", "pipefail", "-c", line], text=True)
    status, out, error = cli(*arguments)
    assert status == 0, f"{line}\n{out}{error}"
    return out


def is_printed(part, printed):
    """Counts must match. A decimal may differ by 0.02, as it varies with the codecs."""
    decimal, part = r"(-?\d+\.\d+)", " ".join(part.split())
    pattern = decimal.join(map(re.escape, re.split(decimal, part)[::2]))
    figures = list(map(float, re.findall(decimal, part)))
    return any(
        list(map(float, found.groups())) == pytest.approx(figures, abs=0.02)
        for found in re.finditer(pattern, " ".join(printed.split()))
    )


def test_a_wrong_figure_in_the_manual_is_seen():
    printed = "Scored 26 samples: 0.512"
    assert is_printed("26 samples:  0.50", printed)
    assert not is_printed("25 samples: 0.512", printed) and not is_printed("26 samples: 0.9", printed)


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in map(importlib.import_module, MODULES)
    for name in module.__all__
    if inspect.isfunction(getattr(module, name)) or inspect.isclass(getattr(module, name))
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_documents_its_arguments_result_and_use(name):
    text = inspect.getdoc(thing := PUBLIC[name])
    assert "Examples:\n    >>> " in text
    if inspect.isfunction(thing):
        arguments = text.partition("Args:\n")[2].partition("Returns:\n")
        assert re.findall(r"^    \*?(\w+): ", arguments[0], re.MULTILINE) == [
            *inspect.signature(thing).parameters
        ]
        assert arguments[2]


def failed_examples(names):
    imports, runner = {}, doctest.DocTestRunner()
    exec(blocks(ROOT / "docs/api.md")[0][1], imports)
    for name in names:
        runner.run(doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, imports, name, None, None))
    assert runner.tries
    return runner.failures


def test_the_examples_of_the_metrics_hold():
    assert not failed_examples(name for name in PUBLIC if name.startswith("reasonav.metrics."))


@pytest.mark.slow
@each_page([ROOT / "docs/api.md"])
def test_the_examples_in_the_docstrings_hold(page, desk):
    sets.add_sample(desk / "set", "a")
    write_lines(desk / "answers.jsonl", [sets.recorded("a")])
    reasonav.push("demo/release", "me/bench")
    assert not failed_examples(PUBLIC)


@pytest.mark.slow
def test_the_steps_for_a_new_sub_track_give_a_sample_that_scores(demo, tmp_path):
    page = ROOT / "docs/extending.md"
    for name in ("reasonav", "schemas", "tools"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "ReasonAVEditBench.py", tmp_path)
    tracks = tmp_path / "reasonav/editbench/tracks"
    (tracks / "large.py").write_text(blocks(page)[0][1])
    line = re.search(r"Track\(.*", page.read_text("utf-8"))[0]
    listed = (tracks / "__init__.py").read_text()
    (tracks / "__init__.py").write_text(
        listed.replace("_TRACKS = (", f"from . import large\n_TRACKS = ({line}")
    )
    row = json.loads((demo / "corpus/corpus.jsonl").read_text().splitlines()[6])
    shutil.copytree(demo / "corpus" / row["id"], tmp_path / row["id"])
    write_lines(tmp_path / "corpus.jsonl", [row | {"sub_track": "W4_large_target"}])
    code = """import reasonav
reasonav.build("corpus.jsonl", "bench", workers=0)
reasonav.shard("bench", "release")
assert reasonav.validate("release", deep=True, workers=0) == []
reasonav.baseline("release", "oracle", "oracle", workers=0)
by = reasonav.score("release", "oracle", "results", models=None, workers=0).summary.breakdowns
assert by["sub_track"]["W4_large_target"]["edit_score"].mean > 0.9"""
    for arguments in (["-m", "tools.sync_schemas"], ["-c", code]):
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
