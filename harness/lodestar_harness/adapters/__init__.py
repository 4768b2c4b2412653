"""How any tokenizer, oracle or candidate, is started and asked."""
