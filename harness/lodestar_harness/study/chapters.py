"""The study's findings as chapters of text, tables and figures, with the data behind each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from lodestar_harness.sampling.cases import DROPOUT_PROCESSES
from lodestar_harness.sampling.verdict import FALSE_ALARM_RATE
from lodestar_harness.study import evidence, figures
from lodestar_harness.study.curves import ENTROPY_SYMBOLS, ENTROPY_WORDS, RATES, Curves, Estimate
from lodestar_harness.study.evidence import Strength, WordFit
from lodestar_harness.study.subject import Subject
from lodestar_harness.terminal import quote

_TABULATED = (0.05, 0.1, 0.2, 0.3, 0.5)

# The first row is the heading.
Table = list[Sequence[str | float]]


@dataclass(frozen=True)
class Chapter:
    """The figure is saved as `name`.png, and each entry of `data` as a CSV file of that name."""

    name: str
    title: str
    paragraphs: list[str]
    table: Table
    figure: bytes = b""
    caption: str = ""
    data: dict[str, Table] = field(default_factory=dict)


def _interval(estimate: Estimate, at: int, digits: int = 3) -> str:
    value, low, high = estimate.rows()[at]
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def headline(curves: Curves) -> str:
    lengths = [f"{curves.length[process].value[RATES.index(0.1)]:.2f}" for process in DROPOUT_PROCESSES]
    needed = curves.equivalent([0.1], "paper", "tokenizers").value[0]
    advice = f"To match the paper's 0.1, tokenizers needs {needed:.2f}."
    if not curves.has_pieces:
        advice = 'This model does not split its text before BPE, so sample it with process="sentencepiece".'
    return (
        f"At rate 0.1 the text becomes {lengths[0]} times as long under the process of tokenizers, "
        f"{lengths[1]} under that of the paper and {lengths[2]} under that of sentencepiece. {advice}"
    )


def effect(curves: Curves) -> Chapter:
    measures = {"length": curves.length, "canonical": curves.canonical, "entropy": curves.entropy}
    paragraphs = [
        f"Without dropout the text has {curves.words:,} words and {curves.tokens:,} tokens. "
        f"It was sampled {'once' if curves.passes == 1 else f'{curves.passes:,} times'} at each rate. "
        "A word is canonical if it is cut exactly as it is without dropout. "
        "The 95% intervals come from a bootstrap over blocks of words.",
        f"Entropy is exact for each word, and averaged over at most {ENTROPY_WORDS} words drawn from those "
        f"of up to {ENTROPY_SYMBOLS} symbols, which are {curves.short_share:.0%} of the text's words."
        if curves.entropy
        else f"Entropy is left out: no word of the text has {ENTROPY_SYMBOLS} symbols or fewer.",
    ]
    if not curves.has_pieces:
        paragraphs.append(
            "This model does not split the text before BPE, so a word here begins at a space. Under the "
            "tokenizers and paper processes, any later merge in the document gives a skipped one another "
            "chance: their effect is small, and shrinks as documents grow. Entropy is that of a word alone."
        )
    table: Table = [["Rate", "Process", "Length", "Share canonical", "Entropy, bits"]]
    for rate in _TABULATED:
        for process in DROPOUT_PROCESSES:
            cells = [
                _interval(each[process], RATES.index(rate)) if each else "" for each in measures.values()
            ]
            table.append([rate, process, *cells])
    data: Table = [["measure", "process", "rate", "value", "low", "high"]]
    for measure, estimates in measures.items():
        for process, estimate in estimates.items():
            data += [[measure, process, rate, *row] for rate, row in zip(RATES, estimate.rows(), strict=True)]
    caption = "Length, share of words left canonical and entropy against the rate. Bands are 95% intervals."
    title = "What a rate does to the text"
    return Chapter("curves", title, paragraphs, table, figures.plot_curves(curves), caption, {"curves": data})


def conversion(curves: Curves) -> Chapter:
    rates = RATES[1:-1]
    estimates = {pair: curves.equivalent(rates, *pair) for pair in permutations(DROPOUT_PROCESSES, 2)}
    table: Table = [["Given for", *(f"Rate for {process}" for process in DROPOUT_PROCESSES)]]
    for source in DROPOUT_PROCESSES:
        for rate in _TABULATED:
            cells = [
                rate if target == source else _interval(estimates[source, target], rates.index(rate))
                for target in DROPOUT_PROCESSES
            ]
            table.append([source, *cells])
    data: Table = [["from", "rate", "to", "equivalent", "low", "high"]]
    for (source, target), estimate in estimates.items():
        data += [[source, rate, target, *row] for rate, row in zip(rates, estimate.rows(), strict=True)]
    paragraph = (
        "The rates in one row make this text equally long. They are interpolated between the measured "
        "rates, and the 95% intervals leave out the error of that. "
        "Equal length is not an equal distribution: the processes still favour different segmentations."
    )
    if not curves.has_pieces:
        paragraph += (
            " On this model low rates hardly change the length under tokenizers and paper, "
            "so conversions from those are mostly noise: read their intervals."
        )
    return Chapter(
        "conversion", "The same length in another library", [paragraph], table, data={"conversion": data}
    )


def words(subject: Subject, fits: Sequence[WordFit]) -> Chapter:
    table: Table = [["Word", "Process", "Likeliest cut", "Exact", "Observed", "p", "TV bound"]]
    data: Table = [["word", "process", "rate", "tokens", "exact", "count", "samples"]]
    for fit in fits:
        case, ranked = fit.case, fit.law.ranked()
        word = quote(case.text)
        spelt = {
            ids: " ".join(quote(subject.tokenizer.id_to_token(token) or "") for token in ids)
            for ids in {*ranked, *fit.counts}
        }
        figures_of_best = (
            f"{fit.law.kept[ranked[0]]:.6f}",
            f"{fit.counts.get(ranked[0], 0) / case.samples:.5f}",
        )
        table.append(
            [word, case.process, spelt[ranked[0]], *figures_of_best, f"{fit.p_value:.2g}", f"{fit.bound:.3f}"]
        )
        data += [
            [
                word,
                case.process,
                case.value,
                spelt[ids],
                fit.law.kept.get(ids, 0.0),
                fit.counts.get(ids, 0),
                case.samples,
            ]
            for ids in [*ranked, *sorted(fit.counts.keys() - fit.law.kept.keys())]
        ]
    paragraph = (
        f"Each word was sampled {evidence.WORD_SAMPLES:,} times at rate {evidence.WORD_RATE}. The exact "
        "probabilities come from the model's merges, by following every sequence of draws. p is that of "
        "chi-square over all segmentations. The bounds on total variation (TV) between the sampler and "
        f"the law hold together with confidence {1 - FALSE_ALARM_RATE}."
    )
    caption = "Lines are exact and points are observed. Below: their differences, in standard errors."
    title = "Exact against observed probabilities"
    return Chapter("words", title, [paragraph], table, figures.plot_words(fits), caption, {"words": data})


def strength(found: Strength) -> Chapter:
    paragraphs = [
        f"The gate's words give {found.cases} cases on this model, each of {found.samples:,} samples, tested "
        f"against their laws at a false-alarm rate of {FALSE_ALARM_RATE} for all together. Of "
        f"{evidence.CORRECT_SUITES:,} such suites drawn from the correct laws, {found.false_alarms} failed.",
        f"Each control is a sampler with one fault, in one process. {evidence.FAULTY_SUITES:,} suites were "
        "drawn from its exact law. TV is its largest distance from the correct law in any case.",
    ]
    table: Table = [["Control", "TV", "Suites that fail"]]
    table += [[name, f"{distance:.3f}", f"{power:.1%}"] for name, (distance, power) in found.controls.items()]
    power: Table = [["process", "rate_error", "power"]]
    for process, shares in found.power.items():
        power += [[process, error, share] for error, share in zip(evidence.RATE_ERRORS, shares, strict=True)]
    controls: Table = [["control", "tv", "power"]]
    controls += [[name, *row] for name, row in found.controls.items()]
    calibration: Table = [["source", "level", "p_values_below", "p_values"]]
    for source, values in (("laws", found.simulated_p_values), ("sampler", found.sampler_p_values)):
        levels = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75)
        calibration += [[source, level, int(np.sum(values < level)), len(values)] for level in levels]
    caption = "Left: how often the suite finds a wrong rate. Right: single cases' p-values, with 95% bands."
    data = {"power": power, "controls": controls, "calibration": calibration}
    title = "The test's power and calibration"
    return Chapter("strength", title, paragraphs, table, figures.plot_strength(found), caption, data)
