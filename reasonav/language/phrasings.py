"""Other ways to put a command, each with the way that the rules know. They are applied in turn."""

import re
from typing import Any

from reasonav.language.lexicon import COLOUR, FRAME

POLITE = (
    r"(?:(?:hey|hi|ok(?:ay)?|so|please|only(?= change| edit)|kindly|just|maybe|perhaps|also|now|then|and|"
    r"simply|i think)\b,? |"
    r"(?:can|could|would|will) you(?: please| maybe| just| possibly)? (?!mind)|"
    r"(?:can|could|shall) we(?: please| maybe| just)? (?!have\b|get (?!rid)|do without|see|hear)|"
    r"i(?:'d| would)? (?:like|love|want|need) (?:you )?to (?!hear|see|have|watch)|let's |go ahead and |"
    r"(?:i (?:was|am) (?:hoping|wondering)(?: if| whether)?|do you think) (?:you|we) (?:could|can|might) |"
    r"why (?:not|don't (?:you|we)) |(?:you|we) (?:should|need to|could) |"
    r"(?:is it|would it be) possible to |(?:is there )?(?:any|a) (?:way|chance) "
    r"(?:to|(?:you|we) c(?:an|ould)) |try to )"
)
WISH = (
    r"(?:(?:(?:i|we)(?:'d| would)?|would) (?:really |also |just )?(?:like|love|want|need|prefer|rather have)|"
    r"(?:can|could|may|any chance) (?:we|i) (?:please |could )?(?:have|get)|give me|"
    r"i'm (?:after|looking for)|"
    r"i'd be (?:grateful|happy|happier) (?:for|with))"
)
_GONE = (
    r"(?:gone|removed|erased|deleted|(?:taken|cut|edited|filtered) (?:out|away)|"
    r"(?<!leap )(?<!jump )(?<!come )(?<!fly )(?<!walk )out of "
    r"(?:this|here|it|(?:the|my) (?:shot|frame|clip|video|picture|scene)))"
)
_SOUND = r"(?:the )?(?:sound|audio)"
_ENDS = r"the (?:first|last|final|part|bit|section|end|beginning|start)\b"
_GERUNDS = "eras|remov|delet|mut|tak|mak|chang|replac|reduc|fad|mov|revers|rais|silenc|giv|exchang|hav|los"
_GERUNDS += "|plac|increas|substitut|us|relocat|restyl|hid"
_MIND = r"(?:(?:would|do) you mind|mind|how about|what about|besides|try|consider)"
_NICE = (
    r"(?:(?:it(?:'d| would| might)|wouldn't it) (?:be|look|sound) (?:\w+ ){1,2}|"
    r"i(?:'d| would) (?:appreciate|love|like|prefer) (?:it )?)"
)
_PAST = {"sped": "speed", "made": "make", "took": "take", "gave": "give", "had": "have", "got": "get"}
_PAST |= {f"{verb}ed": f"{verb}e" for verb in _GERUNDS.split("|")}

