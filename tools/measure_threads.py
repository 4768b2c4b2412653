"""Shows how two Python threads that share one Tokenizer scale, beside two that each have their own.

Usage: python tools/measure_threads.py [MODEL]
"""

import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from lodestar import Tokenizer
from lodestar.corpus import Reading
from lodestar_bench.inputs import natural_texts
from lodestar_bench.worker.session import SHORT_LENGTH
from lodestar_harness.suites.suite import SMALL_MODELS

ROUNDS = 15


def encode_each(tokenizer: Tokenizer, texts: Sequence[str]) -> None:
    for text in texts:
        tokenizer.encode(text).ids  # noqa: B018


def gain(pool: ThreadPoolExecutor, tokenizers: Sequence[Tokenizer], texts: Sequence[str]) -> float:
    """How many times faster two threads are than one, each with its half of the texts."""
    start = time.perf_counter()
    pool.submit(encode_each, tokenizers[0], texts).result()
    middle = time.perf_counter()
    list(pool.map(encode_each, tokenizers, [texts[: len(texts) // 2], texts[len(texts) // 2 :]]))
    return (middle - start) / (time.perf_counter() - middle)


def main() -> None:
    path = sys.argv[1] if sys.argv[1:] else SMALL_MODELS / "bytelevel.json"
    one, other = Tokenizer.from_file(path), Tokenizer.from_file(path)
    documents = natural_texts([], Reading())[0].documents
    lines = [text[at : at + SHORT_LENGTH] for text in documents for at in range(0, 1200, SHORT_LENGTH)]
    with ThreadPoolExecutor(2) as pool:
        for name, texts in {"documents": documents, "short texts": lines}.items():
            rounds = [(gain(pool, [one, one], texts), gain(pool, [one, other], texts)) for _ in range(ROUNDS)]
            shared, apart = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: two threads give {shared:.2f} times one, and {apart:.2f} with a tokenizer each")


if __name__ == "__main__":
    main()
