"""What an output may show or play in the place of what was asked for."""

import re

from reasonav.language.lexicon import (
    CALLS,
    COLOURS,
    HUMMERS,
    HUMS,
    INSTRUMENTS,
    PEOPLE,
    VOICES,
    WORN,
    is_a,
    stem,
    stems,
)

# Those of one kind can be told apart at a glance. Words that a slash joins are not rivals.
_KINDS = (
    "red/crimson/scarlet orange yellow/gold/golden green blue/navy purple/violet pink brown black "
    "white grey/gray/silver",
    "dog/puppy cat/kitten rabbit fox pig/piglet sheep/lamb goat cow horse/donkey zebra camel/llama lion "
    "tiger bear elephant monkey frog",
    "parrot/cockatoo crow owl duck/goose pigeon toucan rooster/hen/chicken",
    "firefighter nurse/doctor chef sailor clown cowboy soldier pirate astronaut knight robot",
    "car/taxi/jeep bus truck/lorry/van tractor bicycle/bike motorcycle/scooter boat train helicopter",
    "guitar/ukulele/lute violin banjo trumpet saxophone flute/clarinet piano drum",
    "apple lemon banana tomato ball",
    "cup/mug bottle teapot vase/flowerpot candle book clock",
    "hat/cap helmet crown glasses/sunglasses beard scarf necklace",
)
_OF_ALL = {
    "background": "beach/sea/ocean/coast/island forest/jungle/woods/tree desert street/city/urban "
    "office/room/indoor mountain/hill stadium kitchen/restaurant/cafe",
    "style": "anime/cartoon/comic/manga watercolour/watercolor oil-painting/painting pencil-sketch/sketch "
    "pixel-art/pixel claymation/clay",
}
_ALSO_HEARD = "dog cat rooster cow sheep frog duck bird insect bell clock baby fire water glass speech"
_VOCAL = (
    "say talk speak sing song choir crowd chatter shout yell scream cheer laugh laughter giggle "
    "whisper chant cry baby babble murmur radio music parrot"
)
OTHER_SOUNDS = tuple(sorted(CALLS | HUMS | HUMMERS | INSTRUMENTS | set(_ALSO_HEARD.split())))
# Whoever asks for one of these may be given writing, or a flat picture.
_WRITTEN = (
    r"\b(?:(?:text|word|letter|caption|subtitle|title|sign|logo|label|number|watermark|banner|headline|"
    r"credit|slogan|comic|billboard|newspaper|menu)s?|graffiti|writing|written|lettering|says|saying|reads)\b"
)
_FLAT = (
    r"\b(?:(?<!reference )(?:picture|photo|photograph)|inset|collage|sticker|emoji|icon|overlay|poster|"
    r"painting|frame|border|screen|tv|television|monitor|window|door|book|box|card|flag|map|board|mirror|"
    r"panel|rectangle|square)s?\b"
)
_PLACE = r" (?:by|near|next to|behind|beside|under|in front of|on|at|in|of|to) (?:the|an?) .*"


def _unnamed(kind: str, named: set[str]) -> list[str]:
    groups = (group.split("/") for group in kind.split())
    return [group[0].replace("-", " ") for group in groups if not named & set(map(stem, group))]


def near_misses(text: str, kind: str) -> list[str]:
    """`a red car` gives `a blue car` and `a red bus`. A background or a style has others of its own."""
    words = re.findall(r"[\w']+", text.lower())
    named = set(map(stem, words))
    if kind in _OF_ALL:
        others = _unnamed(_OF_ALL[kind], named)
        return [f"{other} style" if kind == "style" else f"a {other}" for other in others]
    # A new colour on clothes should not spill over the wearer.
    misses = [
        f"a person with {word} skin"
        for word in words
        if word in COLOURS and kind == "colour" and is_a(text, WORN)
    ]
    # A model cannot tell which of two colours belongs to which thing.
    for members in _KINDS[len(COLOURS.intersection(words)) > 1 :]:
        known = set(map(stem, re.split("[ /]", members)))
        if found := next((word for word in words if stem(word) in known), None):
            misses += [
                re.sub(rf"\b{found}\b", other, text.lower(), count=1) for other in _unnamed(members, named)
            ]
    return misses


def is_written(text: str) -> bool:
    return bool(re.search(_WRITTEN, text.lower()))


def is_flat(text: str) -> bool:
    return is_written(text) or bool(re.search(_FLAT, re.sub(_PLACE, "", text.lower())))


def is_vocal(text: str) -> bool:
    """Whether a sound of this name may be taken for speech."""
    return bool(stems(text) & set(map(stem, PEOPLE | VOICES | frozenset(_VOCAL.split()))))
