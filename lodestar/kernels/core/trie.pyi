from lodestar.kernels.core.vocabulary import Vocabulary

class Trie:
    def __init__(self, vocabulary: Vocabulary, included: bytes | None = None) -> None: ...
