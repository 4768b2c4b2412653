"""vocab.txt: WordPiece, a token on each line, as BERT was published."""

from lodestar_harness.models.contents import Lexicon
from lodestar_harness.models.formats.base import Format, read_text
from lodestar_harness.protocol import Model, ModelSettings


class VocabTxt(Format):
    name = "vocab.txt"
    parts = frozenset({"normalizer", "pre_tokenizer"})
    needs = "lowercase"
    asks_for_it = "does not say whether to lowercase. Give --lowercase or --no-lowercase."

    def settings(self, given: ModelSettings) -> ModelSettings:
        return {"lowercase": given.get("lowercase")}

    def lexicon(self, model: Model) -> Lexicon:
        entries = [token.removeprefix("##") for token in read_text(model["path"]).split()]
        return Lexicon(self, entries, len(entries), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])
