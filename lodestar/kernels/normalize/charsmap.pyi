from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.trie import Trie
from lodestar.kernels.normalize.normalizers import Normalizer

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
