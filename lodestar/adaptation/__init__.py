"""Adapts a tokenizer to a corpus, with a new vocabulary or a longer one, for `lodestar train`."""

from lodestar.adaptation.corpus_counts import count_corpus, load_counts
from lodestar.adaptation.extension import Extension, check_extensible, extend
from lodestar.adaptation.retraining import check_trainable, retrain, trainable

__all__ = [
    "Extension",
    "check_extensible",
    "check_trainable",
    "count_corpus",
    "extend",
    "load_counts",
    "retrain",
    "trainable",
]
