"""What the choice of a default rests on: regrets and their unit, stakes, and samples. Each is worked out row by row."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from csovo_numba._core.priority import priority_sample
from csovo_numba._core.regrets import Regrets, without_lone_giants
from csovo_numba._reductions.stakes import Stakes
from csovo_numba._targets.forms import MeasuredTargets

INF = math.inf


def targets(table, index=None, weight=None, places=None):
    table = np.array(table, float)
    index = np.arange(len(table)) if index is None else np.array(index)
    weight = np.ones(len(index)) if weight is None else np.array(weight, float)
    return MeasuredTargets(classes=np.arange(table.shape[1]), table=table, index=index, weight=weight, places=places)


def drawn_targets(values, count):
    """Small tables whose rows are used once each, or any number of times with weights that may be 0."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        n, k = rng.integers(1, 6), rng.integers(2, 5)
        table = rng.choice(rng.choice(values, 4), (n, k))
        table[np.arange(n), rng.integers(k, size=n)] = 0
        weight = np.append(rng.choice([0, 0.25, 1, 2], 5), 0.5) * [1, 2.0**-600][seed % 2]
        yield targets(table) if seed % 3 == 0 else targets(table, rng.integers(n, size=6), weight)


def textbook_regrets(given, unit):
    """The table and the whole unit, in exact fractions."""
    table = [[Fraction(cost) - Fraction(min(row)) if cost < INF else INF for cost in row] for row in given.table]
    rows = [(table[at], Fraction(weight)) for at, weight in zip(given.index, given.weight) if weight]
    met = [(regret, weight) for row, weight in rows for regret in row if 0 < regret < INF]
    half = sum(weight for _, weight in met) / 2
    median = min((one for one, _ in met if sum(w for other, w in met if other <= one) >= half), default=unit or 1)
    giant = 10**5 * median
    gaps = [(b - a, weight) for row, weight in rows for a, b in itertools.product(row, row) if a < b <= giant]
    unit = unit or (sum(gap * weight for gap, weight in gaps) / sum(weight for _, weight in gaps) if gaps else 1)
    ordinary = max([median, *(regret for regret in itertools.chain(*table) if regret <= giant)])
    columns = list(zip(*table))
    is_hopeless = [len(table) > 1 and min(column) > giant >= min(map(max, columns)) for column in columns]
    giants = sorted({regret for row in table for regret, out in zip(row, is_hopeless) if regret > giant and not out})
    for widest in (1e9, 1e6, 10**4.5, 1e3):  # the first that fits, or else the last
        closed, top = {}, ordinary
        for lower, regret in itertools.pairwise([ordinary, *giants]):
            top = closed[regret] = top * Fraction(min(regret / lower, widest))
        if top <= 10**15 * unit:
            break
    kept = [[10 * ordinary if out else closed.get(one, one) for one, out in zip(row, is_hopeless)] for row in table]
    return (np.array(kept) / max(unit, Fraction(top) / 10**15)).astype(float), float(unit)


@pytest.mark.parametrize("unit", [None, 3])
def test_regrets_are_in_units_of_the_mean_gap_and_keep_giants_in_range(unit):
    values = [0, 0, 0.25, 1, 1, 2, 3, 7, 100_000, 100_001, 200_000, 250_000, 2.0**50, 2.0**90, 2.0**130, INF]
    ladders = [targets([[0, 1]] * 9 + [[2.0 ** (40 * step), 0] for step in range(1, n)]) for n in range(3, 9) if n != 6]
    for given in [*drawn_targets(values, 300), *ladders, targets([[-3, 4], [9, 8]])]:
        regrets, (table, whole_unit) = Regrets.of(given, unit and unit / 2), textbook_regrets(given, unit)
        assert np.allclose(regrets.table, table, rtol=1e-9, atol=0) and math.isclose(2 * regrets.unit, whole_unit)
        entries = [(row, at, weight) for row, (at, weight) in enumerate(zip(given.index, given.weight)) if weight]
        assert list(zip(regrets.rows, regrets.index, regrets.weight)) == entries


def test_regrets_that_are_no_giants_are_only_divided():
    """So sums that tie stay tied. The median is 5, and a giant is over 100,000 times that."""
    table = np.array([[0, 3], [5, 0], [0, 5], [0, 7], [500_000, 0]])
    assert np.array_equal(Regrets.of(targets(table), unit=0.5).table, table)


