"""The files that people have, to and from a `spec.Pipeline`. Each format is one module or folder."""

from typing import TYPE_CHECKING

from lodestar.formats.file_choice import choose_file, is_versioned_model, model_files_in
from lodestar.formats.hub_names import HubName
from lodestar.formats.registry import format_of, format_to_write, read_spec
from lodestar.formats.source import ModelSource, download, is_hub_name, locate, repository
from lodestar.formats.tiktoken import encoding_beside
from lodestar.formats.tiktoken_encodings import ENCODINGS, encoding_of
from lodestar.formats.writing import Extras, Written
from lodestar.kernels.core.forks import no_fork

if TYPE_CHECKING:
    from lodestar.formats.conversion import convert
    from lodestar.formats.weights import WeightsHeader, read_weights_header

__all__ = [
    "ENCODINGS",
    "Extras",
    "HubName",
    "ModelSource",
    "WeightsHeader",
    "Written",
    "choose_file",
    "convert",
    "download",
    "encoding_beside",
    "encoding_of",
    "format_of",
    "format_to_write",
    "is_hub_name",
    "is_versioned_model",
    "locate",
    "model_files_in",
    "read_spec",
    "read_weights_header",
    "repository",
]


def __getattr__(name: str) -> object:
    # Loading a tokenizer needs none of these, and they import all of GGUF.
    if name not in ("convert", "WeightsHeader", "read_weights_header"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with no_fork:
        from lodestar.formats import conversion, weights
    return getattr(conversion if name == "convert" else weights, name)
