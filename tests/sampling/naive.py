"""Each dropout process as its library runs it, with an injected coin, and its law by brute force."""

import heapq
from collections import Counter


def _entry(symbols, position, merges):
    """`symbols` maps each start to its text."""
    right = position + len(symbols[position])
    pair = symbols[position], symbols.get(right)
    return [(merges.index(pair), position, pair)] if pair in merges else []


def _is_live(symbols, entry):
    _, position, (left, right) = entry
    return symbols.get(position) == left and symbols.get(position + len(left)) == right


def _merge(symbols, entry):
    _, position, (left, _) = entry
    symbols[position] += symbols.pop(position + len(left))


def _with_queue(word, merges, skips, process):
    symbols = dict(enumerate(word))
    queue = sorted(entry for position in symbols for entry in _entry(symbols, position, merges))
    set_aside = []
    while queue:
        entry = heapq.heappop(queue)
        live = _is_live(symbols, entry)
        if not live and process in ("paper", "sentencepiece"):
            continue
        if (live or process == "tokenizers") and skips():
            set_aside += [entry] * (process != "sentencepiece")
            continue
        arrivals, set_aside = set_aside, []
        if live:
            _merge(symbols, entry)
            for position in [start for start in symbols if start <= entry[1]][-2:]:
                arrivals += _entry(symbols, position, merges)
        for arrival in arrivals:
            heapq.heappush(queue, arrival)
    return tuple(symbols.values())


def _subword_nmt(word, merges, skips):
    symbols = dict(enumerate(word))
    while True:
        entries = [entry for position in symbols for entry in _entry(symbols, position, merges)]
        if not (survivors := [entry for entry in entries if not skips()]):
            return tuple(symbols.values())
        for entry in survivors:
            if entry[0] == min(survivors)[0] and _is_live(symbols, entry):
                _merge(symbols, entry)


def segment(word, merges, skips, process):
    if process == "subword-nmt":
        return _subword_nmt(word, merges, skips)
    return _with_queue(word, merges, skips, process)


def brute_force(word, merges, rate, process):
    """Replays the process once for every sequence of draws."""
    law, prefixes = Counter(), [[]]
    while prefixes:
        prefix, draws = prefixes.pop(), []

        def skips(prefix=prefix, draws=draws):
            if len(draws) >= len(prefix):
                prefixes.append([*draws, True])
            draws.append(len(draws) < len(prefix) and prefix[len(draws)])
            return draws[-1]

        pieces = segment(word, merges, skips, process)
        law[pieces] += rate ** sum(draws) * (1 - rate) ** draws.count(False)
    return law
