"""Holds `lodestar encode --format megatron` to megatron-core's own reader and builder.

    python tools/check_megatron.py LODESTAR

It runs where megatron-core and tokenizers are installed. LODESTAR is the command, from any environment.
"""

import json
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from random import Random

# Megatron changes its type at 65,500 tokens.
VOCABULARY_SIZES = (200, 65_499, 65_500, 200_000)
EOD = "<eod>"


def write_inputs(folder: Path, size: int) -> list[str]:
    """A model of that many words, and documents that have its last one."""
    words, random = [EOD, *(f"w{number}" for number in range(1, size))], Random(size)
    model = {"type": "WordLevel", "vocab": {word: id for id, word in enumerate(words)}, "unk_token": "w1"}
    pipeline = {"model": model, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    (folder / "tokenizer.json").write_text(json.dumps(pipeline))
    ordinary = words[1:]
    texts = [
        "",
        words[-1],
        *(" ".join(random.choices(ordinary, k=random.randrange(200))) for _ in range(3000)),
    ]
    (folder / "corpus.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    return texts


def problems(lodestar: Path, folder: Path, size: int) -> list[str]:
    """What differs for one vocabulary, over several shards."""
    megatron, torch = import_module("megatron.core.datasets.indexed_dataset"), import_module("torch")
    texts = write_inputs(folder, size)
    options = f"--text corpus.jsonl --format megatron --out data --eod {EOD} --shard-size 500kB".split()
    subprocess.run([lodestar, "encode", "tokenizer.json", *options], cwd=folder, check=True)
    oracle = import_module("tokenizers").Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = [[*encoding.ids, oracle.token_to_id(EOD)] for encoding in oracle.encode_batch(texts)]
    found, done = [], 0
    for shard in sorted(folder.glob("data-*.bin")):
        ours = megatron.IndexedDataset(str(shard.with_suffix("")))
        share, done = expected[done : done + len(ours)], done + len(ours)
        if [ours[row].tolist() for row in range(len(ours))] != share:
            found.append(f"IndexedDataset reads other ids from {shard.name}")
        builder = megatron.IndexedDatasetBuilder(
            str(folder / "theirs.bin"), megatron.DType.optimal_dtype(size)
        )
        for ids in share:
            builder.add_document(torch.tensor(ids), [len(ids)])
        builder.finalize(str(folder / "theirs.idx"))
        found += [
            f"the builder writes another {path.name}"
            for path in (shard, shard.with_suffix(".idx"))
            if path.read_bytes() != (folder / f"theirs{path.suffix}").read_bytes()
        ]
    return found if done == len(texts) else [*found, f"{done} of {len(texts)} documents were read"]


def main() -> None:
    failed = False
    for size in VOCABULARY_SIZES:
        with tempfile.TemporaryDirectory() as folder:
            found = problems(Path(sys.argv[1]).absolute(), Path(folder), size)
        print(f"{size:,} tokens: {'; '.join(found) or 'the same ids, and the same bytes'}")
        failed |= bool(found)
    sys.exit(failed)


if __name__ == "__main__":
    main()
