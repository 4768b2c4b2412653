# Small GGUF and tekken files, from fixtures/models. The gate runs offline; freezing installs llama.cpp and mistral-common.
corpora: [shipped]
models:
  - {name: gguf-gpt-2, file: gpt-2.gguf}
  - {name: gguf-llama-bpe, file: llama-bpe.gguf}
  - {name: gguf-qwen2, file: qwen2.gguf}
  - {name: gguf-qwen35, file: qwen35.gguf}
  - {name: gguf-deepseek-llm, file: deepseek-llm.gguf}
  - {name: gguf-deepseek-coder, file: deepseek-coder.gguf}
  - {name: gguf-deepseek-v3, file: deepseek-v3.gguf}
  - {name: gguf-tekken, file: tekken.gguf}
  - {name: gguf-gpt-4o, file: gpt-4o.gguf}
  - {name: gguf-smollm, file: smollm.gguf}
  - {name: gguf-falcon, file: falcon.gguf}
  - {name: gguf-default, file: default.gguf}
  - {name: gguf-llama, file: llama.gguf}
  - {name: gguf-llama-bare, file: llama-bare.gguf}
  - {name: tekken-v3, file: tekken-v3.json}
  - {name: tekken-v13, file: tekken-v13.json}
