"""Every error that Lodestar raises on purpose."""


class LodestarError(Exception):
    """The root. Raised as itself for a text, id or argument that cannot be processed."""


class InvalidTokenizerError(LodestarError):
    """A tokenizer file is missing, damaged or contradicts itself."""


class UnsupportedTokenizerError(LodestarError):
    """A tokenizer file is sound, but asks for something that Lodestar declines to do."""
