"""Turns a request, as people put it, into the plain commands that the rules read."""

import re

from reasonav.agent.planning.phrasings import POLITE, REWRITES, WISH
from reasonav.language.clauses import KEEP, VERB

_COMMAND = (
    rf"(?:{VERB}|bring|lose|kill|chop|snip|wipe|scrub|ditch|clear|filter|muffle|normali[sz]e|crank|bump|"
    r"pump|duck|dim(?= the| it)|go|get|set|throw|layer|bleep|"
    r"warm(?= it| up| the)|cool(?= it| down| the)|mirror|shorten|"
    r"edit|tone|stick|rewind|lighten|skip|slide|ease|even out|pitch (?=it|his|her|the)|punch in|knock(?= \d)|"
    r"(?:start|end|finish|open|begin)(?= it| with| the| on))"
)
_EXCESS = {
    "loud": "quieter", "quiet": "louder", "soft": "louder", "faint": "louder", "dark": "brighter",
    "dim": "brighter", "bright": "darker", "fast": "slower", "slow": "faster",
}  # fmt: skip
_DETERMINER = r"(?:the|an?|some|his|her|my|our|this|that|th[eo]se)"
_IS = r"(?:'s (?:a bit|too|way|really|so|very)| (?:is|are|\w+n't|was|were|looks?|feels?|seems?))\b"
# A statement, which has a subject before its verb, or an exclamation. It only gives a command its topic.
_REMARK = re.compile(
    r"(?!.*\b(?:should|would|must|needs?|wants?|instead|to be|\w+ please)\b)(?:"
    r"(?:there(?:'s| is| are)|(?:i|you|we) (?:can(?:not|'t| barely| hardly)?|keep) (?:hear|see)\w*|"
    r"i (?:hate|don't like)) (?P<object>.+)|"
    r"(?P<subject>it|some(?:one|body)|whoever\S* (?:is )?\w+|he|she|they|everything|"
    rf"{_DETERMINER}(?: \S+){{1,5}}?(?={_IS})|{_DETERMINER}(?: \S+){{1,3}}?(?= \w+(?:[^s' ]s|ed)\b)|"
    rf"this(?={_IS})|that(?={_IS}))(?:\b.*)|"
    r"(?:way |much |a bit )?too \w+|(?:ouch|ugh|wow|hmm|oops|yikes|thanks|thank you)\b.*)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r""""[^"]*"|\u201c[^\u201d]*\u201d|(?<!\w)['\u2018].+?['\u2019](?!\w)""")
_BREAK = re.compile(
    r"([.!?;](?: |$)|(?:,| -|:|,? (?:and|but|so|then)(?: then| also)?) "
    rf"(?={POLITE}*{_COMMAND}\b|{WISH}|i still |it(?:'s| is| looks| sounds) ))",
    re.IGNORECASE,
)
# "Make this louder and that softer": the second command borrows the verb of the first.
_GAPPED = re.compile(
    r"\b(make|turn|bring|fade) ((?:the|his|her) [\w ]+ (?:\w+er|up|down|in|out)),? and "
    r"(?=(?:the|his|her) [\w ]+ (?:\w+er|up|down|in|out)\b)",
    re.IGNORECASE,
)


def as_commands(request: str) -> str:
    """`There's a hiss, could you lose it?` is `remove a hiss`. A plain command stays as it is."""
    quotes = _QUOTED.findall(request)
    marks = iter(range(len(quotes)))
    marked = _QUOTED.sub(lambda _: f"<{next(marks)}\0>", request.replace("\0", "")).replace("\u2019", "'")
    pieces = _BREAK.split(_GAPPED.sub(r"\1 \2; \1 ", marked))
    parts = [_rewritten(part.strip(" ")) for part in pieces[::2]]
    remarks = [_REMARK.fullmatch(part) for part in parts]
    commanded = any(part and not remark for part, remark in zip(parts, remarks, strict=True))
    said, topic = list[str](), None
    for command, remark, join in zip(parts, remarks, [*pieces[1::2], ""], strict=True):
        if remark and commanded:
            topic = _topic(remark)
            continue
        if remark and (excess := re.search(rf"\btoo ({'|'.join(_EXCESS)})$", command)):
            command = f"make {remark['subject'] or 'it'} {_EXCESS[excess[1]]}"
        if topic and (pronoun := re.search(r"\b(?:it|him|them|her$|that$|that (?:sound|noise))\b", command)):
            command = _rewritten(command[: pronoun.start()] + topic + command[pronoun.end() :])
        if said and not re.match(rf"{VERB}\b|{KEEP}\b", command, re.IGNORECASE):
            said[-1] = "; "  # the splitter of clauses would not know this verb
        said += [command, join.replace("?", ".")]
        topic = None
    return re.sub(r"<(\d+)\0>", lambda mark: quotes[int(mark[1])], "".join(said))


def _topic(remark: re.Match[str]) -> str | None:
    topic = remark["object"] or remark["subject"]
    if topic and topic.lower() in ("someone", "somebody"):  # "someone coughs" is about the cough
        return f"the {remark[0].split()[1]}"
    return None if not topic or topic.lower() in ("it", "anything", "a thing", "this") else topic


def _rewritten(command: str) -> str:
    for pattern, plain in REWRITES:
        command = re.sub(pattern, plain, command, flags=re.IGNORECASE)
    return command
