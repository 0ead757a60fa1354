"""What a benchmark hands over to be written as a release."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reasonav.core.errors import Finding
from reasonav.core.hashing import digest


@dataclass(frozen=True)
class Member:
    """A file for the tar of its top folder. A `group`'s members lie together, as do a `sample`'s."""

    path: str
    sample: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Columns:
    """A table's columns: the fields of a JSON Schema, then embedded media."""

    schema: Mapping[str, Any]
    media: Mapping[str, Literal["video", "audio", "image"]] = field(default_factory=dict)


@dataclass(frozen=True)
class TableRow:
    """A row's fields, and the path of each of its media by column."""

    id: str
    fields: Mapping[str, Any]
    media: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """One split's rows, stored under `data/{name}/`."""

    name: str
    columns: Columns
    records: Sequence[TableRow]
    split: str = "test"


@dataclass(frozen=True, kw_only=True)
class Contents:
    """Paths are relative to `root`."""

    kind: str
    root: Path
    members: Sequence[Member]
    loose: Mapping[str, Path | bytes] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    configs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tables that each config of `load_dataset` reads. The first is the default."""
    card: str = ""
    """The card's Markdown. `card_data` joins the configs and features in its header."""
    card_data: Mapping[str, Any] = field(default_factory=dict)
    digest: Callable[[Mapping[str, str]], str] = digest
    """The data's digest, given each member's SHA-256."""
    large: Sequence[str] | None = None
    """The folders that are split when no shard size is given; by default, all."""
    public: Callable[[str], bytes | None] = lambda path: None
    """What to pack in place of a member that holds something private."""
    license: str | None = None
    """The data's, as the Hub names it."""
    left_out: Sequence[Finding] = ()
    """What lies in `root` and is not packed, with the reason."""
