"""Bare vocabulary files, as the tokenizer.json that the reference's constructor makes of them.

vocab.txt follows `BertWordPieceTokenizer`; vocab.json with merges.txt follows `ByteLevelBPETokenizer`.
"""

from pathlib import Path
from typing import Any

import msgspec

from lodestar import spec, unicode
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.formats.json_values import decode
from lodestar.formats.locate import beside
from lodestar.formats.source import Source, read_bytes, text_of

_BERT_SPECIALS = ("[UNK]", "[SEP]", "[CLS]", "[PAD]", "[MASK]")


class _BertSettings(msgspec.Struct):
    do_lower_case: bool | None = None
    strip_accents: bool | None = None
    tokenize_chinese_chars: bool = True


def _lines(path: Path, data: bytes) -> list[str]:
    text = text_of(data, str(path)).rstrip(" \t\r\n")
    # Not splitlines(), which also splits at characters that are tokens in some vocabularies.
    return [line.rstrip(" \t\r") for line in text.split("\n" if "\n" in text else "\r")]


def _source(name: str, **document: Any) -> Source:
    return Source("tokenizer.json", msgspec.json.encode(document), name)


def from_vocab_txt(path: Path, data: bytes, lowercase: bool | None) -> Source:
    config = beside(path, "tokenizer_config.json")
    settings = (
        decode(read_bytes(config), _BertSettings, f"{config}: $") if config.exists() else _BertSettings()
    )
    if lowercase is None:
        lowercase = settings.do_lower_case
    if lowercase is None:
        raise UnsupportedTokenizerError(
            f"{path} does not say whether text is lowercased, and a wrong guess gives wrong ids. Pass "
            "lowercase=True or lowercase=False, or put a tokenizer_config.json with do_lower_case beside it."
        )
    lines = _lines(path, data)
    if "" in lines:
        raise InvalidTokenizerError(
            f"{path}, line {lines.index('') + 1}, is blank. A line's number is its token's id, so delete the "
            "line if it is a stray, or write a placeholder such as [unused] on it if it holds an id."
        )
    white = "".join(
        chr(code) for first, last in unicode.ranges("white_space") for code in range(first, last + 1)
    )
    vocab = {line.rstrip(white): id for id, line in enumerate(lines)}
    for token in ("[SEP]", "[CLS]"):
        if token not in vocab:
            raise InvalidTokenizerError(
                f"{path} has no line {token}, so it is not a BERT vocabulary. "
                "Give the model's tokenizer.json."
            )
    return _source(
        str(path),
        added_tokens=[
            {
                "id": vocab[token],
                **msgspec.structs.asdict(spec.AddedToken(token, False, False, False, False, True)),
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
            "vocab": vocab,
        },
    )


def from_vocab_and_merges(path: Path) -> Source:
    """Takes the path of either file. Both may have a prefix, as in gpt2-vocab.json."""
    stem = path.name[: -len("vocab.json")]
    vocab_path, merges_path = beside(path, stem + "vocab.json"), beside(path, stem + "merges.txt")
    for needed in (vocab_path, merges_path):
        if not needed.exists():
            raise InvalidTokenizerError(
                f"{path} needs {needed.name} beside it. Add it, or give a tokenizer.json."
            )
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    return _source(
        f"{vocab_path} with {merges_path.name}",
        pre_tokenizer={**byte_level, "trim_offsets": True},
        post_processor={**byte_level, "add_prefix_space": True},
        decoder=byte_level,
        model={
            "type": "BPE",
            "vocab": decode(read_bytes(vocab_path), dict[str, spec.Id], f"{vocab_path}: $"),
            "merges": [
                line.strip(" \t") for line in _lines(merges_path, read_bytes(merges_path)) if line.strip()
            ],
        },
    )
