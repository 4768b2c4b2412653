"""Holds the files of a shard, as they are on the disk, to the oracle.

The inputs are read anew and the files through their own index, so nothing that the writer knew is trusted.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lodestar_harness.adapters.opening import open_candidate
from lodestar_harness.compare.side import Loader, Side
from lodestar_harness.datasets.jobs import Job, check_model
from lodestar_harness.datasets.layouts import LAYOUTS
from lodestar_harness.datasets.manifest import Counts, Findings
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.blocks import BadRow
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.inputs.texts import Part
from lodestar_harness.protocol import Request, broke_down, failed

MOST_PROBLEMS = 5
_BATCH = 64


class _Document(NamedTuple):
    part: Part
    number: int
    text: str
    written: NDArray[Any]


def _sample(job: Job, counts: Counts, fraction: float, problems: list[str]) -> Iterator[_Document]:
    """The first document of each split is always in it, so that no file goes unseen."""
    layout = LAYOUTS[job.settings.format]
    written = {
        name: chain.from_iterable(
            layout.read(job.names.folder / each.name) for each in split.files if each.documents
        )
        for name, split in counts.splits.items()
    }
    unseen = set(written)
    for part in job.inputs:
        for block in part.blocks(job.settings.field):
            job.check_wanted()
            rows = job.encoder().encodable(block.parse()) if counts.unencodable else block.parse()
            draws = job.in_validation(rows.texts).tolist(), job.in_sample(rows.texts, fraction).tolist()
            for number, text, held_out, sampled in zip(rows.numbers, rows.texts, *draws, strict=True):
                name = "validation" if held_out else "train"
                if (ids := next(written[name], None)) is None:
                    problems.append(part.describe(BadRow(number, " was not written.")))
                    return
                if sampled or name in unseen:
                    unseen.discard(name)
                    yield _Document(part, number, text, ids)
    problems += [
        f"{job.names.ids(job.number, name)} holds more documents than its inputs."
        for name, rest in written.items()
        if next(rest, None) is not None
    ]


def _probe(job: Job, oracle: Side, text: str) -> Probe:
    encoding, offered = job.settings.encoding, oracle.offer.options
    request: Request = {"op": "encode", "text": text, "fields": ["ids"]}
    request["add_special_tokens"] = encoding.special_tokens
    # An oracle that lacks these never cuts or pads, and finds no special token in a text.
    if "truncation" in offered:
        request["truncation"] = request["padding"] = None
    if "encode_special_tokens" in offered:
        request["encode_special_tokens"] = encoding.specials_as_text
    return Probe("", "", request)


def _difference(expected: list[int], written: list[int]) -> str | None:
    if expected == written:
        return None
    pairs = enumerate(zip(expected, written, strict=False))
    at = next((at for at, (one, other) in pairs if one != other), min(len(expected), len(written)))
    shown = slice(at, at + 5)
    return f": from token {at}, the oracle gives {expected[shown]}, and the file has {written[shown]}."


def verify_shard(job: Job, counts: Counts, eod: int | None, oracle_name: str, fraction: float) -> Findings:
    """Checks every file's checksum and number of documents, and the ids of a sample."""
    job.check_inputs()
    check_model(job.model, job.tokenizer_sha256)
    findings, ending = Findings(), [] if eod is None else [eod]
    findings.problems = [
        f"{file.name} does not have its checksum. Delete it, and run this again."
        for file in counts.files
        if not file.is_intact(job.names.folder)
    ]
    if findings.problems:
        return findings
    sample = _sample(job, counts, fraction, findings.problems)
    with Loader(open_candidate(oracle_name)) as loader:
        oracle = Side(loader, job.model)
        while batch := list(islice(sample, _BATCH)):
            outcomes = oracle.answer([_probe(job, oracle, document.text) for document in batch])
            for (part, number, _, written), outcome in zip(batch, outcomes, strict=True):
                if broke_down(outcome) or "at" in outcome:
                    problem = f": the oracle, {oracle_name}, gave no answer: {outcome['message']}"
                    raise CannotRunError(part.describe(BadRow(number, problem)))
                if failed(outcome):
                    difference: str | None = f": the oracle refuses it: {outcome['message']}"
                else:
                    difference = _difference(outcome["ids"] + ending, written.tolist())
                findings.documents += 1
                findings.tokens += len(written)
                findings.differing += difference is not None
                if difference and len(findings.problems) < MOST_PROBLEMS:
                    findings.problems.append(part.describe(BadRow(number, difference)))
    return findings
