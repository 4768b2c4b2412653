# For characters.json: where the reference panics. An error or a result will do; a crash will not.
cases:
  - {id: null-map, catches: a crash, patch: {normalizer: {type: Precompiled, precompiled_charsmap: null}}, text: a}
  - {id: empty-map, catches: a crash, patch: {normalizer: {type: Precompiled, precompiled_charsmap: ""}}, text: a}
  - {id: map-points-outside, catches: a read past the table, patch: {normalizer: {type: Precompiled, precompiled_charsmap: BAAAAAD8/38=}}, text: a}
  - {id: merge-past-longest-token, catches: a write past a buffer, patch: {model: {type: BPE, vocab: {a: 0}, merges: [a a]}}, text: a}
  - {id: merge-shorter-than-prefix, catches: a negative length, patch: {model: {type: BPE, vocab: {a: 0, aaaa: 1}, merges: [a a], continuing_subword_prefix: "##"}}, text: a}
  - {id: stride-equals-budget, catches: a loop without end, text: abcde, truncation: {max_length: 3, stride: 3}}
  - {id: stored-stride-past-budget, catches: a loop without end, patch: {truncation: {max_length: 2, stride: 3, strategy: LongestFirst}}, text: abc}
  - {id: stride-equals-share, catches: a loop without end, text: abcde, pair: fghij, truncation: {max_length: 4, stride: 2}}
  - {id: empty-span-rewritten, catches: a read before the text, patch: {normalizer: {type: Sequence, normalizers: [{type: Replace, pattern: {Regex: ^}, content: X}, {type: Lowercase}]}}, text: a}
  - {id: empty-prepend-rewritten, catches: a read before the text, patch: {normalizer: {type: Sequence, normalizers: [{type: Prepend, prepend: ""}, {type: Lowercase}]}}, text: a}
  - {id: strips-cross, catches: a span that ends before it starts, patch: {added_tokens.1.rstrip: true, added_tokens.3.content: "\n", added_tokens.3.lstrip: true}, text: "<s>\n a"}
  - {id: fixed-length-zero, catches: a loop without end, patch: {pre_tokenizer: {type: FixedLength, length: 0}}, text: a}
  - id: undefined-template-token
    catches: a missing entry
    patch: {post_processor: {type: TemplateProcessing, single: [{SpecialToken: {id: x, type_id: 0}}], pair: [], special_tokens: {}}}
    text: a
  - id: chained-templates
    catches: more than two sequences
    patch:
      post_processor:
        type: Sequence
        processors:
          - &template
            type: TemplateProcessing
            single: [{SpecialToken: {id: x, type_id: 0}}, {Sequence: {id: A, type_id: 0}}, {SpecialToken: {id: x, type_id: 0}}]
            pair: [{Sequence: {id: A, type_id: 0}}, {Sequence: {id: B, type_id: 1}}]
            special_tokens: {x: {id: x, ids: [1], tokens: [<s>]}}
          - *template
    text: a
  - {id: strip-past-the-token, catches: a negative length, patch: {decoder: {type: Strip, content: "0", start: 1, stop: 1}}, ids: [4]}
