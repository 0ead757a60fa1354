"""Knowing the schema of a file that we wrote by its name."""

from pathlib import Path

from reasonav.core.errors import Finding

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


def unreadable(file: object, error: Exception) -> Finding:
    return Finding(str(file), "unreadable", str(error).removeprefix(f"{file}: "))
