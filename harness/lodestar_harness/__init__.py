"""Holds any tokenizer to a pinned reference. Its interface is the `lodestar` command."""
