"""Splits an instruction, as people put it, into the plain commands that the rules read."""

import re
from collections.abc import Iterator

from reasonav.language.lexicon import ADD, COLOUR, DETERMINER, KEEP, NO_VERB, REMOVE, REPLACE, VERB
from reasonav.language.phrases import source, swapped
from reasonav.language.phrasings import POLITE, REWRITES, WISH

# Rules take time that grows faster than a command, so its length is limited. Real ones reach 300 characters.
MOST_CHARACTERS = 600
UNCHANGED = (
    r"\b(?:remains?|remaining|stay(?:s|ing)?|(?:are|is|be) (?:kept|preserved)|unchanged|untouched|intact|"
    r"left alone|still be|as (?:it|they) (?:is|are)|the same$)\b"
)
# Any other word is taken for a verb if an object follows it.
_COMMAND = (
    rf"(?:{VERB}|{KEEP}|bring|lose|kill|chop|snip|wipe|scrub|ditch|filter|muffle|normali[sz]e|crank|bump|"
    r"pump|go|get|set|throw|layer|bleep|mirror|shorten|tilt|push in|pull (?:back|out)|"
    r"edit|tone|stick|rewind|lighten|skip|slide|ease|even out|punch in|knock(?= \d)|"
    r"(?:warm|cool) (?:up|down)|"
    r"(?:start|end|finish|open|begin)(?= with| on)|"
    rf"(?!{NO_VERB}\b)[a-z]+(?= (?:the|an?|some|his|her|their|its?|him|them|everything)\b| <\d))"
)
_BREAK = re.compile(
    r"[.!?]{1,3}(?: |$)|;|(?:,| -|:|,? (?:and|but|so|then|while|plus)(?: then| also| to)?) "
    rf"(?={POLITE}{{0,3}}{_COMMAND}\b|{WISH}|i still |it(?:'s| is| looks| sounds| needs| should) |"
    rf"(?:can|could) the )|"
    r",? (?=without \w+ing\b|so (?:that|only) |(?<!as )though |with the same |with no change|"
    r"with (?:\w+ )?lip[ -]?sync|(?:keep|leav|preserv|maintain)ing\b)|"
    rf"(?:,|,? (?:while|but|and)) (?=(?:with )?(?:the|his|her|everything|all) [^,.;]{{0,60}}?{UNCHANGED})|"
    r",? (?:and|but|so) (?=(?:the|his|her|s?he) [^,.;]{0,60}?\b(?:should|needs|must)\b)| \+ ",
    re.IGNORECASE,
)
_EXCESS = {
    "loud": "quieter", "quiet": "louder", "soft": "louder", "faint": "louder", "dark": "brighter",
    "dim": "brighter", "bright": "darker", "fast": "slower", "slow": "faster", "long": "shorter",
    "high": "deeper", "deep": "higher", "squeaky": "deeper",
}  # fmt: skip
_IS = r"(?:'s (?:a bit|too|way|really|so|very)| (?:is|are|\w+n't|was|were|looks?|feels?|seems?))\b"
# A statement, which has a subject before its verb, or an exclamation. It only gives a command its topic.
_REMARK = re.compile(
    r"(?!.*\b(?:should|would|must|needs?|wants?|instead|to be|\w+ please)\b)(?:"
    r"(?:there(?:'?s| is| are)|(?:i'm )?not (?:a fan of|keen on)|ugh,?|can't (?:hear|see)|"
    r"i never want to (?:see|hear)|(?:i|you|we) (?:can(?:not|'t| barely| hardly)?|keep) (?:hear|see)\w*|"
    r"i (?:hate|don't like)) (?P<object>.+)|"
    r"(?P<subject>it|some(?:one|body)|whoever\S* (?:is )?\w+|he|she|they|everything|"
    rf"{DETERMINER}(?: \S+){{1,8}}?(?={_IS})|{DETERMINER}(?: \S+){{1,6}}?(?= \w+(?:[^s' ]s|ed)\b)|"
    rf"this(?={_IS}| \w+s$)|that(?={_IS}))(?:\b.*)|"
    r"(?:way |much |a bit )?(?:too|so) \w+|(?:i|we)(?:'m|'re| am| are| forgot) .*|"
    r"(?:why|what) (?:is|are|does) .*|"
    rf"{DETERMINER} \w+'s (?:an?|so|too|not) .*|of the .*|show me|(?:try|do) (?:it|that)|"
    rf"fix (?:it|that|the (?:audio|dialogue|line))|(?:ouch|ugh|wow|hmm|oops|yikes|thanks|thank you|"
    rf"sorry)\b.*|"
    r"(?:\w+ ){1,2}(?:things?|edits?|changes?|fix(?:es)?|requests?))",
    re.IGNORECASE,
)
# What a sentence begins with, and what that is at its end.
_FRONTED = re.compile(
    r"(?:^|(?<=[.!?;] ))(?:(?:instead of|in place of|rather than) ([^,.;]{1,99})|"
    r"where(?:ver)? (?:[^,.;<]{1,99}(<\d+>)|there(?:'s| is) ([^,.;]{1,99})|"
    r"([^,.;]{1,99}) (?:is|are|stands?|sits?)(?: now)?))"
    r", ([^,.;?!]{1,200}?)(?: instead)?(?=[,.;?!]|$)",
    re.IGNORECASE,
)
# "He says this, but it should be that" is one command.
_CORRECTED = re.compile(
    r"\b(?:says?|said) ([^,.;]{1,99}?)(?: by mistake)?[,.;]? (?:but |when )?(?:it(?:'s)? |s?he )?"
    r"(?:should|(?:is )?meant to|needs to) (?:be|say) ",
    re.IGNORECASE,
)
_AND = re.compile(
    rf",? (?:and|plus|along with|together with|as well as|accompanied by) (?={DETERMINER} )|, with ",
    re.IGNORECASE,
)
_TWO_DEEDS = (
    r"((?:make|have|let) (?:the \S+|s?he|him|her|them)) (.+?),? and "
    r"((?:fall|go) silent|sa(?:y|id) <.*|sound(?:ed)? \w+)"
)


