"""Fuzzes the readers and the kernels with atheris. Run it through `tools/checked.sh --fuzz`.

    tools/fuzz.py TARGET SECONDS

Anything but a LodestarError is a finding, as is a disagreement between the routes with and without offsets.
The input is left in build/fuzz/TARGET/. Freeze it as a case or a test.
"""

import base64
import contextlib
import functools
import json
import struct
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lodestar"]):
    from lodestar import LodestarError, Sampler, Tokenizer
    from lodestar.compile.oniguruma import Expression
    from lodestar.compile.patterns import CL100K, O200K
    from lodestar.formats import protobuf, sentencepiece, tokenizer_json
    from lodestar.regex import NotCompiled, Split, automaton_of, difference, scanner_tables
    from lodestar.regex.translation import translate
    from lodestar.tooling import read_spec

from lodestar_harness.fixtures.suites import SMALL_MODELS
from lodestar_harness.inputs.generators import join
from lodestar_harness.inputs.randomness import Random

PROBE = "Ａ́ a  ab▁abc\r\n<s>ée\u0323\u0302 12 漢😀's <x> \0"
FLAGS = {"single_word": True, "lstrip": True, "rstrip": True, "normalized": True, "special": False}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
REPLACE = {"type": "Replace", "pattern": {"Regex": "a+|$"}, "content": "b"}
TEXT = {"Sequence": {"id": "A", "type_id": 0}}
VOCAB = {token: id for id, token in enumerate(["?", "a", "b", "##b", "ab", "▁", "<0x63>", "Ġ", "b$"])}
MODELS = [
    {"vocab": VOCAB, "merges": ["a b"], "unk_token": "?", "fuse_unk": True, "byte_fallback": True},
    {"vocab": VOCAB, "merges": [["a", "##b"]], "continuing_subword_prefix": "##", "end_of_word_suffix": "$"},
    {"vocab": VOCAB, "merges": ["a b"], "ignore_merges": True},
    {"vocab": VOCAB, "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9},
    {"vocab": VOCAB, "unk_token": "?"},
    {"vocab": [[token, -1.5] for token in VOCAB], "unk_id": 0, "byte_fallback": True},
]
STAGES = {
    "normalizer": [
        *({"type": name} for name in ("NFC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel")),
        {"clean_text": True, "handle_chinese_chars": True, "lowercase": True},
        {"normalizers": [{"strip_left": True, "strip_right": True}, {"prepend": "▁"}, REPLACE]},
    ],
    "pre_tokenizer": [
        *({"type": name} for name in ("Whitespace", "Punctuation", "UnicodeScripts", "FixedLength")),
        {"type": "Split", "pattern": {"Regex": r"\w*"}, "behavior": "MergedWithNext", "invert": True},
        BYTE_LEVEL,
        METASPACE,
    ],
    "post_processor": [
        {"sep": ["s", 1], "cls": ["c", 2], "trim_offsets": True, "add_prefix_space": True},
        {"single": [TEXT, TEXT], "pair": [TEXT], "special_tokens": {}},
        BYTE_LEVEL,
    ],
    "decoder": [
        {"type": "Sequence", "decoders": [REPLACE, {"type": "ByteFallback"}, {"type": "Fuse"}, BYTE_LEVEL]},
        {"pad_token": "?", "word_delimiter_token": "b", "cleanup": True},
        {"content": "a", "start": 1, "stop": 1},
        {"prefix": "##", "cleanup": True},
        {"suffix": "$"},
        METASPACE,
    ],
    "added_tokens": [[], [{"id": 9, "content": "<x>", **FLAGS}]],
    "truncation": [None, None, {"max_length": 12, "stride": 1, "strategy": "LongestFirst"}],
}


def documents(count):
    random = Random(0)
    for _ in range(count):
        stages = {stage: random.choice(choices) for stage, choices in STAGES.items()}
        yield json.dumps({**stages, "model": random.choice(MODELS)}, ensure_ascii=False).encode()


def exercise(tokenizer, text):
    encoding = tokenizer.encode(text)
    assert len(encoding.tokens) == len(encoding.offsets) == len(encoding.sequence_ids)
    assert tokenizer.encode_ids([text], add_special_tokens=True)[0].tolist() == encoding.ids
    tokenizer.decode(encoding.ids, skip_special_tokens=False)


def exercise_file(format, data):
    with contextlib.suppress(LodestarError):
        tokenizer = Tokenizer.from_spec(format.parse(data, "input"))
        exercise(tokenizer, PROBE)
        tokenizer.decode(range(min(tokenizer.get_vocab_size(), 40)))
        tokenizer.encode("a b", "ab")
        tokenizer.nbest(PROBE, 3)


def fuzz_json(data):
    exercise_file(tokenizer_json, data)


def fuzz_model(data):
    exercise_file(sentencepiece, data)


def field(number, content):
    size, prefix = len(content), bytearray([number << 3 | protobuf.SIZED])
    while size >= 0x80:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*prefix, size]) + content


