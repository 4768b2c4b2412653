"""`lodestar export`: inputs with the oracle's whole outputs, for a tokenizer in any language."""
