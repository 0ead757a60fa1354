"""`reasonav echoscout eval`: run a policy, record its responses and score them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.files import STATE, StrPath
from reasonav.core.runner import Failure, Runner, attempt
from reasonav.core.schemas import plain, to_json_lines
from reasonav.core.text import suggestion
from reasonav.core.threads import CONCURRENCY, threaded
from reasonav.echoscout.episodes import Episode, by_scene, require_episodes
from reasonav.echoscout.evaluating.baselines import Listener, Oracle, RandomTurn
from reasonav.echoscout.evaluating.chatting import ChatPolicy
from reasonav.echoscout.evaluating.responses import RESPONSES, Recorded
from reasonav.echoscout.evaluating.score import data_digest, replay, report
from reasonav.echoscout.evaluating.scout import Scout
from reasonav.echoscout.observations import Observer, Policy
from reasonav.echoscout.protocol import Search
from reasonav.echoscout.sound.head import load_head
from reasonav.echoscout.sound.locating import Locator
from reasonav.echoscout.train.run import load_policy, read_training
from reasonav.models.chat import open_chat
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.protocol import CapReached
from reasonav.models.chat.reading import readable
from reasonav.models.chat.spec import parse_spec
from reasonav.models.loading import require_models
from reasonav.models.weights import short_name
from reasonav.report.results import FAILED_SAMPLES, Results, results_folder
from reasonav.scoring.models import DEFAULTS, model_for
from reasonav.scoring.models import parse_spec as parse_models

BASELINES = ("random", "oracle", "listener", "scout")
_BATCH = 64
Outcome = tuple[str, ...] | Failure


@dataclass(frozen=True)
class Player:
    """With no `policy` it is the oracle, which alone may know an episode's target."""

    root: Path
    policy: Policy | None
    mute: bool

    def __call__(self, episodes: Sequence[Episode]) -> list[Outcome]:
        observer = Observer(self.root)
        return [attempt(partial(self.play, observer), episode) for episode in episodes]

    def play(self, observer: Observer, episode: Episode) -> tuple[str, ...]:
        policy = Oracle(episode.target) if self.policy is None else self.policy
        search = Search(episode.start)
        responses = []
        while not search.over:
            seen = observer.observe(episode, search)
            if self.mute:
                seen["audio"][:] = 0
            if not isinstance(response := policy(seen), str):
                raise InputError(f"the policy returned {type(response).__name__}, not a response's text")
            responses.append(readable(response))
            search = search.after(response)
        return tuple(responses)


