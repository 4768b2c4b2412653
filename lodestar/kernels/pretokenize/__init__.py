"""Added tokens and pre-tokenizers: a text in, pieces out."""
