from enum import IntEnum

from lodestar.kernels.bpe import Merging
from lodestar.kernels.merges import Merges
from lodestar.kernels.trie import Trie
from lodestar.kernels.vocabulary import Vocabulary

class Fate(IntEnum):
    KEPT = ...
    UNKNOWN = ...
    SPLIT = ...

class ScoredBPE(Merging):
    def __init__(
        self,
        vocabulary: Vocabulary,
        symbols: Vocabulary,
        merges: Merges,
        *,
        fates: bytes,
        protected: Trie,
        protected_ids: list[int],
        unknown_id: int,
        byte_fallback: bool,
    ) -> None: ...