def evaluate(
    root: StrPath,
    results: StrPath,
    *,
    policy: StrPath | Policy,
    split: str = "test",
    tasks: Collection[str] | None = None,
    method: str | None = None,
    hrtf: StrPath | None = None,
    mute: bool = False,
    max_calls: int | None = None,
    concurrency: int = CONCURRENCY,
    seed: int = 0,
    workers: int | None = None,
    engine: str = "local",
) -> Results:
    """Run a policy, record its responses and score them.

    Args:
        root: an EchoScout root.
        results: the folder of results to write or bring up to date.
        policy: `random`, `oracle`, `listener`, `scout`, a trained run's folder, a chat model's spec, or a
            function from an observation to a response.
        split: `train`, `validation`, `test` or `all`.
        tasks: only these tasks; by default, all.
        method: its name on a leaderboard; by default, the policy's.
        hrtf: the head that `listener` and `scout` assume, as a SOFA file; by default, a sphere.
        mute: replace every recording with silence.
        max_calls: the most calls to the chat model; by default, no limit.
        concurrency: the most calls in flight at once.
        seed: of every random choice.
        workers: processes. A function or `scout` runs in this one unless it is given, and a trained
            policy always does.
        engine: `local`, or `ray` for a Ray cluster.

    Returns:
        The `summary`, whose `metrics` each have a `mean` and a 95% interval, and the result of each of the
        `samples`.

    Examples:
        >>> found = echoscout.evaluate("demo/echoscout/root", "played", policy="oracle", workers=0)
        >>> found.summary.metrics["success"].mean
        1.0
    """
    folder = Path(root).absolute()
    replies = Path(results, STATE, "replies").absolute()
    episodes = require_episodes(root, split, tasks)
    if hrtf and policy not in ("listener", "scout"):
        raise InputError("an HRTF is the head that `listener` and `scout` assume; no other policy takes one")
    details: dict[str, Any] = {"split": split, "muted": mute}
    chosen: Policy | None
    chat = None
    if callable(policy):
        chosen = policy
        name = getattr(policy, "__name__", type(policy).__name__)
        workers = workers or 0
    elif policy == "listener":
        head = load_head(hrtf)
        chosen = Listener(Locator(head), seed)
        name = f"listener ({head.name})"
        details["assumed_head"] = head.name
    elif policy == "scout":
        head = load_head(hrtf)
        tasks_played = {episode.task for episode in episodes}
        chosen, details["models"] = scout_for(Locator(head), seed, tasks_played)
        name = f"scout ({head.name})"
        details["assumed_head"] = head.name
        workers = workers or 0
    elif policy in BASELINES:
        chosen = RandomTurn(seed) if policy == "random" else None
        name = str(policy)
    elif not isinstance(policy, str) or Path(policy).is_dir():
        chosen = load_policy(policy)
        name = Path(policy).resolve().name
        workers = 0
        engine = "local"
        details["training"] = plain(read_training(policy).config)
    else:
        with_sound = any(episode.audio for episode in episodes) and not mute
        chat = _open(policy, with_sound, replies, max_calls)
        chosen = ChatPolicy(chat)
        name = policy.partition(",")[0].partition("@")[0]
    player = Player(folder, chosen, mute)
    data = data_digest(folder, episodes)
    with results_folder(Path(results), [folder], RESPONSES) as out:
        if chat:
            outcomes = dict(_in_threads(player, episodes, concurrency))
        else:
            outcomes = dict(_in_processes(player, episodes, workers, engine))
        answered = {key: outcome for key, outcome in outcomes.items() if not isinstance(outcome, Failure)}
        if not answered:
            first = next(outcome for outcome in outcomes.values() if isinstance(outcome, Failure))
            raise ReasonAVError(f"{name} finished no episode: {first.message}")
        faults = {key: outcome for key, outcome in outcomes.items() if isinstance(outcome, Failure)}
        if failed := sorted(key for key, fault in faults.items() if fault.code != CapReached.code):
            details[FAILED_SAMPLES] = failed
        recorded = (Recorded(e.id, answered[e.id]) for e in episodes if e.id in answered)
        out.write(RESPONSES, {RESPONSES: to_json_lines(recorded)})
        return report(
            folder,
            out,
            episodes,
            [replay(episode, outcomes[episode.id]) for episode in episodes],
            method=method or (f"{name}, muted" if mute else name),
            data_digest=data,
            details=details | ({"model": chat.identity, "usage": chat.usage} if chat else {}),
        )


def scout_for(locator: Locator, seed: int, tasks: Collection[str]) -> tuple[Scout, dict[str, str]]:
    """With the revision of each model that these tasks need. One that cannot be had stops the run."""
    scout = Scout(locator, seed)
    used = list[Any]()
    if "hos" in tasks:
        used += [scout.detector, scout.matcher]
    if "sound_category" in tasks:
        if (name := (parse_models("auto") or {}).get("sound", DEFAULTS["sound"])) == "none":
            raise InputError("scout names sounds with the sound model, which REASONAV_MODELS sets to none")
        used.append(model_for("sound", name, "auto"))
        scout = replace(scout, sound=used[-1])
    for model in used:
        require_models("scout")
        model.fetch()
    return scout, {short_name(model.name): model.revision for model in used}


def _open(spec: str, with_sound: bool, cache: Path, max_calls: int | None) -> Metered:
    if ":" not in spec:
        raise InputError(
            f"there is no policy {spec!r}{suggestion(spec, BASELINES)}; "
            f"give {', '.join(BASELINES)}, a trained run's folder, or a chat model such as openai:MODEL@URL"
        )
    if with_sound and not parse_spec(spec).stereo:  # most servers mix stereo down, which hides the direction
        spec += ",stereo=split"
    chat = Metered(open_chat(spec), cache, max_calls)
    if with_sound and not chat.traits.hears:
        raise InputError(
            "this model is not known to hear; add ,hears=yes to its spec, choose --task hos, or use --mute"
        )
    return chat


def _in_processes(
    player: Player, episodes: Sequence[Episode], workers: int | None, engine: str
) -> Iterator[tuple[str, Outcome]]:
    batches = [held[i : i + _BATCH] for held in by_scene(episodes) for i in range(0, len(held), _BATCH)]
    with Runner(workers, engine) as runner:
        for batch, found in runner.map(player, batches, "Playing batches"):
            for index, episode in enumerate(batch):
                yield episode.id, found if isinstance(found, Failure) else found[index]


def _in_threads(player: Player, episodes: Sequence[Episode], threads: int) -> list[tuple[str, Outcome]]:
    return threaded(lambda episode: (episode.id, player([episode])[0]), episodes, "Playing", threads)
