"""An instruction's clauses, with their quotations, times and events, and what a rule makes of one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reasonav.language.commands import MOST_CHARACTERS, commands
from reasonav.language.events import EventPhrase, split_event
from reasonav.language.goals import Goal, Kind, Stream, stream_of
from reasonav.language.lexicon import VERB
from reasonav.language.phrases import Thing, source
from reasonav.language.times import split_time

_QUOTED = re.compile(r'"([^"]{0,2000})"|(?<!\w)\'(.{1,600}?)\'(?!\w)')
_TYPED = str.maketrans("\u201c\u201d\u2018\u2019\u2013\u2014<>", "\"\"''--()")
_OPENERS = re.compile(r"^(?:(?:and|then|also|now|first|next|finally|just)\b[ ,]*)+")
_NEW_LINE = re.compile(rf"(?:[-*\u2022] |\d+[.)] )?(?={VERB}\b)", re.IGNORECASE)
_MENDED = {
    "dont": "don't", "cant": "can't", "theres": "there's", "im": "i'm", "outta": "out of", "em": "them",
    "u": "you", "n": "and", "pls": "please", "plz": "please", "bg": "the background", "vid": "video",
}  # fmt: skip
_SLIPS = re.compile(rf"(?<![^ ])(?:{'|'.join(_MENDED)})(?![^ ,.!?])")
# Other ways to say what the rules know in one, applied in turn.
_USUAL: tuple[tuple[str, Any], ...] = (
    (r"\b(?:please|kindly|(?:can|could) you|i want (?:you )?to)\b", ""),
    (r"\b(\d{1,9}) ?(?:ms|milliseconds?)\b", lambda found: f"{int(found[1]) / 1000} s"),
    (r"\b0+:(?=\d\d:\d\d)", ""),
    (r"\b(from|between) the (?:start|beginning)\b(?= (?:to|and|until|till) )", r"\1 0 s"),
    (r"\bturn (?!up |down )(.+?)(?<!upside)(?<!face) (up|down)\b", r"turn \2 \1"),
)


@dataclass(frozen=True)
class Clause:
    """In lower case, with each quotation as `<0>`, `<1>`, ... and without the words that gave its time.

    One that is too long to read has no `text`. It `is_heard` if it is known to be about the sound.
    """

    text: str
    written: str
    quotes: Sequence[str]
    start: float | None = None
    end: float | None = None
    event: EventPhrase | None = None
    is_heard: bool = False

    def quoted(self, text: str) -> str:
        return re.sub(r"<(\d+)>", lambda mark: self.quotes[int(mark[1])], text).strip()

    def source(self, phrase: str) -> Thing | None:
        return source(phrase, self.is_heard)

    def asks(
        self,
        kind: Kind,
        of: Thing | None = None,
        *,
        goes: bool = False,
        old: str | None = None,
        new: str | None = None,
        way: str | None = None,
        stream: Stream | None = None,
        **details: Any,
    ) -> "Request":
        """`of` is the target or, if it `goes`, what is old."""
        named = of.phrase or of.name if of and of.name else None
        texts = (None, named, new) if goes else (named, old, new)
        target, old, new = (self.quoted(text or "") or None for text in texts)
        goal = Goal(stream or stream_of(kind), kind, target, old, new, way, self.start, self.end)
        return Request(goal, self, of, **details)


@dataclass(frozen=True)
class Request:
    """A goal, with what else its clause says to whoever carries it out."""

    goal: Goal
    clause: Clause
    thing: Thing | None = None
    place: str | None = None
    amount: float | None = None
    manner: str | None = None
    """Which of its kind it is, such as `crop`; or the words that an insertion goes beside."""
    occurrence: int | None = None
    is_exact: bool = True
    """Whether these fields hold all that the clause says."""


Requests = list[Request] | None
"""What a rule makes of a clause. With none, the next rule has it."""


def clauses(instruction: str, seconds: float) -> Iterator[Clause]:
    quotes: list[str] = []

    def mark(found: re.Match[str]) -> str:
        quotes.append(found[1] or found[2] or "")
        return f"<{len(quotes) - 1}>"

    lines = (" ".join(line.split()) for line in instruction.translate(_TYPED).splitlines())
    whole = " ".join(f"; {line[new.end() :]}" if (new := _NEW_LINE.match(line)) else line for line in lines)
    # In "after 2 s, mute it" and "when the phone rings, mute it", the time belongs to the next clause.
    leading: Clause | None = None
    for command in commands(_SLIPS.sub(_mended, _QUOTED.sub(mark, " ".join(whole.split())))):
        written = re.sub(r"<(\d+)>", lambda found: f'"{quotes[int(found[1])]}"', command)
        if len(command) > MOST_CHARACTERS or re.search(r"\d{30}", command):  # which could overflow a float
            yield Clause("", written, quotes)
            continue
        for clause in _timed(Clause(command.lower(), written, quotes), seconds):
            if leading:
                clause = _led_by(leading, clause)
            if clause.text:
                yield clause
        leading = None if clause.text else clause
    if leading:
        yield leading


def _mended(slip: re.Match[str]) -> str:
    return _MENDED[slip[0]]


def _led_by(leading: Clause, clause: Clause) -> Clause:
    times = clause if (clause.start, clause.end) != (None, None) else leading
    written = f"{leading.written}, {clause.written}"[-2 * MOST_CHARACTERS :]
    return replace(
        clause, written=written, start=times.start, end=times.end, event=clause.event or leading.event
    )


def _timed(clause: Clause, seconds: float) -> Iterator[Clause]:
    """`At 1 s and at 3 s` is the same clause twice."""
    text = clause.text
    for other, usual in _USUAL:
        text = re.sub(other, usual, text)
    text, first = split_time(text, seconds)
    spans = [first]
    while " and " in text and (again := split_time(text, seconds))[0] != text:
        text = re.sub(r" and(?= {2}|$)", "", again[0])
        spans.append(again[1])
    text, event = split_event(_OPENERS.sub("", " ".join(text.split()).strip(" ,")))
    return (replace(clause, text=text, start=start, end=end, event=event) for start, end in spans)
