# Asked in this order, of one tokenizer.
cases:
  - {id: again, catches: a cache that answers for another input or setting, generate: history}
  - {id: errors, catches: state that an error leaves behind, generate: after-errors, count: 40}
  - {id: crowd, catches: an entry that is wrong once others have evicted it, generate: small-crowd}
  - {id: chats, catches: a prefix cache that keeps tokens which the next turn changes, generate: chats}
