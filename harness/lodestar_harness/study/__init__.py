"""The dropout study: what a rate does to a text, and what it means in another library."""
