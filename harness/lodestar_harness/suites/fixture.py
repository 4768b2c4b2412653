"""An exact fixture: one record for each probe, and what they were frozen from."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Required, TypedDict, cast

import msgspec

from lodestar_harness.inputs.probes import Probe
from lodestar_harness.models.source import model_digest
from lodestar_harness.suites.records import Record
from lodestar_harness.suites.seals import UnusableFixtureError, seal, unseal
from lodestar_harness.suites.suite import Job

FORMAT = "lodestar-exact"
VERSION = 1


class Header(msgspec.Struct, forbid_unknown_fields=True):
    oracle: str
    model_sha256: str
    corpus_sha256: str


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
    merges: list[list[str]]
    vocab: list[Any]
    settings: list[list[Any]]
    added_tokens: list[list[Any]]
    reserved: int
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


def render(header: Header, records: dict[str, Record]) -> str:
    return seal(FORMAT, VERSION, header, ({"case": case, **record} for case, record in records.items()))


def read_fixture(path: Path) -> Fixture:
    header, lines = unseal(path, FORMAT, VERSION, Header, _Line)
    return Fixture(
        header, {line.pop("case"): cast(Record, line) for line in cast(list[dict[str, Any]], lines)}
    )


def read_current(job: Job, probes: list[Probe]) -> Fixture:
    """The job's fixture, provided that it was frozen from this model and these inputs."""
    try:
        fixture = read_fixture(job.fixture)
    except UnusableFixtureError as error:
        raise job.unusable(str(error)) from None
    header, model_sha256 = fixture.header, model_digest(job.model)
    if header.model_sha256 != model_sha256:
        problem = (
            f"was frozen from another model: its digest is {header.model_sha256[:12]}, "
            f"and this model's is {model_sha256[:12]}"
        )
    elif header.corpus_sha256 != corpus_digest(probes):
        problem = "is stale: the corpus gives other inputs now"
    elif list(fixture.records) != [probe.id for probe in probes] or not all(fixture.records.values()):
        problem = "is damaged: it lacks the outcome of some case"
    else:
        return fixture
    raise job.unusable(f"The fixture {job.fixture} {problem}.", header.oracle)
