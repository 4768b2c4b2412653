"""llama.cpp's own library, through its C interface. Only the vocabulary of a model is loaded."""

import ctypes
import json
import os
import re
import sys
from ctypes import c_bool, c_char_p, c_int, c_int32, c_void_p
from pathlib import Path
from typing import Any

from ...protocol import Model, Offer, Outcome, Request, text_of
from ..libraries import CONDA_FOLDER
from .base import Driver

_LIBRARY_FILES = {"win32": "Library/bin/llama.dll", "darwin": "lib/libllama.dylib"}
_ERROR_LEVEL = 4  # of ggml_log_level
_Logger = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)


class _Parameters(ctypes.Structure):
    """Room for `llama_model_params`, whose fields change from one version to the next."""

    _fields_ = (("room", ctypes.c_uint64 * 64),)


_CONVERSION = (c_int32, c_void_p, c_void_p, c_int32, c_void_p, c_int32, c_bool, c_bool)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "llama_log_set": (None, _Logger, c_void_p),
    "llama_model_default_params": (_Parameters,),
    "llama_model_load_from_file": (c_void_p, c_char_p, _Parameters),
    "llama_model_free": (None, c_void_p),
    "llama_model_get_vocab": (c_void_p, c_void_p),
    "llama_vocab_n_tokens": (c_int32, c_void_p),
    "llama_tokenize": _CONVERSION,
    "llama_detokenize": _CONVERSION,
}


def open_library(prefix: Path) -> ctypes.CDLL:
    """The library in a conda environment."""
    os.environ["GGML_NO_BACKTRACE"] = "1"  # Else each abort starts a debugger, and looks like a hang.
    library = ctypes.CDLL(str(prefix / _LIBRARY_FILES.get(sys.platform, "lib/libllama.so")))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _vocab_only_offset(prefix: Path) -> int:
    """From the installed header. Before that field there are only pointers, callbacks and 32-bit numbers."""
    header = next(prefix.glob("**/include/llama.h")).read_text("utf-8")
    body = re.sub("//.*", "", header).partition("struct llama_model_params {")[2]
    offset = 0
    for field in body.partition("bool vocab_only;")[0].split(";")[:-1]:
        size = ctypes.sizeof(c_void_p if "*" in field or "callback" in field else c_int32)
        offset += -offset % size + size
    return offset


class LlamaCpp(Driver):
    def __init__(self) -> None:
        prefix = Path(sys.prefix, CONDA_FOLDER)
        [record] = prefix.glob("conda-meta/llama.cpp-[0-9]*.json")
        self.offer = Offer(
            "llama.cpp",
            json.loads(record.read_bytes())["version"],
            formats=("gguf",),
            operations=("encode", "decode"),
            options=("add_special_tokens", "encode_special_tokens", "skip_special_tokens"),
        )
        self._library, self._model = open_library(prefix), None
        self._errors: list[str] = []
        self._logger = _Logger(self._log)
        self._library.llama_log_set(self._logger, None)
        self._parameters = self._library.llama_model_default_params()
        c_bool.from_buffer(self._parameters, _vocab_only_offset(prefix)).value = True

    def _log(self, level: int, text: bytes, _: object) -> None:
        if level == _ERROR_LEVEL:
            self._errors.append(text.decode(errors="replace").strip())

    def open(self, model: Model) -> Any:
        self._library.llama_model_free(self._model)
        self._errors.clear()
        self._model = self._library.llama_model_load_from_file(os.fsencode(model["path"]), self._parameters)
        if not self._model:
            raise ValueError(self._errors[0] if self._errors else "llama.cpp cannot load the file")
        return self._library.llama_model_get_vocab(self._model)

    def _convert(self, function: Any, given: Any, item: Any, room: int, *flags: bool) -> Any:
        """Given too little room, either function returns minus what it needs."""
        while True:
            result = (item * room)()
            count = function(self.tokenizer, given, len(given), result, room, *flags)
            if count >= 0:
                return result[:count]
            room = -count

    def encode(self, request: Request) -> Outcome:
        text = text_of(request).encode()
        flags = request.get("add_special_tokens", True), not request.get("encode_special_tokens")
        return {"ids": self._convert(self._library.llama_tokenize, text, c_int32, len(text) + 8, *flags)}

    def decode(self, request: Request) -> Outcome:
        ids, size = request["ids"], self._library.llama_vocab_n_tokens(self.tokenizer)
        # llama.cpp throws for such an id, which across its C interface would end the process.
        if not all(0 <= token < size for token in ids):
            raise ValueError(f"an id is not among the {size} tokens")
        given, shown = (c_int32 * len(ids))(*ids), not request.get("skip_special_tokens", True)
        text = self._convert(self._library.llama_detokenize, given, ctypes.c_char, 8 * len(ids), False, shown)
        return {"text": text.decode(errors="replace")}
