"""Known differences that a team has accepted. Each stores an input, and must still differ on it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from lodestar_harness.diff.causes.cause import Cause, Topic
from lodestar_harness.diff.causes.characters import FILLER, category_and_script
from lodestar_harness.inputs.cases import Case, Strict, check_distinct
from lodestar_harness.inputs.generators import generate
from lodestar_harness.inputs.strict_yaml import read_yaml
from lodestar_harness.models.formats.base import Lexicon
from lodestar_harness.protocol import Request

_RANGE = re.compile(r"U\+([0-9A-F]{4,6})(?:\.\.U\+([0-9A-F]{4,6}))?", re.IGNORECASE)
# No input asks for these, so any input at all shrinks to one of them once it is there.
_UNASKED = (Topic.ADD_SPECIAL_TOKENS, Topic.STORED_PADDING, Topic.EMPTY_INPUT)
_HINTS = {
    "$.cases": "This is a corpus, as --save writes it. To accept its differences, rename `cases` to "
    "`waivers`, and give each a `reason`."
}


class _Entry(Case, frozen=True):
    """A corpus case, as `--save` writes it, with a reason."""

    reason: str = ""
    code_points: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.reason.strip():
            raise ValueError("a waiver needs a `reason`")
        changes_model = self.pipeline or self.patch or self.remove or self.train is not None
        if changes_model or self.texts or self.generate not in (None, "scores"):
            raise ValueError(
                "a waiver holds one input for the model as it is: give `text`, `ids` or `messages`"
            )
        self.ranges()

    def requests(self, lexicon: Lexicon) -> list[Request]:
        if self.generate:
            return list(generate(self.generate, lexicon))
        return list(map(self.applied_to, self.spelt_out()))

    def ranges(self) -> list[range] | None:
        if self.code_points is None:
            return None
        matches = [_RANGE.fullmatch(part) for part in self.code_points.replace(",", " ").split()]
        if not matches or not all(matches):
            raise ValueError("`code_points` takes code points and ranges, such as U+061D U+2E43..U+2E5D")
        return [range(int(match[1], 16), int(match[2] or match[1], 16) + 1) for match in matches if match]


class _Contradiction(Strict, frozen=True):
    """One that `audit` reports, by the name of its check."""

    check: str
    reason: str

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a waiver needs a `reason`")


class _File(Strict, frozen=True):
    waivers: Annotated[list[_Entry], Meta(max_length=10_000)] = field(default_factory=list)
    contradictions: list[_Contradiction] = field(default_factory=list)
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        check_distinct((entry.id for entry in self.waivers), "waivers")


@dataclass(frozen=True)
class Waiver:
    """An entry of the file. It accepts nothing until `replayed` has told it why its input differs."""

    id: str
    reason: str
    requests: list[Request]
    ranges: list[range] | None
    """The code points to which it is confined."""
    causes: frozenset[Cause] = frozenset()
    classes: frozenset[tuple[int, str]] = frozenset()
    """The category and script of each character of its input. They confine it if `ranges` do not."""
    blank: bool = False
    """Whether its input has no character of its own."""

    def replayed(self, causes: Collection[Cause], text: str) -> "Waiver":
        """With the causes for which its input differs, and the text that this holds or decodes to."""
        classes = frozenset(category_and_script(ord(character)) for character in set(text))
        return replace(
            self,
            causes=frozenset(cause.looks for cause in causes),
            classes=classes,
            blank=not text.strip(FILLER),
        )

    def covers(self, code_point: int) -> bool:
        """Whether a difference with its cause is accepted on that character."""
        if self.ranges is None:
            return category_and_script(code_point) in self.classes
        return any(code_point in span for span in self.ranges)

    def covers_any_text(self, cause: Cause) -> bool:
        """Whether a difference with its cause is accepted if it needs no character."""
        return self.ranges is None and (self.blank or cause.topic not in _UNASKED)


def read_waivers(path: Path, lexicon: Lexicon, *, chat: bool = False) -> list[Waiver]:
    """The file's entries for conversations, or else its others. They are not yet replayed."""
    entries = [
        entry for entry in read_yaml(path, _File, _HINTS).waivers if chat == (entry.messages is not None)
    ]
    return [Waiver(entry.id, entry.reason, entry.requests(lexicon), entry.ranges()) for entry in entries]


def waived_contradictions(path: Path) -> dict[str, str]:
    """The reason for each check of `audit` that may fail."""
    return {entry.check: entry.reason for entry in read_yaml(path, _File, _HINTS).contradictions}


def with_cause(cause: Cause, waivers: Sequence[Waiver]) -> list[Waiver]:
    """Those that accept some differences with this cause."""
    return [waiver for waiver in waivers if cause.waivable and cause.looks in waiver.causes]


def judged(cause: Cause, characters: Collection[int], waivers: Sequence[Waiver]) -> Cause:
    """`cause`, with the waivers that together accept one difference on those characters."""
    matching = with_cause(cause, waivers)
    if not characters:
        accepting = [waiver for waiver in matching if waiver.covers_any_text(cause)]
    elif all(any(waiver.covers(point) for waiver in matching) for point in characters):
        accepting = [waiver for waiver in matching if any(map(waiver.covers, characters))]
    else:
        accepting = []
    return replace(cause, waivers=tuple(waiver.id for waiver in accepting))
