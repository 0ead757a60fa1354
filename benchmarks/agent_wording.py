"""How many everyday instructions the built-in planner plans rightly.

    python benchmarks/agent_wording.py benchmarks/instructions/held_out.jsonl

A line has an `instruction` for a clip of 5 s, and the `plans` that are right. A step lists only the fields
that the instruction fixes, and an empty plan is a refusal. A model that had not seen the planner wrote them.
"""

import json
import sys
from itertools import permutations
from pathlib import Path
from typing import Any

from reasonav.agent.plan import ClipFacts, Step
from reasonav.agent.planning.builtin import plan_by_rules
from reasonav.language.lexicon import PEOPLE, VOICES, is_a, stems

SECONDS = 5.0


def has(step: Step, field: str, wanted: Any) -> bool:
    if field == "sign":
        return ((step.amount or 0) > (step.action == "speed")) == (wanted > 0)
    value = getattr(step, field)
    if field == "event" and wanted == "speech":
        return is_a(value, PEOPLE, VOICES)
    if field == "timing" and wanted == "after":  # the set has one word for `after` and `from`
        return value in ("after", "from")
    if field in ("start", "end") and value is None:
        value = 0 if field == "start" else SECONDS
    if isinstance(wanted, str):
        named = field in ("target", "event", "old") or (
            field == "new" and step.action.endswith(("words", "sound"))
        )
        return stems(wanted) <= stems(value or "") if named and stems(wanted) else wanted == value
    return value is not None and abs(value - wanted) < 0.01


def fits(steps: list[Step], wanted: list[dict[str, Any]]) -> bool:
    """A step that is tied to an event must be wanted so."""
    return len(steps) == len(wanted) and any(
        all(
            bool(step.event) == ("event" in fields) and all(has(step, *field) for field in fields.items())
            for step, fields in zip(order, wanted, strict=True)
        )
        for order in permutations(steps)
    )


def main() -> None:
    cases = [json.loads(line) for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    right = refused = 0
    for case in cases:
        plan = plan_by_rules(case["instruction"], ClipFacts(SECONDS))
        steps = [] if plan.cannot else [step for step in plan.steps if step.action != "lip_sync"]
        if any(fits(steps, wanted) for wanted in case["plans"]):
            right += 1
        else:
            refused += not steps
            print(case["instruction"], "->", *steps, *plan.cannot)
    print(f"{right} of {len(cases)} right, {refused} wrongly refused, {len(cases) - right - refused} wrong")


if __name__ == "__main__":
    main()
