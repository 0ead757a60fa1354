"""How many everyday instructions are read rightly.

    python -m benchmarks.reading benchmarks/instructions/goals_held_out.jsonl

A line has an `instruction` for a clip of 5 s, and the `goals` that it asks for, with one key word for each
phrase. A model that had not seen the reader wrote them. Every goal must be found, and no other.
"""

import json
import sys
from itertools import permutations
from pathlib import Path
from typing import Any

from reasonav.language.goals import Goal
from reasonav.language.lexicon import stems
from reasonav.language.reader import read
from reasonav.metrics.words import words

SECONDS = 5.0


def has(goal: Goal, field: str, wanted: Any) -> bool:
    value = getattr(goal, field)
    if field in ("start", "end"):
        whole = 0 if field == "start" else SECONDS
        return abs((whole if value is None else value) - (whole if wanted is None else wanted)) < 0.01
    if wanted is None:  # for these kinds, an old or a new that was not asked for makes it another edit
        return not (value and field in ("old", "new") and goal.kind in ("thing", "sound", "words"))
    if field in ("old", "new") and goal.kind == "words":
        return words(wanted) == words(value or "")
    return stems(wanted) <= stems(value or "") if field in ("old", "new", "target") else wanted == value


def is_right(goals: list[Goal], wanted: list[dict[str, Any]]) -> bool:
    fields = ("stream", "kind", "target", "old", "new", "way", "start", "end")
    return len(goals) == len(wanted) and any(
        all(
            has(goal, field, one.get(field))
            for goal, one in zip(order, wanted, strict=True)
            for field in fields
        )
        for order in permutations(goals)
    )


def main() -> None:
    cases = [json.loads(line) for path in sys.argv[1:] for line in Path(path).read_text("utf-8").splitlines()]
    right = said = 0
    for case in cases:
        reading = read(case["instruction"], SECONDS)
        goals = [request.goal for request in reading.requests]
        if not reading.unread and is_right(goals, case["goals"]):
            right += 1
        else:
            said += bool(reading.unread)
            print(
                case["instruction"],
                "->",
                *(f"[{goal}]" for goal in goals),
                *(f"?{c.text}" for c in reading.unread),
            )
    print(
        f"{right} of {len(cases)} right, {said} said not to be understood, {len(cases) - right - said} wrong"
    )


if __name__ == "__main__":
    main()
