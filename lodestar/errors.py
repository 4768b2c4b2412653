"""Every error that Lodestar raises on purpose."""


class LodestarError(Exception):
    """The root. Raised as itself for a text, id or argument that cannot be processed."""


class InvalidTokenizerError(LodestarError):
    """A tokenizer file is missing, damaged or contradicts itself."""


class UnsupportedTokenizerError(LodestarError):
    """A tokenizer file is sound, but asks for something that Lodestar declines to do."""


class MissingDependencyError(UnsupportedTokenizerError, ImportError):
    """The file needs a package that this installation lacks."""


# The references raise built-in errors for bad arguments, so callers may be catching either kind.
class InputTypeError(LodestarError, TypeError):
    """An argument has the wrong type."""


class InputValueError(LodestarError, ValueError):
    """An argument has the right type, but a value that cannot be used."""
