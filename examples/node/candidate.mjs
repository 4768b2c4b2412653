// @huggingface/tokenizers as a candidate. docs/candidates.md describes the protocol.
//
//   npm install --prefix examples/node
//   lodestar diff openai-community/gpt2 --candidate 'cmd:node examples/node/candidate.mjs'

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Tokenizer } from "@huggingface/tokenizers";

const NAME = "@huggingface/tokenizers";
const FIELDS = ["ids", "tokens", "attention_mask"];
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const send = (message) => process.stdout.write(JSON.stringify(message) + "\n");

let tokenizer;

const operations = {
  load({ path }) {
    // The reference reads tokenizer.json alone, so nothing from tokenizer_config.json may apply here.
    tokenizer = new Tokenizer(readJson(path), { clean_up_tokenization_spaces: false });
    // Only a template gives type ids.
    const typed = tokenizer.encode("a", { return_token_type_ids: true }).token_type_ids;
    return typed ? { offer: { fields: [...FIELDS, "type_ids"] } } : {};
  },
  encode({ text, pair = null, add_special_tokens = true, fields }) {
    const encoding = tokenizer.encode(text, { text_pair: pair, add_special_tokens, return_token_type_ids: true });
    const all = { ...encoding, type_ids: encoding.token_type_ids };
    return fields ? Object.fromEntries(fields.map((field) => [field, all[field]])) : all;
  },
  decode({ ids, skip_special_tokens = true }) {
    // The library documents an empty list as an error.
    return { text: ids.length ? tokenizer.decode(ids, { skip_special_tokens }) : "" };
  },
};

send({
  protocol: 1,
  name: NAME,
  version: readJson(new URL(`node_modules/${NAME}/package.json`, import.meta.url)).version,
  formats: ["tokenizer.json"],
  operations: ["encode", "decode"],
  fields: FIELDS,
  options: ["add_special_tokens", "skip_special_tokens", "pair"],
});

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  try {
    send({ id: request.id, ...operations[request.op](request) });
  } catch (error) {
    send({ id: request.id, failure: "error", message: String(error) });
  }
}
