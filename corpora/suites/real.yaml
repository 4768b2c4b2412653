# Real models. Those without `hub` come from the folder given with --models.
corpora: [awkward, natural, generated, sweeps, long]
models:
  - name: gpt2
    hub: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
    sha256: 8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6
    sampling: [sampling-words, sampling-texts, sampling-limits]
    corpora: [history, serving, lookalikes, sizes, training]
  - name: gpt2-vocab
    hub: openai-community/gpt2
    revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e
    file: vocab.json
    sha256: 196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783
  - name: bert
    hub: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
    sha256: ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98
    corpora: [history, serving, lookalikes, windows, training]
  - name: bert-vocab
    hub: google-bert/bert-base-uncased
    revision: 86b5e0934494bd15c9632b12f734a8a67f723594
    file: vocab.txt
    sha256: 07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3
    lowercase: true
  - name: t5
    hub: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
    sha256: d2acde0d8d71dd30a711834b07781b9c89feaac33fd332f60507699282740066
    sampling: [sampling-words, sampling-texts, sampling-limits]
    corpora: [history, serving, lookalikes, training]
  - name: t5-sp
    hub: google-t5/t5-small
    revision: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
    file: spiece.model
    sha256: d60acb128cf7b7f2536e8f38a5b18a05535c9e14c7a355904270e15b0945ea86
    sampling: [sampling-words, sampling-texts, sampling-limits]
  - name: roberta
    hub: FacebookAI/roberta-base
    revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b
    sha256: 847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e
    corpora: [windows]
  - name: xlm-roberta
    hub: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    sha256: a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c
  - name: xlm-roberta-sp
    hub: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    file: sentencepiece.bpe.model
    sha256: cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865
  - name: minilm
    hub: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    sha256: be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037
  - name: smollm2
    hub: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    sha256: 9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c
    corpora: [history, serving, lookalikes, sizes]
  - name: modernbert
    hub: answerdotai/ModernBERT-base
    revision: 8949b909ec900327062f0ebf497f51aef5e6f0c8
    sha256: 9fd55248d51d33976b324fc11592e28071da7d41e0e9401dfb7082e30574b7b1
  - name: llama-2
    file: llama-2/tokenizer.json
    sha256: bcd04f0eadf90287bd26e1a183ac487d8a141b09b06aecb7725bbdd343640f2e
    sampling: [sampling-texts]
    corpora: [history, serving, lookalikes, training]
  - name: llama-2-sp
    file: llama-2/tokenizer.model
    sha256: 9e556afd44213b6bd1be2b850ebbbd98f5481437a8021afaf58ee7fb1818d347
    sampling: [sampling-texts]
    corpora: [history, serving, lookalikes]
  - name: mistral-v0.1
    file: mistral-v0.1/tokenizer.json
    sha256: 11c08db21487c885d8c792180f0be237f6a261b89a46f128a6a80a3aa4bd1720
  - name: mistral-v0.1-sp
    file: mistral-v0.1/tokenizer.model
    sha256: dadfd56d766715c61d2ef780a525ab43b8e6da4de6865bda3d95fdef5e134055
  - name: mistral-v0.3
    file: mistral-v0.3/tokenizer.json
    sha256: e553af6fff7d7ad76e830608b218c5c0b0822998d5a1a96099a74cd3c1cb1a49
  - name: clip
    file: clip/tokenizer.json
    sha256: b556ac8c99757ffb677208af34bc8c6721572114111a6e0aaf5fa69ff0b8d842
  # Not the published files: rebuilt from their makers' ranks and patterns, with stand-in special tokens.
  - name: llama-3-rebuilt
    file: llama-3-rebuilt/tokenizer.json
    sha256: 77d324ebc281b377882f7291435425b0c6f12d93f0686f1548b6010be5ed057c
    sampling: [sampling-texts, sampling-limits]
  - name: llama-4-rebuilt
    file: llama-4-rebuilt/tokenizer.json
    sha256: 355d010d03595ffac0602ba24f1c345ec81541b926b27859f10f8dc399854853
  - name: qwen2-rebuilt
    file: qwen2-rebuilt/tokenizer.json
    sha256: 2e677aae208d89213188cc7269fb1ed45b1ea6ad75608b4f7b1fac3f18f4f340
  # tools/fetch_models.py gets these from packages that hold copies.
  - name: deepseek-v3
    file: deepseek-v3/tokenizer.json
    sha256: 621ac2e32d0dba658404412318818aaa8ce8cda492e59830109d8da6b517fb41
  - name: deepseek-v4
    file: deepseek-v4/tokenizer.json
    sha256: 8f9f37ca37fdc4f5fd36d5cf4d3b0e8392edb4e894fd10cc0d70b4957c8633cf
  - name: mistral-nemo
    file: mistral-nemo/tokenizer.json
    sha256: e11c71726323d33da7b8d6f6f269f1988931c0a52b7122bcdd8c05042974e0db
  - name: qwen3
    file: qwen3/tokenizer.json
    sha256: aeb13307a71acd8fe81861d94ad54ab689df773318809eed3cbe794b4492dae4
    corpora: [training]
  - name: gpt-oss
    file: gpt-oss/tokenizer.json
    sha256: 0614fe83cadab421296e664e1f48f4261fa8fef6e03e63bb75c20f38e37d07d3
  - name: llama-3.1
    file: llama-3.1/tokenizer.json
    sha256: e134af98b985517b4f068e3755ae90d4e9cd2d45d328325dc503f1c6b2d06cc7
  - name: gemma-3
    file: gemma-3/tokenizer.json
    sha256: 4667f2089529e8e7657cfb6d1c19910ae71ff5f28aa7ab2ff2763330affad795
  # Ranks and pattern with the first special tokens, and without the NFC that Qwen applies before them.
  - name: qwen3.5
    file: qwen3.5/qwen3_6.tiktoken
    sha256: 8dde380a6405e935f5de16a99eb61c824f3f814dd1ed298784c72babb7a03cdd
    pattern: "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?[\\p{L}\\p{M}]+|\\p{N}\
      | ?[^\\s\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
    special_tokens: {<|endoftext|>: 248044, <|im_start|>: 248045, <|im_end|>: 248046}
  # With stand-in special tokens. Copy the ranks from tests/models/tiktoken of github.com/Systemcluster/kitoken.
  - name: kimi-k2
    file: kimi-k2/kimi_k2.tiktoken
    sha256: b6c497a7469b33ced9c38afb1ad6e47f03f5e5dc05f15930799210ec050c5103
    pattern: "[\\p{Han}]+\
      |[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]*\
      [\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?\
      |[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]+\
      [\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?\
      |\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
    special_tokens: {"[BOS]": 163584, "[EOS]": 163585, <|im_end|>: 163586}
