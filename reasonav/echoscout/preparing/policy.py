"""`reasonav echoscout prepare policy`: the expert's decisions as chat records."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from reasonav.core.errors import Omission
from reasonav.core.fields import Always, Text, one_of, rule, versions
from reasonav.core.files import StrPath
from reasonav.core.runner import Runner
from reasonav.echoscout.episodes import Episode, Task, choose
from reasonav.echoscout.preparing.expert import Move, trajectory
from reasonav.echoscout.preparing.job import Prepared, SceneWriter, prepare
from reasonav.echoscout.prompt import SYSTEM, user_turn
from reasonav.echoscout.protocol import HISTORY

STYLES = ("parts", "tags")


@dataclass(frozen=True)
class ContentPart:
    """Text, or the place of the next of a record's images or audios."""

    type: Annotated[str, one_of(["text", "image", "audio"])]
    text: Always[Text | None] = None


@dataclass(frozen=True)
class ChatTurn:
    role: Annotated[str, one_of(["system", "user", "assistant"])]
    content: tuple[ContentPart, ...] | str
    """Typed parts, or text with `<image>` and `<audio>` tags."""


@dataclass(frozen=True, kw_only=True)
class ChatRecord:
    """A line of `policy/{split}.jsonl`: one decision of the expert."""

    format_version: Annotated[int, versions(1)] = 1
    id: Text
    episode: Text
    task: Task
    messages: Annotated[tuple[ChatTurn, ...], rule(minItems=3, maxItems=3)]
    images: tuple[Text, ...]
    audios: tuple[Text, ...]
    """Like the images, from the output folder."""


def prepare_policy(
    root: StrPath,
    folder: StrPath,
    *,
    tasks: Collection[str] | None = None,
    style: str = "parts",
    workers: int | None = None,
    engine: str = "local",
) -> Prepared:
    """Write each of the expert's decisions as a chat record, under `policy/`.

    Args:
        root: an EchoScout root.
        folder: where to write.
        tasks: only these tasks; by default, all.
        style: `parts` for typed content, or `tags` for text with `<image>` and `<audio>`.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.

    Returns:
        The number of `records` in each file, and the episodes that were `skipped`.

    Examples:
        >>> echoscout.prepare_policy("demo/echoscout/root", "prepared").records  # doctest: +SKIP
    """
    work = partial(_write, style=choose("style", style, STYLES))
    return prepare(root, folder, "policy", tasks, work, Runner(workers, engine))


def _write(episodes: Sequence[Episode], writer: SceneWriter, style: str) -> None:
    for episode in episodes:
        if moves := trajectory(episode):
            writer.lines[episode.split] += [_record(episode, move, writer, style) for move in moves]
        else:
            writer.skipped.append(Omission(episode.id, "the expert's sweep never shows the target"))


def _record(episode: Episode, move: Move, writer: SceneWriter, style: str) -> ChatRecord:
    search = move.before
    audio = writer.audio(episode)
    history = search.decisions[-HISTORY:]
    step = len(search.decisions)
    poses = [*(earlier.pose for earlier in history), search.pose]
    asked = user_turn(
        episode.instruction,
        ContentPart("audio") if audio else None,
        history,
        search.pose,
        [ContentPart("image")] * len(poses),
        step,
    )
    turns: dict[str, Sequence[str | ContentPart]] = {
        "system": [SYSTEM],
        "user": asked,
        "assistant": [move.action.response(move.thought)],
    }
    return ChatRecord(
        id=f"{episode.id}-{step}",
        episode=episode.id,
        task=episode.task,
        messages=tuple(ChatTurn(role, _content(parts, style)) for role, parts in turns.items()),
        images=tuple(writer.view(episode, pose) for pose in poses),
        audios=(audio,) if audio else (),
    )


def _content(parts: Sequence[str | ContentPart], style: str) -> tuple[ContentPart, ...] | str:
    if style == "parts":
        return tuple(ContentPart("text", part) if isinstance(part, str) else part for part in parts)
    # A tag in an instruction would claim a file that is not its own.
    return "".join(
        re.sub("<(image|audio|video)>", r"< \1>", part) if isinstance(part, str) else f"<{part.type}>"
        for part in parts
    )
