"""Decoders: ids in, a text out."""
