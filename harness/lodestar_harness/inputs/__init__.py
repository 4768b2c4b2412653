"""What to ask a tokenizer: corpora, generators and the user's own text."""
