"""For MkDocs: the README is the first page, and the files that pages link to outside `docs/` come along."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    readme = (ROOT / "README.md").read_text("utf-8")
    files.append(File.generated(config, "index.md", content=readme.replace("](docs/", "](")))
    changes = (ROOT / "CHANGELOG.md").read_text("utf-8")
    files.append(File.generated(config, "CHANGELOG.md", content=changes.replace("](docs/", "](")))
    manual = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*.md"))
    outside = re.findall(r"\]\(\.\./(\w+/[^)#]+)", manual) + re.findall(r"\]\((examples/[^)#]+)", readme)
    for path in sorted(set(outside)):
        files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace("](../README.md", "](index.md").replace("](../", "](")
