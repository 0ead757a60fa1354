"""What must not be in two splits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from reasonav.echoscout.episodes import Episode


def leaks(*roots: tuple[Sequence[Episode], Mapping[str, str]]) -> list[str]:
    """Each scene, panorama and sound in two splits. A root is its episodes and its panoramas' SHA-256s."""
    splits, names = defaultdict(set), defaultdict(set)
    for episodes, sha256 in roots:
        for episode in episodes:
            held = {
                ("scene", episode.scene): episode.scene,
                ("panorama", sha256.get(episode.panorama, episode.panorama)): episode.panorama,
                **{("sound", event.sound): event.sound for event in episode.events},
                **{("source of sounds", event.source_id): event.source_id for event in episode.events},
            }
            for key, name in held.items():
                splits[key].add(episode.split)
                names[key].add(name)
    return sorted(
        f"the {key[0]} {' = '.join(sorted(names[key]))} is in {' and '.join(sorted(found))}"
        for key, found in splits.items()
        if len(found) > 1
    )
