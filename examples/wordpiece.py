"""A BERT tokenizer as one might write it in an afternoon. It is right on ordinary text, and only there.

lodestar diff google-bert/bert-base-uncased --candidate examples/wordpiece.py
"""

import json
import re
import unicodedata
from pathlib import Path


class WordPiece:
    def __init__(self, vocabulary: dict[str, int]) -> None:
        self.vocabulary = vocabulary

    def encode(self, text: str, add_special_tokens: bool = True) -> list[int]:
        decomposed = unicodedata.normalize("NFD", text.lower())
        plain = "".join(character for character in decomposed if unicodedata.category(character) != "Mn")
        tokens = [token for word in re.findall(r"[^\W_]+|\S", plain) for token in self.pieces(word)]
        if add_special_tokens:
            tokens = ["[CLS]", *tokens, "[SEP]"]
        return [self.vocabulary[token] for token in tokens]

    def pieces(self, word: str) -> list[str]:
        if len(word) > 100:
            return ["[UNK]"]
        found: list[str] = []
        while word:
            prefix = "##" if found else ""
            end = next((end for end in range(len(word), 0, -1) if prefix + word[:end] in self.vocabulary), 0)
            if not end:
                return ["[UNK]"]
            found.append(prefix + word[:end])
            word = word[end:]
        return found


def load(path: str) -> WordPiece:
    return WordPiece(json.loads(Path(path).read_bytes())["model"]["vocab"])
