"""The commands agree with each other, and with the functions behind them."""

import inspect
import json
from collections import defaultdict
from importlib import import_module

import pytest

import reasonav
from tests.support.commands import COMMANDS, options
from tests.support.hub import loopback_hub

BENCHMARKS = ("compass", "agent", "echoscout")
FUNCTIONS = {"import": "import_published", "eval": "evaluate", "train": "train_policy"}


def function_of(name):
    words = name.split()
    module = import_module(f"reasonav.{words.pop(0)}") if words[0] in BENCHMARKS else reasonav
    verb = "_".join(words).replace("-", "_")
    return getattr(module, FUNCTIONS.get(verb, verb))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_explains_itself_and_has_its_functions_defaults(name):
    command, signature = COMMANDS[name], inspect.signature(function_of(name)).parameters
    assert [p.name for p in command.params if not (p.help or p.hidden)] == []
    assert not command.get_short_help_str(limit=66).endswith("...")
    flags = {flag for option in options(command) for flag in option.opts}
    assert "--json" in flags and ("-o" in flags) == ("--output" in flags)
    for shared in ("workers", "engine", "seed", "judge", "max_calls", "concurrency", "method"):
        if shared in signature and signature[shared].kind is inspect.Parameter.KEYWORD_ONLY:
            assert f"--{shared.replace('_', '-')}" in flags or name == "echoscout demo"
    for option in options(command):
        if option.name in signature and not option.required:
            assert (option.default or None) == (signature[option.name].default or None), option.name


def test_a_flag_takes_the_same_kind_of_value_everywhere():
    kinds = defaultdict(set)
    for command in COMMANDS.values():
        for option in options(command):
            if "-o" not in option.opts and not option.hidden:
                kinds[option.opts[0]].add((option.metavar, option.multiple))
    # `rederive` corrects one sample, so its `--id` alone cannot be repeated.
    assert {flag: found for flag, found in kinds.items() if len(found) > 1} == {
        "--id": {("ID", False), ("ID", True)}
    }


@pytest.mark.parametrize(
    "line",
    [
        "annotate absent -o out",
        "build absent.csv -o out",
        "rederive absent",
        "import absent -o out",
        "review absent",
        "validate absent",
        "leakage absent",
        "shard absent -o out",
        "verify absent",
        "extract absent -o out",
        "diff absent absent",
        "push absent me/bench",
        "pull absent -o out",
        "score absent . -o out",
        "baseline absent copy -o out",
        "compare absent -o out",
        "compass score absent -o out",
        "compass agree absent absent",
        "agent edit absent.mp4 Mute -o out.mp4",
        "agent run absent -o out",
        "echoscout build absent.csv -o out",
        "echoscout import-hstar absent -o out",
        "echoscout score absent responses.jsonl -o out",
        "echoscout eval absent --policy random -o out",
        "echoscout prepare merge absent -o out",
        "echoscout prepare policy absent -o out",
        "echoscout prepare auxiliary absent -o out",
    ],
)
def test_an_absent_input_is_named_with_status_2_and_nothing_is_written(line, cli, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    with loopback_hub(tmp_path / "hub"):
        status, out, error = cli(*line.split())
    assert (status, out) == (2, "") and error.startswith("error: ") and error.count("\n") == 1
    assert "absent" in error
    assert list((tmp_path / "here").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("import", ".", "-o", "out", "--map", "id"), "--map id: write it as FIELD=COLUMN"),
        (("import", ".", "-o", "out", "--map", "id=a", "--map", "id=b"), "id is already given as a"),
        (("agent", "edit", "a.mp4", "Mute", "--plan-only", "--stem", "=a.wav"), "write it as NAME=FILE"),
        (("pull", "me/bench@v1", "-o", "out", "--revision", "v2"), "give one"),
        (("compass", "score", "-o", "out"), "give ROOT"),
    ],
)
def test_contradictory_or_malformed_options_are_refused(arguments, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with loopback_hub(tmp_path / "hub"):
        status, _, error = cli(*arguments)
    assert status == 2 and message in error


def test_validate_takes_the_folder_that_holds_a_corpus(cli, tmp_path):
    (tmp_path / "corpus.jsonl").write_text('{"id": "a", "video": "gone.mp4"}\n')
    status, out, _ = cli("validate", tmp_path, "--json")
    assert status == 1 and "gone.mp4" in json.loads(out)["findings"][0]["message"]