@pytest.mark.parametrize("places", [None, np.array([0, 1, 1])])
def test_regrets_give_totals_blends_and_problems(places):
    """The second row's label is not its cheapest answer, and the third row is unused."""
    table = np.array([[0, 0, 0.5], [0, 3, 2], [4, 0, 1]])
    regrets = Regrets.of(targets(table, [1, 0, 0, 1], [2, 0, 3, 5], places), unit=0.5)
    assert regrets.totals().tolist() == [0, 21, 15.5] and regrets.n_classes == 3
    assert Regrets.of(targets(table, [2, 1])).cheapest().tolist() == [1, 0]
    zero_one = [[0, 0, 1], [0, 1, 1], [1, 0, 1]] if places is None else [[0, 1, 1], [1, 0, 1], [1, 0, 1]]
    assert regrets.zero_one().tolist() == zero_one and regrets.zero_one().dtype == float
    for blend in (0, 0.25, 1):
        mixed = blend * np.array(zero_one) + (1 - blend) * table
        assert regrets.blended(blend).table.tolist() == [(row - min(row)).tolist() for row in mixed]
    for blend in (-0.1, 1.1):
        with pytest.raises(ValueError, match=r"^blend "):
            regrets.blended(blend)
    part = regrets.take(np.array([2, 1])).round(-table, [0], [2])
    rows, signed = part.problem(0)
    assert rows.tolist() == [3, 2] and signed.tolist() == [-10, -1.5]


@pytest.mark.parametrize(
    "loads, lowered",
    [
        ([1, 2, 3, 20], [1, 2, 3, 20]),
        ([1, 50, 2, 3], [1, 20, 2, 3]),
        ([900, 0.01, 0.02, 50, 0], [0.2, 0.01, 0.02, 0.2, 0]),
        ([1, 900, 800, 700], [1, 900, 800, 700]),  # three are not alone
        ([1, 1, 900], [1, 1, 900]),  # too few others to judge by
        ([0, 0, 0, 900], [0, 0, 0, 900]),
    ],
)
def test_only_one_or_two_giant_rows_are_lowered(loads, lowered):
    weight = 2.0 ** np.arange(len(loads))
    size = np.array(loads) / weight
    result = without_lone_giants(weight, size)
    assert result * size == pytest.approx(lowered) and (result is weight) == (loads == lowered)


def test_giant_rows_are_found_among_many():
    for seed in range(20):
        size = np.random.default_rng(seed).permutation(np.append(np.arange(1.0, 2001), [1e6, 1e7]))
        assert np.allclose(without_lone_giants(np.ones(2002), size) * size, np.minimum(size, 20_000))


def textbook_stakes(regrets):
    rows, weight = regrets.table[regrets.index], regrets.weight / regrets.weight.sum()
    answers = range(rows.shape[1])
    useful = [k for k in answers if not any(rows[:, k].min() > rows[:, other].max() for other in answers)]

    def moments(stakes):
        return [sum(w * stake**power for w, stake in zip(weight, stakes) if stake) for power in range(3)]

    each, gaps = rows[:, useful].mean(axis=1), rows[:, useful].max(axis=1)
    count, total, squares = moments(each)
    if len(useful) < len(answers) or (gaps.max() > 1000 and gaps @ weight > 10 * weight.sum()):
        rows = np.where(rows > 1000, 0, rows)
    (all_count, all_total, _), (_, own_total, own_squares) = moments(rows.mean(1)), moments(rows[:, useful].mean(1))
    dear_weight = own_squares / own_total / (all_total / all_count) if own_total else 1
    return each, (squares / total if total else 0, total**2 / squares / count if total else 1, dear_weight)


def test_stakes_give_kishs_effective_share_of_the_rows():
    rare_giant = [
        targets([[0, 1], [giant, 0], [0, 5000]], [0, 1], [weight, 1]) for giant in (900, 2000) for weight in (20, 400)
    ]
    for given in [*drawn_targets([0, 0.25, 0.5, 1, 2, 30, 1000, 1001, 10**6], 300), *rare_giant]:
        rows = np.flatnonzero(given.weight)
        regrets = Regrets(given.table, given.index[rows], rows, given.weight[rows], None)
        stakes, (each, sizes) = Stakes.of(regrets), textbook_stakes(regrets)
        assert np.allclose(stakes.each, each) and stakes[1:] == pytest.approx(sizes)


def test_a_priority_sample_is_unbiased_and_keeps_the_large_items():
    size = np.array([0, 0.1, 0.2, 0.1, 0, 0.4, 0.3, 0.6, 1e6])
    mean = np.zeros(len(size))
    for seed in range(2000):
        items, factors = priority_sample(size, 4, seed)
        assert len(items) == 4 and (np.diff(items) > 0).all() and (items[-1], factors[-1]) == (8, 1)
        mean[items] += factors / 2000
    assert mean == pytest.approx(1.0 * (size > 0), abs=0.15)
    for again in (priority_sample(size, 4, seed), priority_sample(size * 2.0**1003, 4, seed)):
        assert np.array_equal(again, (items, factors))
    for most in (7, 8):
        assert np.array_equal(priority_sample(size, most, 0), (np.flatnonzero(size), np.ones(7)))
