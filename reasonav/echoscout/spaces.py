"""The environment's two spaces of no fixed size, and how their values pass between processes.

Gymnasium's asynchronous vector environments need a block of shared memory for every space.
"""

import multiprocessing
import pickle
import string
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

from reasonav.core.errors import InputError
from reasonav.echoscout.geometry import VIEW_HEIGHT, VIEW_WIDTH
from reasonav.echoscout.protocol import HISTORY

_TEXT_BYTES = 2**16


class AnyText(spaces.Text):
    """Holds every string, whatever its alphabet or length. It samples short ASCII ones."""

    shared_bytes = _TEXT_BYTES

    def __init__(self) -> None:
        super().__init__(4096, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class History(spaces.Sequence):
    shared_bytes = HISTORY * (3 * VIEW_HEIGHT * VIEW_WIDTH + _TEXT_BYTES)


class _Shared(Sequence[Any]):
    """Each environment's latest value. A copy of it, which is what users get by default, is a tuple."""

    def __init__(self, blocks: Sequence[Any]) -> None:
        self._blocks = blocks

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self._blocks[index])

    def __deepcopy__(self, _: object) -> tuple[Any, ...]:
        return tuple(self)


@create_shared_memory.register(AnyText)
@create_shared_memory.register(History)
def _create(space: AnyText | History, n: int = 1, ctx: Any = multiprocessing) -> tuple[Any, ...]:
    return tuple(ctx.RawArray("B", space.shared_bytes) for _ in range(n))


@read_from_shared_memory.register(AnyText)
@read_from_shared_memory.register(History)
def _read(space: AnyText | History, blocks: Sequence[Any], n: int = 1) -> _Shared:
    return _Shared(blocks)


@write_to_shared_memory.register(AnyText)
@write_to_shared_memory.register(History)
def _write(space: AnyText | History, index: int, value: Any, blocks: Sequence[Any]) -> None:
    if len(content := pickle.dumps(value)) > space.shared_bytes:
        raise InputError(f"a text is longer than the {_TEXT_BYTES} bytes that processes can share")
    memoryview(blocks[index]).cast("B")[: len(content)] = content
