# For characters.json: shapes that earlier versions saved, and that the reference still loads.
cases:
  - {id: model-alone, catches: optional keys required, remove: [version, truncation, padding, added_tokens, normalizer, pre_tokenizer, post_processor, decoder], text: a<s>}
  - {id: untyped-bpe, catches: a model without a type, remove: [model.type, model.dropout, model.fuse_unk, model.byte_fallback, model.ignore_merges], text: "a\u6f22\u5b57"}
  - {id: untyped-wordpiece, catches: a model without a type, patch: {model: {vocab: &pieces {"[U]": 0, a: 1, "##a": 2}, unk_token: "[U]", continuing_subword_prefix: "##", max_input_chars_per_word: 100}}, text: aa}
  - {id: untyped-wordlevel, catches: an incomplete WordPiece not read as WordLevel, patch: {model: {vocab: *pieces, unk_token: "[U]", continuing_subword_prefix: "##"}}, text: aa}
  - {id: untyped-unigram, catches: a model without a type, patch: {model: {unk_id: 0, vocab: [["[U]", 0], [a, -1]]}}, text: aab}
  - {id: null-options, catches: null not taken for the default, patch: {model.fuse_unk: null, model.byte_fallback: null, model.ignore_merges: null, model.unk_token: null}, text: "a\u6f22"}
  - {id: unknown-model-key, catches: a refusal of what the reference ignores, patch: {model.note: 1, normalizer: {type: NFC, note: 1}}, text: a}
  - {id: merges-version-line, catches: the header of merges.txt read as a merge, patch: {model: {type: BPE, vocab: {a: 0, b: 1, ab: 2}, merges: ["#version: 0.2", a b]}}, text: ab}
  - id: metaspace-add-prefix-space
    catches: the setting from before prepend_scheme
    patch:
      pre_tokenizer: &metaspace {type: Metaspace, replacement: "\u2581", str_rep: "\u2581", add_prefix_space: true}
      decoder: *metaspace
    text: a b</s>c
  - {id: metaspace-both-settings, catches: the old setting preferred, patch: {pre_tokenizer: {type: Metaspace, replacement: "\u2581", add_prefix_space: true, prepend_scheme: first}}, text: a b</s>c}
  - {id: metaspace-no-prefix, catches: the one way to say false, patch: {pre_tokenizer: {type: Metaspace, replacement: "\u2581", add_prefix_space: false, prepend_scheme: never}}, text: a b}
  - {id: byte-level-without-use-regex, catches: a default of false, patch: {pre_tokenizer: {type: ByteLevel, add_prefix_space: false, trim_offsets: true}}, text: a b}
  - {id: truncation-without-direction, catches: a default of left, patch: {truncation: {max_length: 2, strategy: LongestFirst, stride: 0}}, text: abc}
  - {id: padding-without-multiple, catches: a newer key required, patch: {padding: {strategy: {Fixed: 3}, direction: Right, pad_id: 3, pad_type_id: 0, pad_token: <pad>}}, text: a}
  - {id: untyped-bert-normalizer, catches: a normalizer without a type, patch: {normalizer: {clean_text: true, handle_chinese_chars: true, lowercase: true}}, text: "\xc9"}
  - {id: untyped-strip, catches: a normalizer without a type, patch: {normalizer: {strip_left: true, strip_right: false}}, text: " a "}
  - {id: untyped-sequence, catches: a normalizer without a type, patch: {normalizer: {normalizers: [{prepend: x}, {pattern: {String: a}, content: b}]}}, text: a}
  - {id: untyped-bert-processor, catches: a post-processor without a type, patch: {post_processor: {cls: [<s>, 1], sep: [</s>, 2]}}, text: a, pair: b}
  - {id: roberta-without-flags, catches: the type believed over the fields, patch: {post_processor: {type: RobertaProcessing, cls: [<s>, 1], sep: [</s>, 2]}}, text: a, pair: b}
  - {id: bert-with-flags, catches: the type believed over the fields, patch: {post_processor: {type: BertProcessing, cls: [<s>, 1], sep: [</s>, 2], trim_offsets: true, add_prefix_space: true}}, text: a, pair: b}
