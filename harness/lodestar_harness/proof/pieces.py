"""Whether two pre-tokenizers make the same pieces, or pieces that the model cannot tell apart."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise

from lodestar.tooling import Automaton, Disputes, NotCompiled, automaton_of, difference
from lodestar_harness.proof.argument import IDENTICAL, Argument, for_ids_only
from lodestar_harness.proof.merges import MergeTable, NoArgumentError, merges_by
from lodestar_harness.proof.reach import CONTINUATIONS, bytes_of, whole_characters
from lodestar_harness.proof.reading import Readings
from lodestar_harness.proof.splits import Chain, Spelling
from lodestar_harness.proof.texts import likely_text

_LONGEST_CHARACTER = 4
_MOST_EXAMPLES = 10


def compare_pieces(files: Readings) -> Argument:
    """Chains are compared by their automata. The steps between them must be the same."""
    one, other = files.one.splitting, files.other.splitting
    entries = chain(files.one.ids, files.other.ids)
    if files.erratic and one.steps != other.steps:
        return Argument(False, "the steps differ, after a normalizer that may insert at the start", entries)
    if (one.chains, one.others) == (other.chains, other.others):
        return IDENTICAL
    if (one.chains, one.frame) == (other.chains, other.frame):
        return Argument(True, "their patterns differ only in spelling")
    if one.frame != other.frame:
        return Argument(False, "they differ in a step that no automaton covers", entries)
    places = [place for place, each in enumerate(one.chains) if each != other.chains[place]]
    try:
        automata = {place: _automata(one.chains[place], other.chains[place]) for place in places}
        letters = {place: files.reach.letters_at(place) for place in places}
        apart = [place for place in places if difference(*automata[place], letters[place]) is not None]
        if not apart:
            return Argument(True, "their automata split every text alike")
        disputes = Disputes(*automata[apart[-1]], letters[apart[-1]])
    except NotCompiled as error:
        return Argument(False, f"comparing their automata takes {error}", entries)
    rest = [*one.others[apart[0] :], *filter(None, one.chains[apart[0] + 1 :] + other.chains[apart[0] + 1 :])]
    if (
        disputes.remove_alike
        and rest in ([], [Spelling.BYTES])
        and _never_spanned(disputes, files, bool(rest))
    ):
        return for_ids_only("they split differently, but only where no merge can join the two sides")
    text_of = likely_text(files.one)
    leads = chain(disputes.examples, _spanning(disputes, map(text_of, entries)), _beside(disputes, files))
    return Argument(False, f"they split {disputes.examples[0]!r} differently", leads)


def _automata(one: Chain, other: Chain) -> tuple[Automaton, Automaton]:
    return automaton_of(one), automaton_of(other)


def _spanning(disputes: Disputes, texts: Iterator[str]) -> Iterator[str]:
    """The entries that hold a disputed boundary, alone and in the context that the dispute needs."""
    contexts: dict[tuple[str, str], tuple[str, str] | None] = {}
    for text in texts:
        for place, pair in enumerate(pairwise(text)):
            if pair not in contexts:
                contexts[pair] = disputes.around(*pair)
            if context := contexts[pair]:
                head, tail = context
                yield from dict.fromkeys([text, head + text + tail, head + text[place : place + 2] + tail])
                break


def _beside(disputes: Disputes, files: Readings) -> Iterator[str]:
    """The tokens that only a whole piece gives, where a disputed boundary decides whether they are one."""
    if not all(merges_by(each.pipeline.model) for each in (files.one, files.other)):
        return
    with suppress(NoArgumentError):
        for text in map(likely_text(files.one), sorted(files.tables[0].taken_whole)):
            for example in disputes.examples[:_MOST_EXAMPLES]:
                for cut in range(1, len(example)):
                    yield from (example[:cut] + text, text + example[cut:])


def _never_spanned(disputes: Disputes, files: Readings, in_bytes: bool) -> bool:
    if not all(merges_by(each.pipeline.model) for each in (files.one, files.other)):
        return False
    with suppress(NoArgumentError):
        return all(
            _ignores_ends(table) and not any(disputes.around(*each) for each in _junctions(table, in_bytes))
            for table in files.tables
        )
    return False


def _ignores_ends(table: MergeTable) -> bool:
    """Whether two pieces give what their join does, as long as no merge crosses between them."""
    if table.prefix or table.suffix:
        return False
    if (missing := table.missing) and (
        missing.vanishes or missing.fused or (missing.byte_tokens and not missing.has_all_bytes)
    ):
        return False
    if any(not table.stand_ins.isdisjoint(pair) for pair in table.live.merges):
        return False
    return not any(table.reach.holds(token, "whole") for token in table.taken_whole)


def _junctions(table: MergeTable, in_bytes: bool) -> set[tuple[str | None, str | None]]:
    """The characters that a live merge joins. None stands for one of which it has only some bytes."""
    if not in_bytes:
        return {(left[-1], right[0]) for left, right in table.live.merges}
    found = set()
    for left, right in (map(bytes_of, pair) for pair in table.live.merges):
        if left and right and right[0] not in CONTINUATIONS:
            last = left[max(0, len(left.rstrip(CONTINUATIONS)) - 1) :]
            first = right[:_LONGEST_CHARACTER].decode(errors="replace")[0]
            found.add((whole_characters(last) or None, None if first == "\ufffd" else first))
    return found
