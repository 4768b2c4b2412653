"""The libraries with a built-in adapter. No other name that a user gives is ever installed."""

from typing import NamedTuple

# Where in its environment a library from conda-forge is.
CONDA_FOLDER = "conda"


class Library(NamedTuple):
    driver: str  # what makes its Driver, under drivers/
    version: str | None = None  # what a bare name means; None for the pin in the `oracles` extra
    beside: tuple[str, ...] = ()  # oracles that it runs on, which are installed with it at their pins
    conda_build: str | None = None  # which of conda-forge's builds, where PyPI has none
    extra: str = ""  # one of its own, which the driver needs


LIBRARIES = {
    "tokenizers": Library("tokenizers.driver"),
    "sentencepiece": Library("sentencepiece.SentencePiece"),
    "tiktoken": Library("tiktoken.Tiktoken"),
    "mistral-common": Library("mistral_common.MistralCommon", "1.13.1", beside=("tiktoken",)),
    "llama.cpp": Library("llama_cpp.LlamaCpp", "9222", conda_build="cpu*"),
    "gigatoken": Library("peers.Gigatoken", "0.10.0"),
    "fastokens": Library("peers.Fastokens", "0.3.5"),
    "tokie": Library("peers.Tokie", "0.1.4"),
    "kitoken": Library("peers.Kitoken", "0.11.1"),
    "transformers": Library("peers.Transformers", "5.27.1", extra="sentencepiece"),
}
