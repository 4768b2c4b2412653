"""`lodestar encode` and `decode`: files of text to files of ids, and back."""
