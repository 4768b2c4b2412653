"""Bare vocabulary files, as the tokenizer.json that the reference's constructor makes of them.

vocab.txt follows `BertWordPieceTokenizer`; vocab.json with merges.txt follows `ByteLevelBPETokenizer`.
"""

import os

from lodestar import spec, unicode
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.field_types import TokenIds
from lodestar.formats import tokenizer_json
from lodestar.formats.files import ModelFile, parse_json
from lodestar.records import Record, checked

_BERT_SPECIALS = ("[UNK]", "[SEP]", "[CLS]", "[PAD]", "[MASK]")


class _BertSettings(Record):
    do_lower_case: bool | None = None
    strip_accents: bool | None = None
    tokenize_chinese_chars: bool = True


def is_bpe(file: ModelFile) -> bool:
    """Whether it is either file of the pair. Both may have a prefix, as in gpt2-vocab.json."""
    return file.lowered_name.endswith(("vocab.json", "merges.txt"))


def is_wordpiece(file: ModelFile) -> bool:
    """Any other text file is taken for BERT's list of tokens."""
    return file.lowered_name.endswith(".txt")


def _lines(file: ModelFile) -> list[str]:
    text = file.text().rstrip(" \t\r\n")
    # Not splitlines(), which also splits at characters that are tokens in some vocabularies.
    return [line.rstrip(" \t\r") for line in text.split("\n" if "\n" in text else "\r")]


def listed_vocab(file: ModelFile) -> dict[str, int]:
    """The ids of vocab.txt, which has one token a line."""
    path, lines = file.path, _lines(file)
    if "" in lines:
        raise InvalidTokenizerError(
            f"{path}, line {lines.index('') + 1}, is blank. A line's number is its token's id, so delete the "
            "line if it is a stray, or write a placeholder such as [unused] on it if it holds an id."
        )
    white = "".join(
        chr(code) for first, last in unicode.ranges("white_space") for code in range(first, last + 1)
    )
    return {line.rstrip(white): id for id, line in enumerate(lines)}


def json_vocab(file: ModelFile) -> spec.Vocab:
    """The ids of vocab.json."""
    vocab: spec.Vocab = checked(parse_json(file.content(), file.path, True), TokenIds, f"{file.path}: $")
    return vocab


def merge_lines(file: ModelFile) -> list[str]:
    """The lines of merges.txt that are not blank."""
    return [line.strip(" \t") for line in _lines(file) if line.strip()]


def _pipeline(name: str, **document: object) -> spec.Pipeline:
    return tokenizer_json.pipeline_of(document, name)


def read_wordpiece(file: ModelFile, lowercase: bool | None = None) -> spec.Pipeline:
    """BERT's pipeline, with the settings of a tokenizer_config.json beside the file."""
    path, config = file.path, file.beside("tokenizer_config.json")
    settings = _BertSettings()
    if config:
        settings = _BertSettings._read(parse_json(config.content(), config.path), f"{config.path}: $")
    if lowercase is None:
        lowercase = settings.do_lower_case
    if lowercase is None:
        raise UnsupportedTokenizerError(
            f"{path} does not say whether text is lowercased, and a wrong guess gives wrong ids. Pass "
            "lowercase=True or lowercase=False, or put a tokenizer_config.json with do_lower_case beside it."
        )
    vocab = listed_vocab(file)
    for token in ("[SEP]", "[CLS]"):
        if token not in vocab:
            raise InvalidTokenizerError(
                f"{path} has no line {token}, so it is not a BERT vocabulary. "
                "Give the model's tokenizer.json."
            )
    return _pipeline(
        path,
        added_tokens=[
            {
                "id": vocab[token],
                **spec.AddedToken(token, False, False, False, False, True).fields(),
            }
            for token in _BERT_SPECIALS
            if token in vocab
        ],
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": settings.tokenize_chinese_chars,
            "strip_accents": settings.strip_accents,
            "lowercase": bool(lowercase),
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={
            "type": "BertProcessing",
            "sep": ["[SEP]", vocab["[SEP]"]],
            "cls": ["[CLS]", vocab["[CLS]"]],
        },
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
        model={
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": spec.Vocab(vocab),
        },
    )


def read_bpe(file: ModelFile) -> spec.Pipeline:
    """GPT-2's pipeline, from either file of the pair."""
    file.content()
    stem = os.path.basename(file.path)[: -len("vocab.json")]
    vocab, merges = file.beside(stem + "vocab.json"), file.beside(stem + "merges.txt")
    if not vocab or not merges:
        raise InvalidTokenizerError(
            f"{file.path} needs {stem}{'merges.txt' if vocab else 'vocab.json'} beside it. "
            "Add it, or give a tokenizer.json."
        )
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    return _pipeline(
        f"{vocab.path} with {os.path.basename(merges.path)}",
        pre_tokenizer={**byte_level, "trim_offsets": True},
        post_processor={**byte_level, "add_prefix_space": True},
        decoder=byte_level,
        model={
            "type": "BPE",
            "vocab": json_vocab(vocab),
            "merges": spec.Texts(merge_lines(merges)),
        },
    )
