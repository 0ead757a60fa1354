"""Upstream's YAML configuration, of which only the two main switches mean anything here."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.text import MAX_SETTINGS_BYTES, read_text

JUDGE = "gemini:gemini-3.1-pro-preview"
_USUAL = {"objective": True, "llm": False}


@dataclass(frozen=True)
class Modules:
    objective: bool
    llm: bool


def read_modules(path: Path) -> Modules:
    try:
        document = yaml.safe_load(read_text(path, limit=MAX_SETTINGS_BYTES)) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    modules = document.get("modules", {}) if isinstance(document, dict) else None
    if isinstance(modules, dict):
        switches = [typed(modules.get(name, usual), {"type": "boolean"}) for name, usual in _USUAL.items()]
        if all(switch in (True, False) for switch in switches):
            return Modules(*map(bool, switches))
    raise InputError(f"{path}: write it as `modules: {{objective: true, llm: true}}`")
