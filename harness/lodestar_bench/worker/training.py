"""The task `training`: from a text file to a saved vocabulary.

BPE has GPT-2's pipeline, WordPiece has BERT's, and Unigram splits at spaces. No import is timed.
"""

import json
import tempfile
import zlib
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from .session import TELLS_MEMORY, Session, memory

# From the file of text and the path to save to.
Train = Callable[[str, str], object]


def _with_classes(library: Any, kind: str, size: int) -> Train:
    """Lodestar has the classes of tokenizers."""
    tokenizer, splitters = library.Tokenizer(getattr(library.models, kind)()), library.pre_tokenizers
    settings = {"vocab_size": size, "show_progress": False}
    if kind == "BPE":
        tokenizer.pre_tokenizer = splitters.ByteLevel(add_prefix_space=False)
        trainer = library.trainers.BpeTrainer(initial_alphabet=splitters.ByteLevel.alphabet(), **settings)
    elif kind == "WordPiece":
        tokenizer.normalizer = library.normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = splitters.BertPreTokenizer()
        trainer = library.trainers.WordPieceTrainer(**settings)
    else:
        tokenizer.pre_tokenizer = splitters.Sequence([splitters.WhitespaceSplit(), splitters.Metaspace()])
        trainer = library.trainers.UnigramTrainer(**settings)

    def train(file: str, out: str) -> None:
        tokenizer.train([file], trainer)
        tokenizer.save(out, pretty=False)

    return train


def _gigabpe(library: Any, kind: str, size: int) -> Train:
    return lambda file, out: library.train_tokenizer([file], size, out, pretokenizer="bytelevel", threads=1)


def _sentencepiece(library: Any, kind: str, size: int) -> Train:
    settings = {"vocab_size": size, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2}
    return lambda file, out: library.SentencePieceTrainer.train(input=file, model_prefix=out, **settings)


def _checksums(saved: Path) -> list[int]:
    """One for each merge, whether it is saved as a pair or as one string."""
    merges = json.loads(saved.read_bytes())["model"]["merges"]
    return [zlib.crc32((merge if isinstance(merge, str) else " ".join(merge)).encode()) for merge in merges]


def training(session: Session) -> None:
    """The seconds, the speed in MB/s of text, and the peak of memory in MB."""
    options, file = session.options, Path(session.options["file"])
    prepare = {"gigabpe": _gigabpe, "sentencepiece": _sentencepiece}.get(session.library, _with_classes)
    train = prepare(import_module(session.library), options["kind"], options["vocab_size"])
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        saved = Path(folder, "trained.json")
        seconds, _ = session.timed(train, str(file), str(saved))
        session.figures |= {"seconds": seconds, "speed": file.stat().st_size / seconds / 1e6}
        if TELLS_MEMORY:
            session.figures["peak"] = memory("VmHWM") * 2**20 / 1e6
        if session.checked:
            # gigabpe leaves out the bytes that the text lacks, and fills their ids with further merges.
            room = options["vocab_size"] - 256 if session.library == "gigabpe" else None
            session.checksums += _checksums(saved)[:room]


TASKS = {"training": training}