_REQUESTS = (
    (rf"^{_MIND} ({_GERUNDS})ing\b", r"\1e"),
    (rf"^{_MIND} (\w+?)(?:(?<=([tmp]))\2)?ing\b", r"\1"),
    (rf"^{_NICE}to (?=have|see|hear|watch)", "i want to "),
    (rf"^{_NICE}(?:to|if (?:you|we) could) ", ""),
    (rf"^{_NICE}if (?:you|we) ", ""),
    (rf"^(?:{'|'.join(_PAST)})\b", lambda verb: _PAST[verb[0].lower()]),
    (r"^(add|turn|slow|zoom|lower|boost|paint|swap|trim|crop|insert|brighten|darken|switch)[pm]?ed\b", r"\1"),
    (rf"^(?:{_NICE}if|i wish|what if|i'd rather|imagine) (?!not )", "make "),
    (r"^(?:(?:can|could|shouldn't) (?:we|i)|(?:any chance )?we (?:could|should)|make (?:we|i) could|"
     r"i'd (?:rather|sooner)) (?=see|hear|watch)|^let (?:me|us) (?=see|hear|watch)", "i want to "),
    (rf"^{POLITE}+|,? (?:please|thx|lol|afterwards|for me|thanks|thank you|if you can|instead|at all|"
     rf"as well|too|now)$", ""),
    (r",? (?:please|for me|at all)$| for (?:instagram|tiktok|youtube|social media)$", ""),
    (r"^i still (?:want|need) to (hear|see) (?:it|him|her|them)", r"keep its sound"),
    (r"^(?:make )?(?:(?:i|we) )?(?:couldn't|didn't|shouldn't(?: be able to)?) hear ", "mute "),
    (r"^any chance (.+?) could ", r"\1 could "),
    (r"^make there (?:were|was|is|are) ", "add "),
    (r"^make (?:we|i|they) had (.+) behind \w+$", r"change the background to \1"),
    (r"^what would (.+) look like (?:with (.+) gone|without (.+))", r"remove \2\3"),
    (r"^what would (.+) look like ", r"make \1 "),
    (r"^go with (.+) for (.+)", r"make \2 \1"),
    (r"^(.+?) (?:was|were|is|are) (?:supposed|meant) to be ", r"make \1 "),
    (r"^make (.+?) (?<!look )(?<!run )into ", r"turn \1 into "),
    (r"^make (?:it|this) (?:seem|look) (?:like|as if) it (?:was|were) \w+ at (dawn|dusk|night|sunset)",
     r"make it \1"),
    (r"^make (.+) (?:wasn't|weren't|was not|were not) (?:there|here|in|visible).*", r"remove \1"),
    (r"^(?:the )?same (.+?),? but (?:in )?", r"make the \1 "),
    (r"^(?:i )?(?:do not|don't) (?:want|need) to hear (.+?)(?: any ?more)?$", r"mute \1"),
    (r"^(?:i )?(?:do not|don't) (?:want|need) (?:to see )?(?!to )(.+?)(?: any ?more)?$", r"remove \1"),
    (r"^(?:(?:do not|don't) (?:have|let) .+|.+ (?:shouldn't|should not|must not)) (?:say|be saying) (.+)",
     r"remove the words \1"),
    (r"^(.+?) (?:shouldn't|should not|must not|doesn't|does not) "
     r"(?:be (?:there|here|visible|in the)|belong).*", r"remove \1"),
    (r"^show .+ without (.+)", r"remove \1"),
    (r"^(?:(?:(?:can|could) we|(?:i|we) could) do without|i'd rather not (?:have|see|hear)) (.+)",
     r"remove \1"),
    (r"^no (?:more )?(?!other|change)(.+)", r"remove the \1"),
    (rf"^(?:{WISH}|get) (.+?) (?:to be )?{_GONE}(?: from (?:this|the) \w+)?(.*)", r"remove \1\2"),
    (rf"^(.+?) (?:should|must|can|needs? to|ha(?:s|ve) to) (?:go$|disappear|be {_GONE}).*", r"remove \1"),
    (rf"^instead of (.+?) (?:{WISH}|use|put(?: in)?|add) (?:to hear )?(?!.*<\d)(.+)", r"replace \1 with \2"),
    (rf"^(?:{WISH}(?: to (?:hear|see|have))?|use|put(?: in)?|add|place|show|play|have|"
     rf"give \w+(?: \w+)?(?= an? )|"
     r"(?:make|have|let) .+ (?:holds?|held|(?:were |was )?holding|carry|rides?|drinks?|eats?|plays?)) "
     r"(?!.*<\d|the |it |him |her |them |us )(.+?),? "
     r"(?:instead of|in place of|(?:rather )?than(?= an? | the )|rather than) (?!on |in )(.+)",
     r"replace \2 with \1"),
    (r"^i (?:only|just) (?:want|need) (?=the (?:first|last|part|bit))", "keep only "),
    (rf"^{WISH} to hear (.+)", r"add the sound of \1"),
    (rf"^(?:{WISH}(?: to (?:have|see))?|there (?:should|needs to|must) be|(?:let's )?have(?= some)|"
     r"(?!.* should )(?:.+ )?(?:needs|could use|could do with|is missing)) "
     r"((?:an?|some|the sounds? of) .+)", r"add \1"),
    (rf"^{WISH} to (?:see|have|watch) ", "make "),
    (rf"^{WISH} (.+?) to (?:be )?(.+)", r"make \1 \2"),
    (rf"^{WISH} (\S+ .+)", r"make \1"),
    (r"^(?:can|could) (it|they|that) go$", r"remove \1"),
    (r"^would (.+) be possible", r"apply \1"),
    (r"^(?:can|could) (?!you |we |i )(.+?) be (.+)", r"make \1 \2"),
    (r"^(?:can|could) (?!you |we |i )", "make "),
    (r"^(?!.*\b(?:sound|audio|soundtrack) should (?:include|have))(?!make |i )"
     r"((?:video|audio|the|its?|his|her|their|my|our|th[ia][st]|th[eo]se|s?he|they|every\w+|all)\b.*?) "
     r"(?:should|must|ought to|needs? to|ha(?:s|ve) to|could) (?:be )?(.+)", r"make \1 \2"),
    (r"^(?:make|have|get) (.+?) (?:(?:were|was|is|are) )?(?:replaced|swapped|changed|turned|"
     r"exchanged)(?: out)? "
     r"(?:by|with|for|to|into) ", r"replace \1 with "),
    (rf"^(?:make|have) (.+?) (?:(?:were|was) )?{_GONE}.*", r"remove \1"),
    (r"^(?:make|have|let|get) (.+?) (?:were|was|(?:to )?be) ", r"make \1 "),
    (r"^(?:make|have|let|get) (.+?) (?:become|became|turns? into|change (?:in)?to) ", r"turn \1 into "),
    (r"^get (.+?) to (?!the )", r"make \1 "),
    (r"^(?:make|let) ((?!.*\b(?:sound|look)\b).+?) (?:had|have|has) (?!been)", r"give \1 "),
    (r"^be (?=in |on |at )", "put us "),
    (r"^be ", "make it "),
    (r"^(the .+?) becomes? ", r"turn \1 into "),
    (r"^(?:i think )?(.+?) would (?:look|be|sound|work) (?:\w+ )?(?:better|nicer|good|great|nice|cool|"
     r"lovely) (?:in )?(.+)", r"make \1 \2"),
    (r"^((?:an?|some) .+?) would (?:\w+ ){1,3}?(?:better|nice|good|great|cool|lovely|perfect|help)\b",
     r"add \1"),
    (r"^new (background|backdrop|setting|location):? ", r"change the \1 to "),
    (r"^use (.+) (?:as|for) (?:the |a )?(?:new )?(background|backdrop|setting)", r"change the \2 to \1"),
    (r"^(?:make (?=the|his|her|every)|(?=.* can ))(.+?) (?:can )?(?:stay|remain)(?: as it is)?$", r"keep \1"),
    (r"\blaugh track\b", "laughter"),
    (r"^(only|just) keep\b", r"keep \1"),
    (r"^(?:how|what) about (?=an? |some )", "add "),
    (r"^(?=(?:an? \w+ |slightly |much )?(?:\w+er|more \w+|less \w+)$)", "make it "),
    (r"\ba (?:tad|touch|little bit|smidge)\b(?! of)", "a bit"),
    (r"\b(?:for|throughout|in) the (?:entire|whole) (?:clip|video|thing)|all the way through", ""),
    (r"^keep (it|the \w+) (?=.+ (?:until|till)\b)", r"make \1 "),
    (rf"^make this\b(?! \w+ (?:\w+er|sound|look|{COLOUR})| {FRAME})", "make it"),
)  # fmt: skip

