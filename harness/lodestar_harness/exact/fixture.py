"""The fixture file: JSON Lines, a header and then one record for each probe."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Required, TypedDict, cast

import msgspec

from lodestar_harness.corpus.probes import Probe
from lodestar_harness.errors import CannotRunError
from lodestar_harness.exact.records import Record

FORMAT = "lodestar-exact"
VERSION = 1

# Spelt out so that a diff shows them: C1 controls, zero-width and direction marks, line separators.
_INVISIBLE = re.compile("[\x7f-\xa0\xad\u200b-\u200f\u2028-\u202f\u2060-\u206f\ufeff]")


class UnusableFixtureError(CannotRunError):
    """The file is missing, damaged or stale. The message says which; the caller knows the cure."""


class Header(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    oracle: str
    model_sha256: str
    corpus_sha256: str
    cases: int
    records_sha256: str


class Fixture(msgspec.Struct):
    header: Header
    records: dict[str, Record]


class _Encoding(TypedDict, total=False):
    ids: list[int]
    tokens: list[str]
    offsets: list[Annotated[list[int], msgspec.Meta(min_length=2, max_length=2)]]
    word_ids: list[int | None]
    type_ids: list[int]
    attention_mask: list[int]
    special_tokens_mask: list[int]
    sequence_ids: list[int | None]
    overflowing: list["_Encoding"]


class _Line(_Encoding, total=False):
    case: Required[str]
    text: str
    paths: list[list[int]]
    scores: list[float]
    sums: str
    window_sums: str
    failure: Literal["error", "panic"]
    at: Literal["load"]
    unasked: str


def corpus_digest(probes: Iterable[Probe]) -> str:
    """Of the inputs themselves: comments and layout do not count, and what a generator draws does."""
    digest, encode, variant = hashlib.sha256(), msgspec.json.Encoder(order="sorted").encode, None
    for probe in probes:
        if probe.variant != variant:
            digest.update(encode(variant := probe.variant))
        digest.update(encode((probe.id, probe.request)))
    return digest.hexdigest()


def _line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def render(oracle: str, model_sha256: str, corpus_sha256: str, records: dict[str, Record]) -> str:
    body = "".join(_line({"case": case, **record}) for case, record in records.items())
    seal = hashlib.sha256(body.encode()).hexdigest()
    header = Header(FORMAT, VERSION, oracle, model_sha256, corpus_sha256, len(records), seal)
    return _line(msgspec.to_builtins(header)) + body


def read_fixture(path: Path) -> Fixture:
    if not path.is_file():
        raise UnusableFixtureError(f"The fixture {path} does not exist.")
    # Whatever an editor or a checkout did to the line ends is undone before the digest is taken.
    lines = [
        line for raw in path.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n") if (line := raw.strip())
    ]
    try:
        first = msgspec.json.decode(lines[0] if lines else b"", type=dict)
        if (found := (first.get("format"), first.get("version"))) != (FORMAT, VERSION):
            raise UnusableFixtureError(
                f"The fixture {path} is in the format {found[0]!r}, version {found[1]!r}, "
                f"and this Lodestar reads {FORMAT!r}, version {VERSION}."
            )
        header = msgspec.convert(first, Header)
        body = b"\n".join([*lines[1:], b""])
        if hashlib.sha256(body).hexdigest() != header.records_sha256 or header.cases != len(lines) - 1:
            raise UnusableFixtureError(f"The fixture {path} is damaged: it was cut short or edited.")
        records = cast(list[Record], msgspec.json.Decoder(_Line).decode_lines(body))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnusableFixtureError(f"The fixture {path} is damaged: {error}.") from None
    return Fixture(header, {record.pop("case"): record for record in records})


def read_current(path: Path, model_sha256: str, probes: list[Probe]) -> Fixture:
    """The fixture, provided that it was frozen from this model and these inputs."""
    fixture = read_fixture(path)
    if fixture.header.model_sha256 != model_sha256:
        raise UnusableFixtureError(
            f"The fixture {path} was frozen from another model: its digest is "
            f"{fixture.header.model_sha256[:12]}, and this model's is {model_sha256[:12]}."
        )
    if fixture.header.corpus_sha256 != corpus_digest(probes):
        raise UnusableFixtureError(f"The fixture {path} is stale: the corpus gives other inputs now.")
    if list(fixture.records) != [probe.id for probe in probes] or not all(fixture.records.values()):
        raise UnusableFixtureError(f"The fixture {path} is damaged: it lacks the outcome of some case.")
    return fixture
