# Asked in this order, of one tokenizer.
cases:
  - {id: typing, catches: a prefix cache that does not go back far enough, generate: typing}
  - {id: edits, catches: a cached history that is kept though a turn has changed, generate: edited-chats}
  - {id: streams, catches: a long stream that drops its context, generate: long-streams}
  - {id: truncation, catches: a text that is cut by its length before it is truncated, generate: long-truncation}
  - {id: delimiters, catches: a cut that waits for a line break or a stop, generate: delimiters}
