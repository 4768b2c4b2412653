# For characters.json.
cases:
  - id: declared-ids
    catches: ids taken from the file
    patch:
      added_tokens:
        - {id: 1000, content: <x>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 500, content: <y>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 700, content: a, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 800, content: "", single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [<y>a<x>]
  - id: ids-with-gaps
    catches: an id that does not collide as the reference's does
    patch:
      model: {type: WordLevel, vocab: {a: 0, b: 2}, unk_token: a}
      added_tokens:
        - {id: 3, content: <x>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [a<x>b]
  - id: longest-match
    catches: the first listed preferred to the longest
    patch:
      added_tokens:
        - {id: 0, content: ab, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: abc, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: bcd, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [abcd, abd, xbcd]
  - id: raw-before-normalized
    catches: one pass over both kinds
    patch:
      normalizer: {type: Lowercase}
      added_tokens:
        - {id: 0, content: abc, single_word: false, lstrip: false, rstrip: false, normalized: true, special: false}
        - {id: 0, content: b, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [abc, ABC]
  - id: content-is-normalized
    catches: a token looked for as it was written
    patch:
      normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: "\u2581"}, {type: Replace, pattern: {String: " "}, content: "\u2581"}]}
      added_tokens:
        - {id: 0, content: <n>, single_word: false, lstrip: false, rstrip: false, normalized: true, special: false}
    texts: ["a <n>", a<n>, <n>]
  - id: special-survives-skipping
    catches: decoding a token's content and not its normal form
    patch:
      normalizer: {type: Lowercase}
      added_tokens:
        - {id: 0, content: <X>, single_word: false, lstrip: false, rstrip: false, normalized: true, special: true}
        - {id: 0, content: <Y>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}
    ids: [361, 362]
  - id: lstrip
    catches: white space left out of the token
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: true, rstrip: false, normalized: false, special: false}
    texts: &spaced ["a \t<x>  b", "<x> <x>", "\u3000<x>\x1c"]
  - id: rstrip
    catches: white space left out of the token
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: false, rstrip: true, normalized: false, special: false}
    texts: *spaced
  - id: both-strips
    catches: white space given to two tokens
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: true, rstrip: true, normalized: true, special: false}
    texts: *spaced
  - id: overlap
    catches: a scan that resumes after the stripped space
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: false, rstrip: true, normalized: false, special: false}
        - {id: 0, content: " b", single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: ["<x> b"]
  - id: single-word
    catches: a rejected match that does not hide shorter ones
    patch:
      added_tokens:
        - {id: 0, content: ab, single_word: true, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: a, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [abc, "ab\xb2", _ab, "ab\u0301", ab ab, "\u200dab"]
  - id: special-as-text
    catches: special tokens matched though encode_special_tokens is set
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: true}
        - {id: 0, content: <y>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: x, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
    texts: [a<x><y>]
    encode_special_tokens: true
  - id: listed-twice
    catches: the flags of the first of two entries
    patch:
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: <y>, single_word: false, lstrip: false, rstrip: false, normalized: false, special: false}
        - {id: 0, content: <x>, single_word: false, lstrip: true, rstrip: false, normalized: false, special: true}
    texts: ["a <x><y>"]
  - id: every-flag
    catches: flags in combination
    patch:
      normalizer: {type: Sequence, normalizers: [{type: NFKC}, {type: Lowercase}]}
      added_tokens:
        - {id: 0, content: <x>, single_word: false, lstrip: true, rstrip: false, normalized: false, special: true}
        - {id: 0, content: ab, single_word: true, lstrip: false, rstrip: false, normalized: true, special: false}
        - {id: 0, content: <Y>, single_word: false, lstrip: false, rstrip: true, normalized: true, special: false}
        - {id: 0, content: "\ufb01", single_word: true, lstrip: true, rstrip: true, normalized: false, special: false}
    generate: added-tokens
    count: 200
