# Small models of every family, from fixtures/models. It runs offline.
corpora: [awkward, generated]
models:
  - name: bytelevel
    file: bytelevel.json
    corpora: [natural, sweeps, long, history, serving, lookalikes, sizes, at-length, patterns, training]
    sampling: [sampling-words, sampling-texts, sampling-limits]
  - name: wordpiece
    file: wordpiece.json
    corpora: [natural, sweeps, long, history, serving, lookalikes, at-length, windows, training]
  - name: unigram
    file: unigram.json
    corpora: [natural, sweeps, long, serving, lookalikes, training]
    sampling: [sampling-texts, sampling-limits]
  - name: prepend
    file: prepend.json
    corpora: [natural, long, history, serving, lookalikes, at-length, training]
    sampling: [sampling-texts, sampling-limits]
  - {name: metaspace, file: metaspace.json, corpora: [natural, training]}
  - name: suffix
    file: suffix.json
    corpora: [natural, sweeps, training]
    sampling: [sampling-texts]
  - {name: mapped, file: mapped.json}
  - name: characters
    file: characters.json
    corpora:
      [normalizers, pre-tokenizers, models, post-processors, decoders, added-tokens, old-files, refusals, panics, pipelines,
       oniguruma-quirks, training-rules]

  - name: sp-unigram
    file: unigram.model
    corpora: [natural, sweeps, long, history, serving]
    sampling: [sampling-words, sampling-texts, sampling-limits]
  - name: sp-bpe
    file: bpe.model
    corpora: [natural, long]
    sampling: [sampling-words, sampling-texts, sampling-limits]
  - name: sp-unigram-bytes
    file: unigram-bytes.model
    sampling: [sampling-texts]
  - {name: sp-unigram-suffix, file: unigram-suffix.model}
  - {name: sp-bpe-unused, file: bpe-unused.model}
  - {name: sp-bpe-unescaped, file: bpe-unescaped.model}
  - {name: sp-word, file: word.model}
  - {name: sp-char, file: char.model}

  - {name: vocab-json, file: vocab.json}
  - {name: vocab-txt, file: vocab.txt, lowercase: true}
  - {name: vocab-txt-cased, file: vocab.txt, lowercase: false}

  - name: tiktoken-r50k
    file: ranks.tiktoken
    pattern: '''(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s'
    special_tokens: {"<|endoftext|>": 1200}
  - name: tiktoken-cl100k
    file: ranks.tiktoken
    corpora: [serving, lookalikes]
    pattern: '''(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s'
    special_tokens: {"<|endoftext|>": 1201, "<|fim_prefix|>": 1202, "<|endofprompt|>": 1210}
  - name: tiktoken-o200k
    file: ranks.tiktoken
    pattern: '[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:''s|''t|''re|''ve|''m|''ll|''d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:''s|''t|''re|''ve|''m|''ll|''d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+'
    special_tokens: {"<|endoftext|>": 1200}
  # No dedicated scanner, and the pattern leaves some text unmatched.
  - name: tiktoken-other
    file: ranks.tiktoken
    pattern: ' ?\p{L}+|\p{N}{1,2}|[.,!?''-]+|\s'
