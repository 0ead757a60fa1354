import json
import subprocess
import sys
import venv
from pathlib import Path

from reasonav.core.files import walk
from reasonav.core.hashing import sha256_file
from reasonav.editbench.bench.indexes import index_texts

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def tree(folder):
    """The SHA-256 of every file in the folder."""
    return {path: sha256_file(folder / path) for path in walk(folder)}


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def environment(folder, *packages):
    """The `bin` of a new virtual environment that has only these packages."""
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *packages], check=True)
    return folder / "bin"


def demo_rows(demo, *codes):
    """Rows of the demo's corpus, such as "W1", with absolute paths."""
    folder = demo / "corpus"
    rows = {row["id"]: row for row in map(json.loads, (folder / "corpus.jsonl").read_text().splitlines())}
    files = ("video", "mask", "target_audio", "residual_audio", "ref_image")
    return [
        {
            name: str(folder / cell) if name in files else cell
            for name, cell in rows[f"synthetic_{code}"].items()
        }
        for code in codes
    ]


def write_indexes(bench, annotations):
    for name, text in index_texts(annotations).items():
        (bench / name).write_bytes(text.encode())


def released(folder):
    """`tree` of a bench, without what a release leaves out or reduces to counts."""
    apart = (".", "review.html", "build_report.json")
    return {path: sha for path, sha in tree(folder).items() if not path.startswith(apart)}
