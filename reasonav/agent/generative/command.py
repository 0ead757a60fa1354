"""A user's own program as a generative tool."""

import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from reasonav.agent.generative.protocol import GeneratorError, Order
from reasonav.core.commands import filled


@dataclass(frozen=True)
class CommandGenerator:
    """Each `{field}` of an order is filled in within its argument. No shell sees the text."""

    command: tuple[str, ...]
    cost: float = 0.0
    timeout: float = 1200.0
    folder: Path | None = None
    """Where it runs."""

    @property
    def identity(self) -> str:
        return repr((self.command, str(self.folder)))

    def generate(self, order: Order, output: Path) -> None:
        program, *arguments = filled(self.command, asdict(order) | {"output": output})
        try:
            done = subprocess.run(
                [program, *arguments],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired as error:
            raise GeneratorError(f"{program} gave no result in {self.timeout:g} s") from error
        except (OSError, ValueError) as error:
            raise GeneratorError(f"{program} cannot be run: {error}") from error
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-300:]
            raise GeneratorError(f"{program} exited with {done.returncode}: {said}")
