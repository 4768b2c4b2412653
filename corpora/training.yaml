# For any tokenizer.json: its own pipeline and kind of model, trained anew on a little prose.
cases:
  - id: prose
    catches: a trainer that learns a different vocabulary from ordinary text
    trainer: {vocab_size: 110, special_tokens: ["<s>", "</s>"]}
    train: &prose
      - "The north star stands still while the other stars turn around it."
      - "Sailors steered by the north star, and called it the lodestar."
      - "A sailor who sees the star at 50 degrees is sailing at 50 degrees north."
      - "  It isn't the brightest star;  it's the steadiest.\r"
      - "Der Nordstern steht über dem Nordpol, und die Sterne drehen sich."
      - "北 star, 北 stars, ﬁxed stars."
      - ""
  - id: lines
    catches: the lines of a file that lose their endings
    trainer: {vocab_size: 80}
    train: *prose
    from_file: true
