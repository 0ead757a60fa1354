"""The generative tools that the agent has. No result is paid for twice, and spending has a cap."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from reasonav.agent.generative.protocol import CAPABILITIES, Generator, GeneratorError, Order
from reasonav.core.errors import MediaError, ReasonAVError
from reasonav.core.files import replacing, write_file
from reasonav.core.hashing import content_digest, digest
from reasonav.media.audio import read_sound
from reasonav.media.probe import probe


class OverBudget(ReasonAVError):
    code = "over_budget"


@dataclass(frozen=True)
class Budget:
    """One command's spending. It is kept in a file, so that all workers draw on the same."""

    ledger: Path
    cap: float

    @property
    def spent(self) -> float:
        return float(self.ledger.read_text()) if self.ledger.exists() else 0.0

    def pay(self, cost: float) -> None:
        with FileLock(self.ledger.with_suffix(".lock")):
            if (total := round(self.spent + cost, 9)) > self.cap:
                raise OverBudget(
                    f"a call costs {cost:g}, and {self.cap - self.spent:g} is left (--max-spend)"
                )
            write_file(self.ledger, repr(total))


@dataclass(frozen=True)
class GenerativeTools:
    generators: Mapping[str, Generator]
    cache: Path
    budget: Budget

    def __contains__(self, capability: str) -> bool:
        return capability in self.generators

    def make(self, order: Order) -> Path:
        """The result's file. A call is charged before it is made, as a failed one may be billed too."""
        generator = self.generators[order.capability]
        suffix = CAPABILITIES[order.capability]
        given = {k: content_digest(v) if isinstance(v, Path) else v for k, v in asdict(order).items()}
        path = self.cache / "made" / (digest(generator.identity, given) + suffix)
        if not path.exists():
            self.budget.pay(generator.cost)
            with replacing(path) as partial:
                generator.generate(order, partial)
                try:
                    (read_sound if suffix == ".wav" else probe)(partial)
                except MediaError as error:
                    cause = str(error).removeprefix(f"{partial}: ")
                    raise GeneratorError(f"the {order.capability} tool's output: {cause}") from error
        return path
