# Sampling through the whole pipeline. The sentences have no law, and meet the oracle's counts alone.
samples: 4000
dropout: [0.1]
alpha: [0.3, 1.0]
cases:
  - {id: added-tokens, catches: an added token cut apart, text: "in</s>the<|endoftext|>"}
  - {id: unknown, catches: byte fallback and runs of unknown characters, text: "the\U0001F9ED\U0001F9EDend"}
  - {id: long-word, catches: a law that needs pruning, text: " information"}
  - id: sentence
    catches: a cache or a shortcut that is exact only without sampling
    text: "The keeper wrote the name, the flag and the hour, and then the weather."
  - id: mixed-sentence
    catches: normalization and characters of several bytes
    text: "Café at 7:30,  naïve résumé; привет, 世界!\nIt's 1,000 metres."