_PARTICLES = (
    (r"^(?:make|have|let) (.+) (?:go away|disappear|vanish)\b(.*)", r"remove \1\2"),
    (r"^(?:swap|switch|change|trade) out (.+)", r"swap \1"),
    (r"^(swap|switch|change) (.+?) out (?=for|with)", r"\1 \2 "),
    (r"^substitute (?!the )(.+?) for (the .+)", r"replace \2 with \1"),
    (r"^(?:make|have) (.+) stop$", r"mute \1"),
    (r"^get (him|her|it|them) out$", r"remove \1"),
    (r"^(?:take|clear|clean|sweep|wipe|scrub|get|pull|strip|peel) "
     r"(?!out |off |away |rid |up |[\d.]+ |.* years)(.+?) "
     r"(?:off|out of|from) (?=the |his |her |this |my )", r"remove \1 from "),
    (r"^(take|cut|edit|paint|filter|wipe|chop|block) (?!out |away |off )(.+?) (out|away|off) of ",
     r"\1 \3 \2 from "),
    (r"^(take|cut|edit|paint|filter|wipe|chop|block) (?!out |away |off |.* years)(.+?) (out|away|off)\b"
     r"(?![ -](?:cam|scr))", r"\1 \3 \2"),
    (r"^(clean|lighten|brighten|warm|cool) (?!up |down )(.+?) (?:up|down)\b", r"\1 up \2"),
    (r"^(?:bring|crank|bump|pump|push|pull|dial|take|tone|ease) (?=.*\b(?:up|down)\b)", "turn "),
    (r"^((?:the )?(?:volume|sound|audio|music) (?:up|down))\b", r"turn \1"),
    (r"^(?:turn|switch|shut) (?:off (.+)|(.+) off\b)", r"mute \1\2"),
    (r"^pitch (.+?) up\b", r"make \1 higher"),
    (r"^pitch (.+?) down\b", r"make \1 deeper"),
    (r"^(?:throw|drop|slip|stick) (?!in )(an? .+?|some .+?) in\b(?! the)", r"add \1"),
    (r"^swap in (.+?)(?: for (.+))?$", lambda found: f"replace {found[2] or 'the subject'} with {found[1]}"),
    (r"^(?:knock|take|shave) ([\d.]+ ?(?:db|decibels)) off (.+)", r"lower \2 by \1"),
    (r"^(?:ease|bring) (.+?) (in|out)\b(?:(?<=out)|(?= gradually| slowly| gently| from))", r"fade \1 \2"),
    (r"^(?:let|have|make) (the (?:picture|image|video)) (?:slowly|gradually) (?:appear|emerge)",
     r"fade \1 in"),
    (r"^(?:let|have|make) (.+?) (?:die (?:away|down|out)|trail off|taper off)", r"fade \1 out"),
)  # fmt: skip

