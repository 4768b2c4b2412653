"""The statistics of one case: pooled cells, chi-square, the score, and bounds on total variation.

A tally's last axis runs over cells. Any axis before it runs over simulated suites, so the
code that gives the gate's verdict is the code whose power and calibration are measured.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from lodestar_harness.sampling.law import Counts, Floats, Ids, Law

# Holm's method reads chi-square's far tail, which rare cells make too heavy. On the default suite's
# laws, a level of 1e-5 was passed 1.5 times too often when pooling to 20, and 1.1 times at 50.
LEAST_EXPECTED = 50


@dataclass(frozen=True)
class Cells:
    """Outputs, grouped so that no group is rare. Cell 0 also takes every output that is not listed."""

    index: Mapping[Ids, int]
    size: int

    @classmethod
    def pooled(cls, expected: Mapping[Ids, float]) -> "Cells":
        """Groups outputs, given rarest first, until each group is expected often enough."""
        index, cell, filled = {}, 0, 0.0
        for ids, count in expected.items():
            index[ids] = cell
            if (filled := filled + count) >= LEAST_EXPECTED:
                cell, filled = cell + 1, 0.0
        size = max(cell, 1)
        return cls({ids: min(cell, size - 1) for ids, cell in index.items()}, size)

    @classmethod
    def of_law(cls, law: Law, samples: int) -> "Cells":
        return cls.pooled({ids: samples * law.kept[ids] for ids in reversed(law.ranked())})

    @classmethod
    def of_samples(cls, first: Counts, second: Counts) -> "Cells":
        """Without a law, the expected counts are the two samples' mean, which favours neither."""
        both = Counter(first) + Counter(second)
        return cls.pooled({ids: both[ids] / 2 for ids in sorted(both, key=lambda ids: (both[ids], ids))})

    def tally(self, counts: Mapping[Ids, float]) -> Floats:
        cells = [self.index.get(ids, 0) for ids in counts]
        return np.bincount(cells, list(counts.values()), self.size).astype(np.float64)

    def masses(self, law: Law) -> Floats:
        masses = self.tally(law.kept)
        masses[0] += law.lost
        return masses / float(masses.sum())


@dataclass(frozen=True)
class Fit:
    """Chi-square, and the score for a wrong rate or alpha. Over independent cases, each field adds up."""

    chi_square: Floats
    freedom: int
    score: Floats | float = 0.0
    information: float = 0.0

    def __add__(self, other: "Fit") -> "Fit":
        return Fit(
            self.chi_square + other.chi_square,
            self.freedom + other.freedom,
            self.score + other.score,
            self.information + other.information,
        )

    def p_value(self) -> Floats:
        if not self.freedom:
            return np.ones_like(self.chi_square)
        return np.asarray(chdtrc(self.freedom, self.chi_square))

    def score_p_value(self) -> Floats:
        return np.asarray(chdtrc(1, self.score**2 / self.information))


def against_law(tally: Floats, masses: Floats, slopes: Floats, samples: int) -> Fit:
    """`slopes` is the derivative of each cell's mass by the rate or by alpha."""
    excess = tally - samples * masses
    return Fit(
        chi_square=(excess**2 / (samples * masses)).sum(axis=-1),
        freedom=len(masses) - 1,
        score=(excess * slopes / masses).sum(axis=-1),
        information=samples * float((slopes**2 / masses).sum()),
    )


def against_sample(first: Floats, second: Floats) -> Fit:
    """The chi-square of homogeneity, for two samples of one size."""
    return Fit(((first - second) ** 2 / np.maximum(first + second, 1)).sum(axis=-1), first.shape[-1] - 1)


def _noise(outputs: int, samples: int, risk: float) -> float:
    """How far a sample lies from its source in total variation: a bound on the mean, plus McDiarmid's."""
    return math.sqrt((outputs - 1) / samples) / 2 + math.sqrt(-math.log(risk) / (2 * samples))


def distance_bound(counts: Counts, law: Law, risk: float) -> float:
    """A bound on the total variation between a sampler and the law, which fails with probability `risk`.

    The likeliest outputs are measured. The law's mass on all others is charged in full, which costs
    less than the noise of measuring them. Where to divide depends on the law alone.
    """
    samples, ranked = sum(counts.values()), law.ranked()
    masses = np.array([law.kept[ids] for ids in ranked])
    unmeasured = np.maximum(1 - np.cumsum(masses), 0)
    costs = [rest + _noise(top + 2, samples, risk) for top, rest in enumerate(unmeasured.tolist())]
    last = int(np.argmin(costs))
    shortfall = sum(max(law.kept[ids] - counts.get(ids, 0) / samples, 0) for ids in ranked[: last + 1])
    return min(1.0, shortfall + float(costs[last]))


def sample_distance_bound(first: Counts, second: Counts, outputs: int, risk: float) -> float:
    """The same bound between two samplers, of which neither can give more than `outputs` outputs."""
    samples = sum(first.values())
    observed = sum((Counter(first) - Counter(second)).values()) / samples
    return min(1.0, observed + 2 * _noise(outputs, samples, risk / 2))
