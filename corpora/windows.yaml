# Truncation and padding. Each letter is one token in a model that splits on spaces.
cases:
  - id: overflow-to-the-end
    catches: tokenizing that stops at max_length and loses windows
    text: a b c d e f g h i j
    truncation: {max_length: 5}
  - id: left-keeps-word-ids
    catches: word ids renumbered by left truncation
    text: a b c d e f g h i j
    truncation: {max_length: 5, direction: left}
  - id: odd-budget
    catches: the odd token given to the shorter text
    text: a b c d e f g h i j
    pair: k l m n o p q r s
    truncation: {max_length: 8}
    fields: [ids, type_ids]
  - id: stride
    catches: windows that do not overlap by the stride
    text: a b c d e f g
    truncation: {max_length: 5, stride: 1}
  - id: nested-overflow
    catches: the order of a pair's windows, and their own overflow
    text: a b c
    pair: k l m
    truncation: {max_length: 7}
  - id: below-the-template
    catches: a max_length smaller than the special tokens
    text: a
    pair: b
    truncation: {max_length: 2}
  - id: second-is-absent
    catches: only_second without a second text
    text: a b c d e f
    truncation: {max_length: 4, strategy: only_second}
  - id: fixed-length-rounds-up
    catches: pad_to_multiple_of ignored beside a fixed length
    text: a
    padding: {length: 5, pad_to_multiple_of: 4}
  - id: stored-truncation
    catches: truncation in the file ignored
    patch: {truncation: {max_length: 6, stride: 1, strategy: LongestFirst, direction: Left}}
    texts: [a, a b c d e f g h]
  - id: stored-padding
    catches: padding in the file ignored
    patch:
      padding: {strategy: {Fixed: 9}, direction: Left, pad_to_multiple_of: null, pad_id: 0, pad_type_id: 1, pad_token: "[PAD]"}
    texts: ["", a, a b c d e f g h i j]
  - {id: truncation-grid, catches: "each strategy, direction and budget", generate: truncation-grid}
  - {id: padding-grid, catches: "each length, multiple and direction, on windows too", generate: padding-grid}
