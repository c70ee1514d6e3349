"""Strategies, and slow references written without the library. Costs are whole numbers, so sums are exact."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st

n_classes = st.integers(2, 7)
seeds = st.integers(0, 2**32)
MARGINS = st.sampled_from([-1e9, -40.0, -2.0, -0.5, -1e-3, 0.0, 1e-3, 0.5, 2.0, 40.0, 1e9])


def cost_vectors(k=None, low=None):
    """Ties and zeros from the narrow range; negative costs and nine orders of magnitude from the others."""
    ranges = [
        st.integers(0, 2),
        st.integers(-9 if low is None else low, 9),
        st.integers(-(10**9) if low is None else low, 10**9),
    ]
    sizes = n_classes if k is None else st.just(k)
    entries = st.sampled_from([*ranges, st.one_of(ranges)])
    return st.tuples(sizes, entries).flatmap(lambda p: st.lists(p[1], min_size=p[0], max_size=p[0])).map(np.array)


def margins(count):
    return st.lists(MARGINS, min_size=count, max_size=count).map(np.array)


def pairs(k):
    return list(combinations(range(k), 2))


@st.composite
def tournaments(draw):
    costs = draw(cost_vectors())
    return costs, draw(margins(len(pairs(len(costs)))))


@st.composite
def populations(draw):
    """Equally likely cost vectors for one x, and answers that cannot tell them apart."""
    k = draw(n_classes)
    return np.array(draw(st.lists(cost_vectors(k), min_size=1, max_size=5))), draw(margins(len(pairs(k))))


@st.composite
def trees(draw, k):
    groups = draw(st.permutations(range(k)))
    while len(groups) > 1:
        at = draw(st.integers(0, len(groups) - 2))
        groups[at : at + 2] = [groups[at : at + 2]]
    return groups[0]


@st.composite
def tree_cases(draw):
    costs = draw(cost_vectors())
    return costs, draw(trees(len(costs))), draw(margins(len(costs) - 1))


def answers(k, given):
    return {(i, j): i if margin >= 0 else j for (i, j), margin in zip(pairs(k), given)}


def votes(k, given):
    return np.bincount(list(answers(k, given).values()), minlength=k)


def losses(costs, given):
    return [costs[h] - min(costs[i], costs[j]) for (i, j), h in answers(len(costs), given).items()]


def beating(k, *wins):
    """Margins in which each (a, b) listed has a beat b, and otherwise the lower class wins."""
    return np.array([-1.0 if (j, i) in wins else 1.0 for i, j in pairs(k)])


def leaves(tree):
    return [tree] if isinstance(tree, int) else leaves(tree[0]) + leaves(tree[1])


def nodes(tree):
    """The nodes in the order of their margins: by height, then from left to right."""

    def height(t):
        return 0 if isinstance(t, int) else 1 + max(map(height, t))

    def listed(t):
        return [] if isinstance(t, int) else [*listed(t[0]), *listed(t[1]), t]

    return sorted(listed(tree), key=height)


def winner(tree, root, given):
    """The class that the subtree `tree` of `root` predicts."""
    return tree if isinstance(tree, int) else winner(tree[int(given[nodes(root).index(tree)] < 0)], root, given)


def at_most(left, right):
    return np.all(left <= right + 1e-9 * np.abs(right))


def assert_rounded_by_chance(copies, expected):
    """Each count is one of the two whole numbers around `expected`, and their mean is within five standard errors."""
    assert set(np.round(copies, 9).tolist()) == {np.floor(expected), np.ceil(expected)}
    assert abs(copies.mean() - expected) < 2.5 / len(copies) ** 0.5


class Oracle:
    """The best possible binary learner on rows that are numbered by their first feature."""

    def fit(self, X, y, sample_weight):
        self.lean = np.bincount(X[:, 0].astype(int), (2 * y - 1) * sample_weight, 64)
        return self

    def decision_function(self, X):
        return self.lean[X[:, 0].astype(int)]

    def predict(self, X):
        return self.decision_function(X) > 0


def recorder(script):
    """A learner whose n-th fit answers `script[row, n]`, and the list in which it notes (rows, signed weights)."""
    problems = []

    class Recorder(Oracle):
        def fit(self, X, y, sample_weight):
            self.lean = script[:, len(problems)]
            problems.append((X[:, 0].astype(int), (2 * y - 1) * sample_weight))
            return self

    return Recorder(), problems


def assert_posed(posed, columns):
    """The learner saw exactly these columns of signed weights, up to one common scale."""
    assert [rows.tolist() for rows, _ in posed] == [np.flatnonzero(column).tolist() for column in columns]
    if posed:
        ratios = np.concatenate([signed / column[rows] for (rows, signed), column in zip(posed, columns)])
        assert ratios[0] > 0 and np.allclose(ratios / ratios[0], 1, rtol=1e-4)


def numbered(count):
    return np.arange(float(count))[:, None]


def knowing(chances):
    """A learner that gives these probabilities for the numbered rows."""

    class Learner:
        def fit(self, X, y, sample_weight):
            return self

        def predict_proba(self, X):
            return chances[X[:, 0].astype(int)]

        predict = predict_proba

    return Learner()


def exact_wap_values(costs):
    levels = sorted(set(costs.tolist()))
    rises = {high: Fraction(high - low) / int((costs <= low).sum()) for low, high in zip(levels, levels[1:])}
    return [sum((rise for level, rise in rises.items() if level <= cost), Fraction(0)) for cost in costs]


def hadamard_code(k):
    return [[(-1) ** (s & c).bit_count() for c in range(k)] for s in range(1 << (k - 1).bit_length())]
