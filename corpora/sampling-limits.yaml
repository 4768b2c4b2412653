# The ends of the range: rate 0 is the plain encoding, rate 1 the base symbols, and alpha 0 is uniform.
samples: 1000
dropout: [0.0, 1.0]
alpha: [0.0]
nbest: [2]
cases:
  - {id: word, catches: a comparison that is off at either end, text: " there"}
  - {id: added-token, catches: an added token cut apart at rate 1, text: "the</s>end<|endoftext|>"}
