"""The reference methods' scores on the real corpus: the table of `docs/scoring.md`.

It needs ffmpeg and the extra `tts`.

python -m benchmarks.reference_scores [MODELS]
"""

import sys
import tempfile
from pathlib import Path

import reasonav
from benchmarks.harness import SHARED, ffmpeg, on_all_cores
from benchmarks.rated import MODELS
from reasonav.editbench.scoring.baselines import METHODS
from reasonav.editbench.scoring.cheats import CHEATS
from reasonav.editbench.scoring.filters import FILTERS
from reasonav.report.intervals import Estimate, estimate
from reasonav.report.results import SampleResult

_SMALLER = "-vf scale=iw/2:ih/2,fps=30 -preset veryfast -crf 28 -ar 44100 -ac 2 -b:a 48k"
# A method's clips, saved again with these options.
SAVED = {
    "oracle, re-encoded": ("oracle", _SMALLER),
    "oracle, 10 levels brighter": ("oracle", "-vf lutyuv=y=val+10 -preset ultrafast -crf 12 -c:a copy"),
    "oracle, 7.5 dB louder": ("oracle", "-c:v copy -af volume=7.5dB -c:a pcm_f32le"),
    "copy, re-encoded": ("copy", _SMALLER),
}
# The others differ from the oracle only in locality, for which no model is needed.
WITH_MODELS = (
    "oracle",
    "copy",
    "wreck",
    "paint",
    "blind",
    "caption",
    "pasted",
    "old-lips",
    "wrong-sound",
    "wrong-way",
)
# A cheat is scored on the sub-tracks of its kind.
_SEEN = ("W1", "W2", "W3", "C4")
TRACKS = {"caption": _SEEN, "flicker": _SEEN, "frozen": _SEEN, "pasted": ("R1", "R3", "L2", "L3")}
TRACKS |= {"old-lips": ("T1", "T2", "C1", "C2"), "wrong-sound": ("C3",), "wrong-way": ("H1", "H2")}
COLUMNS = (
    "edit_response",
    "preservation",
    "edit_where",
    "edit_which",
    "edit_when",
    "steadiness",
    "reasoning_score",
)


def _mean(samples: list[SampleResult], metric: str) -> Estimate:
    return estimate([sample.metrics.get(metric) for sample in samples], [sample.source for sample in samples])


def _with_interval(found: Estimate) -> str:
    bounds = "" if found.low is None else f" [{found.low:.2f}, {found.high:.2f}]"
    return f"{found.mean:.2f}{bounds}" if found.n else ""


def _row(name: str, samples: list[SampleResult]) -> str:
    located = [s for s in samples if not any("only content can tell" in note for note in s.notes)]
    ranking = (_mean(samples, "intent_score"), _mean(samples, "edit_score"), _mean(located, "edit_score"))
    cells = list(map(_with_interval, ranking))
    cells += [f"{found.mean:.2f}" if (found := _mean(samples, metric)).n else "" for metric in COLUMNS]
    return f"| {name} | {' | '.join(cells)} |"


def main(work: Path, models: str = MODELS) -> None:
    reasonav.build(SHARED / "corpus/corpus.jsonl", bench := work / "bench")
    titles = ["`intent_score`", "`edit_score`", "with a truth", *(f"`{name}`" for name in COLUMNS)]
    print(f"| method | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for name in (*METHODS, *CHEATS, *SAVED, *(f"blind-{family}" for family in FILTERS)):
        if name in SAVED:
            method, options = SAVED[name]
            (work / name).mkdir()
            on_all_cores(
                ffmpeg("-i", clip, *options.split(), work / name / f"{clip.stem}.mov")
                for clip in work.glob(f"{method}/videos/*")
            )
        else:
            reasonav.baseline(bench, name, work / name)
        chosen = models if name in WITH_MODELS else None
        results = reasonav.score(
            bench,
            work / name,
            work / "results" / name,
            models=chosen,
            sub_tracks=TRACKS.get(name, ()),
            clips=False,
        )
        print(_row(name, list(results.samples)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
