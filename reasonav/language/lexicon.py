"""What is known of English words without a language model."""

import re
from functools import cache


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
    driver walker jogger tourist interviewer commentator guest he she they them us mother father mum mom dad
    brother sister son daughter wife husband friend grandma grandpa grandmother grandfather bride groom couple
    nurse waiter waitress barista cashier guard officer policeman soldier pilot captain coach referee guide
    lecturer professor announcer newsreader caller customer passenger vendor farmer clown comedian vlogger
    athlete skater surfer swimmer climber judge priest scientist mechanic"""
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
VOICES = _words(
    """voice speech dialogue dialog talking speaking narration voiceover voice-over vocal commentary singing
    conversation announcement"""
)
# Things whose sound comes in bursts, and the names of such sounds.
CALLERS = ANIMAL_LABELS - {"animal", "rabbit", "seal"} | _words("baby bell phone clock drum hammer")
CALLS = _words(
    """bark meow chirp tweet birdsong crowing quack moo neigh bleat croak roar growl howl cry cough sneeze
    laugh laughter scream footstep knock bang beep ring honk horn siren tick click clap applause thunder
    whistle crackle splash explosion gunshot alarm burst slam crash creak squeak thud clatter chime cheer
    shout yell giggle doorbell ringtone drumroll thunderclap whoosh swoosh jingle ding boom gasp sigh snore
    cries heartbeat fanfare gong ping purr bray cluck hoot oink squawk screech shriek squeal chuckle boo groan
    moan grunt sniff sniffle hiccup burp sob wail pop snap crack crunch clink clang clank thump smash rattle
    rustle tinkle gunfire bleep chirrup whinny caw thunk plop twang toot blare pant gulp
    jeer foghorn rimshot boing"""
)
# Things whose sound goes on, and the names of such sounds.
HUMMERS = _words(
    """chainsaw helicopter car truck bus train plane airplane motorcycle engine motor fan drill fountain
    waterfall motorbike scooter boat tractor mower lawnmower blender vacuum jet van"""
)
HUMS = _words(
    """noise hiss hum buzz static rumble wind rain traffic crowd chatter music song soundtrack melody ambience
    ambiance wave beat tune jazz solo cricket cicada murmur whine whir whirr sizzle patter babble gurgle drip
    trickle rev drilling hammering typing breathing whispering chanting mumbling feedback racket din score
    track theme riff lullaby anthem waltz techno reggae disco polka funk hip-hop opera ballad chord bgm
    bassline drumbeat percussion rainfall"""
)
COLOURS = _words(
    """red orange yellow gold golden green teal cyan blue navy purple violet magenta pink brown beige black
    grey gray silver white crimson scarlet maroon burgundy coral peach amber mustard lime olive emerald mint
    turquoise aqua indigo lavender lilac plum mauve fuchsia tan khaki cream ivory charcoal bronze copper blond
    blonde ginger auburn salmon ochre cobalt azure ruby sapphire jade rust terracotta"""
)
# What is worn, or is a part of someone.
WORN = _words(
    """glasses sunglasses spectacles goggles hat cap helmet hood crown mask beard moustache mustache hair
    ponytail braid wig tattoo earring necklace scarf tie shirt t-shirt blouse sweater jumper hoodie jacket
    coat raincoat suit tuxedo spacesuit wetsuit dress gown robe skirt jeans trousers shorts uniform costume
    outfit armour armor apron overalls kimono vest cape boots gloves backpack waistcoat cardigan blazer cloak
    poncho beret turban leotard tutu gear wrinkle freckle makeup headphones pyjamas pajamas clothes"""
)
# Any other noun that ends so is taken for a sound, such as `wheezing`.
THINGS_IN_ING = _words(
    """building painting drawing ceiling railing clothing scaffolding lighting lightning writing lettering
    earring awning swing string spring setting surrounding bedding flooring wiring piping fencing packaging
    branding bunting duckling dumpling pudding icing frosting stocking legging viking sapling seedling marking
    carving engraving landing crossing opening morning evening everything anything something nothing framing
    timing ending beginning seating shelving paving netting padding panelling paneling offspring sibling
    darling heading warning advertising hoarding colouring coloring grading shading vignetting banding
    ghosting"""
)
# These stand still, whatever they take the place of.
STILL = _words(
    """statue sculpture mannequin plant tree bush lamp lamppost chair sofa table rock boulder pillar column
    snowman scarecrow cutout building fence"""
)
# These are seen as well as heard.
ALSO_SEEN = _words("rain wind thunder wave traffic crowd track")
MATERIALS = _words(
    "wood metal steel glass marble stone brick leather velvet silk denim plastic ice paper chrome"
)
SETTINGS = _words(
    """beach forest jungle desert mountain mountaintop city street park garden field meadow ocean sea lake
    island moon mars space office library classroom stadium theatre theater studio cafe restaurant kitchen
    cave castle rooftop village station airport museum church hall farm countryside underwater outdoors
    indoors market prairie canyon valley volcano glacier temple warehouse gym savanna rainforest vineyard
    bedroom room harbour harbor circus carnival dungeon ballroom laboratory greenhouse"""
)
TRANSLATE = r"(?i)^(?:translate\b|(?:re)?dub (?:the|this|it|him|her|his|into)\b)"
NOISE = r"(?:(?:constant|steady|low|faint|annoying|white) )*(?:noise|hiss|hum|static|buzz)(?:m?ing)?"


KEEP = r"(?:(?:keep|maintain|retain)(?:ing)?|(?:leav|preserv|ensur)(?:e|ing)|make sure|without|do not|don't)"
REMOVE = r"(?:remove|delete|erase|eliminate|get rid of|take (?:out|away)|cut out|edit out|drop|strip|hide)"
REPLACE = r"(?:replace|swap|substitute|change|switch|alter|modify|adjust|rewrite|turn|transform|convert)"
ADD = r"(?:add|insert|put|place|include|position|overlay|mix in|paste|append|play)"
LESS = r"(?:reduce|lower|decrease|calm|quieten|soften|dampen|suppress|attenuate|lessen|turn down|tone down)"
MORE = r"(?:increase|raise|boost|amplify|turn up|enhance)"
VERB = (
    rf"(?:{REMOVE}|{REPLACE}|{ADD}|{LESS}|{MORE}|make|have|let|give|take|apply|present|render|show|mute|"
    r"silence|move|shift|zoom|crop|trim|cut|reverse|speed|slow|recolou?r|colou?r(?= the| it)|paint|dye|"
    r"brighten|darken|desaturate|invert|denoise|clean|duplicate|copy|clone|double|halve|sync|dress|blur|"
    r"rotate|flip|pan|fade|pixell?ate)"
)
NO_VERB = (
    r"(?:\w+(?:ing|ed|ly|(?<!s)s)|with|in|on|at|by|of|to|for|from|as|like|near|behind|beside|above|below|"
    r"over|"
    r"under|into|around|across|through|then|and|but|or|not|if|when|where|while|after|before|until|except|"
    r"just|"
    r"only|also|all|both|half|such|maybe|even|so|plus|between|against|inside|outside|along|that|which|"
    r"throughout)"
)
FRAME = (
    r"(?:(?:the|this) )?(?:source |original |whole |entire )?"
    r"(?:frame|screen|picture|image|video|shot|scene|clip|footage|visuals)"
)
# These ask for something other than an edit.
NO_EDIT = (
    r"(?:upload|download|save|send(?= th?is| it| a copy)|share|post|e-?mail|publish|write|describe|explain|"
    r"summari[sz]e|tell|transcribe|rename)"
)
SOUND = r"(?:sounds?|audio|noises?|volume|loudness|level|soundtrack)"
DETERMINER = r"(?:the|an?|some|his|her|its|their|my|our|this|that|th[eo]se)"
COLOUR = f"(?:{'|'.join(sorted(COLOURS))})"


def is_whole(name: str) -> bool:
    """Whether the words mean the clip itself."""
    return bool(re.fullmatch(rf"(?:{FRAME}|(?:the )?whole thing|it|everything|all|this|colou?rs?|)", name))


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
    after += (
        r"|when(?:ever)?|as|while|during|before|after|under|underneath|beneath|over|above|beside|to|for|into"
    )
    after += r"|nearest(?= the )|next to|going|coming|we|you|i"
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
    return any(stem(noun) in _stems_of(kind) for noun in nouns for kind in kinds)


@cache
def _stems_of(kind: frozenset[str]) -> frozenset[str]:
    return frozenset(map(stem, kind))
