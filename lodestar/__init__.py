"""A fast tokenizer that equals its reference exactly. The names in `__all__` are the public interface."""

from lodestar import released_pickles as released_pickles
from lodestar import spec
from lodestar.added_token import AddedToken
from lodestar.encoding import Encoding, IdBatch
from lodestar.errors import (
    InputRangeError,
    InputTypeError,
    InputValueError,
    InvalidTokenizerError,
    LodestarError,
    MissingDependencyError,
    SettingError,
    UnsupportedTokenizerError,
)
from lodestar.forking import no_fork as _no_fork
from lodestar.sampler import Sampler
from lodestar.tokenizer import Tokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lodestar import decoders, models, normalizers, pre_tokenizers, processors
    from lodestar.components.patterns import Regex
    from lodestar.models import Token
    from lodestar.stream import DecodeStream
else:
    # Most programs need none of these, and each would add to the time that importing takes.
    _MODULES = ("decoders", "models", "normalizers", "pre_tokenizers", "processors")
    _HOMES = {"DecodeStream": "stream", "Regex": "components.patterns", "Token": "models"}

    def __getattr__(name):
        if name not in _MODULES and name not in _HOMES:
            raise AttributeError(f"module 'lodestar' has no attribute {name!r}")
        with _no_fork:
            from importlib import import_module

            module = import_module(f"lodestar.{_HOMES.get(name, name)}")
        return getattr(module, name) if name in _HOMES else module

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "AddedToken",
    "DecodeStream",
    "Encoding",
    "IdBatch",
    "InputRangeError",
    "InputTypeError",
    "InputValueError",
    "InvalidTokenizerError",
    "LodestarError",
    "MissingDependencyError",
    "Regex",
    "Sampler",
    "SettingError",
    "Token",
    "Tokenizer",
    "UnsupportedTokenizerError",
    "decoders",
    "models",
    "normalizers",
    "pre_tokenizers",
    "processors",
    "spec",
]
