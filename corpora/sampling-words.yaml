# Short texts with an exact law. Each was chosen for its distance from the controls' laws:
# a word such as "the" has one law under every structural fault.
dropout: [0.1, 0.5]
alpha: [0.1, 0.5]
nbest: [4]
cases:
  - {id: hello, catches: a wrong rate, text: "hello"}
  - {id: singing, catches: copies of a pair merged in one step, text: "singing"}
  - {id: reading, catches: stale entries and when skipped merges return, text: " reading"}
  - {id: dashes, catches: overlapping copies and the leftmost rule, text: "-----"}
  - {id: two-words, catches: draws that leak from one word into the next, text: "the rest"}
  - {id: tokenization, catches: errors that grow with length, text: "tokenization"}
