"""Known differences that a team has accepted. Each stores an input, and must still differ on it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from lodestar_harness.diff.causes import Cause
from lodestar_harness.inputs.cases import Case, Strict, check_distinct
from lodestar_harness.inputs.generators import generate
from lodestar_harness.inputs.strict_yaml import read_yaml
from lodestar_harness.models.contents import Lexicon
from lodestar_harness.protocol import Request

_RANGE = re.compile(r"U\+([0-9A-F]{4,6})(?:\.\.U\+([0-9A-F]{4,6}))?", re.IGNORECASE)


class _Entry(Case, frozen=True):
    """A corpus case, as `--save` writes it, with a reason."""

    reason: str = ""
    code_points: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.reason.strip():
            raise ValueError("a waiver needs a `reason`")
        if self.pipeline or self.patch or self.remove or self.texts or self.generate not in (None, "scores"):
            raise ValueError("a waiver holds one input for the model as it is: give `text` or `ids`")
        self.ranges()

    def requests(self, lexicon: Lexicon) -> list[Request]:
        if self.generate:
            return list(generate(self.generate, lexicon))
        if self.ids is not None:
            return [self.applied_to({"op": "decode", "ids": self.ids})]
        assert self.text is not None
        return [self.applied_to({"op": "nbest" if self.nbest else "encode", "text": self.text})]

    def ranges(self) -> list[range] | None:
        if self.code_points is None:
            return None
        matches = [_RANGE.fullmatch(part) for part in self.code_points.replace(",", " ").split()]
        if not matches or not all(matches):
            raise ValueError("`code_points` takes code points and ranges, such as U+061D U+2E43..U+2E5D")
        return [range(int(match[1], 16), int(match[2] or match[1], 16) + 1) for match in matches if match]


class _File(Strict, frozen=True):
    waivers: Annotated[list[_Entry], Meta(max_length=10_000)]
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        check_distinct((entry.id for entry in self.waivers), "waivers")


@dataclass
class Waiver:
    id: str
    reason: str
    requests: list[Request]
    ranges: list[range] | None
    """The code points to which it is confined."""
    causes: frozenset[Cause] = frozenset()
    """Why its inputs differ, once they have been replayed."""


def read_waivers(path: Path, lexicon: Lexicon) -> list[Waiver]:
    entries = read_yaml(path, _File).waivers
    return [Waiver(entry.id, entry.reason, entry.requests(lexicon), entry.ranges()) for entry in entries]


def reason_for(cause: Cause, code_points: set[int], waivers: list[Waiver]) -> str:
    """Why a finding is accepted, or nothing."""
    matching = [waiver for waiver in waivers if cause.waivable and cause in waiver.causes]
    spans = [span for waiver in matching for span in waiver.ranges or [range(0x110000)]]
    covered = all(any(point in span for span in spans) for point in code_points)
    return "; ".join(dict.fromkeys(waiver.reason for waiver in matching)) if covered else ""
