"""The nouns and phrases of instructions. The word lists are in `lexicon.toml`."""

import random
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from reasonav.editbench.evidence.identities import Followed, Identities, Sighting
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.inputs.corpus import CorpusRow, Kind
from reasonav.editbench.tracks.name import Name
from reasonav.language.goals import Goal
from reasonav.language.lexicon import ANIMAL_LABELS, PERSON_LABELS

LEXICON = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))
_PEERS = {noun: group["with"] for group in LEXICON["peers"] for noun in group["for"].split()}
_COARSE = re.compile(
    r"\*|\b(?:{})(?:e?s|e?d|ing?|ers?|y)?\b|{}".format(
        *("|".join(LEXICON["coarse"][part].split()) for part in ("words", "parts"))
    )
)
_SURE_NOUN = 0.9


def phrase(scene: Scene, name: str, goal: Goal, **parts: str) -> str:
    """One of the instructions of this `name`, filled in from its goal. `parts` are what no goal holds."""
    wording: str = scene.chance(name).choice(LEXICON["instructions"][name])
    return wording.format_map(vars(goal) | parts)


def plain(label: str) -> str:
    """A label as it reads after "the": `A_Dog` is `dog`, and `TV` stays."""
    words = [
        word if word.isupper() and 1 < len(word) < 3 else word.lower() for word in re.split(r"[\s_]+", label)
    ]
    return re.sub(r"^(a|an|the) ", "", " ".join(words).strip())


def _head(noun: str) -> str:
    """The word that says what the thing is: `hiker` in "distant hiker in black"."""
    return re.split(r" (?:in|with|on|at|of|wearing|holding|playing|riding) ", noun)[0].rpartition(" ")[2]


def subject(row: CorpusRow) -> str:
    return plain(row.label or ("speaker" if row.target_kind == "voice" or row.words else "subject"))


def noun_for(scene: Scene, numbers: Iterable[int]) -> str:
    """What all these instances surely are, such as `woman` where the label is `person`; else the label."""
    label = subject(scene.row)
    followed = scene.need_instances().followed
    if label != "person" or not followed:
        return label
    nouns = [
        {
            trait.phrase
            for trait in followed[n].traits or ()
            if trait.kind == "noun" and trait.score >= _SURE_NOUN
        }
        for n in numbers
    ]
    return min(set.intersection(*nouns), default=label)


def is_coarse(text: str) -> bool:
    """Whether it holds a slur, an insult or a profanity, or one that was starred out."""
    return bool(_COARSE.search(text.lower()))


def is_person(noun: str) -> bool:
    return _head(noun) in PERSON_LABELS


def is_animal(noun: str) -> bool:
    return _head(noun) in ANIMAL_LABELS


def _unlike(noun: str, choices: list[str], chance: random.Random) -> str:
    return chance.choice([choice for choice in choices if _head(noun) not in re.findall(r"\w+", choice)])


def look_alikes(noun: str) -> list[str]:
    """Other things of its kind, with their articles. People and animals have none, as one has many names."""
    peers = [] if is_person(noun) or is_animal(noun) else _PEERS.get(_head(noun), [])
    return [peer for peer in peers if _head(peer) != _head(noun)]


def local_people(scene: Scene) -> list[str]:
    """Who might be met in the scene's setting, where that is known."""
    setting = LEXICON["settings"].get(scene.identities.setting) if scene.identities else None
    return setting["people"] if setting else []


def stand_in(noun: str, chance: random.Random) -> str:
    """Something else that could be in the thing's place: one of its peers in the lexicon, if it has any."""
    if alike := _PEERS.get(_head(noun)):
        return _unlike(noun, alike, chance)
    kind = "person" if is_person(noun) else "animal" if is_animal(noun) else "thing"
    return _unlike(noun, LEXICON["stand_ins"][kind], chance)


def other_sound(noun: str, chance: random.Random) -> str:
    return _unlike(noun, LEXICON["sounds"]["animal" if is_animal(noun) else "thing"], chance)


def its_sound(row: CorpusRow) -> str:
    owner = "their" if is_person(subject(row)) else "its"
    return f"{owner} {'voice' if row.target_kind == 'voice' else 'sound'}"


def speaker(name: Name) -> str:
    """A lone speaker is the one on screen, as another may be heard."""
    return f"{name.phrase} on screen" if name.kind == "label" else name.phrase


def _residual(row: CorpusRow) -> str | None:
    label = plain(row.residual_label or "")
    return None if label in ("", "voice", "speech", "sound", "noise", subject(row)) else label


def is_in_view(sound: str | None, identities: Identities | None) -> bool:
    """Whether anything was seen that the sound's label names, as a dog is named by `dog bark`."""
    seen: tuple[Followed | Sighting, ...] = (
        (*identities.instances, *identities.sightings) if identities else ()
    )
    words = set(plain(sound or "").split())
    return any(words.intersection(plain(label).split()) for label in {one.label for one in seen})


def the_rest(row: CorpusRow, kind: Kind) -> str:
    if kind == "voice":
        return "any other voice"
    return f"the sound of the {label}" if (label := _residual(row)) else "the background sound"


def offscreen_removal(scene: Scene) -> tuple[Goal, str]:
    row = scene.row
    kept = f"the {'voice' if row.target_kind == 'voice' else 'sound'} of the {noun_for(scene, [0])} on screen"
    if label := _residual(row):
        name = "offscreen"
        old = f"the sound of the off-screen {label}"
    elif row.residual_kind == "voice":
        name = "offscreen"
        old = "the off-screen voice"
    else:
        name = "all_but"
        old = f"every sound except {kept}"
    goal = Goal("audio", "sound", old=old)
    return goal, phrase(scene, name, goal, kept=kept)
