cases:
  - {id: long, catches: a long word cut in two or scores that drift, generate: long, count: 13, fields: [ids]}
  - {id: long-offsets, catches: offsets that drift, generate: long, count: 3, seed: 1, fields: [ids, offsets]}
  - id: word-limit
    catches: a limit of 100 characters on a word that is off by one, or counted in bytes
    texts:
      - aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      - aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      - оооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооооо
    fields: [ids]
