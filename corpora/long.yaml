cases:
  - {id: long, catches: a long word cut in two or scores that drift, generate: long, count: 12, fields: [ids]}
  - {id: long-offsets, catches: offsets that drift, generate: long, count: 3, seed: 1, fields: [ids, offsets]}
