"""The scorer's constants, which `constants.toml` holds and explains."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

from reasonav.core.hashing import digest

_FILE = tomllib.loads(Path(__file__).with_name("constants.toml").read_text(encoding="utf-8"))
SECTIONS = {
    section: SimpleNamespace(**{name: entry["value"] for name, entry in entries.items()})
    for section, entries in _FILE.items()
    if section != "format_version"
}
ORIGINS = {(section, name): _FILE[section][name]["from"] for section in SECTIONS for name in _FILE[section]}
EDIT = SECTIONS["edit"]
ALIGNMENT = SECTIONS["alignment"]
PICTURE = SECTIONS["picture"]
STEADINESS = SECTIONS["steadiness"]
SOUND = SECTIONS["sound"]
REMOVAL = SECTIONS["removal"]
LEFTOVERS = SECTIONS["leftovers"]
CONTENT = SECTIONS["content"]
SPEECH = SECTIONS["speech"]
VOICE = SECTIONS["voice"]
LIPS = SECTIONS["lips"]


def constants_digest() -> str:
    return digest(_FILE["format_version"], {name: vars(section) for name, section in SECTIONS.items()})[:16]
