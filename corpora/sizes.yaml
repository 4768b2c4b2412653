cases:
  - {id: sizes, catches: text that is cut at some size, generate: sizes}
