"""A suite: which models meet which corpora, and where their fixtures are."""

import shlex
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from lodestar_harness.adapters import Model, oracle_for
from lodestar_harness.adapters.environments import is_library
from lodestar_harness.corpus.cases import YAML_SUFFIXES, Strict, check_distinct, check_name
from lodestar_harness.corpus.strict_yaml import read_yaml
from lodestar_harness.errors import CannotRunError

CORPORA = Path(str(files("lodestar_corpora")))
FIXTURES = Path(str(files("lodestar_fixtures")))
SMALL_MODELS = FIXTURES / "models"
BUILT_IN_SUITES = ("default", "real")


def corpus_name(reference: str) -> str:
    return Path(reference.removesuffix(".gz")).stem.replace(" ", "-")


class SuiteModel(Strict, frozen=True):
    name: str
    file: str = "tokenizer.json"
    hub: str | None = None
    revision: str | None = None
    sha256: str | None = None
    lowercase: bool | None = None
    pattern: str | None = None
    special_tokens: dict[str, int] | None = None
    corpora: tuple[str, ...] = ()
    sampling: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.revision and not self.hub:
            raise ValueError("`revision` goes with `hub`")
        if self.special_tokens and self.pattern is None:
            raise ValueError("`special_tokens` goes with `pattern`, for a tiktoken rank file")


class _SuiteFile(Strict, frozen=True):
    models: Annotated[list[SuiteModel], Meta(min_length=1)]
    corpora: tuple[str, ...] = ()
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        check_distinct((model.name for model in self.models), "models")
        for model in self.models:
            names = [corpus_name(reference) for reference in self.corpora + model.corpora + model.sampling]
            if not names:
                raise ValueError(f"the model {model.name!r} has no `corpora`: name some, such as `awkward`")
            check_distinct(names, f"corpora of {model.name!r}")
            for name in names:
                check_name(name)


@dataclass(frozen=True)
class Suite:
    name: str
    """As the user gave it."""
    models: list[SuiteModel]
    corpora: tuple[str, ...]
    folder: Path
    """What the paths in the suite are relative to."""
    fixtures: Path
    relocated: bool
    """Whether the user named the fixtures' folder."""

    def corpus_path(self, reference: str) -> Path:
        """A bare word is a built-in corpus; anything with a suffix is a file."""
        if Path(reference).suffix:
            path = self.folder / reference
            if path.is_file():
                return path
            raise CannotRunError(f"{self.name} names the corpus {path}, which is not a file. Mend the path.")
        built_in = {path.stem: path for path in sorted(CORPORA.glob("*.yaml"))}
        if reference.lower() not in built_in:
            raise CannotRunError(
                f"{self.name} names the corpus {reference!r}, which is not built in. "
                f"Give a file's name with its suffix, or one of: {', '.join(built_in)}."
            )
        return built_in[reference.lower()]


@dataclass(frozen=True)
class Job:
    """One model with one corpus: one fixture, and one row of a report."""

    name: str
    model: Model
    corpus: Path
    corpus_name: str
    fixture: Path
    suite_arguments: list[str]
    candidate: str | None = None

    @property
    def replay(self) -> list[str]:
        candidate = ["--candidate", self.candidate] if self.candidate else []
        selector = ["--model", self.name, "--corpus", self.corpus_name]
        return ["lodestar", "gate", *self.suite_arguments, *selector, *candidate]

    def unusable(self, problem: str, oracle: str | None = None) -> CannotRunError:
        """The error for a bad fixture, which was frozen from `oracle`. Its cure covers the whole model."""
        command = ["lodestar", "freeze", *self.suite_arguments]
        if not self.fixture.parents[1].exists():
            return CannotRunError(f"{problem}\nThe suite is not frozen yet. Run: {shlex.join(command)}")
        command += ["--model", self.name]
        if oracle not in (None, oracle_for(self.model)):
            # A stranger's fixture must not put a program into a command that people will paste.
            command += ["--oracle", oracle if oracle and is_library(oracle) else "ORACLE"]
            problem += f" Its oracle was {oracle!r}, not the default."
        return CannotRunError(f"{problem}\nRestore what changed, or freeze it again: {shlex.join(command)}")


def read_suite(name: str | Path, fixtures: Path | None = None) -> Suite:
    """A built-in suite by its name, or a YAML file. Its fixtures are beside it, unless a folder is given."""
    if name in BUILT_IN_SUITES:
        path, folder, home = CORPORA / "suites" / f"{name}.yaml", SMALL_MODELS, FIXTURES / name
    else:
        path = Path(name)
        if path.suffix.lower() not in YAML_SUFFIXES:
            raise CannotRunError(f"{name} is no suite. Give a YAML file, or {' or '.join(BUILT_IN_SUITES)}.")
        if not path.is_file():
            raise CannotRunError(f"There is no suite at {path.absolute()}. Check the name and the folder.")
        folder, home = path.parent, path.with_suffix(".fixtures")
    contents = read_yaml(path, _SuiteFile)
    return Suite(str(name), contents.models, contents.corpora, folder, fixtures or home, fixtures is not None)
