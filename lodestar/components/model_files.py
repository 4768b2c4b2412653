"""The files of a bare model, as the models of tokenizers read and write them."""

import os

from lodestar import spec
from lodestar.atomic import replacing
from lodestar.errors import InvalidTokenizerError
from lodestar.field_types import TokenIds
from lodestar.formats.files import ModelFile, parse_json
from lodestar.formats.json_writer import encode, fresh_spelling, model_document
from lodestar.loading import StrPath
from lodestar.records import checked
from lodestar.unicode import ranges


def read_vocab(path: StrPath) -> dict[str, int]:
    """A JSON object of tokens and their ids."""
    file = ModelFile(path)
    vocab: spec.Vocab = checked(parse_json(file.content(), file.path, True), TokenIds, f"{file.path}: $")
    return vocab.copy()


def read_listed_vocab(path: StrPath) -> dict[str, int]:
    """One token a line."""
    white = "".join(chr(code) for first, last in ranges("white_space") for code in range(first, last + 1))
    return {line.rstrip(white): id for id, line in enumerate(_lines(path))}


def read_merges(path: StrPath) -> list[tuple[str, str]]:
    """One pair a line."""
    merges = []
    for number, line in enumerate(_lines(path), 1):
        if line and not line.startswith("#version"):
            if line.count(" ") != 1:
                raise InvalidTokenizerError(
                    f"{path}, line {number}, is not two tokens with a space between. "
                    "Check that it is merges.txt."
                )
            left, right = line.split(" ")
            merges.append((left, right))
    return merges


def _lines(path: StrPath) -> list[str]:
    return [line.removesuffix("\r") for line in ModelFile(path).text().removesuffix("\n").split("\n")]


def save(
    model: spec.BPE | spec.WordPiece | spec.WordLevel | spec.Unigram, folder: StrPath, prefix: str | None
) -> list[str]:
    """Returns the paths that it wrote."""
    if isinstance(model, spec.Unigram):
        files = {"unigram.json": encode(model_document(model, fresh_spelling(model)), pretty=True)}
    elif isinstance(model, spec.WordPiece):
        files = {"vocab.txt": "".join(f"{token}\n" for token in by_id(model.vocab)).encode()}
    else:
        files = {"vocab.json": encode(by_id(model.vocab))}
    if isinstance(model, spec.BPE):
        lines = ["#version: 0.2", *(" ".join(pair) for pair in pairs_of(model))]
        files["merges.txt"] = "".join(f"{line}\n" for line in lines).encode()
    paths = [os.path.join(folder, name if prefix is None else f"{prefix}-{name}") for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        with replacing(path) as stream:
            stream.write(content)
    return paths


def by_id(vocab: TokenIds) -> dict[str, int]:
    """The entries in the order in which tokenizers writes them."""
    return dict(sorted(vocab.items(), key=lambda entry: entry[1]))


def pairs_of(model: spec.BPE) -> spec.Pairs:
    """The merges as pairs, which old files have as strings."""
    if isinstance(model.merges, spec.Pairs):
        return model.merges
    return spec.Pairs(line.split(" ") for line in map(str, model.merges) if not line.startswith("#version"))
