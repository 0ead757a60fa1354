"""What `push` makes public, and what it keeps of the owner's."""

import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard, snapshot_download
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.core.text import read_json
from reasonav.release.hub.card import merged

REPO = "me/bench"
GATING = "license: mit\nextra_gated_prompt: Für Forschung.\n"


def card_on(hub):
    return (hub.blobs / hub.files(REPO)["README.md"].sha256).read_text("utf-8")


def edit_card(hub):
    text = card_on(hub).replace("---\n", f"---\n{GATING}", 1).replace("# Small\n", "# Small\n\nOur paper.\n")
    hub.commit(REPO, {"README.md": hub.store(f"{text}\n## Citation\n\nCite us.\n".encode())})


@pytest.mark.parametrize(("flags", "private"), [((), True), (("--public",), False)])
def test_a_new_repository_is_private_unless_asked_and_push_says_which(hub, small, cli, flags, private):
    release, said = small("one", ["a1"]), "private" if private else "public"
    assert f"would be {said}" in cli("push", release, REPO, "--dry-run", *flags)[1] and not hub.repos
    assert f"is {said}" in cli("push", release, REPO, *flags)[1] and hub.repos[REPO].private == private
    assert reasonav.push(small("two", ["a2"]), REPO).private == private == hub.repos[REPO].private


@pytest.mark.parametrize("kept_card", [True, False], ids=["now", "pushed by 0.2"])
def test_what_the_owner_added_to_the_card_outlives_every_push(hub, small, tmp_path, kept_card):
    first = small("one", ["a1"])
    reasonav.push(first, REPO, tag="v1")
    if not kept_card:
        hub.commit(REPO, {"metadata/card.md": None})
    edit_card(hub)
    assert not reasonav.push(first, REPO, tag="v1").uploaded
    for name in ("a2", "a3"):
        release = small(name, [name])
        reasonav.push(release, REPO, tag=name)
        card = DatasetCard(card_on(hub))
        assert (card.data["license"], card.data["extra_gated_prompt"]) == ("mit", "Für Forschung.")
        assert " ".join(card.text.split()) == "# Small Our paper. A few sounds. ## Citation Cite us."
        assert load_dataset(REPO, "all", split="test")["id"] == [name] and reasonav.verify(REPO) == []
        assert (
            not reasonav.push(release, REPO).uploaded and not reasonav.push(release, REPO, tag=name).uploaded
        )
    assert reasonav.verify(snapshot_download(REPO, repo_type="dataset", local_dir=tmp_path / "copy")) == []


def test_a_card_written_before_the_first_push_stays_and_other_files_are_not_replaced(hub, small):
    release = small("one", ["a1"])
    hub.create(REPO)
    hub.commit(
        REPO, {"README.md": hub.store(f"---\n{GATING}---\nOurs.\n".encode()), "index.txt": hub.store(b"mine")}
    )
    with pytest.raises(reasonav.InputError, match=r"no release put there[\s\S]*index.txt"):
        reasonav.push(release, REPO)
    hub.commit(REPO, {"index.txt": None})
    reasonav.push(release, REPO)
    assert all(text in card_on(hub) for text in ("license: mit", "Ours.", "A few sounds.", "configs:"))


def test_a_stated_licence_is_on_the_card_and_a_new_one_wins(demo, tmp_path, cli):
    assert cli("shard", demo / "bench", "-o", tmp_path / "r", "--license", "CC-BY-4.0")[0] == 0
    new = (tmp_path / "r/README.md").read_text("utf-8")
    assert (
        DatasetCard(new).data["license"] == read_json(tmp_path / "r/croissant.json")["license"] == "cc-by-4.0"
    )
    old = (demo / "release/README.md").read_text("utf-8")
    assert "license" not in DatasetCard(old).data.to_dict()
    assert merged(new, old.replace("---\n", "---\nlicense: mit\n", 1), old) == new
    assert DatasetCard(merged(old, new, new)).data["license"] == "cc-by-4.0"
    with pytest.raises(reasonav.InputError, match=r"mit on the Hub, and cc-by-4\.0"):
        merged(new, new.replace("license: cc-by-4.0", "license: mit"), new)
    item = "- Faces may not be used for identification.\n"
    assert item in merged(new, old + item, None)
    assert "cc-by-4.0" in cli("shard", demo / "bench", "-o", tmp_path / "r", "--license", "CC BY 4.0")[2]


@given(st.lists(st.tuples(st.sampled_from(["same", "changed", "gone", "new"]), st.booleans())))
def test_a_merged_card_has_the_new_lines_and_the_owners_in_their_order(plan):
    generated = [f"line {n}" for n, (fate, _) in enumerate(plan) if fate != "new"]
    new = [
        f"line {n}{'' if fate == 'same' else ' again'}" for n, (fate, _) in enumerate(plan) if fate != "gone"
    ]
    owners = [f"mine {n}" for n, (_, adds) in enumerate(plan) if adds]
    present = sorted([*generated, *owners], key=lambda line: int(line.split()[1]))
    lines = merged(
        *(f"---\na: 1\n---\n{chr(10).join(text)}" for text in (new, present, generated))
    ).splitlines()[3:]
    assert [line for line in lines if line.startswith("line")] == new
    assert [line for line in lines if line.startswith("mine")] == owners
