# One case for each rule of the trainers, and random ones. List it under a BPE model with no pipeline.
cases:
  - id: ties
    catches: equally frequent pairs that are not merged in the order of their ids
    patch: &bpe {added_tokens: [], pre_tokenizer: {type: WhitespaceSplit}}
    train: ["cd ba ab dc ca"]
  - id: ties-by-id
    catches: a tie that is broken by the tokens' text, and not by their ids
    patch: *bpe
    trainer: {special_tokens: [z, "<s>", z]}
    train: ["aab aab aac zb"]
  - id: overlaps
    catches: a run whose overlapping pairs are not all counted, or that is merged from the right
    patch: *bpe
    train: ["bbb aaaaa cd cd cd"]
  - id: least-count
    catches: a `min_frequency` that is exclusive
    patch: *bpe
    trainer: {min_frequency: 2}
    train: ["ab ab cd efg efg efg"]
  - id: longest-token
    catches: a `max_token_length` that is inclusive, or counts bytes
    patch: *bpe
    trainer: {max_token_length: 4}
    train: ["éàüöä éàüöä abcd abc"]
  - id: rare-characters
    catches: characters past `limit_alphabet` that stay, or that keep their neighbours apart
    patch: *bpe
    trainer: {limit_alphabet: 3, initial_alphabet: [q]}
    train: ["axb axb ab ab aa"]
  - id: small-size
    catches: an alphabet that is cut to fit the size
    patch: *bpe
    trainer: {vocab_size: 2}
    train: ["north star"]
  - id: affixes
    catches: a prefix or a suffix in the wrong place of a merged token
    patch: *bpe
    trainer: {vocab_size: 36, continuing_subword_prefix: "##", end_of_word_suffix: "</w>"}
    train: ["north northern star stars start a"]
  - id: word-pieces
    catches: WordPiece that is not BPE with a prefix
    patch:
      added_tokens: []
      pre_tokenizer: {type: BertPreTokenizer}
      model: {type: WordPiece, vocab: {}, unk_token: "[UNK]", continuing_subword_prefix: "##", max_input_chars_per_word: 100}
    trainer: {vocab_size: 30, special_tokens: ["[UNK]"]}
    train: ["north, northern star; stars start"]
  - id: words
    catches: equally frequent words that are not in the order of their bytes
    patch: &words
      added_tokens: []
      pre_tokenizer: {type: WhitespaceSplit}
      model: {type: WordLevel, vocab: {}, unk_token: "[UNK]"}
    trainer: {vocab_size: 6, special_tokens: ["[UNK]"]}
    train: ["star é ﬁ 😀 Z star a"]
  - id: special-word
    catches: a special token that is also a word, and keeps its first id
    patch: *words
    trainer: {special_tokens: [star, "[UNK]"]}
    train: ["north star star pole"]
  - id: unigram
    catches: pieces or scores that differ after several rounds of pruning
    patch:
      added_tokens: []
      pre_tokenizer: {type: Metaspace, replacement: "▁", prepend_scheme: always, split: true}
      model: {type: Unigram, vocab: [], unk_id: null}
    trainer: {vocab_size: 26, unk_token: "<unk>", special_tokens: ["<s>"], initial_alphabet: [x, y, z]}
    train:
      - "north north northern northerner star star stars start starter started lodestar lodestone"
      - "stone stones stern sterner ster north star lode lodes loader loaded order orders other others"
  - {id: random, catches: settings and pipelines that are right alone and wrong together, generate: trainings, count: 250}
