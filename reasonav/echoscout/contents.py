"""A root as the contents of a release."""

from collections import defaultdict
from pathlib import Path

from reasonav.core.schemas import load_schema, plain, read_record, schema_path, to_json
from reasonav.core.templates import fill
from reasonav.echoscout.building.report import RootReport
from reasonav.echoscout.episodes import MARKER, SPLITS, TASKS, episodes_path, read_episodes
from reasonav.media.tags import without_tags
from reasonav.release.contents import Columns, Contents, Member, Table, TableRow

NAME = "echoscout"
_SCHEMAS = (
    "echoscout_episode",
    "echoscout_root",
    "echoscout_responses",
    "manifest_archives",
    "manifest_file",
)
_FILE = {"type": "object", "properties": {"path": {"type": "string"}, "scene": {"type": "string"}}}


def root_contents(root: Path) -> Contents:
    """Dozens of episodes share each file, so the media have configs of their own, with a row to a file."""
    episodes = read_episodes(root, "all")
    columns = dict.fromkeys(TASKS, Columns(load_schema("echoscout_episode"))) | {
        "panoramas": Columns(_FILE, {"image": "image"}),
        "audios": Columns(_FILE, {"audio": "audio"}),
    }
    rows: dict[tuple[str, str], dict[str, TableRow]] = defaultdict(dict)
    for episode in episodes:
        rows[episode.task, episode.split][episode.id] = TableRow(episode.id, plain(episode))
        for name, path in zip(("panoramas", "audios"), episode.media, strict=False):
            media = dict.fromkeys(columns[name].media, path)
            rows[name, episode.split][path] = TableRow(path, {"path": path, "scene": episode.scene}, media)
    tables = [
        Table(name, columns[name], list(rows[name, split].values()), split)
        for name in columns
        for split in SPLITS
        if rows[name, split]
    ]
    counts = {table.name: [len(rows[table.name, split]) for split in SPLITS] for table in tables}
    paths = {path for e in episodes for path in (episodes_path(e.split, e.task), *e.files)}
    report = read_record(root / MARKER, "echoscout_root", RootReport)
    return Contents(
        kind=NAME,
        root=root,
        members=[Member(path) for path in sorted(paths)],
        loose={MARKER: to_json(report.public, indent=2)}
        | {f"schemas/{schema_path(n).name}": schema_path(n) for n in _SCHEMAS},
        tables=tables,
        configs={name: [name] for name in counts},
        card=fill("card.md", __package__, counts=counts, report=report),
        card_data={"pretty_name": "EchoScout", "tags": ["audio", "image", "benchmark"]},
        public=lambda path: without_tags(root / path) if path.startswith("panoramas/") else None,
    )
