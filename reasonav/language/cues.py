"""The words that show what kind of edit a clause asks for."""

from reasonav.language.lexicon import COLOUR, FRAME, LESS, MORE, REMOVE, SOUND

ALL = rf"(?:{FRAME}|(?:the )?(?:whole|entire) \w+|it|this|everything|things)"
TIME = {
    "reversed": rf"^(?:reverse|rewind)\b|in reverse|\b(?:play\w*|run\w*|{ALL})\b.* backwards?\b|"
    rf"back to front|"
    r"\brewound\b|\b(?:end|last frame|finish) to (?:its |the )?(?:start|first|beginning)",
    "slower": rf"slow?[ -]?mo|\bplay\w*.* 0?\.\d+x|^slow\b|(?:half|quarter)\S* (?:\w+ )?speed|"
    rf"\b(?:{ALL}|play\w*|pace)\b.* slower\b|"
    rf"^(?:{LESS}|halve) the (?:\w+ )?(?:speed|pace|tempo)",
    "faster": rf"time[ -]?lapse|^speed\b|sped up|fast[ -]forward|^(?:accelerate|quicken|hurry)|\bspeed\b|"
    rf"\b(?:{ALL}|play\w*|pace)\b.* (?:faster|quicker|as fast)\b|up the pace|\bplay\w*.* [\d.]+x",
    "shorter": rf"^(?:trim|shorten|truncate)\b(?! (?:his|her) )|\b{ALL} (?:\w+ ){{0,3}}shorter\b|"
    rf"^(?:cut|{REMOVE})(?: out| off)? (?:the (?:end(?:ing)?|beginning|start|intro|opening|tail)\b|"
    rf"{ALL} (?:short|down))",
}
CAMERA = (
    r"\bcamera(?:'s)? (?:angle|move\w*|motion|view|pan|position|shake)|"
    r"\b(?:zoom\w*|dolly|close-?up|viewpoint|"
    r"perspective|framing|reframed?|\d+:\d+|point of view|pov|"
    r"from (?:\w+ )?(?:above|overhead|below|behind|the side)$)\b|"
    r"^(?:\w+ ){1,2}the camera\b|\b(?:high|low|wide|dutch|different|other)(?:er)?[ -]angle|"
    r"\b(?:front|side|back|rear|top|"
    r"top-down|aerial|overhead|first-person|third-person|eye|wider?|closer|tighter|arc|tracking|crane|"
    r"drone|orbit\w*)"
    r" (?:view|shot)\b|^(?:\w+ly )?(?:crop|pan|tilt|orbit|track|stabili[sz]e|(?:the )?camera|"
    r"change the view|pull (?:back|out|away)|"
    rf"(?:go|get|come) (?:in |a bit )?(?:closer|wider|tighter)|"
    rf"(?:widen|tighten|rotate|flip|mirror) (?:{ALL}|the view))\b"
)
VIEW = {
    "farther": r"zoom\w*[ -]out|(?:dolly|pull|mov|step)\w*(?: the camera)? (?:out|back|away|f[au]rther)|"
    r"wide[ -]shot|camera (?:away|back)|\bwide[rn]\b",
    "closer": r"zoom|dolly in|push\w*(?: the camera)? in|closer|nearer|tighte[rn]|close-?up|^crop",
}
EFFECT = (
    r"\b(?:echo\w*|reverb\w*|muffl\w+|bass(?! guitar| drum| line)|treble|equali[sz]\w+|eq|"
    r"(?:low|high)[ -]?pass|"
    r"tinny|flanger|phaser|stereo|mono|lo-fi|auto-?tune|acoustics|(?:high|low) (?:end|frequencies))\b|"
    rf"\b(?:audio|sound(?:track)?|voice)\b.*\b(?:distort\w*|compress\w*|filter)|"
    rf"\b(?:distort\w*|compress\w*)\b.*\b{SOUND}|"
    rf"^make (?:{ALL}|the (?:\w+ )?(?:audio|sound(?:track)?|recording|music)) sound\b"
)
LEVEL = {
    "silent": rf"^(?:no|mute|silence)\b(?: {ALL}| {SOUND})?$|"
    rf"^make (?:{ALL}|the {SOUND}) (?:\w+ly )?(?:silent|mute)|"
    r"\bsilence$|with (?:no (?:audio|sound)|the (?:sound|audio) off)",
    "louder": rf"\b(?:louder|less quiet|more audible|easier to hear)\b|"
    rf"^(?:{MORE}|up|max|more)\b.*\b(?:volume|db|loudness)\b",
    "quieter": rf"\b(?:quieter|less loud|more quiet\w*)\b|^(?:{LESS}|less|cut)\b.*\b(?:volume|db|"
    rf"loudness)\b|^(?:hush|quiet)\b|\blower in volume\b",
}
VOICE = (
    r"\b(?:voices?|accent|pitch(?:ed)?|timbre|delivery|intonation|drawl|lisp|stutter|octave|"
    r"(?:his|her) tone|revoice|way of (?:speaking|talking)|(?:say|deliver|read)s? "
    r"(?:it|the same|(?:his|her|the) \w+)|"
    r"(?:speak|talk|spoke)\w* (?:in|with|like|more|less|\w+ly|(?:much )?(?:fast|slow|quick|soft)er))\b|"
    r"^(?:make|have|let) .+ sound(?:s|ed)?\b|\b(?:speech|narration) (?:much )?(?:fast|slow|quick)er\b"
)
PITCH = {
    "deeper": r"\b(?:deep\w*|lower\w*|low|down)\b",
    "higher": r"\b(?:high\w*|raise|up(?:wards?)?)\b",
}
BACKGROUND = (
    r"\b(?:back(?:ground|drop)|scenery|setting|environment|surroundings|location|venue|(?:green|blue) screen|"
    r"(?:everything|what\S*|is|view|room|wall|\w+room) behind)\b"
)
STYLE = (
    r"\b(?:style[ds]?|styli[sz]e\w*|restyle|aesthetic|filter|effect|vibes?|anime|cartoon\w*|painting|"
    r"watercolou?r|sketch|"
    r"drawing|comic|treatment|white balance|pop art|claymation|pixel\w*|animation|noir|vhs|retro|vintage|"
    r"cinematic|grain\w*|vignette|version|"
    r"black[ -]and[ -]white|gr[ae]yscale|monochrome|sepia|negative|bright(?:en|er|ness)|dark(?:en|er)|"
    r"contrast|saturat\w+|desaturate|exposure|tint|tones?|grad(?:e|ing)|palette|relight|sharpen|blur\w*|"
    r"colou?rs)\b"
)
AMBIENCE = (
    r"\b(?:lighting|light|weather|fog|mist|season|mood|atmosphere|day(?:time|light)?|night(?:time)?|sunset|"
    r"sunrise|"
    r"dusk|dawn|winter|summer|spring|autumn|colou?rs|style|palette)\b"
)
PROPERTY = (
    r"\b(?:colou?r|material|texture|pattern|look|appearance|shape|size|expression|hairstyle|age|pose|"
    r"finish|outfit)s?\b"
)
WHERE = (
    r"(?:in|on|at|to|into|onto|near|beside|behind|under|above|over|by|next|across|along|from|outside|"
    r"inside|between)"
)
TOWARD = rf"(?:{WHERE}|closer|nearer|f[au]rther|higher|lower|towards?|away|left|right|up|down|back|forward)"
SHADE = (
    rf"(?:(?:dark|deep|light|pale|bright|pure|glossy|matte|neon|pastel|hot|sky|royal|forest|rich|soft|"
    rf"vivid|\w+ish|{COLOUR})[ -])*{COLOUR}"
)
# What comes before the place in which a clip is to be set.
THERE = (
    r"(?:tak(?:e|es|ing) place|happen\w*|filmed|shot|set|(?:they|we|s?he|it|i)(?:'re|'s|'m| are| is| were|"
    r" was)?(?: \w+(?:ing|ed)(?: \w+)?)?)"
)
# What is moved when the scene is.
EVERYONE = (
    rf"{ALL}|them|us|me|everyone|.* (?:scene|action|story|interview|chat|conversation|shoot)(?: from .*)?"
)
