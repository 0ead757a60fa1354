import random
import time

import pytest

from reasonav.release.contents import Columns, Contents, Member, Table, TableRow
from reasonav.release.writer import write_release
from tests.support.hub import loopback_hub

_COLUMNS = Columns({"type": "object", "properties": {"id": {"type": "string"}}}, {"audio": "audio"})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback Hub. Nobody waits before a retry; `hub.waits` has what they would have."""
    with loopback_hub(tmp_path / "hub") as served:
        served.waits = []
        monkeypatch.setattr(time, "sleep", served.waits.append)
        yield served


@pytest.fixture
def small(tmp_path):
    """`small(name, ids)` writes a tiny release of an unknown kind. Sample `a1` is in the group `a`."""

    def write(name, ids, size=3000):
        root = tmp_path / f"{name}-files"
        (root / "sounds").mkdir(parents=True)
        for sample in ids:
            (root / f"sounds/{sample}.wav").write_bytes(random.Random(sample).randbytes(size))
        contents = Contents(
            kind="small",
            root=root,
            members=[Member(f"sounds/{sample}.wav", sample, sample[0]) for sample in ids],
            loose={"index.txt": " ".join(ids).encode()},
            tables=[
                Table("rows", _COLUMNS, [TableRow(i, {"id": i}, {"audio": f"sounds/{i}.wav"}) for i in ids])
            ],
            configs={"all": ["rows"]},
            card="# Small\n\nA few sounds.\n",
        )
        write_release(contents, tmp_path / name)
        return tmp_path / name

    return write
