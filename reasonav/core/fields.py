"""What the fields of stored records may hold. `make schemas` writes this into `schemas/`."""

from collections.abc import Iterable
from dataclasses import field
from typing import Annotated, Any, TypeVar

from msgspec import Meta

T = TypeVar("T")


def rule(why: str = "", **keywords: Any) -> Meta:
    """Keywords of JSON Schema. `why` is added to the message about a value that breaks them."""
    return Meta(extra_json_schema=keywords | ({"$comment": why} if why else {}))


def versions(newest: int, required: bool = True) -> Meta:
    """For `format_version`. A file that people write need not give one."""
    known = {"const": 1} if newest == 1 else {"enum": list(range(1, newest + 1))}
    return rule(**known, is_required=required, description="The version of this format.")


def between(least: float, most: float) -> Meta:
    return rule(minimum=least, maximum=most)


def one_of(values: Iterable[object]) -> Meta:
    return rule(enum=list(values))


def null() -> Any:
    """A default of None that is always written. msgspec leaves out a plain default that it filled in."""
    return field(default_factory=lambda: None)


# Every file has such a field, though the class gives it a default.
Always = Annotated[T, rule(is_required=True)]
NonEmpty = Annotated[T, rule(minItems=1)]

Count = Annotated[int, rule(minimum=0)]
Positive = Annotated[int, rule(minimum=1)]
Amount = Annotated[float, rule(minimum=0)]
PositiveAmount = Annotated[float, rule(exclusiveMinimum=0)]
Share = Annotated[float, between(0, 1)]
PositiveShare = Annotated[float, rule(exclusiveMinimum=0, maximum=1)]

Text = Annotated[str, rule(minLength=1)]
Wording = Annotated[str, rule("it must not be blank", pattern=r"\S")]
Line = Annotated[Text, rule("it must be one line", pattern=r"^[^\r\n]*$")]
Sha256 = Annotated[str, rule(pattern="^[0-9a-f]{64}$")]

_INSIDE = r"^(?!/|[A-Za-z]:)(?!([\s\S]*/)?\.{0,2}(/|$))[^\\\x00]+$"
InnerPath = Annotated[Text, rule("a path must stay inside its folder", pattern=_INSIDE)]

_UNSAFE = r'<>:"/\\|?*\x00-\x1f'
_FILE_NAME = f"^[^. {_UNSAFE}]([^{_UNSAFE}]*[^. {_UNSAFE}])?$"
SampleId = Annotated[Text, rule("an id must be safe as a file name", maxLength=200, pattern=_FILE_NAME)]
