"""Testing a conjectured bound."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from .._help.types import ArrayLike
from .._reductions.hooks import Reduction
from .._runtime import settings
from .._runtime.arrays import Array, Seed
from ._cases import STRONG, WEAK, Case, Tried, climbed, enumerated, n_enumerated, shrunk, size_of, smallest_of
from ._claims import Claim, as_claim

_DEAREST = 3


@dataclass(frozen=True, repr=False)
class Verdict:
    """What `check_bound` found. Print it for a summary.

    Attributes
    ----------
    claim : str
        The claim, in words.
    counterexample : Case or None
        The smallest case found that breaks the claim. It has `costs`, `margins`, `left` and `right`.
    best_constant : float
        The least constant with which all the cases hold; inf if none will do.
    tightest : Case or None
        The smallest case that needs this constant; None if the left side was never positive.
    enumerated : dict of int to int
        For each number of classes, the largest whole cost up to which all cases were tried; 0 for none.
    n_random : int
        The number of random cases that were tried for each number of classes.
    proved_for : tuple of int
        The numbers of classes for which the claim is proved, for all real costs and margins.
    holds : bool
        Whether no counterexample was found.

    Examples
    --------
    >>> from csovo_numba import CSOVO, theory
    >>> verdict = theory.check_bound(CSOVO(), n_classes=[2, 3], n_random=0)
    >>> verdict.holds, verdict.best_constant, verdict.proved_for
    (True, 1.0, (2, 3))
    """

    claim: str
    counterexample: Case | None
    best_constant: float
    tightest: Case | None
    enumerated: dict[int, int]
    n_random: int
    proved_for: tuple[int, ...]

    @property
    def holds(self) -> bool:
        """Whether the claim survived. Outside `proved_for`, that is evidence and no more.

        Returns
        -------
        bool
            True if no counterexample was found.
        """
        return self.counterexample is None

    def __repr__(self) -> str:
        lines = [f"Claim: {self.claim}"]
        lines.append("No counterexample was found." if self.holds else f"FALSE for {self.counterexample}.")
        if self.tightest is None:
            lines.append("The left side was never positive.")
        elif self.best_constant == np.inf:
            lines.append(f"No constant will do for {self.tightest}.")
        else:
            lines.append(f"The best constant found is {self.best_constant:.10g}, for {self.tightest}.")
        lines.append(f"Covered, with {self.n_random:,} random cases for each number of classes:")
        for n_classes, dearest in self.enumerated.items():
            covered = f"every outcome, with all whole costs from 0 to {dearest}" if dearest else "random cases only"
            lines.append(f"  {n_classes} classes: {covered}")
        if any(self.enumerated.values()):
            lines.append(f"  Margins were all weak ({WEAK:g}), all strong ({STRONG:g}), or weak but for any one.")
        if self.proved_for:
            listed = ", ".join(map(str, self.proved_for))
            lines.append(f"Proved for {listed} classes and all real costs, by the layer-cake lemma; for no others.")
        elif self.holds:
            lines.append("This is evidence, not a proof.")
        return "\n".join(lines)


@dataclass
class _Findings:
    constant: float
    counterexamples: list[Case] = field(default_factory=list)
    best_constant: float = 0.0
    tightest: Case | None = None

    def add(self, tried: Tried) -> None:
        if len(broken := np.flatnonzero(tried.breaks(self.constant))):
            self.counterexamples.append(smallest_of(tried, broken))
        ratios = tried.ratios()
        best = float(f"{ratios.max():.10g}")  # so that rounding makes no case tighter than an equal one
        if best == 0 or best < self.best_constant:
            return
        case = smallest_of(tried, np.flatnonzero(ratios >= ratios.max() * (1 - 1e-12)))
        if self.tightest is None or best > self.best_constant or size_of(case) < size_of(self.tightest):
            self.best_constant, self.tightest = best, case


def check_bound(
    claim: Reduction | Callable[[Array, Array], ArrayLike],
    constant: float = 1.0,
    *,
    bound: Callable[[Array, Array], ArrayLike | None] | None = None,
    n_problems: Callable[[int], int] | None = None,
    n_classes: Iterable[int] = (2, 3, 4, 5, 6),
    most_cases: int = 1_000_000,
    n_random: int = 20_000,
    random_state: Seed = None,
) -> Verdict:
    """Test the conjecture `left <= constant * right`, on every small case and then on random ones.

    For each number of classes it tries every outcome of the two-class problems with all 0/1 costs, and then with whole
    costs up to 2 and 3. A random climb towards the largest ratio follows. Every row's least cost is 0.

    Parameters
    ----------
    claim : extend.Reduction or callable
        A reduction, such as `CSOVO()`. The left side is then what its prediction costs above the cheapest class, and
        the right side the sum of its weighted errors. Or a function of costs and margins, both tables, that returns the
        two sides for each row, such as `filter_tree_bound`.
    constant : float, default=1.0
        The conjectured factor. The best one is reported whether or not this one holds.
    bound : callable, default=None
        For a reduction, another right side: a function of costs and margins, such as its `regret_bound`.
    n_problems : callable, default=None
        For a function, the number of margins as a function of the number of classes. None is one for each pair.
    n_classes : iterable of int, default=(2, 3, 4, 5, 6)
        The numbers of classes to try.
    most_cases : int, default=1_000_000
        An enumeration of more cases than this is left out, and the verdict says so.
    n_random : int, default=20_000
        The random cases for each number of classes, rounded up to whole rounds of 200.
    random_state : int or NumPy random generator, default=None
        The seed of the random cases. None is the seed 0.

    Returns
    -------
    Verdict
        Whether the claim `holds`, its smallest `counterexample`, the `best_constant`, and what was covered.

    Examples
    --------
    >>> from csovo_numba import WeightedAllPairs, theory
    >>> verdict = theory.check_bound(WeightedAllPairs(), 1, n_classes=[2, 3])
    >>> verdict.holds, verdict.best_constant, verdict.counterexample.costs
    (False, 2.0, (1.0, 0.0, 0.0))
    """
    stated = as_claim(claim, bound, n_problems)
    findings = _Findings(settings.number("constant", constant, 0))
    most_cases = settings.whole("most_cases", most_cases, 0)
    n_random = settings.whole("n_random", n_random, 0)
    seed = settings.seed(random_state)

    covered = {}
    n_climbed = 0
    for k in settings.class_counts(n_classes):
        covered[k] = _enumerate(stated, k, most_cases, findings)
        n_climbed = 0
        for tried in climbed(stated.evaluate, k, stated.n_problems(k), n_random, seed):
            findings.add(tried)
            n_climbed += len(tried.costs)
    if not (n_climbed or any(covered.values())):
        raise ValueError("most_cases and n_random leave no case to try.")

    counterexample = min(findings.counterexamples, key=size_of, default=None)
    if counterexample is not None:
        counterexample = shrunk(stated.evaluate, counterexample, findings.constant)
    is_proof = stated.is_layered and counterexample is None and findings.best_constant <= findings.constant
    return Verdict(
        claim=f"{stated.left} <= {findings.constant:.10g} x {stated.right}",
        counterexample=counterexample,
        best_constant=findings.best_constant,
        tightest=findings.tightest,
        enumerated=covered,
        n_random=n_climbed,
        proved_for=tuple(k for k, dearest in covered.items() if dearest and is_proof),
    )


def _enumerate(claim: Claim, n_classes: int, most_cases: int, findings: _Findings) -> int:
    """Returns the largest cost up to which all cases were tried."""
    n_problems = claim.n_problems(n_classes)
    for dearest in range(1, _DEAREST + 1):
        if n_enumerated(n_classes, n_problems, dearest) > most_cases:
            return dearest - 1
        for costs, margins in enumerated(n_classes, n_problems, dearest):
            findings.add(claim.evaluate(costs, margins))
    return _DEAREST