def model_file(algorithm, charsmap=b""):
    pieces = [
        ("?", 2),
        ("<s>", 3),
        ("<x>", 4),
        ("ab", 5),
        *((text, 1) for text in ("a", "b", "c", "▁", "▁abc", "abc")),
    ]
    return b"".join(
        [
            *(
                field(1, field(1, text.encode()) + struct.pack("<BfBB", 0x15, -id, 0x18, kind))
                for id, (text, kind) in enumerate(pieces)
            ),
            field(2, bytes([0x18, algorithm, 0xC0, 1, 0])),
            field(3, field(2, charsmap) + bytes([0x18, 1, 0x20, 1, 0x28, 1])),
            field(5, field(2, charsmap)),
        ]
    )


def charsmaps():
    """One tiny map, which turns a into 漢, and the real one."""
    units = [0] * 256
    units[0], units[0x60], units[2] = 1 << 10, 0x62 << 10 | 0x100 | 0x61, 1 << 31
    yield struct.pack("<257I", 1024, *units) + "漢 \0".encode()
    rules = read_spec(SMALL_MODELS / "mapped.json").normalizers[0].rules
    yield struct.pack("<I", len(rules.units)) + rules.units + rules.replacements


def fuzz_charsmap(data):
    normalizer = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}
    fuzz_json(json.dumps({"normalizer": normalizer, "model": MODELS[-1]}).encode())
    fuzz_model(model_file(1, data))


@functools.cache
def tokenizers():
    names = sorted(path.name for path in SMALL_MODELS.iterdir() if path.suffix in (".json", ".model"))
    loaded = [Tokenizer.from_file(SMALL_MODELS / name) for name in names]
    loaded += [
        Tokenizer.from_tiktoken(SMALL_MODELS / "ranks.tiktoken", pattern=each) for each in (CL100K, O200K)
    ]
    return loaded + [Tokenizer.from_buffer(document) for document in documents(100)]


def fuzz_encode(data):
    choice, mode, text = *data[:2].ljust(2), data[2:].decode(errors="ignore")
    tokenizer = tokenizers()[choice % len(tokenizers())]
    with contextlib.suppress(LodestarError):
        # The fuzzer's inputs stay short, and the kernels work in blocks of 4,096 bytes.
        exercise(tokenizer, text * (1, 1, 1, 2, 4, 4, 10, 100)[mode % 8])
        tokenizer.encode(text[:20].split(" "), [text[20:40]], is_pretokenized=True)
        process = ("tokenizers", "paper", "sentencepiece")[mode % 3]
        for options in (
            {"dropout": mode / 255, "process": process},
            {"alpha": 0.5, "nbest": mode % 4 or None},
        ):
            with contextlib.suppress(LodestarError):
                Sampler(tokenizer, seed=mode, **options).encode(text * (1 + 4 * (mode % 5 == 0)))


def fuzz_decode(data):
    choice, mode, words = *data[:2].ljust(2), data[2:]
    tokenizer = tokenizers()[choice % len(tokenizers())]
    ids = [
        id % (tokenizer.get_vocab_size() + mode % 2) for id in memoryview(words[: len(words) & ~1]).cast("H")
    ]
    with contextlib.suppress(LodestarError):
        tokenizer.decode(ids, skip_special_tokens=mode > 127).encode()


def fuzz_pattern(data):
    """Whatever compiles must be sound to Oniguruma, and a tiktoken pattern must equal its translation."""
    choice, pattern = data[:1] == b"t", data[1:].decode(errors="ignore")
    with contextlib.suppress(NotCompiled):
        automaton = automaton_of([Split(pattern, "tiktoken" if choice else "oniguruma", "Removed", True)])
        scanner_tables(automaton)
        automaton.is_safe_cut("a", " ")
        spelt = translate(pattern) if choice else pattern
        Expression(spelt, "pattern")
        assert difference(automaton, automaton_of([Split(spelt, "oniguruma", "Removed", True)])) is None


def patterns():
    samples = (CL100K, O200K, r"(?>a|ab)(?=c+$)|[^\d[x-z]&&\w]{2,3}?\x{e9}", r"\d+\.?\d*|(?<!^a)\u00e9\z")
    return ((syntax + pattern).encode() for pattern in samples for syntax in "ot")


def texts():
    random = Random(0)
    return (bytes([number % 256, number // 2]) + join(random, 30).encode() for number in range(300))


TARGETS = {
    "json": (fuzz_json, lambda: documents(200)),
    "model": (
        fuzz_model,
        lambda: (model_file(kind, rules) for kind in (1, 2, 3, 4) for rules in (b"", next(charsmaps()))),
    ),
    "charsmap": (fuzz_charsmap, charsmaps),
    "encode": (fuzz_encode, texts),
    "decode": (fuzz_decode, texts),
    "pattern": (fuzz_pattern, patterns),
}


def main():
    name, seconds = sys.argv[1:]
    target, seeds = TARGETS[name]
    folder = Path("build/fuzz") / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", "-timeout=60", "-rss_limit_mb=8192", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(folder / "corpus"), f"-artifact_prefix={folder}/", *options], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
