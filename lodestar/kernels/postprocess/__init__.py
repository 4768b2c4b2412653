"""Truncation, post-processors, padding, and the results that they leave."""
