# For characters.json, where each token is one character or byte of the normalized text, with its span.
cases:
  - id: nfc
    catches: a composed character that spans more than its first part
    patch: {normalizer: {type: NFC}}
    texts: &forms ["e\u0301x", "\xe9\u0323", "a\u0334\u0301", "\ufb01x", "\u212b\u0958", "\u1112\u1161\u11ab\ud55c", "\u0301\u0323a", "\u0344\u0f73", "\u32ff\uff76\uff9e", "\U00011935\U00011930"]
  - {id: nfd, catches: reordered marks that take their spans along, patch: {normalizer: {type: NFD}}, texts: *forms}
  - {id: nfkc, catches: an expansion that does not repeat its span, patch: {normalizer: {type: NFKC}}, texts: *forms}
  - {id: nfkd, catches: compatibility forms of a later Unicode, patch: {normalizer: {type: NFKD}}, texts: *forms}
  - id: lowercase
    catches: a final sigma, or a longer lower case
    patch: {normalizer: {type: Lowercase}}
    texts: ["\u0391\u03a3", "\u0130x", "\ua7cb\u1e9e", "aB"]
  - id: strip-accents
    catches: decomposing first, or sparing spacing marks
    patch: {normalizer: {type: StripAccents}}
    texts: ["\xe9e\u0301", "\u0915\u093e", "a\u07fd\u20dd", "\u0301a", "\u0301"]
  - id: strip-both
    catches: a wrong class of white space, or offsets that forget it
    patch: {normalizer: {type: Strip, strip_left: true, strip_right: true}}
    texts: &padded [" a b ", "\u3000\na\x85", "\x1ca\u200b", "  ", "a <s> b"]
  - {id: strip-left, catches: both ends stripped, patch: {normalizer: {type: Strip, strip_left: true, strip_right: false}}, texts: *padded}
  - {id: strip-right, catches: both ends stripped, patch: {normalizer: {type: Strip, strip_left: false, strip_right: true}}, texts: *padded}
  - id: replace-text
    catches: new text that does not take the span of the last character matched
    patch: {normalizer: {type: Replace, pattern: {String: abc}, content: XY}}
    texts: [abc, xabcabcx, ab]
  - id: replace-is-literal
    catches: a string read as a pattern, or content read as a template
    patch: {normalizer: {type: Replace, pattern: {String: a.}, content: '$0\1'}}
    texts: [a.ab]
  - id: replace-by-nothing
    catches: offsets after a deletion
    patch: {normalizer: {type: Replace, pattern: {String: "\xe9"}, content: ""}}
    texts: ["\xe9a\xe9\xe9b\xe9", "\xe9"]
  - id: replace-pattern
    catches: runs of spaces
    patch: {normalizer: {type: Replace, pattern: {Regex: " {2,}"}, content: " "}}
    texts: ["a   b c  ", "  "]
  - id: replace-empty-matches
    catches: an empty match that touches the one before
    patch: {normalizer: {type: Replace, pattern: {Regex: x*}, content: "-"}}
    texts: [abxc, x, "\xe9"]
  - id: replace-line-starts
    catches: anchors that do not work by line
    patch: {normalizer: {type: Replace, pattern: {Regex: ^}, content: X}}
    texts: ["a\nb\n"]
  - id: prepend
    catches: a prefix on empty text, or none after a special token
    patch: {normalizer: {type: Prepend, prepend: "\u2581x"}}
    texts: ["", a, " a", "a</s>b", "\xe9"]
  - id: bert
    catches: the order of cleaning, padding, stripping and lowercasing
    patch: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
    texts: &bert ["A\xc9\u6f22\uf900b", "\0a\vb\x85c\td\xa0\ufffd", "\u0130\u1734\u07fd\u08e2\ue000", "\U0002b820\U00020000"]
  - id: bert-cased
    catches: a null strip_accents that does not follow lowercase
    patch: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: false, strip_accents: null, lowercase: false}}
    texts: *bert
  - id: bert-keeps-accents
    catches: strip_accents false overruled by lowercase
    patch: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: true, strip_accents: false, lowercase: true}}
    texts: *bert
  - id: bert-strips-accents-only
    catches: strip_accents true overruled by lowercase
    patch: {normalizer: {type: BertNormalizer, clean_text: false, handle_chinese_chars: false, strip_accents: true, lowercase: false}}
    texts: *bert
  - id: nmt
    catches: which controls go and which become spaces
    patch: {normalizer: {type: Nmt}}
    texts: ["\x01a\x08\v\x7f\x8f\x9f\0\x80", "\t\n\f\r\u1680\u200b\u200f\u2028\u2581\ufeff\ufffd\xa0"]
  - id: byte-level
    catches: the spans of a character's bytes
    patch: {normalizer: {type: ByteLevel}}
    texts: ["a \xe9\n\U0001f600"]
  - id: sequence
    catches: spans carried through several rewrites
    patch:
      normalizer:
        type: Sequence
        normalizers:
          - {type: NFKD}
          - {type: Sequence, normalizers: [{type: StripAccents}, {type: Lowercase}]}
          - {type: Strip, strip_left: true, strip_right: true}
          - {type: Prepend, prepend: " "}
          - {type: Replace, pattern: {String: " "}, content: "\u2581"}
    texts: [" \xc9\ufb01 \u0130 ", "\xa8a", "\u0301"]
  - {id: empty-sequence, catches: a sequence of nothing, patch: {normalizer: {type: Sequence, normalizers: []}}, text: "A\xe9"}

  - {id: nfc-marks, catches: Unicode version, patch: {normalizer: {type: NFC}}, generate: mark-pairs, fields: &spans [ids, offsets]}
  - {id: nfc-sweep, catches: Unicode version, patch: {normalizer: {type: NFC}}, generate: decomposed, count: 261, fields: *spans}
  - {id: nfd-sweep, catches: Unicode version, patch: {normalizer: {type: NFD}}, generate: decomposed, count: 261, fields: [ids]}
  - {id: nfkc-sweep, catches: Unicode version, patch: {normalizer: {type: NFKC}}, generate: rewritten, fields: *spans}
  - {id: nfkd-sweep, catches: Unicode version, patch: {normalizer: {type: NFKD}}, generate: classes, fields: [ids]}
  - {id: lowercase-sweep, catches: Unicode version, patch: {normalizer: {type: Lowercase}}, generate: rewritten, fields: [ids]}
  - {id: strip-accents-sweep, catches: Unicode version, patch: {normalizer: {type: StripAccents}}, generate: classes, fields: [ids]}
  - {id: nmt-sweep, catches: its list of characters, patch: {normalizer: {type: Nmt}}, generate: classes, fields: [ids]}
  - id: bert-sweep
    catches: Unicode version, for characters that a vocabulary would hide as unknown
    patch: {normalizer: {type: BertNormalizer, clean_text: true, handle_chinese_chars: true, strip_accents: null, lowercase: true}}
    generate: classes
    fields: [ids]
