"""Normalizers: a text in, a text out."""
