# Where Unicode versions and character classes disagree. The outputs are long, so fewer fields are kept.
cases:
  - {id: boundaries, catches: a table of another Unicode version, generate: boundaries, fields: [ids]}
  - {id: pages, catches: a page of a table that is wrong, generate: pages, fields: [ids]}
  - {id: marks, catches: combining classes of another Unicode version, generate: mark-pairs, fields: [ids, offsets]}
  - {id: decomposed, catches: compositions of another Unicode version, generate: decomposed, count: 261, seed: 1, fields: [ids, offsets]}
  - {id: rewritten, catches: case and compatibility mappings, generate: rewritten, fields: [ids, offsets]}
  - {id: alignments, catches: state lost at the edge of a vector, generate: alignments, count: 256, seed: 1, fields: [ids]}
  - {id: block-edges, catches: a look ahead that stops at the edge of a vector, generate: block-edges, fields: [ids]}
