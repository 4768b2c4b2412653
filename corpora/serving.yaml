cases:
  - {id: batches, catches: rows that depend on the rest of their batch, generate: batches}
  - {id: streams, catches: a stream that loses or repeats text, generate: streams, count: 82}
  - {id: threads, catches: state that threads share, generate: threads, count: 10}
