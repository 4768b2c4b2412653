"""The jobs that a command line picks from a suite."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lodestar_harness.corpus.models import MissingModelError, resolve
from lodestar_harness.corpus.suites import Job, Suite, corpus_name
from lodestar_harness.errors import CannotRunError


@dataclass
class Selection:
    exact: list[Job] = field(default_factory=list)
    sampling: list[Job] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    """The models that cannot be had, each with the reason."""


def _known(wanted: Iterable[str], names: Collection[str], what: str, suite: Suite) -> set[str]:
    """The names that are wanted, in any letter case; all of them if none is."""
    spellings = {name.lower(): name for name in names}
    for name in wanted:
        if name.lower() not in spellings:
            choices = ", ".join(spellings.values())
            raise CannotRunError(f"The suite {suite.name} has no {what} {name!r}. Choose from: {choices}.")
    return {name.lower() for name in wanted} or set(spellings)


def select(
    suite: Suite,
    *,
    models: Sequence[str] = (),
    corpora: Sequence[str] = (),
    folder: Path | None = None,
    allow_missing: bool = False,
) -> Selection:
    """`folder` holds local copies of models."""
    wanted = _known(models, [entry.name for entry in suite.models], "model", suite)
    entries = [entry for entry in suite.models if entry.name.lower() in wanted]
    names = [corpus_name(c) for entry in entries for c in suite.corpora + entry.corpora + entry.sampling]
    wanted = _known(corpora, names, "corpus", suite)

    arguments = [suite.name]
    arguments += ["--models", str(folder)] if folder else []
    arguments += ["--fixtures", str(suite.fixtures)] if suite.relocated else []
    selection = Selection()
    for entry in entries:
        kinds = [(selection.exact, c) for c in suite.corpora + entry.corpora]
        kinds += [(selection.sampling, c) for c in entry.sampling]
        if not (kinds := [(jobs, c) for jobs, c in kinds if corpus_name(c).lower() in wanted]):
            continue
        try:
            model = resolve(entry, suite, folder)
        except MissingModelError as error:
            if not allow_missing:
                raise CannotRunError(f"{error} To go on without it, give --allow-missing.") from None
            selection.missing[entry.name] = str(error).partition("\n")[0]
            continue
        for jobs, reference in kinds:
            name = corpus_name(reference)
            fixture = suite.fixtures / entry.name / f"{name}.jsonl"
            jobs.append(Job(entry.name, model, suite.corpus_path(reference), name, fixture, arguments))
    return selection