def commands(request: str) -> Iterator[str]:
    """`There's a hiss, could you lose it?` is `remove a hiss`. Quotations must be marked, as `<0>`."""
    request = _FRONTED.sub(
        lambda found: f"{found[5]} instead of {next(filter(None, found.groups()))}", request
    )
    request = _CORRECTED.sub(r"is wrong; replace the words \1 with ", request)
    pieces = filter(None, (piece.strip(" ,") for piece in _BREAK.split(request)))
    parts = [part if len(part) > MOST_CHARACTERS else _rewritten(part) for part in pieces]
    remarks = [len(part) <= MOST_CHARACTERS and _REMARK.fullmatch(part) for part in parts]
    commanded = not all(remarks)
    topic = None
    for command, remark in zip(parts, remarks, strict=True):
        if remark and commanded:
            topic = _topic(remark)
            continue
        if remark and (excess := re.search(rf"\btoo ({'|'.join(_EXCESS)})\b", command)):
            command = f"make {remark['subject'] or 'it'} {_EXCESS[excess[1]]}"
        if topic and (
            pronoun := re.search(
                r"\b(?:it|him|them|they|her$|one$|that$|that (?:sound|noise|word))\b", command
            )
        ):
            command = _rewritten(command[: pronoun.start()] + topic + command[pronoun.end() :])
        yield from [command] if len(command) > MOST_CHARACTERS else _conjuncts(command)
        topic = None


def _topic(remark: re.Match[str]) -> str | None:
    if named := re.search(r"<\d+>|(?<=\bno )\w+|(?<=\bwithout )an? \w+", remark[0]):
        return named[0]
    topic = remark["object"] or remark["subject"]
    if topic and topic.lower() in ("someone", "somebody"):  # "someone coughs" is about the cough
        return f"the {remark[0].split()[1]}"
    return None if not topic or topic.lower() in ("it", "anything", "a thing", "this") else topic


def _rewritten(command: str) -> str:
    for pattern, plain in REWRITES:
        command = pattern.sub(plain, command)
    return command


def _conjuncts(command: str) -> Iterator[str]:
    """`Make this red and that blue` is two commands, of which the second borrows the verb of the first."""
    if both := re.fullmatch(_TWO_DEEDS, command, re.IGNORECASE):
        yield from (f"{both[1]} {both[2]}", f"{both[1]} {both[3]}")
        return
    verb = re.match(rf"give (?:(?! and ).)+?(?= (?:an?|some) )|{VERB}\b", command, re.IGNORECASE)
    for join in _AND.finditer(command, verb.end()) if verb else ():
        first = command[: join.start()]
        second = command[join.end() :]
        if verb and (borrowed := _borrowed(verb[0], first.lower(), second.lower(), join[0] == ", with ")):
            yield first
            rest = _rewritten(f"{borrowed} {second}")
            yield from _conjuncts(rest) if len(rest) < len(command) else [rest]
            return
    yield command


def _borrowed(verb: str, first: str, second: str, is_aside: bool) -> str | None:
    """The verb for the `second` part, unless that only goes on describing something in the `first`."""
    is_listing = re.fullmatch(rf"{REMOVE}|{ADD}|give .*|mute|silence", verb, re.IGNORECASE)
    described = re.search(r"\b(?:with|wearing|holding|featuring|in an?|between|both)\b", first)
    if re.match(
        rf"the (?:\S+ ){{1,3}}(?:{COLOUR}$|louder$|quieter$|played |to be )|the background an? ", second
    ):
        return "make"
    if (
        source(second.removesuffix(" added"))
        and not swapped(f"change {second}")
        and (is_aside or described or not is_listing)
    ):
        return (
            verb if is_listing else "add" if is_aside or re.match(r"an? |some |the sound", second) else None
        )
    if is_aside:
        return None
    if is_listing:
        return None if described or verb.lower() == "give" else verb
    if re.match(
        rf"(?:the|his|her|its|their) (?:\S+ ){{1,4}}?(?:{COLOUR}|\w+er|up|down|in|out)\b(?! \w+$)", second
    ):
        return verb if not described or re.fullmatch(REPLACE, verb, re.IGNORECASE) is None else None
    return (
        verb
        if re.match(r"(?:the|his|her|its|their) (?:\S+ ){1,3}(?:into|to|for|with an?) ", second)
        else None
    )
