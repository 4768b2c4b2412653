# Seeded inputs for any model. A generator that does not apply to a format gives none.
cases:
  - {id: joins, catches: a split or merge across two awkward atoms, generate: joins, count: 150}
  - {id: code-points, catches: a wrong character class, generate: code-points, count: 30}
  - {id: added-tokens, catches: the rules for matching added tokens, generate: added-tokens, count: 50}
  - {id: vocabulary, catches: an entry that is not reached by its own merges, generate: vocabulary, count: 40}
  - {id: merges, catches: a rare merge lost or misranked, generate: merges, count: 20}
  - {id: runs, catches: merge order and limits within a run, generate: runs, count: 30}
  - {id: ties, catches: a tie broken the other way, generate: ties, count: 30}
  - {id: marks, catches: the order of combining marks, generate: marks, count: 5}
  - {id: decomposed, catches: composition, generate: decomposed, count: 5}
  - {id: alignments, catches: state lost at the edge of a vector, generate: alignments, count: 32}
  - {id: pairs, catches: the template for pairs, generate: pairs, count: 15}
  - {id: words, catches: offsets and prefixes of pre-split input, generate: words, count: 15}
  - {id: truncation, catches: windows and padding, generate: truncation, count: 20}
  - {id: ids, catches: decoding what encoding never gives, generate: ids, count: 60}
  - {id: all-ids, catches: an entry that does not decode, generate: all-ids}
  - {id: scores, catches: scores rounded otherwise, generate: scores, count: 20}
  - {id: nbest, catches: the order and the scores of paths, generate: nbest, count: 20}
