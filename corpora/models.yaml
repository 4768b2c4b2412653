# For characters.json. Each case brings a vocabulary of a few entries.
cases:
  - id: bpe-one-merge-at-a-time
    catches: all occurrences of a pair merged at once
    patch: {model: {type: BPE, vocab: {a: 0, b: 1, ab: 2, aba: 3}, merges: [[ab, a], [a, b]]}}
    texts: [abab, ababab, aab]
  - id: bpe-repeated-merge
    catches: a repeated merge that keeps its first rank
    patch: {model: {type: BPE, vocab: {a: 0, b: 1, c: 2, ab: 3, bc: 4}, merges: [a b, b c, a b]}}
    text: abc
  - id: bpe-rank-is-not-id
    catches: merges ordered by the id of their result
    patch: {model: {type: BPE, vocab: {a: 0, b: 1, c: 2, ab: 3, bc: 4, abc: 5}, merges: [b c, a b, ab c]}}
    texts: [abc, ab, abcab]
  - id: bpe-without-unk
    catches: unknown characters that keep their neighbours apart
    patch: {model: {type: BPE, vocab: &ab {a: 0, b: 1, ab: 2, "?!": 3, "[U]": 4}, merges: [a b]}}
    texts: &holes ["a?b", "??a", "\xe9a", "?!"]
  - {id: bpe-unk, catches: unknowns fused, patch: {model: {type: BPE, vocab: *ab, merges: [a b], unk_token: "[U]", fuse_unk: false}}, texts: *holes}
  - {id: bpe-fuse-unk, catches: unknowns left apart, patch: {model: {type: BPE, vocab: *ab, merges: [a b], unk_token: "[U]", fuse_unk: true}}, texts: *holes}
  - {id: bpe-absent-unk, catches: a failure before the token is needed, patch: {model: {type: BPE, vocab: *ab, merges: [], unk_token: "<absent>"}}, texts: [ab, "a?"]}
  - {id: bpe-ignore-merges, catches: a whole word not looked up, patch: {model: {type: BPE, vocab: *ab, merges: [], ignore_merges: true}}, texts: [ab, aba, "?!"]}
  - {id: bpe-zero-dropout, catches: a refusal of what changes nothing, patch: {model: {type: BPE, vocab: *ab, merges: [a b], dropout: 0.0, ignore_merges: false}}, text: abab}
  - id: bpe-partial-fallback
    catches: an unknown emitted before the bytes that follow it
    patch: {model: {type: BPE, vocab: {a: 0, "<0x21>": 1, "<0xC3>": 2, "[U]": 3}, merges: [], unk_token: "[U]", byte_fallback: true}}
    texts: ["?!", "?!a", "\xe9!"]
  - id: bpe-bytes-merge
    catches: byte pieces kept out of merges
    patch: {model: {type: BPE, vocab: {"<0xC3>": 0, "<0xA9>": 1, "<0xC3><0xA9>": 2}, merges: [<0xC3> <0xA9>], byte_fallback: true}}
    text: "\xe9\xe9"
  - id: bpe-prefix
    catches: the prefix kept inside a merge
    patch: {model: {type: BPE, vocab: {a: 0, "##a": 1, "##b": 2, ab: 3, "##ab": 4}, merges: ["##a ##b", "a ##b"], continuing_subword_prefix: "##", byte_fallback: false}}
    texts: [abab, ba, a]
  - id: bpe-prefix-falls-back
    catches: a fallback that does not spell out the prefix
    patch: {model: {type: BPE, vocab: {a: 0, "<0x23>": 1, "<0x21>": 2}, merges: [], continuing_subword_prefix: "##", byte_fallback: true}}
    texts: ["a!", "a!!"]
  - id: bpe-suffix
    catches: ignore_merges that looks up the word with its suffix
    patch: {model: {type: BPE, vocab: {a: 0, b: 1, b</w>: 2, ab: 3, ab</w>: 4}, merges: [a b</w>], end_of_word_suffix: </w>, ignore_merges: true}}
    texts: [ab, aab, ba]
  - id: bpe-gaps-in-ids
    catches: ids taken for positions
    patch: {model: {type: BPE, vocab: {a: 70000, b: 9, ab: 500}, merges: [a b]}}
    texts: [aba<s>]

  - id: wordpiece
    catches: a partly known word that is not unknown whole
    patch: {model: {type: WordPiece, vocab: &pieces {"[U]": 0, a: 1, ab: 2, "##b": 3, "##bc": 4, "##a": 5, "##\xe9": 6, b: 7}, unk_token: "[U]", continuing_subword_prefix: "##", max_input_chars_per_word: 4}}
    texts: [abbc, abc, "##a", "a\xe9\xe9\xe9", aaaaa, "ab\U0001f600"]
  - id: wordpiece-no-prefix
    catches: a prefix assumed
    patch: {model: {type: WordPiece, vocab: *pieces, unk_token: "[U]", continuing_subword_prefix: "", max_input_chars_per_word: 100}}
    texts: [abab, "a##bc"]
  - id: wordpiece-absent-unk
    catches: a failure before the token is needed
    patch: {model: {type: WordPiece, vocab: *pieces, unk_token: "<absent>", continuing_subword_prefix: "##", max_input_chars_per_word: 100}}
    texts: [ab, x]
  - {id: wordlevel, catches: a word cut into pieces, patch: {pre_tokenizer: {type: WhitespaceSplit}, model: {type: WordLevel, vocab: *pieces, unk_token: "[U]"}}, texts: [a ab abb x]}
  - {id: wordlevel-absent-unk, catches: a failure before the token is needed, patch: {model: {type: WordLevel, vocab: *pieces, unk_token: "<absent>"}}, texts: [ab, x]}

  - id: unigram-tie
    catches: a tie that goes to the longer first piece
    patch: {model: {type: Unigram, unk_id: 0, vocab: [["[U]", 0.0], [a, -1.0], [aa, -2.0]], byte_fallback: false}}
    texts: [aaa, aaaaa, "a\u6f22\u5b57a?"]
  - id: unigram-unk-score
    catches: an unknown offered beside a one-character piece, or at another price
    patch: {model: {type: Unigram, unk_id: 0, vocab: [["[U]", 0.0], [xy, -30.0], [y, -1.0], [yz, -2.0], [z, -25.0]]}}
    texts: [xyz, xy, xx]
  - id: unigram-without-unk
    catches: a character with no piece of its own
    patch: {model: {type: Unigram, unk_id: null, vocab: [[xy, -1.0], [a, -1.0]]}}
    texts: [aa, xy]
  - id: unigram-duplicate-piece
    catches: the first of two ids
    patch: {model: {type: Unigram, unk_id: 0, vocab: [["[U]", 0.0], [a, -1.0], [b, -1.0], [a, -3.0], [ab, -3.0]]}}
    texts: [a, ab]
  - id: unigram-fallback
    catches: a fallback by character and not by run
    patch: {model: {type: Unigram, unk_id: 0, byte_fallback: true, vocab: [["[U]", 0.0], [a, -1.0], ["<0x3F>", 0.0], ["<0x21>", 0.0]]}}
    texts: ["a?!", "a?!x", "<0x21>"]
  - id: unigram-score-digits
    catches: scores rounded correctly, which the reference does not do
    pipeline: &digits >-
      {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["[U]", 0], ["-", -2.0122928619384766],
      ["--", -9.129043579101563], ["---", -11.141336441040039], ["a", -1.5e0], ["b", -12E-1], ["c", -0.00000000000000000000123],
      ["d", -1.23456789012345678901234567890], ["e", -123456789012345678901234567890.5], ["f", -3], ["g", 1e-320]]}}
    texts: ["----", "-----", "-------", "--------"]
  - {id: unigram-scores, catches: other spellings of a number, pipeline: *digits, generate: scores}
