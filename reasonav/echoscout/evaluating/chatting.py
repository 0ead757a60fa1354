"""A chat model as a policy."""

from dataclasses import dataclass

from reasonav.echoscout.observations import Observation, pose_of
from reasonav.echoscout.prompt import SYSTEM, user_turn
from reasonav.echoscout.protocol import SearchStep
from reasonav.models.chat import Audio, Chat, Message, Picture, Request

MAX_TOKENS = 512


@dataclass(frozen=True)
class ChatPolicy:
    chat: Chat

    def __call__(self, seen: Observation) -> str:
        views: list[Picture | Audio] = [Picture(earlier["view"]) for earlier in seen["history"]]
        turn = user_turn(
            seen["instruction"],
            Audio(seen["audio"]) if seen["audio"].any() else None,
            [SearchStep(pose_of(earlier), earlier["action"]) for earlier in seen["history"]],
            pose_of(seen),
            [*views, Picture(seen["view"])],
            seen["decisions"],
        )
        messages = Message("system", (SYSTEM,)), Message("user", tuple(turn))
        return self.chat.ask(Request(messages, max_tokens=MAX_TOKENS)).text
