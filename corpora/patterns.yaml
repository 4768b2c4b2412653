# For bytelevel.json: the split patterns that have a scanner of their own, as their models' files use them.
cases:
  - id: gpt2
    catches: a scanner that approximates the pattern
    patch: &gpt2
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - type: Split
            pattern:
              Regex: '''s|''t|''re|''ve|''m|''ll|''d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+'
            behavior: Isolated
            invert: false
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
    texts: &edges
      - "I'LL say it's 1234567 o'Clock, they'Ve  gone\u017f'\u017f"
      - "a \n\n b\r\n\t\tc  \n"
      - "XMLHttpRequest ABC\u0301d \u01c5a \u02b0A \u6f22Ab"
      - " !?\n/\n/ /a \u2764\ufe0f\xa0k\t_A"
      - "<|startoftext|> a<|endoftext|'s <|"
  - {id: gpt2-joins, catches: the order of its alternatives, patch: *gpt2, generate: joins, count: 250, seed: 1, fields: [ids, word_ids]}
  - {id: gpt2-alignments, catches: state lost at the edge of a vector, patch: *gpt2, generate: alignments, count: 64, seed: 1, fields: [ids, word_ids]}
  - {id: gpt2-sweep, catches: a wrong character class, patch: *gpt2, generate: classes, fields: [ids, word_ids]}

  - id: llama-3
    catches: a scanner that approximates the pattern
    patch: &llama-3
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - type: Split
            pattern:
              Regex: '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
            behavior: Isolated
            invert: false
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
      model.ignore_merges: true
    texts: *edges
  - {id: llama-3-joins, catches: the order of its alternatives, patch: *llama-3, generate: joins, count: 250, seed: 2, fields: [ids, word_ids]}
  - {id: llama-3-alignments, catches: state lost at the edge of a vector, patch: *llama-3, generate: alignments, count: 64, seed: 2, fields: [ids, word_ids]}
  - {id: llama-3-sweep, catches: a wrong character class, patch: *llama-3, generate: classes, fields: [ids, word_ids]}

  - id: qwen2
    catches: a scanner that approximates the pattern
    patch: &qwen2
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - type: Split
            pattern:
              Regex: '(?i:''s|''t|''re|''ve|''m|''ll|''d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
            behavior: Isolated
            invert: false
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
      normalizer: {type: NFC}
    texts: *edges
  - {id: qwen2-joins, catches: the order of its alternatives, patch: *qwen2, generate: joins, count: 250, seed: 3, fields: [ids, word_ids]}
  - {id: qwen2-alignments, catches: state lost at the edge of a vector, patch: *qwen2, generate: alignments, count: 64, seed: 3, fields: [ids, word_ids]}
  - {id: qwen2-sweep, catches: a wrong character class, patch: *qwen2, generate: classes, fields: [ids, word_ids]}

  - id: o200k
    catches: a scanner that approximates the pattern
    patch: &o200k
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - type: Split
            pattern:
              Regex: '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
            behavior: Isolated
            invert: false
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}
      model.ignore_merges: true
    texts: *edges
  - {id: o200k-joins, catches: the order of its alternatives, patch: *o200k, generate: joins, count: 250, seed: 4, fields: [ids, word_ids]}
  - {id: o200k-alignments, catches: state lost at the edge of a vector, patch: *o200k, generate: alignments, count: 64, seed: 4, fields: [ids, word_ids]}
  - {id: o200k-sweep, catches: a wrong character class, patch: *o200k, generate: classes, fields: [ids, word_ids]}

  - id: clip
    catches: a scanner that approximates the pattern
    patch: &clip
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - type: Split
            pattern:
              Regex: '<\|startoftext\|>|<\|endoftext\|>|''s|''t|''re|''ve|''m|''ll|''d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+'
            behavior: Removed
            invert: true
          - {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
    texts: *edges
  - {id: clip-joins, catches: the order of its alternatives, patch: *clip, generate: joins, count: 250, seed: 5, fields: [ids, word_ids]}
  - {id: clip-alignments, catches: state lost at the edge of a vector, patch: *clip, generate: alignments, count: 64, seed: 5, fields: [ids, word_ids]}
  - {id: clip-sweep, catches: a wrong character class, patch: *clip, generate: classes, fields: [ids, word_ids]}
