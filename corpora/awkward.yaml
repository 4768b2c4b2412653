# Short inputs for any model. Their outputs are frozen whole.
cases:
  - id: blank
    catches: an empty or blank text that becomes a token
    texts: ["", " ", "  ", "\n", "\t", " \n "]
  - id: edges
    catches: prefix spaces and trimming at the ends
    texts: [a, " a", "a ", "  a  b  ", "a\n", "\na"]
  - id: contractions
    catches: contractions after spaces, in upper case, and with a long s
    texts: ["\t's", "\n's", " 's", "I'LL", "it'\u017f", "we're''d", "\ufeff'll"]
  - id: white-space
    catches: a wrong class of white space
    texts: ["\n\n\f", "\n\n\x85", "a\x1cb", "a\u180eb", "\xa0k", "a\r\n\r\nb", "a \u3000b", "a\vb", " \n  x"]
  - id: letters-and-numbers
    catches: a wrong class of letter or number
    texts: ["\u24df's", " \u2167", " \xb2", "1234567", "a1\xbd\u4e00", "\t_A", "XMLHttp2x"]
  - id: unicode-versions
    catches: tables newer or older than the reference's
    texts: ["1\u2e5d", "a\u166db", "\u088f's", "\u1c89's", "\U00011de9's", "a\u07fd", "a\u0890", "\ua7cb", "\u32ff"]
  - id: controls
    catches: controls and unassigned characters dropped or kept
    texts: ["a\0b", "\x01hello", "\x7f", "\u0378", " \x04>", "a\u200bb", "\ufffd", "\U0010ffff"]
  - id: case
    catches: final sigma, and case mappings that change the length
    texts: ["\u039f\u03a3", "\u0130x", "Stra\xdfe", "\u01c5"]
  - id: marks
    catches: composition, mark order and their offsets
    texts: ["e\u0301x", "\xe9\u0323", "a\u0334\u0301", "a\u07fd\u0334", "\U00011935\U00011930", "\u0301", "\u0915\u093e"]
  - id: character-map
    catches: NFKC or a longest match in place of the model's own map
    texts: ["\uff21\u0301", "e\u0323\u0302", "\uff76\uff9e", "\u1112\u1161\u11ab", "\xaa\u0300", "\u103a\u1037", "\ufb01x", "a\xa8"]
  - id: wide
    catches: offsets within a character, unknown runs and the edges of CJK
    texts: ["a \U0001f600", "hello\U0001f600", " \u2764\ufe0f", "a \u6f22\u5b57 b", "\U00020000\U00020000", "a\U0002b820b"]
  - id: ties
    catches: equal scores and equal ranks
    texts: ["-------", x8888, the hhhh, aaaaa, "====="]
  - id: markers
    catches: text that spells the vocabulary's own markers
    texts: ["\u2581", "a\u2581\u2581b\u2581", "\u0120a", "##a", "a</w>", "<0x41>"]
  - id: special-tokens
    catches: special tokens in the text, and text that normalizes into one
    texts: ["a</s>b", " </s>", "<unk><unk>", "a  <mask> b", "a [SEP] b", "a<|endoftext|> b", "<|STARTOFTEXT|>", "\uff1c/s\uff1e", "<user>ab<control>"]
  - id: clean-up
    catches: a decoder that rewrites text
    texts: [i do not know, "a, b . it ' s n't"]
  - id: no-template
    catches: special tokens added when not asked for
    text: Hello, world
    add_special_tokens: false
