"""Bare vocabulary files, as the tokenizer.json that the reference's constructor makes of them.

vocab.txt follows `BertWordPieceTokenizer`; vocab.json with merges.txt follows `ByteLevelBPETokenizer`.
"""

import os
from collections.abc import Iterable, Mapping

from lodestar import spec
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.formats import tokenizer_json
from lodestar.formats.files import ModelFile, parse_json
from lodestar.formats.lines import BadLine, read_merges, read_tokens
from lodestar.formats.tokenizer_json.writer import encode, fresh_spelling, model_document
from lodestar.formats.writing import ByteLevelForm, Extras, TokenTable, WordPieceForm, Written, cannot_hold
from lodestar.formats.writing.merges import Merge
from lodestar.formats.writing.tokens import listed
from lodestar.kernels.core.vocabulary import index_of
from lodestar.spec.field_types import TokenIds
from lodestar.spec.records import Record, checked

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


def listed_vocab(file: ModelFile) -> spec.Vocab:
    """The ids of vocab.txt, which has one token a line."""
    try:
        return read_tokens(file.text().encode())
    except BadLine as error:
        raise InvalidTokenizerError(
            f"{file.path}, line {error.args[0]}, is blank. A line's number is its token's id, so delete the "
            "line if it is a stray, or write a placeholder such as [unused] on it if it holds an id."
        ) from None


def json_vocab(file: ModelFile) -> spec.Vocab:
    """The ids of vocab.json."""
    vocab: spec.Vocab = checked(parse_json(file.content(), file.path, True), TokenIds, f"{file.path}: $")
    return vocab


def merge_lines(file: ModelFile) -> spec.Texts:
    """The lines of merges.txt that are not blank."""
    return read_merges(file.text().encode())


def _pipeline(name: str, **document: object) -> spec.Pipeline:
    return tokenizer_json.pipeline_of(document, name)


def read_wordpiece(file: ModelFile, lowercase: bool | None = None) -> spec.Pipeline:
    """BERT's pipeline, with the settings of a tokenizer_config.json beside the file."""
    path, config = file.path, file.beside("tokenizer_config.json")
    settings = _BertSettings()
    if config:
        settings = _BertSettings._read(config.settings(), f"{config.path}: $")
    if lowercase is None:
        lowercase = settings.do_lower_case
    if lowercase is None:
        raise UnsupportedTokenizerError(
            f"{path} does not say whether text is lowercased, and a wrong guess gives wrong ids. Pass "
            "lowercase=True or lowercase=False (to a command, --lowercase or --no-lowercase), or put a "
            "tokenizer_config.json with do_lower_case beside it."
        )
    vocab = listed_vocab(file)
    index = index_of(vocab)
    specials = {token: id for token in _BERT_SPECIALS if (id := index.token_to_id(token)) is not None}
    for token in ("[SEP]", "[CLS]"):
        if token not in specials:
            raise InvalidTokenizerError(
                f"{path} has no line {token}, so it is not a BERT vocabulary. "
                "Give the model's tokenizer.json."
            )
    return _pipeline(
        path,
        added_tokens=[
            {"id": id, **spec.AddedToken(token, False, False, False, False, True).fields()}
            for token, id in specials.items()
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
            "sep": ["[SEP]", specials["[SEP]"]],
            "cls": ["[CLS]", specials["[CLS]"]],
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
            "merges": merge_lines(merges),
        },
    )


def write_bpe(pipeline: spec.Pipeline, extras: Extras, name: str) -> Written:
    """The added tokens are listed too, so that their ids decode."""
    table = TokenTable(pipeline, extras)
    merges = ByteLevelForm(table, "vocab.json").merges
    ids = dict(sorted(table.ids.items(), key=lambda entry: entry[1]))
    files = {name: encode(ids), name[: -len("vocab.json")] + "merges.txt": _merge_file(merges)}
    return Written(files, ["vocab.json is always read with GPT-2's split pattern, and no normalizer."])


def write_wordpiece(pipeline: spec.Pipeline, extras: Extras, name: str) -> Written:
    """The settings of the normalizer go into a tokenizer_config.json beside it."""
    form = WordPieceForm(TokenTable(pipeline, extras), "vocab.txt")
    if missing := [token for token in _BERT_SPECIALS[:3] if token not in form.table.ids]:
        raise cannot_hold("vocab.txt", f"it is read as BERT's, and the model has no token {missing[0]}")
    # A line cannot hold a line break, or end in white space.
    fitting = {id: text for id, text in form.respelt("", "##").items() if text.split() == [text]}
    normalizer = form.normalizer
    settings = _BertSettings(normalizer.lowercase, normalizer.strip_accents, normalizer.handle_chinese_chars)
    configuration = encode(settings.fields(), pretty=True) + b"\n"
    return Written({name: _lines(listed(fitting, form.kinds)), "tokenizer_config.json": configuration}, [])


def files_of_model(model: spec.BPE | spec.WordPiece | spec.WordLevel | spec.Unigram) -> Mapping[str, bytes]:
    """A bare model's files by name, as the models of `tokenizers` save themselves."""
    document = model_document(model, fresh_spelling(model))
    if isinstance(model, spec.Unigram):
        return {"unigram.json": encode(document, pretty=True)}
    if isinstance(model, spec.WordPiece):
        return {"vocab.txt": _lines(document["vocab"])}
    merges = {"merges.txt": _merge_file(document["merges"])} if isinstance(model, spec.BPE) else {}
    return {"vocab.json": encode(document["vocab"])} | merges


def _merge_file(merges: Iterable[Merge]) -> bytes:
    return _lines(["#version: 0.2", *map(" ".join, merges)])


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
