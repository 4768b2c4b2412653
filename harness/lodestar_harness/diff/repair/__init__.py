"""Explains differences by small edits of the oracle's spec, under which Lodestar answers as the candidate."""
