"""The cache of pieces that all threads share, and the memory of results. A word's id here is its place."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from lodestar import LodestarError
from lodestar.inspection import time_phases
from lodestar.kernels.core.memory import allocations
from lodestar.kernels.core.work import Scratch
from lodestar.kernels.runtime.pool import Pool
from tokenizer.pipelines import load, small

WHITESPACE = {"type": "WhitespaceSplit"}


def word_level(words):
    vocab = {word: id for id, word in enumerate(words)}
    return load({"vocab": vocab, "unk_token": "?"}, pre_tokenizer=WHITESPACE), vocab


@pytest.fixture(scope="module")
def many_words():
    choose = random.Random(0)
    return list(dict.fromkeys(f"{number:x}" * choose.choice((1, 1, 5)) for number in range(250_000)))


def test_near_keys_are_told_apart():
    words = [letter * size + end for letter in "a\0é" for size in range(300) for end in ("", "\0", "b")]
    words += ["a" * at + "b" + "a" * (size - at) for size in range(40) for at in range(size)]
    words = [word for word in dict.fromkeys(words) if word]
    tokenizer, vocab = word_level(words)
    text = [word for word in words for _ in range(2)] + words[::-1]
    assert tokenizer.encode_ids([" ".join(text)]).ids.tolist() == [vocab[word] for word in text]


def test_added_tokens_keep_their_places_in_full_blocks():
    tokenizer, vocab = word_level(["a", "b" * 20])
    tokenizer.add_tokens(["<x>"])
    text = [*["<x>"] * 40_000, *random.Random(0).choices([*vocab, "<x>"], k=40_000)]
    assert tokenizer.encode_ids([" ".join(text)]).ids.tolist() == [vocab.get(word, 2) for word in text]


def test_a_key_is_the_same_whether_it_is_made_alone_or_among_many():
    words = ["é" * (size // 2) + "a" * (size % 2) for size in range(1, 25)]
    tokenizer, vocab = word_level(words)
    for word in words:
        tokenizer.encode(word)
    batch, phases = time_phases(tokenizer, [" ".join(words)])
    assert (batch.ids.tolist(), phases["tokenizing"][1]) == (list(vocab.values()), 0)


@pytest.mark.parametrize("repeats", [1, 3], ids=["starts afresh", "grows"])
@pytest.mark.parametrize("threads", [1, 5])
def test_a_full_cache_gives_way_while_threads_read_it(many_words, repeats, threads):
    tokenizer, vocab = word_level(many_words)
    text = [word for word in many_words for _ in range(repeats)] + many_words[::-1]
    texts = [" ".join(text[at : at + 500]) for at in range(0, len(text), 500)]
    assert tokenizer.encode_ids(texts, threads=threads).ids.tolist() == [vocab[word] for word in text]


def test_python_threads_learn_the_same_words_at_once(many_words):
    words = many_words[:30_000]
    tokenizer, vocab = word_level(words)

    def encode_all(seed):
        choose = random.Random(seed)
        for at in range(0, len(words), 100):
            text = choose.choices(words[: at + 100], k=20) + words[at : at + 100]
            assert tokenizer.encode(" ".join(text)).ids == [vocab[word] for word in text]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(encode_all, range(4)))


def test_a_thread_gets_its_own_workspace_back_and_none_is_lost():
    pool, items = Pool(), [Scratch() for _ in range(200)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(pool.put, items))
    pool.put(own := Scratch())
    assert pool.take() is own
    assert sorted(map(id, iter(pool.take, None))) == sorted(map(id, items))


def test_what_is_learnt_for_offsets_serves_ids():
    tokenizer, text = small("bytelevel.json"), "zqx vkjw " + "xq" * 20
    assert time_phases(small("bytelevel.json"), [text])[1]["tokenizing"][1] > 40
    tokenizer.encode(text)
    assert time_phases(tokenizer, [text])[1]["tokenizing"][1] == 0


def test_a_call_that_fails_leaves_nothing_behind():
    tokenizer, _ = word_level(["a", "b", "c"])
    with pytest.raises(LodestarError, match="unk_token"):
        tokenizer.encode_ids(["a b", "c d"])
    assert [row.tolist() for row in tokenizer.encode_ids(["c", "b a"])] == [[2], [1, 0]]


def test_the_memory_of_a_result_serves_again_only_once_it_is_dropped():
    tokenizer, _ = word_level(["a", "b"])
    length = 100_000

    def encode(word):
        before = allocations()[1]
        ids = tokenizer.encode_ids([f"{word} " * 100] * (length // 100), threads=1).ids
        return ids, allocations()[1] - before >= 4 * length

    first, _ = encode("a")
    second, is_fresh = encode("b")
    assert (is_fresh, set(first), set(second)) == (True, {0}, {1})
    del first
    third, is_fresh = encode("a")
    assert (is_fresh, set(second), set(third)) == (False, {1}, {0})
