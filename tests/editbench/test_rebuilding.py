"""A rebuild loses no sample and moves none, whatever is added, edited, rejected or withdrawn."""

import json
import random
import shutil

import pytest

import reasonav
from reasonav.core.files import write_file
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.tracks import TRACKS
from tests.support.paths import demo_rows, tree, write_lines


class Project:
    """A corpus whose rows are free to take any sub-track, and its bench. Each sub-track has one place."""

    def __init__(self, demo, folder, *codes):
        self.folder, self.bench, self.spare = folder, folder / "bench", {}
        for code in ("W1", "W2", "C1", "C3", "C5", "H2"):
            row = demo_rows(demo, code)[0]
            home = shutil.copytree(demo / "corpus" / row["id"], folder / code)
            files = {
                name: str(home / cell.rpartition("/")[2])
                for name, cell in row.items()
                if str(demo) in str(cell)
            }
            self.spare[code] = row | files | {"id": code, "sub_track": None}
        self.rows = {code: self.spare.pop(code) for code in codes}
        quotas = "".join(f"{track} = 1\n" for track in TRACKS)
        (folder / "recipe.toml").write_text(f"[quota]\n{quotas}")

    def decisions(self, action, name):
        return write_lines(self.folder / "decided.json", [{"decisions": [{"id": name, "action": action}]}])

    def build(self, **options):
        corpus = write_lines(self.folder / "corpus.jsonl", self.rows.values())
        return reasonav.build(corpus, self.bench, recipe=self.folder / "recipe.toml", workers=0, **options)

    def samples(self):
        """Each sample's files, with their digests."""
        files = tree(self.bench)
        return {
            a.id: {path: sha for path, sha in files.items() if f"/{a.id}." in path or f"/{a.id}/" in path}
            for a in read_annotations(self.bench)
        }


@pytest.fixture
def project(demo, tmp_path):
    made = Project(demo, tmp_path, "W1", "C1", "C3")
    assert made.build().added == ("C1", "C3", "W1")
    return made


@pytest.mark.parametrize("seed", range(2))
def test_only_what_the_user_touched_changes_and_the_build_says_so(project, seed):
    chance, rejected = random.Random(seed), set()
    actions = ["add", "edit", "reject", "withdraw", "drop", "unmount", "rebuild", "add", "reject"]
    for step, action in enumerate(actions[:3] + chance.sample(actions[3:], len(actions) - 3)):
        before, options = project.samples(), {}
        name = chance.choice(sorted({"add": project.spare, "withdraw": rejected}.get(action, before)))
        if action == "add":
            project.rows[name] = project.spare.pop(name)
        elif action == "edit":
            project.rows[name]["license"] = f"edited at step {step}"
        elif action in ("reject", "withdraw"):
            options["decisions"], rejected = project.decisions(action, name), rejected ^ {name}
        elif action == "drop":
            project.spare[name], options["allow_emptying"] = project.rows.pop(name), True
        elif action == "unmount":
            (project.folder / name).rename(project.folder / "away")
        built, after = project.build(**options), project.samples()
        if action == "unmount":
            (project.folder / "away").rename(project.folder / name)

        assert set(built.added) == after.keys() - before.keys() and not rejected & after.keys()
        assert (
            {why.id for why in built.removed}
            == before.keys() - after.keys()
            == ({name} if action in ("reject", "drop") else set())
        )
        assert (
            {*built.changed}
            == {n for n in before.keys() & after.keys() if before[n] != after[n]}
            == ({name} if action == "edit" else set())
        )
        assert [why.id for why in built.kept] == ([name] if action == "unmount" else [])
        assert reasonav.validate(project.bench, workers=0) == []


def test_the_command_says_what_it_did_and_what_stayed(project, cli):
    shutil.rmtree(project.folder / "C3")
    project.rows = {
        "C3": project.rows["C3"],
        "W1": project.rows["W1"] | {"label": "singer"},
        "H2": project.spare["H2"],
    }
    corpus = write_lines(project.folder / "corpus.jsonl", project.rows.values())
    status, out, _ = cli("build", corpus, "-o", project.bench, "--workers", 1, "--strict")
    assert status == 1 and "Added 1, changed 1, removed 1." in out
    for line in ("added:\n  H2", "changed:\n  W1", "removed:\n  C1: its row", "stayed as before:\n  C3: "):
        assert line in out


