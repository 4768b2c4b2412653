from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.models.bpe import Merging
from lodestar.kernels.models.merges import Merges

KEPT: int
UNKNOWN: int
SPLIT: int

class ScoredBPE(Merging):
    def __init__(
        self,
        vocabulary: Vocabulary,
        symbols: Vocabulary,
        merges: Merges,
        *,
        symbol_kinds: bytes,
        protected: Trie,
        protected_ids: list[int],
        unknown_id: int,
        byte_fallback: bool,
    ) -> None: ...
