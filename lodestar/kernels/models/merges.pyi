from collections.abc import Sequence

from lodestar.kernels.core.vocabulary import Vocabulary

class BadMerge(ValueError): ...

class Merges:
    def shared(self) -> Merges: ...
    @staticmethod
    def listed(
        vocabulary: Vocabulary, merges: Sequence[str | tuple[str, str]], prefix_size: int
    ) -> Merges: ...
    @staticmethod
    def ranked(
        vocabulary: Vocabulary, scores: Sequence[float] | None, made: bytes, frozen: bytes
    ) -> Merges: ...
