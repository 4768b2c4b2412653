"""The record of a data set: what it is made from and how, and how far the work has come."""

import hashlib
import re
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from xxhash import xxh3_128

from lodestar_harness.datasets.encoder import Encoding
from lodestar_harness.datasets.layouts import LAYOUTS
from lodestar_harness.errors import CannotRunError
from lodestar_harness.files import write_atomically
from lodestar_harness.inputs.texts import Part

SPLITS = {"train": "", "validation": ".val"}


class Settings(Struct, frozen=True):
    """With the tokenizer and the inputs, these decide every byte. Each is named as its option."""

    format: str
    encoding: Encoding
    field: str | None = None
    shard_size: int | None = None
    validation: float = 0.0
    seed: int = 0
    skip_bad: bool = False


def checksum_of(path: Path) -> xxh3_128:
    """As `xxh128sum` gives it. SHA-256 would take a tenth of a run."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxh3_128)


class File(Struct, omit_defaults=True):
    """A finished file, beside the manifest."""

    name: str
    size: int
    xxh128: str = ""
    documents: int = 0
    """Only a file of ids has these counts."""
    tokens: int = 0
    sha256: str = ""
    """The checksum of a file that was finished under version 1."""

    def is_in(self, folder: Path) -> bool:
        """Whether it is there, with its size."""
        return (folder / self.name).is_file() and (folder / self.name).stat().st_size == self.size

    def is_intact(self, folder: Path) -> bool:
        """Whether it has its checksum."""
        if not self.sha256:
            return checksum_of(folder / self.name).hexdigest() == self.xxh128
        with (folder / self.name).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256


class Split(Struct):
    """A shard's documents for training, or those for validation."""

    documents: int = 0
    tokens: int = 0
    files: list[File] = []
    """Each file of ids, followed by its index. None without a document."""


class Counts(Struct):
    """What a shard holds, or holds so far."""

    splits: dict[str, Split]
    rows: list[int]
    """The lines or rows that were read from each of its inputs."""
    stored_bytes: int = 0
    skipped: int = 0
    unencodable: int = 0
    """Those of the skipped rows on which the tokenizer failed."""
    specials_in_text: int = 0

    @property
    def tokens(self) -> int:
        """In all splits."""
        return sum(split.tokens for split in self.splits.values())

    @property
    def files(self) -> list[File]:
        """Of all splits."""
        return [file for split in self.splits.values() for file in split.files]


class Shard(Struct):
    """What one worker writes."""

    inputs: list[Part]
    written: Counts | None = None


class Findings(Struct):
    """What came of comparing a sample with the oracle."""

    documents: int = 0
    tokens: int = 0
    differing: int = 0
    problems: list[str] = []
    """The first few. There is one whenever anything is wrong."""


class Verification(Struct):
    """The last --verify."""

    verdict: Literal["equivalent", "different"]
    oracle: str
    fraction: float
    findings: Findings


class Manifest(Struct, kw_only=True):
    """docs/datasets.md describes each key."""

    version: Literal[1, 2] = 2
    complete: bool = False
    lodestar: str
    tokenizer: str
    tokenizer_sha256: str
    settings: Settings
    dtype: str
    eod_id: int | None
    documents: int = 0
    tokens: int = 0
    skipped: int = 0
    specials_in_text: int = 0
    verification: Verification | None = None
    shards: list[Shard]

    @property
    def digest(self) -> str:
        """Of all that decides the bytes."""
        settings = msgspec.structs.replace(self.settings, skip_bad=False)
        plan = [self.tokenizer_sha256, settings, [shard.inputs for shard in self.shards]]
        return hashlib.sha256(msgspec.json.encode(plan)).hexdigest()

    def save(self, path: Path) -> None:
        """With its totals brought up to date."""
        written = [shard.written for shard in self.shards if shard.written]
        self.documents = sum(split.documents for each in written for split in each.splits.values())
        self.tokens = sum(each.tokens for each in written)
        self.skipped = sum(each.skipped for each in written)
        self.specials_in_text = sum(each.specials_in_text for each in written)
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self)) + b"\n")


class Names(Struct, frozen=True):
    """Where the files of a data set are."""

    folder: Path
    stem: str
    settings: Settings

    @classmethod
    def of(cls, out: Path, settings: Settings) -> "Names":
        """`out` may be given with the format's suffix, or as a prefix."""
        has_suffix = out.suffix.lower() == LAYOUTS[settings.format].suffix
        return cls(out.absolute().parent, out.stem if has_suffix else out.name, settings)

    @property
    def manifest(self) -> Path:
        """The manifest's file."""
        return self.folder / f"{self.stem}.manifest.json"

    @property
    def skipped(self) -> Path:
        """The list of skipped rows."""
        return self.folder / f"{self.stem}.skipped.jsonl"

    def ids(self, shard: int, split: str, piece: int | None = None) -> str:
        """The name of a file of ids."""
        number = f"-{shard:05}" if self.settings.shard_size else ""
        number += "" if piece is None else f"-{piece:05}"
        return f"{self.stem}{number}{SPLITS[split]}{LAYOUTS[self.settings.format].suffix}"

    def owns(self, path: Path) -> bool:
        """Whether a run could write that file."""
        number = r"(-\d{5,}){1,2}" if self.settings.shard_size else ""
        ids = rf"{number}(\.val)?(\{LAYOUTS[self.settings.format].suffix}|\.idx|\.starts\.npy)"
        pattern = rf"{re.escape(self.stem)}({ids}|\.manifest\.json|\.skipped\.jsonl)"
        places = (path.parent.resolve() / path.name, path.resolve())
        return any(
            re.fullmatch(pattern, each.name) and each.parent == self.folder.resolve() for each in places
        )


def _change(old: Manifest, new: Manifest) -> str | None:
    if old.tokenizer_sha256 != new.tokenizer_sha256:
        return f"another tokenizer, {old.tokenizer} as it was then"
    before, now = (msgspec.to_builtins(each.settings) for each in (old, new))
    before, now = (each.pop("encoding") | each for each in (before, now))
    for key, value in before.items():
        if value != now[key]:
            return f"other settings: --{key.replace('_', '-')} was {value!r}, and is now {now[key]!r}"
    were, are = ({p.source.name: p.source for s in each.shards for p in s.inputs} for each in (old, new))
    for name in were | are:
        if were.get(name) != are.get(name):
            fate = "is new" if name not in were else "has changed" if name in are else "is gone"
            return f"other inputs: {name} {fate}"
    return None if old.digest == new.digest else "the same inputs in another order"


def resumed(path: Path, planned: Manifest) -> Manifest:
    """The manifest that is there, provided that it is of the same work; or else the new one."""
    if not path.exists():
        return planned
    cure = "Choose another --out, or delete the manifest and its files to start again."
    try:
        found = msgspec.json.decode(path.read_text("utf-8-sig"), type=Manifest)
    except ValueError as error:
        raise CannotRunError(f"{path} is no manifest of this version ({error}). {cure}") from None
    if planned.settings.skip_bad:
        # A run that stopped at a bad row wrote just what one that skips would have written.
        found.settings = msgspec.structs.replace(found.settings, skip_bad=True)
    if change := _change(found, planned):
        raise CannotRunError(f"{path} was begun with {change}. {cure}")
    found.version = planned.version
    return found
