"""The walkthrough from a CSV to a PDF page, on four editors' outputs in `../shared/edits/jav`.

    python -m benchmarks.paper FOLDER

It needs the extra `models`, and pdflatex with booktabs.
"""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path

from benchmarks.harness import run, tool
from benchmarks.rated import EDITS, MODELS, read_rows
from reasonav.core.tables import csv_text

METHODS = {
    "AVED": "aved",
    "AVI-Edit": "avi-edit",
    "Kiwi-Edit": "kiwi-edit-hunyuanvideo-foley",
    "JAVEdit": "javedit",
}


def main() -> None:
    rows = [
        (row["source_id"], EDITS / row["source"], row["instruction"], row["source_id"].split("-")[1])
        for row in read_rows()
        if row["method"] == "JAVEdit"
    ]
    Path("test.csv").write_text(csv_text(("id", "source", "instruction", "category"), rows), encoding="utf-8")
    for method, suffix in METHODS.items():
        options = (
            "--pattern",
            f"{{id}}-{suffix}.mp4",
            "--metrics",
            "psnr,text_frame,frechet_sound",
            "--models",
            MODELS,
        )
        run(tool("reasonav", "score", "test.csv", EDITS / "jav", "-o", method, "--method", method, *options))
    columns = "content_match,scene_kept,lip_sync,psnr,text_frame,frechet_sound"
    run(tool("reasonav", "compare", *METHODS, "-o", "paper", "--columns", columns))
    subprocess.run(["pdflatex", "-interaction=batchmode", "page.tex"], cwd="paper", check=True)
    print(Path("paper/leaderboard.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with chdir(sys.argv[1]):
        main()
