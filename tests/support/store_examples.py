"""Write `tests/stored/VERSION.tar.xz`: one tiny, synthetic example of everything that users store.

Run it once for a release that changes a format; it needs the extra `models`. An archive is never replaced.
"""

import json
import shutil
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import save_file

import reasonav
from reasonav import agent, compass, echoscout
from reasonav.core.files import STATE, write_file
from reasonav.core.runner import Runner
from reasonav.core.schemas import to_json
from reasonav.echoscout.synthetic.tour import draw_sources
from reasonav.editbench.demo.corpus import draw_corpus
from reasonav.editbench.evidence.identities import Followed, Identities, encode_mask
from reasonav.editbench.tracks import TRACKS
from reasonav.media.video import decoded, luma
from tests.support.compass import add_sample, recorded
from tests.support.mixing import mixing_inputs
from tests.support.paths import ROOT, write_lines


def _editbench(scratch: Path) -> None:
    with Runner() as runner:
        table = draw_corpus(scratch / "corpus", runner, (128, 64))
    (row,) = (row for row in map(json.loads, table.read_text().splitlines()) if row["id"] == "synthetic_T1")
    shutil.copytree(table.parent / row["id"], f"corpus/{row['id']}")
    masks = tuple(encode_mask(luma(frame) > 127) for frame in decoded(table.parent / row["mask"]))
    known = Identities(width=128, height=64, instances=(Followed(row["label"], 0.9, masks),))
    write_file(Path("corpus/instances.json"), to_json(known))
    corpus = write_lines(Path("corpus/corpus.jsonl"), [row | {"instances": "instances.json"}])
    write_file(Path("recipe.toml"), "format_version = 1\nseed = 3\n\n[thresholds]\nsmall_area = 0.03\n")
    decision = {"id": row["id"], "action": "correct", "instruction": "Say it in other words."}
    write_lines(Path("decisions.json"), [{"format_version": 1, "decisions": [decision]}])
    reasonav.build(corpus, "bench", recipe="recipe.toml", decisions="decisions.json")
    reasonav.shard("bench", "release")
    reasonav.shard("corpus", "plain", plain=True)
    for method in ("oracle", "copy"):
        reasonav.baseline("bench", method, f"predictions/{method}")
        reasonav.score("bench", f"predictions/{method}", f"results/{method}", models=None)
    reasonav.run("bench", "predictions/run", command="cp {video} {output}")
    reasonav.compare(["results/oracle", "results/copy"], "leaderboard")
    reasonav.leakage("bench", corpus, "clean.jsonl", content=False)
    mixing_inputs(table.parent, scratch)
    reasonav.mix(scratch / "corpus.jsonl", scratch / "mixed", voices=scratch / "voices")
    write_file(
        scratch / "recipe.toml", "[quota]\n" + "".join(f"{name} = {int('H1' in name)}\n" for name in TRACKS)
    )
    reasonav.build(scratch / "mixed", "mixed", recipe=scratch / "recipe.toml")
    reasonav.shard("mixed", "mixed-release")
    (scratch / "clips").mkdir()
    shutil.copy(corpus.parent / row["video"], scratch / "clips")
    reasonav.annotate(scratch / "clips", "annotated", stride=25)


def _compass_and_agent() -> None:
    root = add_sample(Path("compass/set"), "one")
    answers = write_lines(Path("compass/answers.jsonl"), [recorded("one", noes=["Q3"])])
    reasonav.shard(root, "compass/release")
    compass.score(root, "compass/results", answers=answers, metrics="none")
    write_file(
        Path("agent/tools.toml"),
        'format_version = 1\n\n[tools.video]\ncommand = ["cp", "{video}", "{output}"]\n',
    )
    agent.edit(root / "videos/one.mp4", "Make it black and white.", "agent/edited.mp4")


def _echoscout(scratch: Path) -> None:
    """The policy has trained for one step, on a root too large to keep. Rounded, its weights pack small."""
    draw_sources(scratch / "three", 3)
    draw_sources(scratch / "one", 1, takes=1)
    for name, root in (("three", scratch / "root"), ("one", Path("echoscout/root"))):
        sources = scratch / name
        echoscout.build(sources / "objects.jsonl", root, sounds=sources / "sounds", recordings=1)
    shutil.copy(scratch / "one/objects.jsonl", "echoscout")
    reasonav.shard("echoscout/root", "echoscout/release")
    echoscout.evaluate("echoscout/root", "echoscout/results", policy="listener", split="train")
    echoscout.prepare_merge(["echoscout/root"], "echoscout/prepared")
    echoscout.prepare_policy("echoscout/root", "echoscout/prepared", tasks=["sound_duration"])
    echoscout.prepare_auxiliary("echoscout/root", "echoscout/prepared", tasks=["sound_duration"])
    config = Path("echoscout/training.toml")
    stage = '[[stages]]\nname = "sft"\nsteps = 1\nlearning_rate = 1e-3\n'
    write_file(config, f"format_version = 1\nvalidation_examples = 2\n\n{stage}")
    echoscout.train_policy(scratch / "root", "echoscout/run", config=config)
    Path("echoscout/run/checkpoint.pt").unlink()
    with safe_open(policy := "echoscout/run/policy.safetensors", "numpy") as file:
        rounded, header = {name: file.get_tensor(name).round(1) for name in file.keys()}, file.metadata()  # noqa: SIM118
    save_file(rounded, policy, header)


def _member(info: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Caches are no stored format, and a picture that is only training data is not read again."""
    is_view = "/prepared/" in info.name and info.name.endswith((".jpg", ".wav"))
    info.mtime = info.uid = info.gid = 0
    info.uname = info.gname = ""
    return None if STATE in info.name or is_view else info


if __name__ == "__main__":
    archive = ROOT / f"tests/stored/{reasonav.__version__}.tar.xz"
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as scratch, chdir(kept):
        _editbench(Path(scratch))
        _compass_and_agent()
        _echoscout(Path(scratch))
        with tarfile.open(archive, "x:xz", preset=9) as tar:
            tar.add(".", filter=_member)
