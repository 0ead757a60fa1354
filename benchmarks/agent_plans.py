"""How many of a table's instructions the built-in planner can plan, and what those plans need.

python benchmarks/agent_plans.py ../shared/vectors/real_instructions.csv
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from reasonav.agent.actions import capability
from reasonav.agent.plan import ClipFacts
from reasonav.agent.planning.builtin import plan_by_rules
from reasonav.core.tables import read_table

if __name__ == "__main__":
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_table(Path(sys.argv[1]), ("task", "prompt")):
        plan = plan_by_rules(row.cells["prompt"], ClipFacts(seconds=5.0))
        needed = {capability(step) for step in plan.steps if not step.implied} - {None}
        kinds = [] if plan.cannot else ["valid", *(["generative", *needed] if needed else [])]
        for group in (row.cells["task"], "all"):
            counts[group].update(["instructions", *map(str, kinds)])
    for group, found in sorted(counts.items()):
        print(f"{group:<20}", ", ".join(f"{count} {name}" for name, count in found.items()))
