# Where llama.cpp and mistral-common part from the libraries that they resemble.
cases:
  - id: splits
    catches: a pattern taken from tokenizer.json, and not from the reference
    texts: ["", " ", "star", "a'S a'\u017f", "aSSa \xc9\xe9S\xe9", "a\u0301a.\u0301", "~~a.~ ~1", "a./\n/", "1111111 1a1",
            "a \n \n  a  ", "\u3000\u3001\u3000a\u1680\u1681", "a\u4e00\u3041\u3041a", "a\u1c89's", "1\U00010d411"]
  - id: missing-bytes
    catches: a merge across a byte that has no token
    texts: ["..\x04..", ".\x04.", "~\x1d\x1d~", "\u3001\U00040000\u3001", "\u3001\U00080040"]
  - id: retyped
    catches: a token that is special by its spelling
    texts: &retyped ["a</s>a", "a <|im_end|> a", "<PRE>", "<|start|>", "<|end|><|call|>", "[PAD1]", "<s>a<tool>a",
                     "a         a", "at", "\u2581\u2581\u2581\u2581", "[INST]"]
  - {id: retyped-as-text, catches: a user-defined token left as text, texts: *retyped, encode_special_tokens: true}
  - id: cleanup
    catches: spaces that decoding removes
    texts: ["a . a  , a ? a !", "a ' a ' ' a", "a 's 'm 're 've 't 'd 'll n't", " a"]
  - {id: parted, catches: a character joined across a skipped token, ids: [219, 1, 193]}
  - {id: joins, catches: a split or merge across two awkward atoms, generate: joins, count: 80}
  - {id: added-tokens, catches: the rules for matching added tokens, generate: added-tokens, count: 30}
  - {id: runs, catches: merge order within a run, generate: runs, count: 10}
  - {id: ids, catches: decoding what encoding never gives, generate: ids, count: 40}
  - {id: all-ids, catches: an entry that does not decode, generate: all-ids}
