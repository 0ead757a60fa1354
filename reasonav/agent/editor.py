"""The agent as it is set up, and one edit."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from reasonav.agent.checker import Checker, LocalChecker
from reasonav.agent.clip import WorkingClip
from reasonav.agent.generative.hosted import HostedGenerator
from reasonav.agent.generative.protocol import CAPABILITIES, Generator
from reasonav.agent.generative.toolfile import read_tools
from reasonav.agent.generative.tools import Budget, GenerativeTools
from reasonav.agent.loop import Result, Session
from reasonav.agent.perception import AgentModels, LocalPerception, Perception
from reasonav.agent.planning.planner import ChatPlanner, Planner
from reasonav.agent.tools.call import Resources
from reasonav.agent.trace import Trace, write_trace
from reasonav.core.devices import HUB_TOKEN, Needs
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, drop_partials, temporary_folder
from reasonav.core.hashing import code_digest, content_digest, digest
from reasonav.core.output import refuse_overwrite, refuse_taken
from reasonav.editbench.annotating.separating import VoiceSeparator
from reasonav.editbench.evidence.voice import can_measure
from reasonav.media.assemble import MUXERS
from reasonav.media.images import read_image
from reasonav.models.chat import Chat, open_chat
from reasonav.models.chat.judge import Judge
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.reading import readable
from reasonav.models.chat.spec import key_variables
from reasonav.models.loading import available, prepare_workers


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "reasonav", "agent")


@dataclass(frozen=True, kw_only=True)
class Agent:
    """What the agent has to work with. By default: its own planner, no judge and only local tools.

    Args:
        planner: a chat model to plan with, as a spec or a `Chat`.
        judge: a chat model to check the result with.
        max_calls: the most calls to each chat model, in one edit.
        tools: a TOML file of generative tools, or a `Generator` for each capability.
        max_spend: the most to spend on those, in the unit of their `cost`.
        sounds: a folder of sounds to add, named for what they are.
        reflect: try again, and repair, where a check fails.
        cache: where models' and tools' results are kept.
        perception: in place of the local models that find objects and words, and speak.

    Examples:
        >>> agent.Agent(reflect=False).max_spend
        0.0
    """

    planner: str | Chat | None = None
    judge: str | Chat | None = None
    max_calls: int | None = None
    tools: StrPath | Mapping[str, Generator] = field(default_factory=dict)
    max_spend: float = 0.0
    sounds: StrPath | None = None
    reflect: bool = True
    cache: StrPath | None = None
    perception: Perception | None = None

    def __post_init__(self) -> None:
        if not self.max_spend >= 0:
            raise InputError(f"the cap on spending must not be negative, not {self.max_spend}")
        if self.sounds and not Path(self.sounds).is_dir():
            raise InputError(f"{self.sounds}: no such folder of sounds")
        if unknown := set(_tools(self)[0]) - set(CAPABILITIES):
            raise InputError(f"{min(unknown)!r} is none of the capabilities {', '.join(CAPABILITIES)}")


def _tools(agent: Agent) -> tuple[Mapping[str, Generator], AgentModels]:
    return (agent.tools, AgentModels()) if isinstance(agent.tools, Mapping) else read_tools(Path(agent.tools))


def identity_of(agent: Agent) -> str:
    """A digest of all that could change an edit."""
    generators, models = _tools(agent)
    chats = [chat and open_chat(chat).identity for chat in (agent.planner, agent.judge)]
    sounds = agent.sounds and content_digest(Path(agent.sounds))
    tools = {name: generator.identity for name, generator in generators.items()}
    own = agent.perception
    perception = type(own).__name__ if own else (models, models.revisions())
    code = code_digest("agent", "editbench/annotating", "language", "media", "metrics", "models", "scoring")
    return digest(code, chats, tools, perception, sounds, agent.reflect)


def needs_of(agent: Agent, engine: str) -> Needs:
    """What a worker needs: the models that can be had, which this downloads, and the agent's keys."""
    generators, models = _tools(agent)
    local = [] if agent.perception else available(models.all())
    needs = prepare_workers(local, models.device, engine)
    tools = (getattr(generator, "key", None) for generator in generators.values())
    hosted = (tool for tool in generators.values() if isinstance(tool, HostedGenerator))
    token = [HUB_TOKEN] if any(tool.uses_hub_token for tool in hosted) else []
    keys = [*needs.variables, *token, *key_variables([agent.planner, agent.judge]), *filter(None, tools)]
    return replace(needs, device=models.device, variables=keys)


