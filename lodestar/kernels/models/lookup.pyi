from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.models.model import Model

class WordLevel(Model):
    def __init__(self, vocabulary: Vocabulary, unknown: str, no_unknown: str) -> None: ...

class WordPiece(WordLevel):
    def __init__(
        self, vocabulary: Vocabulary, unknown: str, no_unknown: str, prefix: str, max_chars: int
    ) -> None: ...

class Units(Model):
    def __init__(
        self,
        vocabulary: Vocabulary,
        pieces: Trie,
        protected: Trie,
        *,
        by_word: bool,
        unknown_id: int,
        byte_fallback: bool,
    ) -> None: ...
