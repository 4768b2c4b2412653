"""Lodestar as the backend of `transformers`, version 5 or 4.57."""

from importlib.util import find_spec as _find_spec

from lodestar.errors import MissingDependencyError as _MissingDependencyError

if _find_spec("transformers") is None:
    raise _MissingDependencyError(
        "lodestar.transformers needs the package transformers. Install it with: pip install transformers"
    )

from lodestar.transformers.patching import patch, unpatch, use_lodestar

__all__ = ["patch", "unpatch", "use_lodestar"]
