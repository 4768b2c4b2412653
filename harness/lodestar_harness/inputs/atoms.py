"""Short awkward strings. Tokenizers differ where two of them meet."""

SPACES = (
    *" \t\n\r\x0b\x0c\x1c\x1f\x85\xa0\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff",
    *("  ", "   ", "\r\n", "\n\n", " \n", "\n ", "\t\t"),
)
WORDS = (
    *("a", "b", "ab", "A", "I", "the", "The", "THE", "hello", "Hello", " world", "ing", "don", "do not"),
    *("camelCase", "HTTPServer", "snake_case", "unbelievable", "n't", "x", "s"),
)
CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'LL", "'Re", "'ſ", "’s", "'", "''", "'l")
NUMBERS = ("1", "12", "123", "1234", "8888", "0.5", "²", "½", "Ⅷ", "١٢", "１", "①", "一", "\U0001d7d8")
SYMBOLS = (
    *'.,!?-_/\\#$+<>|^`~"()[]@…—«¿。€©§\u166d\u2e5d',
    *("...", "---", "-------", "==", " .", " ,", "!\n", "/\n/", "?!", "${", "&amp;"),
)
# What vocabularies and decoders give a meaning of their own.
MARKERS = (
    *("▁", "▁▁", "Ġ", "Ċ", "##", "##a", "</w>", "<0x41>", "<s>", "</s>", "<unk>", "<pad>", "<mask>"),
    *("[CLS]", "[SEP]", "[UNK]", "<|endoftext|>", "<|", "＜/s＞", "<user>", "<control>", "⁇"),
)
CASED = (*"ßİıΣςǅẞ\u212aſŉ\u02b0ⓟ\ua7cb\u1c89", "ΟΣ", "Straße", "мир", "Мир")
MARKED = (
    *"éñÅ\u212bệ\u0301\u0300\u0323\u0334\u0345\u0344\u07fd\u20dd\u0903\ufe0f\u200c\u200d\u0958\u0f73",
    *("e\u0301", "e\u0323\u0302", "a\u0301\u0323", "का", "क्षि", "น้ำ", "\u103a\u1037", "\xaa\u0300"),
)
COMPATIBLE = (*"ﬁﬃＡ™¨㍿\ufdfa\u32ff\uf900\U0002f800", "Ａ\u0301", "ｶﾞ", "ﬁ!")
SCRIPTS = (
    *("漢", "漢字", "あ", "カー", "한", "한글", "\u1112\u1161\u11ab", "\u1112", "\u11ab", "مرحبا", "שלום"),
    *("\U00020000", "\U0002b820", "\U00030000", "\U00011935\U00011930", "\u088f"),
)
EMOJI = ("😀", "👍🏽", "❤\ufe0f", "👨\u200d👩\u200d👧", "🇯🇵", "🇯", "1\ufe0f\u20e3")
CONTROLS = tuple("\x00\x01\x04\x1b\x7f\x80\xad\u0378\u0600\u08e2\u202e\ue000\ufffd\uffff\U000e0001\U0010ffff")

# A kind is drawn first, so that the common ones weigh more than their number.
KINDS = (
    *(WORDS, WORDS, WORDS, (" ",), (" ",), SPACES, SPACES, CONTRACTIONS, NUMBERS, SYMBOLS, SYMBOLS),
    *(MARKERS, CASED, MARKED, COMPATIBLE, SCRIPTS, EMOJI, CONTROLS),
)
ATOMS = tuple(dict.fromkeys(atom for kind in KINDS for atom in kind))
