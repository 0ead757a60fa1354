"""The step that carries out each goal."""

import re
from collections.abc import Iterator
from typing import Any

from reasonav.agent.actions import ACTIONS
from reasonav.agent.plan import Step
from reasonav.language.clauses import Request
from reasonav.language.lexicon import ADD, NOISE

Action = tuple[str, dict[str, Any]]


def steps_for(request: Request) -> list[Step]:
    """None where no action can do it."""
    clause = request.clause
    thing = request.thing
    steps = []
    for action, fields in list(_exact(request) if request.is_exact else ()) or _generative(request):
        if thing and thing.name and action not in ("mute", "denoise", "add_sound"):
            fields = {"target": clause.quoted(thing.name), "which": thing.which} | fields
        if event := clause.event:
            name = f'"{clause.quoted(event.name)}"' if event.name.startswith("<") else event.name
            fields |= {"event": name, "timing": event.timing, "occurrence": event.occurrence}
        steps.append(Step("", action, start=request.goal.start, end=request.goal.end, **fields))
    return steps


def _generative(request: Request) -> Iterator[Action]:
    goal = request.goal
    clause = request.clause
    if goal.kind == "voice":
        yield "generate_voice", {"new": clause.written}
    elif goal.stream == "video" and goal.kind != "time":
        yield "generate_video", {"new": clause.written}
        voice = re.search(r"\b(?:singing\b[\w ]*|speaking|speech|dialogue)", clause.text)
        if voice and re.match(ADD, clause.text):
            yield "add_sound", {"new": voice[0]}


def _exact(request: Request) -> Iterator[Action]:
    goal = request.goal
    manner = request.manner
    amount = {"amount": request.amount}
    place = {"place": request.place}
    match goal.kind:
        case _ if manner in ("blur", "pixelate"):
            yield "blur_background" if goal.kind == "background" else "blur", {"new": manner}
        case "thing" if manner == "subtitles":
            yield "add_subtitles", {}
        case "words" if goal.removes and manner:
            yield f"{manner}_words", {"old": goal.old, "occurrence": request.occurrence}
        case "thing" if goal.removes:
            yield "remove_object", {}
        case "thing":
            yield "copy_object" if manner == "copy" else "insert_image", place
        case "colour" if (shades := ACTIONS["recolour"].choices["new"]) and goal.new in shades:
            yield "recolour", {"old": goal.old if goal.old in shades else None, "new": goal.new}
        case "place":
            yield "move_object", place
        case "style":
            yield "grade", {"new": goal.new, **amount}
        case "camera" if manner == "crop":
            yield "crop", amount | place
        case "camera":
            yield "zoom", {"new": "out" if goal.way == "farther" else manner and "in", **amount, **place}
        case "time":
            yield manner or ("reverse" if goal.way == "reversed" else "speed"), amount
        case "fade":
            yield "fade_picture" if goal.stream == "video" else "fade_sound", {"new": goal.way, **amount}
        case "lips":
            yield "lip_sync", {}
        case "effect":
            yield "filter_sound", {"new": goal.new}
        case "voice":
            yield "change_voice", {"new": goal.way or goal.new, **amount}
        case "words":
            action = "insert_words" if request.place else "replace_words" if goal.new else "delete_words"
            yield (
                action,
                {"old": goal.old or manner, "new": goal.new, "occurrence": request.occurrence, **place},
            )
        case "level" | "sound":
            yield from _of_sound(request)


def _of_sound(request: Request) -> Iterator[Action]:
    goal = request.goal
    name = request.thing.name if request.thing else ""
    nth = {"occurrence": request.thing.occurrence if request.thing else None}
    if request.clause.text.startswith("bleep"):  # it takes words, and silence would be another edit
        return
    if goal.way == "silent" or name == "all sound":
        yield "mute", {}
    elif re.fullmatch(NOISE, name) and not (goal.new or request.amount):
        yield "denoise", {}
    elif goal.kind == "level":
        yield "gain", {"amount": (request.amount or 0) * (1 if goal.way == "louder" else -1), **nth}
    elif goal.old:
        yield "replace_sound" if goal.new else "remove_sound", {"new": request.manner, **nth}
    if goal.adds or (goal.new and name == "all sound"):
        yield "add_sound", {"new": request.manner, "amount": request.amount}
