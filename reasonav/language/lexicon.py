"""What is known of English nouns without a language model."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The labels that a bench's instructions word as a person or an animal. A change rewords samples.
PERSON_LABELS = _words(
    """person human man woman boy girl child kid baby adult lady gentleman guy teenager speaker presenter host
    anchor actor actress singer dancer musician player hiker cyclist runner pedestrian worker student teacher
    chef doctor firefighter astronaut figure"""
)
ANIMAL_LABELS = _words(
    """animal dog puppy cat kitten bird parrot cockatoo crow owl duck goose rooster hen chicken cow horse
    donkey sheep goat pig frog monkey lion tiger bear wolf fox elephant rabbit seal whale"""
)
# Who may be speaking. A baby only cries, and an anchor or a figure may be a thing.
PEOPLE = PERSON_LABELS - {"baby", "anchor", "figure"} | _words(
    """people men women children character subject narrator reporter him her someone somebody toddler rider
    driver walker jogger tourist interviewer commentator guest"""
)
_PLAYERS = {
    "guitarist": "guitar", "bassist": "bass", "violinist": "violin", "fiddler": "violin", "cellist": "cello",
    "pianist": "piano", "organist": "organ", "keyboardist": "keyboard", "drummer": "drum", "harpist": "harp",
    "flautist": "flute", "flutist": "flute", "trumpeter": "trumpet", "trombonist": "trombone",
    "saxophonist": "saxophone", "clarinettist": "clarinet", "clarinetist": "clarinet",
    "accordionist": "accordion", "piper": "bagpipe",
}  # fmt: skip
PEOPLE |= frozenset(_PLAYERS)
INSTRUMENTS = _words("viola ukulele banjo mandolin harmonica oboe tuba sax xylophone") | set(
    _PLAYERS.values()
)
VOICES = _words("voice speech dialogue dialog talking speaking narration voiceover vocal commentary singing")
# Things whose sound comes in bursts, and the names of such sounds.
CALLERS = ANIMAL_LABELS - {"animal", "rabbit", "seal"} | _words("baby bell phone clock drum hammer")
CALLS = _words(
    """bark meow chirp tweet birdsong crowing quack moo neigh bleat croak roar growl howl cry cough sneeze
    laugh laughter scream footstep knock bang beep ring honk horn siren tick click clap applause thunder
    whistle crackle splash explosion gunshot alarm burst slam crash creak squeak thud clatter chime cheer
    shout yell giggle doorbell ringtone drumroll thunderclap whoosh swoosh jingle ding boom gasp sigh snore
    cries heartbeat fanfare gong ping"""
)
# Things whose sound goes on, and the names of such sounds.
HUMMERS = _words(
    """chainsaw helicopter car truck bus train plane airplane motorcycle engine motor fan drill fountain
    waterfall motorbike scooter boat tractor mower lawnmower blender vacuum jet van"""
)
HUMS = _words(
    """noise hiss hum buzz static rumble wind rain traffic crowd chatter music song soundtrack melody ambience
    ambiance wave beat tune jazz solo cricket cicada"""
)
NOISE = r"(?:(?:constant|steady|low|faint|annoying|white) )*(?:noise|hiss|hum|static|buzz)(?:m?ing)?"


def stem(word: str) -> str:
    """The same for `barks`, `barking` and `bark`, and for `crackle` and `crackling`."""
    short = re.sub(r"(?<=\w{3})(?:ing|(?<!s)s)$", "", word.lower().removesuffix("'s"))
    return re.sub(r"(?<=\w{3})e$", "", re.sub(r"(\w)\1$", r"\1", short))


def stems(text: str) -> set[str]:
    """The stems of the words that could tell one sound from another."""
    empty = {"a", "an", "the", "of", "some", "sound", "effect"}
    return {stem(word) for word in re.findall(r"[^\W\d_]+(?:'s)?", text)} - empty


def bare(phrase: str) -> str:
    """The phrase up to its noun: `old man in a hat` is `old man`."""
    after = r"in|with|wearing|holding|playing|who(?:'s)?|that(?:'s)?|which|on|at|near|behind|from|of|through"
    after += r"|\w{3,}ing(?= (?:overhead|past|by|around|away|across|along)\b)"
    return re.split(rf" (?:{after}|\w{{3,}}ing (?:the|an?|his|her)) ", phrase)[0]


def instrument_of(phrase: str | None) -> str | None:
    """What the person plays: `guitar` for `guitarist`, `guitar player` and `man playing the guitar`."""
    if not is_a(phrase, PEOPLE):
        return None
    words = {stem(word) for word in str(phrase).split()}
    named = (_PLAYERS.get(noun, noun) for noun in (*_PLAYERS, *sorted(INSTRUMENTS)) if stem(noun) in words)
    return next(named, None)


def is_noise(name: str) -> bool:
    """Whether the name is of no source, but only of what lies behind the main sound."""
    return bool(re.fullmatch(rf"{NOISE}|ambi[ae]nce", name))


def is_plural(phrase: str) -> bool:
    noun = bare(phrase).rpartition(" ")[2]
    return noun in ("people", "men", "women", "children") or bool(re.search(r"[^'sui]s$", noun))


def is_a(phrase: str | None, *kinds: frozenset[str]) -> bool:
    """Whether the noun that the phrase is about is of one of these kinds."""
    head = bare(phrase or "")
    # "A dog barking" and "the man standing" are about the word before the last.
    nouns = head.split()[-2:] if head.endswith("ing") and "'s " not in head else head.split()[-1:]
    return any(stem(noun) in map(stem, kind) for noun in nouns for kind in kinds)
