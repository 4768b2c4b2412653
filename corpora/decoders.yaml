# For characters.json. The vocabulary holds whatever some decoder gives a meaning to.
cases:
  - id: none
    catches: tokens not joined by spaces, or an unknown id that fails
    patch:
      model: &tokens
        type: WordLevel
        unk_token: <unk>
        vocab:
          {<unk>: 0, <s>: 1, </s>: 2, <pad>: 3, a: 4, "##a": 5, "##": 6, "\u2581": 7, "\u2581\u2581a\u2581b": 8, "\u2581c": 9,
           "<0x41>": 10, "<0xE2>": 11, "<0x82>": 12, "<0xAC>": 13, "<0x4a>": 14, "<0x+A>": 15, "<0x4>": 16,
           "\u0120a": 17, "\u0120\u6f22": 18, "\xe9": 19, "\xe2": 20, "\u0124": 21, "\xac": 22, a</w>: 23, </w>a</w>: 24,
           "|": 25, "a|b": 26, "'": 27, s: 28, ".": 29, "n't": 30, "do not": 31, "'m ' ve , a ?": 32, " ": 33, "  a  ": 34, "": 35}
    ids: [1, 4, 999, 5, 0]
  - {id: wordpiece-first-token, catches: the first token's prefix dropped, patch: &wordpiece {model: *tokens, decoder: {type: WordPiece, prefix: "##", cleanup: true}}, ids: [5, 5, 27, 28, 29, 31, 30, 32]}
  - {id: wordpiece, catches: clean-up across tokens, patch: *wordpiece, generate: ids, count: 100}
  - {id: wordpiece-no-cleanup, catches: cleanup ignored, patch: {model: *tokens, decoder: {type: WordPiece, prefix: "\u2581", cleanup: false}}, generate: ids, count: 50}
  - {id: metaspace-first-token, catches: only one marker dropped from the first token, patch: &metaspace {model: *tokens, decoder: {type: Metaspace, replacement: "\u2581", prepend_scheme: always, split: true}}, ids: [8, 9]}
  - {id: metaspace, catches: which token is first once specials are skipped, patch: *metaspace, generate: ids, count: 50}
  - {id: metaspace-first, catches: its scheme, patch: {model: *tokens, decoder: {type: Metaspace, replacement: "\u2581", prepend_scheme: first, split: false}}, ids: [8, 9]}
  - {id: metaspace-never, catches: its scheme, patch: {model: *tokens, decoder: {type: Metaspace, replacement: "\u2581", prepend_scheme: never, split: true}}, ids: [8, 9]}
  - {id: byte-level-broken, catches: how many U+FFFD a broken character gives, patch: &bytes {model: *tokens, decoder: {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}}, ids: [20, 21, 17, 20, 21, 22, 18, 19]}
  - {id: byte-level, catches: tokens outside its alphabet, patch: *bytes, generate: ids, count: 100}
  - {id: byte-level-flags, catches: flags that must not act here, patch: {model: *tokens, decoder: {type: ByteLevel, add_prefix_space: false, trim_offsets: false, use_regex: false}}, ids: [17, 17]}
  - {id: byte-fallback-broken, catches: valid bytes spared in a broken run, patch: &fallback {model: *tokens, decoder: {type: ByteFallback}}, ids: [10, 11, 12, 4, 11, 12, 13, 14, 15, 16]}
  - {id: byte-fallback, catches: where a run of bytes ends, patch: *fallback, generate: ids, count: 100}
  - {id: bpe, catches: a space after the last token, patch: {model: *tokens, decoder: {type: BPEDecoder, suffix: </w>}}, generate: ids, count: 60}
  - {id: ctc-repeats, catches: repeats joined across padding, patch: &ctc {model: *tokens, decoder: {type: CTC, pad_token: <pad>, word_delimiter_token: "|", cleanup: true}}, ids: [4, 4, 3, 4, 25, 25, 26, 32], skip_special_tokens: false}
  - {id: ctc, catches: clean-up by token, patch: *ctc, generate: ids, count: 60}
  - {id: ctc-no-cleanup, catches: cleanup ignored, patch: {model: *tokens, decoder: {type: CTC, pad_token: a, word_delimiter_token: "|", cleanup: false}}, generate: ids, count: 40}
  - {id: replace-text, catches: a match across tokens, patch: {model: *tokens, decoder: {type: Replace, pattern: {String: a}, content: $0}}, generate: ids, count: 30}
  - {id: replace-pattern, catches: anchors and empty matches, patch: {model: *tokens, decoder: {type: Replace, pattern: {Regex: '^|\s*'}, content: _}}, generate: ids, count: 30}
  - {id: replace-to-the-end, catches: a look past the end of a token, patch: {model: *tokens, decoder: {type: Replace, pattern: {Regex: .}, content: ""}}, generate: ids, count: 60}
  - {id: fuse, catches: spaces between tokens, patch: {model: *tokens, decoder: {type: Fuse}}, ids: [4, 35, 5]}
  - {id: strip, catches: stripping the text and not each token, patch: {model: *tokens, decoder: {type: Strip, content: " ", start: 1, stop: 2}}, ids: [34, 4, 34]}
  - id: sequence
    catches: a step that sees tokens where it should see text
    patch:
      model: *tokens
      decoder:
        type: Sequence
        decoders:
          - {type: Replace, pattern: {String: "\u2581"}, content: " "}
          - {type: ByteFallback}
          - {type: Fuse}
          - {type: Strip, content: " ", start: 1, stop: 0}
    generate: ids
    count: 100
  - {id: empty-sequence, catches: taken for no decoder, patch: {model: *tokens, decoder: {type: Sequence, decoders: []}}, ids: [4, 5]}
