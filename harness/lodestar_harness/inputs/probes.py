"""Turns a corpus's cases into the single requests that a tokenizer is asked."""

import copy
import itertools
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from lodestar import CannotRunError
from lodestar.corpus import Reading
from lodestar_harness.inputs.cases import (
    CHARACTERS_PER_INPUT,
    MAX_CHARACTERS,
    PIPELINES,
    TRAININGS,
    Case,
    read_corpus,
)
from lodestar_harness.inputs.conversations import FIXED_TIME
from lodestar_harness.inputs.generators import generate
from lodestar_harness.inputs.pipelines import inserts_at_start, random_trial
from lodestar_harness.inputs.randomness import Random
from lodestar_harness.inputs.trainings import SETTINGS, random_training
from lodestar_harness.models.formats import format_for
from lodestar_harness.models.formats.base import Lexicon, read_json, read_text
from lodestar_harness.models.lexicons import read_lexicon
from lodestar_harness.protocol import Model, Request, size_of

# A padded position fills eight fields, and so takes the room of many characters.
_CHARACTERS_PER_PAD = 32


class Probe(Struct, frozen=True):
    id: str
    """The case's id, followed by `/N` if the case has several inputs."""
    catches: str
    request: Request
    variant: str | None = None
    """The text of a tokenizer.json to load in place of the model."""
    generated: bool = False


def _size(request: Request) -> int:
    """Roughly the room that a request takes, in characters."""
    size = CHARACTERS_PER_INPUT + len(request.get("ids", ()))
    for text in (request.get("text", ""), request.get("pair", "")):
        size += len(text) if isinstance(text, str) else sum(map(len, text))
    size += sum(map(len, request.get("texts", ()))) + sum(map(_size, request.get("after", ())))
    if "messages" in request:
        size += size_of(request)
    size += request.get("n", 1) * sum(map(_size, request.get("calls", ())))
    if padding := request.get("padding"):
        rows = len(request.get("texts", ())) or request.get("n", 1) * len(request.get("calls", ())) or 1
        size += (
            rows
            * _CHARACTERS_PER_PAD
            * ((padding.get("length") or 0) + (padding.get("pad_to_multiple_of") or 0))
        )
    return size


def _parent(document: Any, path: str) -> tuple[Any, Any]:
    """The container that a dotted path ends in, and the key there."""
    *steps, last = path.split(".")
    for step in steps:
        document = document[int(step) if isinstance(document, list) else step]
    return document, int(last) if isinstance(document, list) else last


class _Prober:
    """Makes the probes for one model, which it reads at most once."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @cached_property
    def _lexicon(self) -> Lexicon:
        return read_lexicon(self._model)

    @cached_property
    def _text(self) -> str:
        return read_text(self._model["path"])

    def probes(self, corpus: Path, reading: Reading | None) -> list[Probe]:
        probes, characters = [], 0
        for case in read_corpus(corpus, reading):
            place = f"{corpus}, case {case.id}"
            variant = None
            for probe in self._expand(case, place):
                probes.append(probe)
                characters += _size(probe.request)
                if probe.variant is not variant:
                    characters += len(variant := probe.variant or "")
                if characters > MAX_CHARACTERS:
                    raise CannotRunError(
                        f"{place}: the corpus grows past {MAX_CHARACTERS:,} characters. "
                        "Lower `count`, or use `lodestar diff`, which streams."
                    )
        return probes

    def _expand(self, case: Case, place: str) -> Iterator[Probe]:
        trains = case.generate == TRAININGS or case.train is not None
        varies = case.generate == PIPELINES or case.pipeline is not None or case.patch or case.remove
        if (trains or varies) and not format_for(self._model).has_variants:
            verb = "trains" if trains else "varies"
            raise CannotRunError(
                f"{place} {verb} a tokenizer.json, but {self._model['path']} is none. "
                "In the suite, list this corpus under the models that it is for."
            )
        if case.generate == PIPELINES:
            yield from _random_pipelines(case)
            return
        if case.generate == TRAININGS:
            yield from random_trainings(case)
            return
        variant = self._patched(case, place) if case.patch or case.remove else case.pipeline
        if trains:
            self._check_trainer(case, variant, place)
        single = case.texts is None and case.generate is None
        for number, request in enumerate(self._requests(case, variant), 1):
            name = case.id if single else f"{case.id}/{number}"
            clock: Request = {"op": "chat", "now": FIXED_TIME}
            dated = clock | request if request["op"] == "chat" else request
            yield Probe(name, case.catches, case.applied_to(dated), variant, case.generate is not None)

    def _check_trainer(self, case: Case, variant: str | None, place: str) -> None:
        """A trainer of `tokenizers` only prints a remark about a setting that it does not take."""
        model = read_json(self._model["path"], variant or self._text).get("model")
        kind = model.get("type") if isinstance(model, dict) else None
        given = case.options("train").get("trainer", {})
        # An old file does not name its kind of model.
        if isinstance(kind, str) and (foreign := given.keys() - set(SETTINGS.get(kind, given))):
            raise CannotRunError(
                f"{place}: the trainer of a {kind} model has no setting `{min(foreign)}`. "
                f"Choose from {', '.join(SETTINGS[kind])}."
            )

    def _requests(self, case: Case, variant: str | None) -> Iterator[Request]:
        if case.generate:
            lexicon = read_lexicon(self._model, variant) if variant else self._lexicon
            yield from generate(case.generate, lexicon, seed=case.seed, count=case.count)
        else:
            yield from case.spelt_out()

    def _patched(self, case: Case, place: str) -> str:
        path = "the file"
        try:
            document = read_json(self._model["path"], case.pipeline or self._text)
            for path, value in case.patch.items():
                parent, key = _parent(document, path)
                parent[key] = copy.deepcopy(value)
            for path in case.remove:
                parent, key = _parent(document, path)
                del parent[key]
            return json.dumps(document, ensure_ascii=False)
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise CannotRunError(
                f"{place}: cannot patch {path} ({error!r}). A path is keys and positions joined by dots, "
                "such as `model.unk_token` or `added_tokens.0.lstrip`."
            ) from None


def read_probes(corpus: Path, model: Model, reading: Reading | None = None) -> list[Probe]:
    return _Prober(model).probes(corpus, reading)


def are_conversations(probes: list[Probe]) -> bool:
    """Either all of a corpus are, or none is."""
    return bool(probes) and probes[0].request["op"] == "chat"


def random_trainings(case: Case) -> Iterator[Probe]:
    """The probes of a case that names the generator `trainings`."""
    for number in range(1, (case.count or 0) + 1):
        document, request = random_training(Random(case.seed, TRAININGS, number))
        variant = json.dumps(document, ensure_ascii=False)
        yield Probe(f"{case.id}/{number}", case.catches, request, variant, generated=True)


def _random_pipelines(case: Case) -> Iterator[Probe]:
    trials = (random_trial(Random(case.seed, PIPELINES, number)) for number in itertools.count())
    # A deliberate difference has no place in a fixture.
    plain = (trial for trial in trials if not inserts_at_start(trial[0]))
    for number, (document, requests) in enumerate(itertools.islice(plain, case.count), 1):
        variant = json.dumps(document, ensure_ascii=False)
        for position, request in enumerate(requests, 1):
            yield Probe(f"{case.id}/{number}/{position}", case.catches, request, variant, generated=True)
