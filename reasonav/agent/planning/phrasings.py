"""Other ways to put a command, each with the way that the rules know. They are applied in turn."""

POLITE = (
    r"(?:(?:hey|hi|ok(?:ay)?|so|please|kindly|just|maybe|also)\b,? |"
    r"(?:can|could|would|will) (?:you|we)(?: please| maybe| just)? (?!have\b|get (?!rid)|do without|mind)|"
    r"i(?:'d| would)? (?:like|love|want|need) (?:you )?to (?!hear|see|have)|let's |"
    r"(?:is it|would it be) possible to |(?:is there )?any (?:way|chance) (?:to|you c(?:an|ould)) |try to )"
)
WISH = (
    r"(?:i(?:'d| would) (?:like|love|want|need|prefer)|i (?:want|need)|(?:can|could) (?:we|i) (?:have|get))"
)
_GONE = r"(?:gone|removed|erased|deleted|(?:taken|cut|edited) out|out of (?:this|here|it|(?:the|my) \w+))"
_SOUND = r"(?:the )?(?:sound|audio)"
_ENDS = r"the (?:first|last|final|part|bit|section)\b"
_GERUNDS = "eras|remov|delet|mut|tak|mak|chang|replac|reduc|fad|mov|revers|rais|silenc|giv"

_REQUESTS = (
    (rf"^(?:would you mind|do you mind|how about|what about) ({_GERUNDS})ing\b", r"\1e"),
    (r"^(?:would you mind|do you mind|how about|what about) (\w+?)(?:(?<=([tmp]))\2)?ing\b", r"\1"),
    (rf"^{POLITE}+|,? (?:please|for me|thanks|thank you|if you can|instead|at all|as well|too)$", ""),
    (r",? (?:please|for me|at all)$| for (?:instagram|tiktok|youtube|social media)$", ""),
    (r"^i still (?:want|need) to (hear|see) (?:it|him|her|them)", r"keep its sound"),
    (r"^(?:i )?(?:do not|don't) (?:want|need) to hear (.+?)(?: any ?more)?$", r"mute \1"),
    (r"^(?:i )?(?:do not|don't) (?:want|need) (?:to see )?(?!to )(.+?)(?: any ?more)?$", r"remove \1"),
    (r"^(?:do not|don't) (?:have|let) .+ say (.+)", r"remove the words \1"),
    (r"^(?:(?:can we|i could) do without|i'd rather not (?:have|see|hear)) (.+)", r"remove \1"),
    (r"^(remove .+) (?:in|from) the (?:soundtrack|audio|mix)$", r"\1 sound"),
    (r"^no (?:more )?(?!other|change)(.+)", r"remove the \1"),
    (rf"^(?:{WISH}|get) (.+?) (?:to be )?{_GONE}(?: from (?:this|the) \w+)?(.*)", r"remove \1\2"),
    (r"^(.+?) (?:should|must|needs? to|ha(?:s|ve) to) (?:go$|be (?:gone|removed))", r"remove \1"),
    (r"^.*\bsays? (<\d+.>),? but .*\bshould (?:be|say) (<\d+.>)", r"replace \1 with \2"),
    (rf"^instead of (.+?),? (?:{WISH}|use|put(?: in)?|add) (?:to hear )?(?!.*<\d)(.+)",
     r"replace \1 with \2"),
    (rf"^(?:{WISH}(?: to hear)?|use|put(?: in)?) (?!.*<\d)(.+?) (?:instead|in place) of (.+)",
     r"replace \2 with \1"),
    (r"^i (?:only|just) (?:want|need) (?=the (?:first|last|part|bit))", "keep only "),
    (rf"^{WISH} to hear (.+)", r"add the sound of \1"),
    (rf"^(?:{WISH}(?: to (?:have|see))?|it needs|it could use) ((?:an?|some|the sounds? of) .+)", r"add \1"),
    (rf"^{WISH} to (?:see|have) ", "make "),
    (rf"^{WISH} (.+?) to (?:be )?(.+)", r"make \1 \2"),
    (rf"^{WISH} (.+)", r"make \1"),
    (r"^(?:can|could) (?!you |we |i )(.+?) be (.+)", r"make \1 \2"),
    (r"^(?!.*should (?:include|have))((?:the|it|his|her)\b.*?) (?:should|must|needs? to) (?:be )?(.+)",
     r"make \1 \2"),
    (r"^(?:i think )?(.+?) would (?:look|be) (?:better|nicer|good|great) (?:in )?(.+)", r"make \1 \2"),
    (r"^(?:make (?=the|his|her)|(?=.* can ))(.+?) (?:can )?(?:stay|remain)(?: as it is)?$", r"keep \1"),
    (r"\blaugh track\b", "laughter"),
    (r"^(only|just) keep\b", r"keep \1"),
    (r"^(?:how|what) about (?=an? |some )", "add "),
    (r"^(?=(?:an? \w+ |slightly |much )?(?:\w+er|more \w+|less \w+)$)", "make it "),
    (r"\ba (?:tad|touch|little bit|smidge)\b(?! of)", "a bit"),
    (r"\b(?:for|throughout|in) the (?:entire|whole) (?:clip|video|thing)|all the way through", ""),
    (r"^keep (it|the \w+) (?=.+ (?:until|till)\b)", r"make \1 "),
    (r"^make this\b(?! \w+ (?:\w+er|sound|look))", "make it"),
)  # fmt: skip

