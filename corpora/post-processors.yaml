# For characters.json.
cases:
  - {id: none, catches: the type ids of a pair without a template, text: a, pair: b}
  - id: template
    catches: the order, type ids and several ids of one special token
    patch: &template
      post_processor:
        type: TemplateProcessing
        single: [{SpecialToken: {id: open, type_id: 2}}, {Sequence: {id: A, type_id: 1}}]
        pair: [{Sequence: {id: B, type_id: 0}}, {SpecialToken: {id: open, type_id: 1}}, {Sequence: {id: A, type_id: 3}}]
        special_tokens: {open: {id: open, ids: [1, 999], tokens: [<s>, elsewhere]}}
    texts: ["", ab]
  - {id: template-pair, catches: a second text that comes first, patch: *template, texts: ["", ab], pair: c}
  - {id: template-bare, catches: type ids lost without special tokens, patch: *template, text: ab, pair: c, add_special_tokens: false}
  - {id: template-overflow, catches: type ids applied to windows, patch: *template, text: abc, pair: de, truncation: {max_length: 5}}
  - id: bert
    catches: its frame
    patch: &bert {post_processor: {type: BertProcessing, cls: [<s>, 1], sep: [</s>, 2]}}
    texts: ["", ab]
  - {id: bert-pair, catches: the type id of the last separator, patch: *bert, text: abc, pair: de, truncation: {max_length: 6}}
  - {id: bert-bare, catches: type ids without special tokens, patch: *bert, text: a, pair: b, add_special_tokens: false}
  - id: roberta
    catches: offsets that keep their spaces
    patch: &roberta
      pre_tokenizer: &bytes {type: ByteLevel, add_prefix_space: false, trim_offsets: false, use_regex: true}
      model: &spaced {type: BPE, vocab: {<unk>: 0, <s>: 1, </s>: 2, <pad>: 3, a: 4, b: 5, "\u0120": 6, "\u0120a": 7, "\u0120\u0120": 8, "\u010a": 9}, merges: ["\u0120 a", "\u0120 \u0120"]}
      post_processor: {type: RobertaProcessing, cls: [<s>, 1], sep: [</s>, 2], trim_offsets: true, add_prefix_space: false}
      added_tokens.3.lstrip: true
    texts: &spaces [" a   b", "a \n a ", "a  <pad> a", "   a", [" a", " a"]]
  - {id: roberta-pair, catches: type ids other than zero, patch: *roberta, text: a a a, pair: " a b", truncation: {max_length: 8}}
  - {id: roberta-bare, catches: type ids without special tokens, patch: *roberta, text: a, pair: " a", add_special_tokens: false}
  - id: roberta-prefix
    catches: the first token's space trimmed
    patch: {pre_tokenizer: *bytes, model: *spaced, post_processor: {type: RobertaProcessing, cls: [<s>, 1], sep: [</s>, 2], trim_offsets: true, add_prefix_space: true}}
    texts: *spaces
  - id: roberta-untrimmed
    catches: trim_offsets ignored
    patch: {pre_tokenizer: *bytes, model: *spaced, post_processor: {type: RobertaProcessing, cls: [<s>, 1], sep: [</s>, 2], trim_offsets: false, add_prefix_space: true}}
    texts: *spaces
  - id: byte-level
    catches: a prefix space that only the pre-tokenizer knows of
    patch:
      pre_tokenizer: {type: ByteLevel, add_prefix_space: true, trim_offsets: true, use_regex: true}
      model: *spaced
      post_processor: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
    texts: *spaces
  - id: byte-level-untrimmed
    catches: the pre-tokenizer's trim_offsets taken to act
    patch:
      pre_tokenizer: {type: ByteLevel, add_prefix_space: false, trim_offsets: true, use_regex: true}
      model: *spaced
      post_processor: {type: ByteLevel, add_prefix_space: true, trim_offsets: false, use_regex: false}
    texts: *spaces
  - id: sequence
    catches: trimming and framing together
    patch:
      pre_tokenizer: *bytes
      model: *spaced
      post_processor:
        type: Sequence
        processors: [{type: ByteLevel, add_prefix_space: true, trim_offsets: true}, {type: BertProcessing, cls: [<s>, 1], sep: [</s>, 2]}]
    texts: [" a a", "a a a a"]
    pair: " a"
    truncation: {max_length: 6}
  - id: two-frames
    catches: a second frame dropped
    patch:
      post_processor:
        type: Sequence
        processors: [{type: BertProcessing, cls: [<s>, 1], sep: [</s>, 2]}, {type: RobertaProcessing, cls: [<s>, 1], sep: [</s>, 2], trim_offsets: false, add_prefix_space: false}]
    text: a
    pair: b
  - {id: empty-sequence, catches: a sequence of nothing, patch: {post_processor: {type: Sequence, processors: []}}, text: a, pair: b}
