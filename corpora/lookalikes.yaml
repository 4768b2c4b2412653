cases:
  - {id: near-misses, catches: text taken for an added token that it nearly is, generate: near-misses, count: 250, fields: [ids]}
  - {id: host-words, catches: a word that means something to the program's language, generate: host-words, fields: [ids]}
