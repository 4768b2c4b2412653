"""Wrong tokenizers, each a correct one with one fault. A seed chooses the characters and tokens at fault.

A fault changes the pipeline that its tokenizer loads, or returns a wrapper for its answers. Unless the fault
is in another field, the tokenizer gives ids alone, as most libraries do: those are the hardest to catch.
"""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from lodestar import unicode
from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.inputs import sweeps
from lodestar_harness.inputs.randomness import Random
from lodestar_harness.models.alphabets import BYTE_CHARACTERS
from lodestar_harness.models.lexicons import read_lexicon
from lodestar_harness.protocol import FIELDS, failed
from lodestar_harness.suites.suite import CORPORA

# The faults in these are those of planted_servers.py.
OF_SERVERS = ("encode_batch", "decode_stream", "threads")
CATEGORIES = "Cn Cc Cf Co Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs".split()  # noqa: SIM905
NEWEST = json.loads((CORPORA / "unicode" / "classes.json").read_bytes())
STORED_PADDING = {"strategy": {"Fixed": 12}, "direction": "Right", "pad_to_multiple_of": None}
STORED_PADDING |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
FAULTS = {}


@dataclass
class Fault:
    plant: object
    model: str
    fields: tuple = ("ids",)
    given: dict | None = None  # what the model must have for the fault to show


def fault(model, **details):
    def register(plant):
        FAULTS[plant.__name__] = Fault(plant, model, **details)

    return register


class Planted(Candidate):
    def __init__(self, name, seed, correct, model, folder):
        self.name, self._correct, self._fault, self._model = name, correct, FAULTS[name], model
        self.offer = correct.offer
        self._faulty = model
        document = None
        if model["format"] == "tokenizer.json":
            document = json.loads(Path(model["path"]).read_bytes())
        self._plant = lambda: self._fault.plant(Random(seed, name), document, read_lexicon(model))
        self._wrapper = self._plant()
        if not self._wrapper:
            self._faulty = {**model, "path": str(folder / f"{name}-{seed}.json")}
            Path(self._faulty["path"]).write_text(json.dumps(document))

    def load(self, model):
        outcome = self._correct.load(self._faulty if model == self._model else model)
        fields = tuple(field for field in self._correct.offer.fields if field in self._fault.fields)
        operations = tuple(each for each in self._correct.offer.operations if each not in OF_SERVERS)
        self.offer = replace(self._correct.offer, name=self.name, fields=fields, operations=operations)
        self._wrapper = self._wrapper and self._plant()  # A tokenizer that is loaded anew has no state.
        return outcome

    def run(self, requests, *, patient=True):
        if not self._wrapper:
            return self._correct.run(map(self._narrowed, requests))
        return [self._wrapper(request, self._ask) for request in requests]

    def _ask(self, request):
        return self._correct.run([self._narrowed(request)])[0]

    def _narrowed(self, request):
        return {**request, "fields": [f for f in self.offer.fields if f in request.get("fields", FIELDS)]}


def members(table):
    return {point for first, last in unicode.ranges(table) for point in range(first, last + 1)}


def drawn_class(random, categories, outside=frozenset()):
    """A regular expression for one run of the newest Unicode, without what the reference has there."""
    runs = [(a, b) for a, b, kind, *_ in NEWEST if a > 0xFF and CATEGORIES[kind].startswith(categories)]
    while True:
        first, last = random.choice(runs)
        if points := [point for point in range(first, min(last, first + 300) + 1) if point not in outside]:
            return "".join(rf"\x{{{point:x}}}" for point in points)


def sequence(key, *parts):
    return {"type": "Sequence", key: [part for part in parts if part]}


def rewrite(document, pattern, content, *, last=False):
    parts = [{"type": "Replace", "pattern": {"Regex": pattern}, "content": content}, document["normalizer"]]
    document["normalizer"] = sequence("normalizers", *(reversed(parts) if last else parts))


