# For characters.json, where the word ids show each split.
cases:
  - id: whitespace
    catches: a wrong class of word character
    patch: {pre_tokenizer: {type: Whitespace}}
    texts: &mixed [" a_b, c\u0301\u200d!? 1\xb2 ", "a\x1cb\x85c\u3000\u061d\u166d$", "a1\xbd\u2167\u4e0012", "a--b..."]
  - {id: whitespace-split, catches: a wrong class of white space, patch: {pre_tokenizer: {type: WhitespaceSplit}}, texts: *mixed}
  - {id: bert, catches: symbols taken for punctuation, patch: {pre_tokenizer: {type: BertPreTokenizer}}, texts: *mixed}
  - {id: punctuation, catches: the default behaviour, patch: {pre_tokenizer: {type: Punctuation}}, texts: *mixed}
  - {id: punctuation-removed, catches: behavior ignored, patch: {pre_tokenizer: {type: Punctuation, behavior: Removed}}, texts: &dashes [a--b, -a-, "--", a]}
  - {id: punctuation-isolated, catches: runs kept together, patch: {pre_tokenizer: {type: Punctuation, behavior: Isolated}}, texts: *dashes}
  - {id: punctuation-previous, catches: behavior ignored, patch: {pre_tokenizer: {type: Punctuation, behavior: MergedWithPrevious}}, texts: *dashes}
  - {id: punctuation-next, catches: behavior ignored, patch: {pre_tokenizer: {type: Punctuation, behavior: MergedWithNext}}, texts: *dashes}
  - {id: punctuation-contiguous, catches: behavior ignored, patch: {pre_tokenizer: {type: Punctuation, behavior: Contiguous}}, texts: *dashes}
  - {id: digits, catches: a wrong class of number, patch: {pre_tokenizer: {type: Digits, individual_digits: false}}, texts: *mixed}
  - {id: digits-individual, catches: digits kept together, patch: {pre_tokenizer: {type: Digits, individual_digits: true}}, texts: *mixed}
  - {id: delimiter, catches: empty parts given word ids, patch: {pre_tokenizer: {type: CharDelimiterSplit, delimiter: "-"}}, texts: *dashes}
  - {id: fixed-length, catches: bytes counted for characters, patch: {pre_tokenizer: {type: FixedLength, length: 2}}, texts: ["a\xe9\U0001f600 b", ab]}
  - {id: fixed-length-default, catches: the default length, patch: {pre_tokenizer: {type: FixedLength}}, text: abcdefghijk}
  - id: unicode-scripts
    catches: leading spaces kept, or kana parted from Han
    patch: {pre_tokenizer: {type: UnicodeScripts}}
    texts: [" a \u3042\u6f22\u30fc1", "a\u0301\u0431 , \u03b1", "  ", "a\u0378b"]

  - {id: split-isolated, catches: behavior, patch: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Isolated, invert: false}}, texts: *dashes}
  - {id: split-removed, catches: behavior, patch: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Removed, invert: false}}, texts: *dashes}
  - {id: split-previous, catches: behavior, patch: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: MergedWithPrevious, invert: false}}, texts: *dashes}
  - {id: split-next, catches: behavior, patch: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: MergedWithNext, invert: false}}, texts: *dashes}
  - {id: split-contiguous, catches: behavior, patch: {pre_tokenizer: {type: Split, pattern: {String: "-"}, behavior: Contiguous, invert: false}}, texts: *dashes}
  - {id: inverted-isolated, catches: invert, patch: {pre_tokenizer: {type: Split, pattern: {Regex: "-"}, behavior: Isolated, invert: true}}, texts: *dashes}
  - {id: inverted-removed, catches: invert, patch: {pre_tokenizer: {type: Split, pattern: {Regex: "-"}, behavior: Removed, invert: true}}, texts: *dashes}
  - {id: inverted-previous, catches: invert, patch: {pre_tokenizer: {type: Split, pattern: {Regex: "-"}, behavior: MergedWithPrevious, invert: true}}, texts: *dashes}
  - {id: inverted-next, catches: invert, patch: {pre_tokenizer: {type: Split, pattern: {Regex: "-"}, behavior: MergedWithNext, invert: true}}, texts: *dashes}
  - {id: inverted-contiguous, catches: invert, patch: {pre_tokenizer: {type: Split, pattern: {Regex: "-"}, behavior: Contiguous, invert: true}}, texts: *dashes}
  - {id: split-on-nothing, catches: an empty pattern, patch: {pre_tokenizer: {type: Split, pattern: {String: ""}, behavior: Isolated, invert: false}}, text: "a\xe9b"}

  - id: oniguruma-syntax
    catches: another engine's reading of anchors, repeats, hex digits and class intersection
    patch: {pre_tokenizer: {type: Split, pattern: {Regex: '^x|y$|\p{N}{1,3}+|\h+|[p-t&&[^r]]+|(?m:k.k)'}, behavior: Isolated, invert: false}}
    texts: ["xy\nxy", "1234567", af g, pqrst, "zk\nkz"]
  - id: oniguruma-case-folding
    catches: folding one character at a time
    patch: {pre_tokenizer: {type: Split, pattern: {Regex: "(?i:ss|i|'s)"}, behavior: Isolated, invert: false}}
    texts: ["a\xdfa\u0130a'\u017fa"]
  - id: oniguruma-bare-property
    catches: a property without braces read as a class
    patch: {pre_tokenizer: {type: Split, pattern: {Regex: '\pN|\\pL'}, behavior: Isolated, invert: false}}
    texts: ['a1apNa\pLa']
  - id: oniguruma-look-around
    catches: a search that cannot see behind its start
    patch: {pre_tokenizer: {type: Split, pattern: {Regex: '(?<=a)b|\b|(?=\d)'}, behavior: MergedWithNext, invert: false}}
    texts: ["abab \xe9b12"]

  - id: metaspace-always
    catches: a second marker before a space, or none after a special token
    patch: {pre_tokenizer: {type: Metaspace, replacement: "\u2581", prepend_scheme: always, split: true}}
    texts: &spaced [a b, " a  b ", "\u2581a", "a</s>b", "<s>a", " ", "a\tb"]
  - {id: metaspace-first, catches: a marker after a special token, patch: {pre_tokenizer: {type: Metaspace, replacement: "\u2581", prepend_scheme: first, split: false}}, texts: *spaced}
  - {id: metaspace-never, catches: a marker at the start, patch: {pre_tokenizer: {type: Metaspace, replacement: _, prepend_scheme: never, split: true}}, texts: *spaced}
  - id: metaspace-first-after-strip
    catches: "`first` decided in the normalized text, not the original"
    patch:
      normalizer: {type: Strip, strip_left: true, strip_right: false}
      pre_tokenizer: {type: Metaspace, replacement: "\u2581", prepend_scheme: first, split: true}
    texts: [" a", a, [a, b]]
  - {id: byte-level, catches: its pattern, patch: {pre_tokenizer: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}}, texts: *spaced}
  - {id: byte-level-prefix, catches: add_prefix_space ignored, patch: {pre_tokenizer: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: false}}, texts: *spaced}
  - id: sequence
    catches: a prefix on the first part only
    patch:
      pre_tokenizer:
        type: Sequence
        pretokenizers:
          - {type: Digits, individual_digits: true}
          - {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}
    texts: [a12, "1 a's", [a1, " b"]]
  - id: split-after-byte-level
    catches: a split that sees the bytes and not their stand-ins
    patch:
      pre_tokenizer:
        type: Sequence
        pretokenizers: [{type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: false}, {type: Whitespace}]
    texts: ["a \xe9\xa1, b"]
  - {id: empty-sequence, catches: a sequence of nothing, patch: {pre_tokenizer: {type: Sequence, pretokenizers: []}}, text: a b}

  - {id: whitespace-sweep, catches: Unicode version, patch: {pre_tokenizer: {type: Whitespace}}, generate: classes, fields: &words [ids, word_ids]}
  - {id: bert-sweep, catches: Unicode version, patch: {pre_tokenizer: {type: BertPreTokenizer}}, generate: classes, fields: *words}
  - {id: punctuation-sweep, catches: Unicode version, patch: {pre_tokenizer: {type: Punctuation}}, generate: classes, fields: *words}
  - {id: digits-sweep, catches: Unicode version, patch: {pre_tokenizer: {type: Digits, individual_digits: true}}, generate: classes, fields: *words}
  - {id: scripts-sweep, catches: Unicode version, patch: {pre_tokenizer: {type: UnicodeScripts}}, generate: classes, fields: *words}
  - id: oniguruma-sweep
    catches: another version of Oniguruma
    patch: {pre_tokenizer: {type: Split, pattern: {Regex: '\p{L}+|\p{N}+|\w|\p{P}'}, behavior: Removed, invert: true}}
    generate: classes
    fields: *words