_VERBS = (
    (r"^(?:cut (?:down|back) on|duck|ease (?:off|up on)|drop(?=.*\b(?:volume|level|db|decibels?|pitch|"
     r"semitones?|octave)\b))", "lower"),
    (r"^(?:fully|completely|totally|entirely) (?:suppress|remove|eliminate)|^strike|^inpaint", "remove"),
    (r"^(?:generate|create|produce)(?= (?:the |an? |some )?(?:\w+ ){0,2}(?:sound|music|noise))", "add"),
    (r"^(?:(?:under)?score|accompany) .+? with ", "add the sound of "),
    (r"^sound (?=an? )", "add the sound of "),
    (r"^dissolve\b", "fade"),
    (r"^(?:close|move|push|go) in(?: closer)?$|^close[ -](?:in|up)(?= on| of)", "zoom in"),
    (r"^suppress (.+) (?:completely|entirely|fully)", r"remove \1"),
    (r"^situate\b", "set"),
    (r"^lift(?= the (?:pitch|volume|level))", "raise"),
    (rf"^(?:(?:chop|snip|lop|take|shave) off(?= {_ENDS})|(?:chop|snip|skip)(?: out| over)?)", "cut out"),
    (r"^(?:(?:wipe|scrub|clear|filter|paint|edit|block|strip|airbrush|rub|cancel|photoshop|leave) "
     r"(?:out|away)|"
     r"lose|kill|ditch|wipe|scrub|scrap|dump|nix|axe|zap|omit|discard|banish|airbrush|paint over|take off|"
     r"take down(?! the (?:volume|level))|do away with|clear(?= the| all| th[eo]se))\b", "remove"),
    (r"^(?:exchange|trade|sub|correct|fix(?= .*<\d)|revise|reword|rephrase|update|morph|recast)\b", "change"),
    (r"^(?:(?:throw|drop|bring|slip|work|mix|blend|pop|sneak|dub|edit|toss) in|layer(?: in| on)?|"
     r"dub(?! (?:the|this|it|him|her|his|into)\b)|"
     r"overdub|introduce|drop(?= an? .*\b(?:onto|into|on) ))\b", "add"),
    (r"^(?:bleep out|beep out|censor(?= the word))", "bleep"),
    (r"^(?:slide|nudge|drag|reposition|relocate|scoot|transport|teleport|transfer)\b|"
     r"^put(?= the .+ the [\w ]*(?:corner|side)$)(?!.*reference)", "move"),
    (r"^lighten(?: up)?", "brighten"),
    (r"^(warm|cool) (?:up|down) ((?:the )?\w+(?: balance)?)", r"make \2 \1er"),
    (r"^(?:even|level) out the (?:volume|sound|audio)(?: levels?)?", "normalise the sound"),
    (r"^(?:(?:punch|push|move) in(?: closer)?|get (?:a )?closer(?: shot| look| view)?) (?:on|of|to|at)",
     "zoom in on"),
    (rf"^(?:cut {_SOUND}(?! out)|go (?:\w+ly )?(?:silent|quiet)|"
     rf"make it (?:a )?(?:silent|mute)(?: video| clip)?)",
     "mute the sound"),
    (r"^(?:remove|take out|take away|drain) (?:all (?:of )?(?:the )?|the )colou?rs?\b", "make it grayscale"),
    (r"^make (?:the )?colou?rs pop(?: more)?", "make it more vivid"),
    (r"^clean up (?:the|an?) (?:recording|soundtrack|hum|hiss|buzz|static)", "denoise"),
    (r"^(?:go|switch|drop|flash|turn) (?:in)?to black(?! (?:and|&))(?: gradually| slowly)?", "fade to black"),
    (r"^(?:go|switch|drop|flash) (?:in)?to\b", "play it in"),
    (r"^make it (?=(?:an? )?(?:square|vertical|portrait|widescreen|\d+:\d+)\b(?!.*\b(?:with|of)\b))",
     "crop to "),
    (r"^(?:start|open|begin)(?: it| the \w+)? with an? (?:\w+ )?fade(?:[ -]in)?", "fade in"),
    (r"^(?:end|finish|close)(?: it| the \w+)? with an? (?:\w+ )?fade(?:[ -]out)?", "fade out"),
    (r"^(?:start|begin) (?:it|the (?:clip|video)) (?=(?:right |just )?(?:at|after|from|when) )", "keep it "),
    (r"^(?:end|stop) (?:it|the (?:clip|video)) (?:at|when) ", "keep it until "),
    (r"\bfrom (?:the )?end to (?:the )?(?:start|beginning)", "backwards"),
    (r"\b(first|last|final) half(?: a)? second\b", r"\1 0.5 seconds"),
    (r"\b(first|last|final) second and a half\b", r"\1 1.5 seconds"),
    (r"\b(?:down )?to (?=between \d)", ""),
)  # fmt: skip

REWRITES: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(pattern, re.IGNORECASE), plain) for pattern, plain in (*_REQUESTS, *_PARTICLES, *_VERBS)
]