@pytest.mark.parametrize(
    "damage", ['{"id": "C3", "video": ', '{"id": "C3", "video": "x.mp4", "edit_frac": 7}']
)
def test_a_row_that_cannot_be_read_has_not_been_taken_out(project, damage):
    before, corpus = project.samples(), project.folder / "corpus.jsonl"
    corpus.write_text("\n".join([json.dumps(project.rows["W1"]), json.dumps(project.rows["C1"]), damage]))
    assert [why.id for why in reasonav.build(corpus, project.bench, workers=0).kept] == ["C3"]
    assert project.samples() == before


def test_emptying_most_of_a_bench_needs_a_flag(project):
    before, project.rows = tree(project.bench), {"H2": project.spare["H2"], "C3": project.rows["C3"]}
    with pytest.raises(reasonav.InputError, match=r"2 of its 3 samples .* --allow-emptying"):
        project.build()
    assert tree(project.bench) == before
    assert [why.id for why in project.build(allow_emptying=True).removed] == ["C1", "W1"]


def test_reselect_gives_what_a_new_bench_would_have(project, tmp_path):
    project.rows |= project.spare
    project.build()
    kept, afresh = project.samples(), project.build(reselect=True) and project.samples()
    project.bench = tmp_path / "new"
    project.build()
    assert afresh == project.samples() != kept


def test_another_version_of_the_toolkit_does_not_reword_a_sample(project, monkeypatch):
    before = project.samples()
    monkeypatch.setattr("reasonav.editbench.building.survey.code_digest", lambda *_: "newer")
    monkeypatch.setattr("reasonav.editbench.tracks.english.phrase", lambda *_, **__: "New words.")
    assert project.build().changed == reasonav.rederive(project.bench, workers=0).changed == ()
    assert project.samples() == before and len(project.build(reselect=True).changed) == 3


def test_rederive_keeps_a_rejection_whose_sample_it_cannot_bring_back(project):
    before = project.samples()
    reasonav.rederive(project.bench, decisions=project.decisions("reject", "C3"), workers=0)
    withdrawal = project.decisions("withdraw", "C3")
    shutil.rmtree(project.bench / "rejected")
    (why,) = reasonav.rederive(project.bench, decisions=withdrawal, workers=0).unapplied
    assert "only build can withdraw" in why.reason and project.build().added == ()
    assert project.build(decisions=project.decisions("withdraw", "C3")).added == ("C3",)
    assert project.samples() == before


def test_a_users_file_in_a_samples_place_is_neither_replaced_nor_removed(project):
    (project.bench / "annotations/H2.json").write_text('{"by": "me"}')
    project.rows["H2"] = project.spare["H2"]
    with pytest.raises(reasonav.InputError, match=r"already has annotations/H2\.json"):
        project.build()
    del project.rows["H2"]
    shutil.rmtree(project.bench / ".reasonav")
    project.build()
    assert (project.bench / "annotations/H2.json").read_text() == '{"by": "me"}'


def test_a_users_backup_of_a_sample_is_no_sample(project):
    shutil.copy(project.bench / "annotations/W1.json", project.bench / "annotations/W1.backup.json")
    shutil.copytree(project.bench / "raw/C1", project.bench / "raw/C1_backup")
    shutil.rmtree(project.bench / ".reasonav")
    before = tree(project.bench)
    assert project.build().removed == () and before.items() <= tree(project.bench).items()


@pytest.mark.parametrize("note", ["", '{"format_version": 2, "boxes": []}'])
def test_a_folder_that_only_looks_like_a_bench_is_refused(project, note):
    project.bench = project.folder / "theirs"
    write_file(project.bench / "annotations/note.json", note)
    with pytest.raises(reasonav.InputError, match="already has annotations"):
        project.build()


def test_a_correction_is_not_withdrawn_from_a_sample_that_cannot_be_built(project):
    reasonav.rederive(project.bench, id="C3", instruction="Make it meow.", workers=0)
    shutil.rmtree(project.folder / "C3")
    (why,) = project.build(decisions=project.decisions("withdraw", "C3")).unapplied
    assert "apply it with rederive" in why.reason and "meow" in (project.bench / "decisions.json").read_text()


def test_a_lowered_quota_removes_nothing_and_freezes_nothing(project):
    (project.folder / "recipe.toml").write_text("[quota]\n" + "".join(f"{track} = 0\n" for track in TRACKS))
    project.rows["W1"]["license"] = "CC0"
    built = project.build()
    assert (built.samples, built.changed, built.kept) == (3, ("W1",), ()) and "--reselect" in built.notes[0]
    with pytest.raises(reasonav.InputError, match="--allow-emptying"):
        project.build(reselect=True)
