"""From a path to a source, and from a source to a spec."""

from pathlib import Path

from lodestar import spec
from lodestar.errors import InputValueError
from lodestar.formats import sentencepiece, tiktoken, tokenizer_json, vocab_files
from lodestar.formats.locate import in_folder
from lodestar.formats.source import Source, read_bytes


def read_source(path: Path, *, lowercase: bool | None = None) -> Source:
    path = in_folder(path)
    name = path.name.lower()
    data = read_bytes(path)
    if name.endswith(".txt") and not name.endswith("merges.txt"):
        return vocab_files.from_vocab_txt(path, data, lowercase)
    if lowercase is not None:
        raise InputValueError(
            f"lowercase= is only for vocab.txt, and {path} decides for itself. Leave it out."
        )
    if name.endswith(("vocab.json", "merges.txt")):
        return vocab_files.from_vocab_and_merges(path)
    tiktoken.refuse_rank_file(data, str(path))
    # A model starts with the tag of its first piece, which is the byte of a line feed.
    is_model = name.endswith(".model") or (data[0] == 0x0A and not data.lstrip().startswith(b"{"))
    return Source("sentencepiece" if is_model else "tokenizer.json", data, str(path))


def parse(source: Source) -> spec.Pipeline:
    readers = {"tokenizer.json": tokenizer_json, "sentencepiece": sentencepiece, "tiktoken": tiktoken}
    pipeline: spec.Pipeline = readers[source.format].parse(source)
    return pipeline


def read_spec(path: Path) -> spec.Pipeline:
    return parse(read_source(path))
