"""`reasonav/EchoScout-v0`, the search as a Gymnasium environment."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.echoscout.episodes import require_episodes
from reasonav.echoscout.geometry import VIEW_HEIGHT, VIEW_WIDTH
from reasonav.echoscout.observations import Observation, Observer
from reasonav.echoscout.protocol import INVALID, MAX_DECISIONS, Search, SearchAction, submit
from reasonav.echoscout.sound.recording import SAMPLES
from reasonav.echoscout.spaces import AnyText, History


def _sight() -> dict[str, spaces.Space[Any]]:
    return {
        "view": spaces.Box(0, 255, (VIEW_HEIGHT, VIEW_WIDTH, 3), np.uint8),
        "pose": spaces.Box(np.array([0, -90]), np.array([359, 90]), dtype=np.int64),
    }


class EchoScoutEnv(gymnasium.Env[Observation, str]):
    """A Gymnasium environment, in which an action is a response's text.

    The reward is 1 for a submission that faces the target, else 0. `reset` draws one of `episodes`, or starts
    the one that `options={"id": ...}` names.

    Args:
        root: an EchoScout root.
        split: `train`, `validation`, `test` or `all`.
        tasks: only these tasks; by default, all.
        render_mode: `rgb_array`, for `render` to give the current view.

    Examples:
        >>> env = echoscout.EchoScoutEnv("demo/echoscout/root")
        >>> seen, info = env.reset(seed=0)
        >>> env.step("<answer>rotate(90,0)</answer>")[0]["decisions"]
        1
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        root: StrPath,
        split: str = "test",
        tasks: Collection[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.episodes = require_episodes(root, split, tasks)
        self.render_mode = render_mode
        self.action_space = AnyText()
        observed = {
            "instruction": AnyText(),
            "audio": spaces.Box(-1, 1, (SAMPLES, 2), np.float32),
            "history": History(spaces.Dict({**_sight(), "action": AnyText()})),
            "decisions": spaces.Discrete(MAX_DECISIONS + 1),
        }
        self.observation_space = cast(spaces.Space[Observation], spaces.Dict(observed | _sight()))
        self._by_id = {episode.id: episode for episode in self.episodes}
        self._observer = Observer(Path(root).absolute())
        self._split = split
        self._episode = self.episodes[0]
        self._search: Search | None = None

    @property
    def search(self) -> Search:
        """The current pose, and the decisions so far."""
        if self._search is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._search

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"id"}:
            raise InputError(f"reset has no option {min(unknown)!r}; its one option is 'id'")
        name = options["id"] if options else self.episodes[self.np_random.integers(len(self.episodes))].id
        if name not in self._by_id:
            raise InputError(f"there is no episode {name!r} in the split {self._split!r}")
        self._episode = self._by_id[name]
        self._search = Search(self._episode.start)
        return self._observer.observe(self._episode, self._search), {"id": name, "task": self._episode.task}

    def step(self, action: str) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise TypeError(
                "an action is a response's text; wrap the environment in NumericActions for numbers"
            )
        if self.search.over:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        search = self._search = self.search.after(action)
        success = search.submitted and self._episode.target.faced_by(search.pose)
        info = {"valid": search.decisions[-1].action != INVALID}
        if search.over:
            info["success"] = success
        observation = self._observer.observe(self._episode, search)
        return observation, float(success), search.submitted, search.over and not search.submitted, info

    def render(self) -> Any:
        return self._observer.view(self._episode, self.search.pose) if self.render_mode else None


class NumericActions(gymnasium.ActionWrapper[Observation, Any, str], gymnasium.utils.RecordConstructorArgs):
    """Actions as `(submit, dyaw, dpitch)`, in degrees. With 0 it rotates; with 1 it submits the current pose.

    Args:
        env: an `EchoScoutEnv`.

    Examples:
        >>> env = echoscout.NumericActions(echoscout.EchoScoutEnv("demo/echoscout/root"))
        >>> seen, info = env.reset(seed=0)
        >>> env.step((1, 0, 0))[2]
        True
    """

    def __init__(self, env: gymnasium.Env[Observation, str]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.action_space = spaces.MultiDiscrete([2, 361, 361], start=[0, -180, -180])

    def action(self, action: Any) -> str:
        submits, yaw, pitch = (round(float(number)) for number in action)
        pose = cast(EchoScoutEnv, self.unwrapped).search.pose
        return (submit(pose) if submits else SearchAction("rotate", yaw, pitch)).response()
