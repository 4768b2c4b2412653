from lodestar.kernels.core.codetable import CodeTable

class AddedTokens:
    def __init__(
        self, texts: list[str], rules: list[tuple[int, bool, bool, bool, bool]], word_chars: CodeTable
    ) -> None: ...
