"""`lodestar audit`: every tokenizer file, loader and configuration of one model, against its original."""
