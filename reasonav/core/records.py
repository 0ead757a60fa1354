"""Knowing a file that we wrote by its name, and checking it against its schema."""

from collections.abc import Iterator
from pathlib import Path

from reasonav.core.errors import Finding, InputError
from reasonav.core.schemas import check
from reasonav.core.text import parse_json, read_text

_SCHEMAS = {
    "origin.json": "origin",
    "instances.json": "instances",
    "logs/*.json": "run_record",
    "build_report.json": "build_report",
    "decisions.json": "decisions",
    "review.json": "decisions",
    "annotate_report.json": "annotate_report",
    "*.leakage.json": "leakage_report",
    "archives.json": "manifest_archives",
    "files.jsonl": "manifest_file",
    "summary.json": "results_summary",
    "leaderboard.json": "leaderboard",
    "judge_answers.jsonl": "compass_answers",
    "traces/*.json": "agent_trace",
    "*.trace.json": "agent_trace",
    "echoscout.json": "echoscout_root",
    "training.json": "echoscout_run",
    "responses.jsonl": "echoscout_responses",
    "episodes/*/*.jsonl": "echoscout_episode",
    "policy/*.jsonl": "echoscout_chat",
    "merged/*.jsonl": "echoscout_index",
    "auxiliary/pairs/*.jsonl": "echoscout_pair",
    "auxiliary/dry/*.jsonl": "echoscout_dry",
}


def schema_of(path: Path) -> str | None:
    if path.name == "samples.jsonl" and path.with_name("summary.json").is_file():  # else it may be a corpus
        return "results_sample"
    return next((schema for name, schema in _SCHEMAS.items() if path.absolute().match(name)), None)


def unreadable(file: object, error: InputError) -> Finding:
    return Finding(str(file), "unreadable", str(error).removeprefix(f"{file}: "))


def check_records(path: Path, schema: str) -> Iterator[Finding]:
    """The findings of a JSON document, or of each line of a `.jsonl`."""
    text = read_text(path)
    lines = {f"{path}:{number}": line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    for place, part in (lines if path.suffix == ".jsonl" else {str(path): text}).items():
        try:
            yield from check(parse_json(part, place), schema, place)
        except InputError as error:
            yield unreadable(place, error)
