"""The dataset card, whose header tells `load_dataset` the configs, their files and their features."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from reasonav.release.contents import Contents
from reasonav.release.features import card_features
from reasonav.release.manifest import Entry


def card(contents: Contents, parquet: Mapping[tuple[str, str], Sequence[Entry]]) -> str:
    """`parquet` has the files of each table, by its name and split."""
    configs: list[dict[str, Any]] = []
    infos = []
    for name, table_names in contents.configs.items():
        tables = [table for table in contents.tables if table.name in table_names]
        files: dict[str, list[str]] = defaultdict(list)
        for table in tables:
            files[table.split] += [entry.path for entry in parquet[table.name, table.split]]
        data_files = [{"split": split, "path": paths} for split, paths in files.items()]
        configs.append(
            {"config_name": name, **({} if configs else {"default": True}), "data_files": data_files}
        )
        infos.append({"config_name": name, "features": card_features(tables[0].columns)})
    license = {"license": contents.license} if contents.license else {}
    header = {**contents.card_data, **license, "configs": configs, "dataset_info": infos}
    stated = f"\nIts makers release this data under the licence `{contents.license}`.\n" if license else ""
    return card_text(header, f"\n{contents.card}{stated}")


def card_text(header: Mapping[str, Any], body: str) -> str:
    text = yaml.safe_dump(
        dict(header), sort_keys=False, default_flow_style=None, width=110, allow_unicode=True
    )
    return f"---\n{text}---\n{body}"
