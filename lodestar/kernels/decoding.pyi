from collections.abc import Iterable
from enum import IntEnum

from lodestar.kernels.decode_steps import Step
from lodestar.kernels.normalizers import Normalizer
from lodestar.kernels.vocabulary import Vocabulary

class Role(IntEnum):
    TEXT = ...
    CONTROL = ...
    UNKNOWN = ...
    BYTE = ...

class Decoder:
    def decode(self, ids: Iterable[int], skip_special_tokens: bool) -> str: ...

class ChainDecoder(Decoder):
    def __init__(
        self,
        vocabulary: Vocabulary,
        added: dict[int, str],
        special: frozenset[str],
        steps: tuple[Step, ...],
        strict: bool,
    ) -> None: ...

class PieceDecoder(Decoder):
    def __init__(
        self,
        vocabulary: Vocabulary,
        roles: bytes,
        *,
        unknown_surface: bytes,
        drops_prefix: bool,
        drops_all: bool,
        denormalizers: tuple[Normalizer, ...],
    ) -> None: ...
