"""A pytest plugin that puts Lodestar in the place of tokenizers' Tokenizer, Encoding and their companions.

The tests assemble their tokenizers in code. There the reference writes the JSON, and Lodestar loads it.
"""

import inspect

import huggingface_hub
import tokenizers

import lodestar
from references import subject

Reference, download = tokenizers.Tokenizer, huggingface_hub.hf_hub_download
COMPONENTS = ("model", "normalizer", "pre_tokenizer", "post_processor", "decoder")
# The tests' data set holds copies of these models' files.
FILES = {
    "roberta-base-vocab.json": ("FacebookAI/roberta-base", "vocab.json"),
    "roberta-base-merges.txt": ("FacebookAI/roberta-base", "merges.txt"),
    "bert-base-uncased-vocab.txt": ("google-bert/bert-base-uncased", "vocab.txt"),
    "openai-gpt-vocab.json": ("openai-community/openai-gpt", "vocab.json"),
    "openai-gpt-merges.txt": ("openai-community/openai-gpt", "merges.txt"),
    "albert-base-v1-tokenizer.json": ("albert/albert-base-v1", "tokenizer.json"),
}
MODELS = {
    "gpt2": "openai-community/gpt2",
    "bert-base-cased": "google-bert/bert-base-cased",
    "t5-base": "google-t5/t5-small",
    # Its tests compare two calls with each other, so any model will do.
    "hf-internal-testing/gpt-oss-20b": "openai-community/gpt2",
}


class Tokenizer:
    """Hands all to Lodestar but the assigning of a component."""

    def __init__(self, model):
        vars(self)["ours"] = subject.Tokenizer.from_str(Reference(model).to_str())

    @classmethod
    def around(cls, ours):
        self = cls.__new__(cls)
        vars(self)["ours"] = ours
        return self

    @classmethod
    def from_file(cls, path):
        return cls.around(subject.Tokenizer.from_file(path))

    @classmethod
    def from_str(cls, json):
        return cls.around(subject.Tokenizer.from_str(json))

    @classmethod
    def from_pretrained(cls, name):
        return cls.around(subject.Tokenizer.from_pretrained(MODELS[name]))

    def __getattr__(self, name):
        return getattr(self.ours, name)

    def __setattr__(self, name, value):
        if name not in COMPONENTS:
            setattr(self.ours, name, value)
            return
        assembled = Reference.from_str(self.ours.to_str())
        setattr(assembled, name, value)
        vars(self)["ours"] = subject.Tokenizer.from_str(assembled.to_str())

    def __reduce__(self):
        return self.around, (self.ours,)

    def __repr__(self):
        return repr(self.ours)


def _download(*arguments, **named):
    if named.get("repo_type") == "dataset":
        return download(*FILES[named["filename"]])
    return download(*arguments, **named)


huggingface_hub.hf_hub_download = _download
tokenizers.decoders.DecodeStream = subject.DecodeStream
for module in tokenizers, *filter(inspect.ismodule, vars(tokenizers.implementations).values()):
    module.Tokenizer, module.AddedToken, module.Encoding = Tokenizer, subject.AddedToken, lodestar.Encoding
