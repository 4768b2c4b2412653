"""One driver per library: the only code in the harness that calls a tokenizer."""