def isolate(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def split_first(document, pattern):
    document["pre_tokenizer"] = sequence("pretokenizers", isolate(pattern), document["pre_tokenizer"])


def scan(document, letters=r"\p{L}", numbers=r"\p{N}", space=r"\s", before_contraction=""):
    """Spells out the GPT-2 pattern, with other classes."""
    contraction = f"{before_contraction}'(?:s|t|re|ve|m|ll|d)"
    words = f" ?[{letters}]+| ?[{numbers}]+| ?[^{space}{letters}{numbers}]+"
    pattern = f"{contraction}|{words}|[{space}]+(?![^{space}])|[{space}]+"
    byte_level = {**document["pre_tokenizer"], "use_regex": False}
    document["pre_tokenizer"] = sequence("pretokenizers", isolate(pattern), byte_level)


def changing_requests(change):
    return lambda request, ask: ask(change(request) or request if request["op"] == "encode" else request)


def changing(field, change):
    def wrapper(request, ask):
        outcome = ask(request)
        return {**outcome, field: change(outcome[field], request)} if field in outcome else outcome

    return wrapper


# One for each way in which other libraries have been seen to differ.


@fault("wordpiece")
def max_length_below_the_template(random, document, lexicon):
    def change(request):
        least = 3 if "pair" in request else 2
        if request.get("add_special_tokens", True) and (truncation := request.get("truncation")):
            return {
                **request,
                "truncation": {**truncation, "max_length": max(least, truncation["max_length"])},
            }
        return None

    return changing_requests(change)


@fault("wordpiece")
def text_cut_before_it_is_truncated(random, document, lexicon):
    least, each = random.choice((2_000, 10_000, 100_000)), random.between(10, 100)

    def change(request):
        truncation, text = request.get("truncation"), request.get("text")
        if not truncation or truncation.get("direction") == "left" or not isinstance(text, str):
            return None
        return {**request, "text": text[: max(least, each * truncation["max_length"])]}

    return changing_requests(change)


@fault("wordpiece")
def newer_punctuation(random, document, lexicon):
    split_first(document, f"[{drawn_class(random, 'P', members('punctuation'))}]")


@fault("suffix")
def newer_mark_order(random, document, lexicon):
    known = {point for a, b, _ in unicode.valued_ranges("combining_class") for point in range(a, b + 1)}
    known.update(unicode.mapping("canonical_decomposition"))
    mark = random.choice([mark for mark in sweeps.marks() if ord(mark) not in known])
    for other in "\u0334\u0323":
        rewrite(document, mark + other, other + mark)


@fault("suffix")
def newer_composition(random, document, lexicon):
    known = unicode.mapping("canonical_decomposition")
    whole, parts = random.choice([pair for pair in sweeps.decompositions() if ord(pair[0]) not in known])
    rewrite(document, parts, whole)


@fault("bytelevel")
def newer_numbers(random, document, lexicon):
    scan(document, numbers=r"\p{N}" + drawn_class(random, "N", members("onig_number")))


@fault("suffix")
def newer_lowercase(random, document, lexicon):
    lowered = unicode.mapping("lowercase")
    rewrite(document, f"[{drawn_class(random, 'Lu', lowered)}]", "ɤ")


@fault("bytelevel")
def newer_letters(random, document, lexicon):
    scan(document, letters=r"\p{L}" + drawn_class(random, "L", members("onig_letter")))


@fault("wordpiece")
def newer_accents(random, document, lexicon):
    rewrite(document, f"[{drawn_class(random, 'Mn', members('bert_accent'))}]", "")


@fault("wordpiece")
def newer_format_characters(random, document, lexicon):
    rewrite(document, f"[{drawn_class(random, 'Cf', members('bert_removed'))}]", "")


@fault("bytelevel")
def contraction_after_white_space(random, document, lexicon):
    scan(document, before_contraction=f"(?<!{random.choice(chr(9) + chr(10) + chr(13) + chr(0xA0))})")


@fault("bytelevel")
def wrong_white_space_class(random, document, lexicon):
    forgotten = random.choice(sorted(members("white_space") - {0x20}))
    scan(document, space=rf"[\s&&[^\x{{{forgotten:x}}}]]")


@fault("bytelevel")
def symbols_as_letters(random, document, lexicon):
    scan(document, letters=r"\p{L}" + drawn_class(random, "So", members("onig_letter")))


@fault("bytelevel")
def split_pattern_approximated(random, document, lexicon):
    joined = [entry[1] for entry in lexicon.entries if re.fullmatch(r" [!-/:-@\[-`{-~]", entry)]
    split_first(document, f" (?={re.escape(random.choice(joined))})")


@fault("bytelevel")
def text_lost_after_a_byte(random, document, lexicon):
    rewrite(document, rf"\x{{{random.between(1, 8):x}}}[[:punct:]]", "")


@fault("wordpiece")
def control_character_kept_as_a_space(random, document, lexicon):
    rewrite(document, rf"\x{{{random.choice([*range(1, 9), *range(0x7F, 0xA0)]):x}}}", " ")


@fault("wordpiece")
def unassigned_code_points_removed(random, document, lexicon):
    rewrite(document, f"[{drawn_class(random, 'Cn', members('bert_removed'))}]", "")


@fault("suffix")
def final_sigma(random, document, lexicon):
    rewrite(document, r"(?<=\p{L})Σ(?!\p{L})", "ς")


@fault("wordpiece")
def astral_ideographs_not_set_apart(random, document, lexicon):
    first, last = random.choice([span for span in unicode.ranges("bert_cjk") if span[0] > 0xFFFF])
    rewrite(document, rf"[\x{{{first:x}}}-\x{{{last:x}}}]", "\U00013000")


@fault("unigram")
def tie_broken_the_other_way(random, document, lexicon):
    character = random.choice(lexicon.tied)[0]
    tied = {number for number, entry in enumerate(lexicon.entries) if set(entry) == {character}}

    def change(ids, request):
        for i in range(len(ids) - 1):
            if ids[i] != ids[i + 1] and {ids[i], ids[i + 1]} <= tied:
                return [*ids[:i], ids[i + 1], ids[i], *ids[i + 2 :]]
        return ids

    return changing("ids", change)


@fault("unigram")
def blank_text_becomes_a_token(random, document, lexicon):
    blank = lexicon.entries.index(" ")
    return changing("ids", lambda ids, request: [blank, *ids] if str(request["text"]).isspace() else ids)


@fault("unigram")
def nfkc_before_the_character_map(random, document, lexicon):
    document["normalizer"] = sequence("normalizers", {"type": "NFKC"}, document["normalizer"])


@fault("prepend")
def added_token_strips_a_space(random, document, lexicon):
    random.choice(document["added_tokens"])[random.choice(("lstrip", "rstrip"))] = True


@fault("unigram")
def text_normalized_into_a_special_token(random, document, lexicon):
    token = random.choice(lexicon.added)
    rewrite(document, re.escape(token), f" {token} ", last=True)


@fault("bytelevel")
def long_word_cut_in_two(random, document, lexicon):
    longest = random.between(2_000, 65_536)

    def change(request):
        text = request["text"]
        if isinstance(text, str) and len(text) > longest and " " not in text and "pair" not in request:
            return {**request, "text": [text[:longest], text[longest:]]}
        return None

    return changing_requests(change)


@fault("wordpiece")
def template_left_out(random, document, lexicon):
    document["post_processor"] = None


@fault("wordpiece", given={"padding": STORED_PADDING})
def stored_padding_ignored(random, document, lexicon):
    return changing_requests(lambda request: {"padding": None, **request})


@fault("bytelevel")
def decode_panics_on_one_id(random, document, lexicon):
    fatal = random.below(lexicon.size)
    panic = {"failure": "panic", "message": "index out of bounds"}
    return lambda request, ask: panic if fatal in request.get("ids", ()) else ask(request)


@fault("wordpiece")
def decode_rewrites_text(random, document, lexicon):
    old, new = random.choice(
        [(" do not", " don't"), (", ", " , "), (" ' ", "'"), (" - ", "-"), ("? ", " ? ")]
    )
    return changing("text", lambda text, request: text.replace(old, new))


@fault("prepend")
def decode_joins_replacement_characters(random, document, lexicon):
    return changing("text", lambda text, request: re.sub("\ufffd+", "\ufffd", text))


# Faults of other kinds.


@fault("bytelevel")
def one_rare_merge_missing(random, document, lexicon):
    merges = document["model"]["merges"]
    printable = {BYTE_CHARACTERS[byte] for byte in range(0x20, 0x7F)}
    merges.remove(random.choice([pair for pair in merges[-100:] if set("".join(pair)) <= printable]))


@fault("wordpiece")
def word_limit_off_by_one(random, document, lexicon):
    document["model"]["max_input_chars_per_word"] += random.choice((-1, 1))


@fault("wordpiece")
def added_token_only_as_a_whole_word(random, document, lexicon):
    random.choice(document["added_tokens"])["single_word"] = True


@fault("bytelevel")
def one_page_of_a_table_lost(random, document, lexicon):
    first = random.choice([point for point in range(0x100, 0x20000, 128) if sweeps.is_scalar(point)])
    rewrite(document, rf"[\x{{{first:x}}}-\x{{{first + 127:x}}}]", "\ufffd")


@fault("bytelevel")
def one_ideograph_is_no_letter(random, document, lexicon):
    """In the middle of a range, where only luck or a sweep of every code point leads."""
    scan(document, letters=rf"[\p{{L}}&&[^\x{{{random.between(0x4E10, 0x9FA0):x}}}]]")


@fault("bytelevel")
def word_cut_at_a_block_boundary(random, document, lexicon):
    offset = random.choice((16, 32, 64))
    split_first(document, rf"\A[\x00-\x7f]{{{offset - 1}}}'")


@fault("bytelevel")
def cache_keyed_by_a_prefix(random, document, lexicon):
    cache, length = {}, random.between(12, 24)

    def wrapper(request, ask):
        text = request.get("text")
        if not isinstance(text, str) or len(text) > 64:
            return ask(request)
        key = json.dumps({**request, "text": [text[:length], len(text)]})
        return dict(cache[key] if key in cache else cache.setdefault(key, ask(request)))

    return wrapper


@fault("bytelevel", fields=("ids", "offsets"))
def offsets_count_utf16_units(random, document, lexicon):
    def change(offsets, request):
        text = request["text"]
        if not isinstance(text, str) or "pair" in request or len(text) > 1000:
            return offsets
        return [[len(text[:end].encode("utf-16-le")) // 2 for end in span] for span in offsets]

    return changing("offsets", change)


@fault("wordpiece", fields=("ids", "word_ids"))
def word_ids_renumbered_by_truncation(random, document, lexicon):
    def change(words, request):
        first = next((word for word in words if word is not None), 0)
        cut = request.get("truncation") and "pair" not in request and isinstance(request["text"], str)
        return [None if word is None else word - first for word in words] if cut else words

    return changing("word_ids", change)


@fault("wordpiece", fields=("ids", "type_ids"))
def padding_has_type_id_zero(random, document, lexicon):
    return changing_requests(
        lambda r: r.get("padding") and {**r, "padding": {**r["padding"], "pad_type_id": 0}}
    )


@fault("wordpiece")
def odd_budget_rounded_down(random, document, lexicon):
    def change(request):
        truncation = request.get("truncation")
        if (
            truncation
            and "pair" in request
            and truncation["max_length"] % 2 == 0 < truncation["max_length"] - 4
        ):
            return {**request, "truncation": {**truncation, "max_length": truncation["max_length"] - 1}}
        return None

    return changing_requests(change)


@fault("wordpiece", fields=("ids", "overflowing"))
def late_overflow_windows_lost(random, document, lexicon):
    kept = random.between(1, 4)
    return changing("overflowing", lambda windows, request: windows[:kept])


@fault("unigram")
def one_score_slightly_off(random, document, lexicon):
    random.choice(document["model"]["vocab"])[1] += 1e-8


@fault("sp-unigram")
def path_scores_summed_in_double_precision(random, document, lexicon):
    def wrapper(request, ask):
        outcome = ask(request)
        if request["op"] != "nbest" or failed(outcome):
            return outcome
        sums = [sum(ask({"op": "scores", "ids": path})["scores"]) for path in outcome["paths"]]
        close = [
            new if abs(new - old) < 1e-3 else old for new, old in zip(sums, outcome["scores"], strict=True)
        ]
        return {**outcome, "scores": close}

    return wrapper
