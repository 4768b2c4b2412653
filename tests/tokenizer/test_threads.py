"""One tokenizer among threads and processes, and what it does to memory."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from threading import Event

import pytest

from lodestar import LodestarError, Sampler
from lodestar.kernels.core.memory import allocations
from lodestar_harness.inputs.generators import join
from lodestar_harness.inputs.randomness import Random
from tokenizer.pipelines import NEVER, fields, small, with_parts

MODELS = ["bytelevel.json", "wordpiece.json", "unigram.json", "prepend.json", "bpe.model", "unigram.model"]


@pytest.fixture(scope="module")
def texts():
    random = Random(0)
    return [" ".join(join(random) for _ in range(30)) for _ in range(60)] * 10


def rows(batch):
    return [row.tolist() for row in batch]


@pytest.mark.parametrize("name", MODELS)
def test_any_number_of_threads_gives_the_same_batch(name, texts):
    expected = [small(name).encode(text) for text in texts[:60]] * 10
    assert list(map(fields, small(name).encode_batch(texts))) == list(map(fields, expected))
    for threads in (1, 2, 7):
        assert rows(small(name).encode_ids(texts, True, threads)) == [encoding.ids for encoding in expected]


def test_samples_do_not_depend_on_threads(texts):
    one, many = (Sampler(small("bytelevel.json"), dropout=0.3, seed=1) for _ in range(2))
    assert rows(many.encode_ids(texts, threads=5)) == [one.encode(text).ids for text in texts]


def test_an_error_in_any_thread_reaches_the_caller(texts):
    tokenizer = small("bytelevel.json")
    for bad in (["\ud800", *texts], [*texts, "\ud800"]):
        with pytest.raises(LodestarError, match="surrogate"):
            tokenizer.encode_ids(bad, threads=4)
    assert rows(tokenizer.encode_ids(texts, threads=4)) == rows(small("bytelevel.json").encode_ids(texts))


def test_of_several_errors_the_earliest_texts_is_raised(texts):
    # The first bad text takes the longest to reach its fault.
    batch = [*texts, "é" * 10**6 + "\ud800", *["\udfff" + "a" * 40_000] * 20]
    for threads in (1, 2, 7):
        with pytest.raises(LodestarError, match="D800"):
            small("bytelevel.json").encode_ids(batch, threads=threads)


@pytest.mark.parametrize("name", ["bytelevel.json", "wordpiece.json", "unigram.json"])
def test_a_huge_text_gives_what_its_lines_give(name):
    """Such a text goes to a thread of its own, whatever `threads` says."""
    tokenizer, line, lines = small(name), " a line with \u4e16 in it", 250_000
    short = tokenizer.encode(line, add_special_tokens=False)
    huge = tokenizer.encode(line * lines, add_special_tokens=False)
    assert huge.ids == short.ids * lines
    assert huge.token_to_chars(len(huge) - 1)[1] == len(line) * lines
    assert rows(tokenizer.encode_ids([line, line * lines, line], threads=1)) == [
        short.ids,
        huge.ids,
        short.ids,
    ]
    with pytest.raises(LodestarError, match="surrogate"):
        tokenizer.encode(line * lines + "\ud800")


@pytest.mark.parametrize("name", MODELS[:4])
def test_eight_threads_share_a_tokenizer_while_another_changes_it(name, texts):
    shared, alone, done = small(name), small(name), Event()
    whole = [alone.encode(text).ids for text in texts[:60]]
    decoded = alone.decode_batch(whole)
    alone.enable_truncation(20)
    truncated = [alone.encode(text).ids for text in texts[:60]]

    def change():
        count = 0
        while not count or not done.wait(0.001):
            shared.enable_truncation(20)
            count += shared.add_tokens([f"<never seen {count}>"])
            shared.no_truncation()
        return count

    def use(_):
        for number, text in enumerate(texts[:60]):
            assert shared.encode(text).ids in (whole[number], truncated[number])
            assert shared.decode(whole[number]) == decoded[number]
        assert rows(shared.encode_ids(texts[:60], True)) in (whole, truncated)

    with ThreadPoolExecutor(9) as pool:
        changes = pool.submit(change)
        try:
            list(pool.map(use, range(16)))
        finally:
            done.set()
    assert shared.get_vocab_size() == alone.get_vocab_size() + changes.result()


def encode_in_child(tokenizer, texts):
    tokenizer.add_tokens(["<child>"])
    return rows(tokenizer.encode_ids(texts, threads=3))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_goes_on_after_threaded_use(texts):
    tokenizer = small("prepend.json")
    expected = rows(tokenizer.encode_ids(texts, threads=3))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(encode_in_child(tokenizer, texts) != expected)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_a_spawned_worker_gets_the_tokenizer_by_pickling(texts):
    tokenizer = small("unigram.json")
    tokenizer.add_tokens(["e"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert rows(pool.submit(tokenizer.encode_ids, texts).result()) == rows(tokenizer.encode_ids(texts))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timers")
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("length", [10**6, 10**7])
def test_an_interrupt_ends_a_batch_that_would_take_hours(threads, length):
    tokenizer = small("wordpiece.json")
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
            tokenizer.encode_ids([" " * length] * 10**6, threads=threads)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert tokenizer.encode("a b").ids == small("wordpiece.json").encode("a b").ids


@pytest.mark.parametrize("name", MODELS)
def test_allocations_do_not_grow_with_the_number_of_tokens(name, texts):
    # Each part of a cut text may add a few, as the threads happen to meet.
    tokenizer = with_parts(small(name), NEVER)

    def count(call):
        call()
        before = allocations()[0]
        call()
        return allocations()[0] - before

    long_text = " ".join(texts)
    assert len(tokenizer.encode(long_text)) > 50_000
    # The output doubles a few times at most.
    assert count(lambda: tokenizer.encode_ids(texts * 4, threads=1)) <= 8
    assert count(lambda: tokenizer.encode(long_text)) <= 10
