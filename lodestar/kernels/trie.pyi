from lodestar.kernels.vocabulary import Vocabulary

class Trie:
    def __init__(self, vocabulary: Vocabulary, included: bytes | None = None) -> None: ...