def resources_of(agent: Agent, ledger: Path, reference: Path | None) -> Resources:
    generators, models = _tools(agent)
    cache = Path(agent.cache or _user_cache())
    sounds = Path(agent.sounds) if agent.sounds else None
    if reference:
        read_image(reference)
    generative = GenerativeTools(generators, cache, Budget(ledger, agent.max_spend))
    if perception := agent.perception:
        own = perception if isinstance(perception, Checker) else None
        return Resources(perception, generative, reference, sounds, own)
    has_checker = models.checkers and can_measure()
    checker = LocalChecker(str(models.checkers), models.device, cache) if has_checker else None
    return Resources(LocalPerception(models, cache), generative, reference, sounds, checker, VoiceSeparator())


def begin(agent: Agent, instruction: str, clip: WorkingClip, resources: Resources) -> Session:
    cache = resources.generative.cache / "chat"
    planner = Planner(instruction, clip, resources)
    if agent.planner:
        planner = ChatPlanner(
            instruction, clip, resources, Metered(open_chat(agent.planner), cache, agent.max_calls)
        )
    judge = Judge(agent.judge, cache, agent.max_calls) if agent.judge else None
    return Session(planner, judge, agent.reflect)


def deliver(result: Result, output: Path) -> Trace:
    """Write the edited clip, if there is one."""
    encoded = result.clip.write(output) if result.clip else []
    notes = (
        f"the untouched {kind} was encoded again, as {output.suffix} cannot hold its packets"
        for kind in encoded
    )
    return replace(result.trace, notes=(*result.trace.notes, *notes))


def edit(
    clip: StrPath,
    instruction: str,
    output: StrPath | None = None,
    *,
    reference: StrPath | None = None,
    stems: Mapping[str, StrPath] | None = None,
    agent: Agent | None = None,
) -> Trace:
    """Edit a clip, and write the trace beside the output.

    Args:
        clip: a video.
        instruction: what to change, in English.
        output: an `.mp4`, `.mov` or `.mkv`. Without it, the edit is only planned.
        reference: the image that the instruction speaks of.
        stems: a file for each source alone, by its name.
        agent: its models, tools and limits.

    Returns:
        The trace. Its `status` and `reasons` say how the edit ended; one that is `refused` or `failed` writes
        no clip.

    Examples:
        >>> clip = "demo/bench/videos/synthetic_C3.mp4"
        >>> agent.edit(clip, "Make it sepia", "sepia.mp4").status
        'passed'
    """
    agent = agent or Agent()
    path = None if output is None else Path(output)
    if path and path.suffix.lower() not in MUXERS:
        raise InputError(f"{path}: the output must end in {', '.join(MUXERS)}")
    if path and not (above := next(filter(Path.exists, path.absolute().parents))).is_dir():
        raise InputError(f"{path}: cannot be written, as {above} is no folder")
    if readable(instruction) != instruction:
        raise InputError(f"the instruction {readable(instruction)!r} is not valid UTF-8")
    sources = {name: Path(file) for name, file in (stems or {}).items()}
    source = WorkingClip.open(Path(clip), sources)
    if path and path.exists() and (path.is_dir() or any(map(path.samefile, (clip, *sources.values())))):
        raise InputError(f"{path}: is a folder or one of the inputs; choose another output")
    if path:
        refuse_overwrite(path.with_suffix(".trace.json"), path, path.with_suffix(".trace.txt"))
        if any(path.with_suffix(suffix).exists() for suffix in MUXERS if suffix != path.suffix.lower()):
            refuse_taken(path.parent, [path.name])  # the trace may be the other clip's
    with temporary_folder() as folder:
        resources = resources_of(agent, folder / "spent", Path(reference) if reference else None)
        session = begin(agent, instruction, source, resources)
        if path is None:
            return session.planned().trace
        result = session.edited()
        drop_partials(path)
        write_trace(result.trace, path.with_suffix(".trace"))  # it shows a later run that the clip is ours
        trace = deliver(result, path)
        if spent := resources.generative.budget.spent:
            trace = replace(trace, notes=(*trace.notes, f"spent {spent:g}"))
    write_trace(trace, path.with_suffix(".trace"))
    return trace
