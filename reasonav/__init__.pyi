from . import agent, compass, echoscout, metrics
from .core.errors import InputError, ReasonAVError
from .editbench.annotating.annotate import annotate
from .editbench.bench.shortcuts import shortcuts
from .editbench.building.build import build
from .editbench.building.rederive import rederive
from .editbench.importing.importer import import_published
from .editbench.leakage.leakage import leakage
from .editbench.mixing.mix import mix
from .editbench.publishing.rows import collate_rows, decode_row
from .editbench.reviewing.server import review
from .editbench.running.run import run
from .editbench.scoring.baselines import baseline
from .editbench.scoring.score import score
from .folders import pull, shard, validate, verify
from .release.diff import diff
from .release.extract import extract
from .release.hub.push import push
from .report.agreement import agreement
from .report.compare import compare
from .report.previews import save_previews
from .report.view import view
from .scoring.asking import goals
from .scoring.single import score_edit
from .tour import demo

__version__: str

__all__ = [
    "InputError",
    "ReasonAVError",
    "agent",
    "agreement",
    "annotate",
    "baseline",
    "build",
    "collate_rows",
    "compare",
    "compass",
    "decode_row",
    "demo",
    "diff",
    "echoscout",
    "extract",
    "goals",
    "import_published",
    "leakage",
    "metrics",
    "mix",
    "pull",
    "push",
    "rederive",
    "review",
    "run",
    "save_previews",
    "score",
    "score_edit",
    "shard",
    "shortcuts",
    "validate",
    "verify",
    "view",
]