_PARTICLES = (
    (r"^make (.+) go away", r"remove \1"),
    (r"^(take|cut|edit|paint|filter|wipe|chop|block) (?!out |away |off )(.+?) (out|away|off) of ",
     r"\1 \3 \2 from "),
    (r"^(take|cut|edit|paint|filter|wipe|chop|block) (?!out |away |off )(.+?) (out|away|off)\b"
     r"(?![ -](?:cam|scr))", r"\1 \3 \2"),
    (r"^(clean|lighten|brighten|warm|cool) (?!up |down )(.+?) (?:up|down)\b", r"\1 up \2"),
    (r"^(?:bring|crank|bump|pump|push|pull|dial|take|tone) (?=.*\b(?:up|down)\b)", "turn "),
    (r"^((?:the )?(?:volume|sound|audio|music) (?:up|down))\b", r"turn \1"),
    (r"^(?:turn|switch|shut) (?:off (.+)|(.+) off\b)", r"mute \1\2"),
    (r"^pitch (.+?) up\b", r"make \1 higher"),
    (r"^pitch (.+?) down\b", r"make \1 deeper"),
    (r"^(?:throw|drop|slip|stick) (?!in )(an? .+?|some .+?) in\b", r"add \1"),
    (r"^(?:knock|take|shave) ([\d.]+ ?(?:db|decibels)) off (.+)", r"lower \2 by \1"),
    (r"^(?:ease|bring) (.+?) (in|out)\b(?:(?<=out)|(?= gradually| slowly| gently))", r"fade \1 \2"),
    (r"^(?:let|have|make) (.+?) (?:die (?:away|down|out)|trail off|taper off)", r"fade \1 out"),
)  # fmt: skip

_VERBS = (
    (r"^(?:cut (?:down|back) on|duck|drop(?=.*\b(?:volume|level|db|decibels?|pitch|semitones?)\b))", "lower"),
    (rf"^(?:(?:chop|snip|lop|take|shave) off(?= {_ENDS})|(?:chop|snip|skip)(?: out| over)?)", "cut out"),
    (r"^(?:lose|kill|ditch|(?:wipe|scrub|clear|filter|paint|edit|block) (?:out|away)|wipe|paint over)\b",
     "remove"),
    (r"^(?:(?:throw|drop|bring|slip|work) in|layer(?: in| on)?)\b", "add"),
    (r"^(?:bleep(?: out)?|censor(?= the word))", "silence"),
    (r"^(?:slide|nudge|drag)\b|^put(?= the .+ the [\w ]*(?:corner|side)$)(?!.*reference)", "move"),
    (r"^lighten(?: up)?", "brighten"),
    (r"^(warm|cool) (?:up|down) ((?:the )?\w+)", r"make \2 \1er"),
    (r"^(?:even|level) out the (?:volume|sound|audio)(?: levels?)?", "normalise the sound"),
    (r"^(?:(?:punch|push|move) in(?: closer)?|get (?:a )?closer(?: shot| look| view)?) (?:on|of|to|at)",
     "zoom in on"),
    (rf"^(?:cut {_SOUND}(?! out)|go (?:silent|quiet)|make it (?:a )?(?:silent|mute)(?: video| clip)?)",
     "mute the sound"),
    (r"^(?:remove|take out|take away|drain) (?:all )?(?:of )?the colou?rs?\b", "make it grayscale"),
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

REWRITES = (*_REQUESTS, *_PARTICLES, *_VERBS)
