"""Models: a piece in, tokens out."""
