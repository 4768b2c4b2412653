from lodestar.kernels.codetable import CodeTable
from lodestar.kernels.normalizers import Normalizer
from lodestar.kernels.trie import Trie

class CharsMap:
    def __init__(self, units: bytes, replacements: bytes) -> None: ...

class ClusterMap(Normalizer):
    def __init__(self, rules: CharsMap, graphemes: CodeTable) -> None: ...

class LongestMap(Normalizer):
    def __init__(
        self,
        rules: CharsMap,
        protected: Trie,
        *,
        dummy_prefix: bool,
        dummy_suffix: bool,
        squeeze: bool,
        escape: bool,
    ) -> None: ...
