"""The libraries with a built-in adapter. Nothing outside this table is ever installed."""

from typing import NamedTuple


class Library(NamedTuple):
    driver: str  # what makes its Driver, under drivers/
    version: str | None = None  # what a bare name means; None for the pin in the `oracles` extra


LIBRARIES = {
    "tokenizers": Library("tokenizers.driver"),
    "sentencepiece": Library("sentencepiece.SentencePiece"),
    "tiktoken": Library("tiktoken.Tiktoken"),
    "gigatoken": Library("peers.Gigatoken", "0.10.0"),
    "fastokens": Library("peers.Fastokens", "0.3.5"),
    "tokie": Library("peers.Tokie", "0.1.4"),
    "kitoken": Library("peers.Kitoken", "0.11.1"),
    "transformers": Library("peers.Transformers", "5.27.1"),
}
