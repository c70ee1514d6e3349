"""The default learner and the default candidates, by the rules of `docs/defaults.md`.

Hardly a learner is fitted. Stand-ins give the overlap of the classes, the learners' answers, and which of
them help.
"""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._core.job import Job
from csovo_numba._core.learner import Learner, Trainer
from csovo_numba._core.trials import Trials
from csovo_numba._learners.neighbours import Noise
from csovo_numba._probability.evidence import Labelled
from csovo_numba._reductions import default
from csovo_numba._reductions import rules_of_thumb as rules
from csovo_numba._reductions.default import Defaults
from csovo_numba._reductions.log_loss import least_log_loss
from csovo_numba._runtime.workers import Workers
from csovo_numba._selection import candidates, families, racing
from csovo_numba._targets.folding import Folding

from cases import numbered, pairs

BOOSTING = cs.GradientBoosting(n_bins=31, n_differences=10)
QUICK_BOOSTING = BOOSTING._with(n_trees=100, learning_rate=0.25, n_folds=3)


def job_of(y, matrix=None, weight=None, costs=None, X=None, seed=0, folding=None):
    """By default, a row's one feature is its number."""
    X = numbered(len(costs if y is None else y)) if X is None else X
    model = cs.CSOVO(cost_matrix=matrix, random_state=seed)
    job = model._job_on(*model._read(X, y, costs, weight, None), Workers(1))
    job.views.folding = folding or Folding()
    return job


def two_classes(n_rows, n_rare, price=1, **more):
    """The first rows are of the rare class. To miss one costs `price`, and any other mistake 1."""
    return job_of(1 * (np.arange(n_rows) < n_rare), [[0, 1], [price, 0]], **more)


def defaults_of(job, n_problems=1):
    return Defaults(job, job.regrets, n_problems)


def described(value):
    """Learners and estimators as something that compares by their settings."""
    if isinstance(value, list):
        return [described(item) for item in value]
    if hasattr(value, "get_params"):
        return type(value), {name: described(setting) for name, setting in value.get_params(deep=False).items()}
    return value


@pytest.fixture
def overlap(monkeypatch):
    """Sets what the look at the nearest neighbours finds. No dear rows are found to lie apart."""
    monkeypatch.setattr(Trainer, "own_units", lambda trainer, problems: np.zeros(problems.n_problems))

    def set_to(overall, best_column=0.0):
        monkeypatch.setattr(default, "neighbour_noise", lambda *_: Noise(overall, best_column))

    set_to(0.5)
    return set_to


@pytest.mark.parametrize("r, closeness", [(0, 20), (0.08, 20), (0.125, 14), (0.3, 14 / 3), (0.75, 2 / 3), (1.1, 0.5)])
def test_the_kernel_fits_closely_if_classes_are_clean_and_costs_even(overlap, r, closeness):
    overlap(r)
    for price, weight in [(1, 1), (6, 4)]:
        stakes = np.repeat([price, 1], [5, 35])
        C = float(f"{closeness * stakes.mean() ** 2 / (stakes**2).mean():.2g}") / weight
        kernel = defaults_of(two_classes(40, 5, price, weight=np.full(40, weight))).kernel
        assert described(kernel) == described(cs.KernelSVM(C=C, tol=0.05))


@pytest.mark.parametrize("r, heavy_weight", [(0.2, 10), (0.21, 50)])
def test_a_lone_dear_row_among_its_own_kind_calls_for_no_caution(overlap, r, heavy_weight):
    """Among others it keeps its whole weight, and else ten times the load of the third dearest."""
    overlap(r)
    stakes, weight = np.repeat([8, 1], [1, 39]), np.repeat([50 / 8, 1], [1, 39])
    kernel = defaults_of(two_classes(40, 1, 8, weight=weight)).kernel
    counted = np.append(heavy_weight / 8, weight[1:])
    evenness = (counted @ stakes) ** 2 / (counted @ stakes**2) / counted.sum()
    assert kernel.C * weight.mean() == pytest.approx(float(f"{2 * (1 - r) / r * evenness:.2g}"))


def test_the_overlap_counts_rows_by_weight_and_by_the_root_of_their_stake(monkeypatch):
    asked, groups, weight = [], np.arange(8) // 2, np.array([2, 0, 1, 2, 3, 1, 2, 3])
    monkeypatch.setattr(default, "neighbour_noise", lambda *given: asked.append(given) or Noise(0.1, 0.1))
    job = two_classes(8, 1, 100, weight=weight, folding=Folding(groups))
    assert defaults_of(job).kernel.C > 0
    rows, stakes = np.flatnonzero(weight), np.repeat([100, 1], [1, 6])
    for power, (features, *arrays, size, kin, workers) in zip([0.5, 1], asked, strict=True):
        assert features is job.features(cs.KernelSVM()) and workers is job.workers
        assert np.array_equal([*arrays, kin], [rows, rows == 0, groups[rows]])
        assert np.allclose(size / size[1], stakes**power * weight[rows])


def test_the_kernel_takes_as_many_rows_as_it_can_afford(overlap):
    """Under 0/1 costs, a row of K classes is in about 2 / (K - 1) of the pairs."""
    graded, zero_one = (job_of(np.arange(45) % 9, matrix) for matrix in (np.tile(np.arange(9), (9, 1)), None))
    for job, share in [(graded, 1), (zero_one, 2 / 8), (job_of(np.arange(4) % 2, np.zeros((2, 2))), 0)]:
        for n_problems in (1, 94, 5000, 10**7):
            most = defaults_of(job, n_problems).most_rows
            fits = [n_problems * (share * rows) ** 2 <= 1e10 and n_problems * rows <= 6e7 for rows in (most, most + 1)]
            assert fits[0] and most <= 8192 and (most == 8192 or not fits[1])
    assert [defaults_of(graded, int(6e7 / most)).kernel.max_rows for most in (44, 45)] == [44, None]
    halves = job_of(None, costs=np.repeat([np.arange(5), np.zeros(5)], [300, 900], axis=0))
    assert defaults_of(halves, 10**4).most_rows == pytest.approx(2000, rel=0.01)
    assert [defaults_of(graded, n_problems).kernel.tol for n_problems in (100, 101)] == [0.05, 0.3]
    overlap(0)
    chosen = [defaults_of(two_classes(90, 45), int(6e7 / most)).best(train=None) for most in (19, 20)]
    assert list(map(type, chosen)) == [cs.RandomForest, cs.KernelSVM]  # it needs ten rows for a class


@pytest.mark.parametrize(
    "n_rows, n_trees, rate",
    [(100, 1000, 0.1), (50_000, 1000, 0.1), (90_000, 592, 0.13), (200_000, 250, 0.2), (10**7, 111, 0.3)],
)
def test_boosting_takes_fewer_and_longer_steps_on_many_rows(n_rows, n_trees, rate):
    defaults = defaults_of(two_classes(4, 2))
    defaults.labels = range(n_rows)
    assert (defaults.boosting().n_trees, defaults.boosting().learning_rate) == (n_trees, rate)


@pytest.mark.parametrize(
    "n_rows, n_columns, n_bins", [(400, 1, 31), (1600, 1, 100), (4900, 100, 255), (4900, 101, 252), (4900, 900, 70)]
)
def test_boosting_has_fewer_bins_on_few_rows_or_many_columns(n_rows, n_columns, n_bins):
    defaults = defaults_of(two_classes(4, 2, X=np.eye(4, n_columns)))
    defaults.labels = range(n_rows)
    assert defaults.boosting().n_bins == n_bins
    wide = [defaults_of(two_classes(4, 2, X=np.eye(4, width))).boosting() for width in (1000, 1001)]
    assert [boosting.n_differences for boosting in wide] == [10, 0]


@pytest.mark.parametrize(
    "rows, n_problems, noise, favourite",
    [
        ((100, 50), 100, (0.21, 0.3), cs.GradientBoosting),
        ((100, 50), 101, (0.21, 0.3), cs.RandomForest),
        ((99, 50), 1, (0.21, 0.3), cs.KernelSVM),  # too few rows
        ((100, 50), 1, (0.2, 0), cs.KernelSVM),  # clean classes
        ((100, 50), 1, (0.5, 0.75), cs.KernelSVM),  # no one column does as well
        ((100, 50), 1, (0.5, 0.74), cs.GradientBoosting),
        ((100, 8), 1, (0.5, 0), cs.GradientBoosting),
        ((100, 7), 1, (0.5, 0), cs.KernelSVM),  # one row is over 7% of what the best constant pays
        ((100, 50, 0), 1, (0.5, 0), cs.GradientBoosting),  # it pays nothing
        ((100, 20, 164), 100, (0.1, 0), cs.GradientBoosting),  # one row is more than all that it pays
        ((100, 20, 163), 100, (0.1, 0), cs.KernelSVM),
        ((100, 20, 164), 101, (0.1, 0), cs.KernelSVM),
        ((100, 18, 200), 1, (0.1, 0), cs.KernelSVM),  # under 20 dear rows
        ((99, 20, 200), 1, (0.1, 0), cs.KernelSVM),
    ],
)
def test_the_favourite_is_trees_unless_distances_serve_or_rows_are_few(overlap, rows, n_problems, noise, favourite):
    overlap(*noise)
    defaults = defaults_of(two_classes(*rows, weight=np.full(rows[0], 4)), n_problems)
    is_usual = favourite is cs.GradientBoosting and rows != (100, 20, 164)
    expected = defaults.kernel if favourite is cs.KernelSVM else BOOSTING if is_usual else favourite()
    assert described(defaults.best(train=None)) == described(expected)


@pytest.mark.parametrize("unlike", ["levels", "tails"])
@pytest.mark.parametrize("n_others, favourite", [(2, cs.GradientBoosting), (3, cs.KernelSVM)])
def test_a_third_of_unlike_columns_favour_trees_even_for_clean_classes(overlap, unlike, n_others, favourite):
    overlap(0.1)
    rng = np.random.default_rng(0)
    X = {"odd": rng.choice(list("abc"), 200) if unlike == "levels" else rng.lognormal(0, 3, 200)}
    X |= {f"size {number}": rng.normal(size=200) for number in range(n_others)}
    assert isinstance(defaults_of(two_classes(200, 100, X=X)).best(train=None), favourite)


@pytest.mark.parametrize(
    "n_rows, n_dear, k, n_tried",
    [
        (100, 19, 2, 4),
        (128, 20, 2, 5),
        (200, 30, 6, 5),
        (999, 199, 2, 5),
        (100, 20, 2, 0),
        (99, 10, 2, 0),
        (200, 30, 7, 0),
        (1100, 200, 2, 0),
    ],
)
def test_costs_that_rest_on_few_rows_get_the_learner_of_least_log_loss(
    monkeypatch, overlap, n_rows, n_dear, k, n_tried
):
    """That is under a fifth of the rows, and under 200. The stakes are given, so that the limits are met exactly."""
    job, asked = job_of(np.arange(n_rows) % k, weight=np.full(n_rows, 2)), []
    stakes = default.Stakes(each=np.ones(n_rows), dear=1.0, evenness=n_dear / n_rows, dear_weight=3.0)
    monkeypatch.setattr(default.Stakes, "of", lambda regrets: stakes)
    monkeypatch.setattr(rules, "ROWS_A_BIN", 100)
    monkeypatch.setattr(Defaults, "_trial", lambda *_: np.zeros((2, 1)))
    path = [cs.Nystroem(cs.Logistic(C / 2, tol=1e-3), n_components=200) for C in (0.033, 0.33, 3.3, 33)]
    for place, winner in enumerate([*path, BOOSTING][:n_tried]):
        monkeypatch.setattr(default, "least_log_loss", lambda *given, at=place: asked.append(given) or given[0][at])
        assert described(defaults_of(job).best(train=None)) == described(winner)
        learners, sample = asked.pop()
        assert (
            described(learners) == described([*path, QUICK_BOOSTING][:n_tried]) and len(sample.regrets.rows) == n_rows
        )
    monkeypatch.setattr(default, "least_log_loss", lambda *given: "smooth")
    assert (defaults_of(job).best(train=None) == "smooth") == (n_tried > 0)
    overlap(0.2)
    assert isinstance(defaults_of(job).best(train=None), cs.KernelSVM)


def test_the_samples_for_a_trial_keep_the_dear_rows_and_are_unbiased(monkeypatch):
    """Rows 0 to 3 are dear, and rows 4 to 7 heavy. Rows 8 and 9 cost nothing, but are taken if there is room."""
    monkeypatch.setattr(rules, "TRIAL_ROWS", 20)
    y, weight = np.repeat([0, 1, 2, 1], [4, 4, 2, 30]), np.repeat([1, 100, 2], [4, 4, 32])
    job = job_of(y, [[0, 200, 200], [1, 0, 1], [0, 0, 0]], weight)
    blended = replace(job.regrets, table=job.regrets.table / 2)
    totals = np.zeros(40)
    for seed in range(100):
        defaults = Defaults(replace(job, seed=seed), blended, 3)
        sample, part = defaults._sample(), defaults._dearer_rows(np.arange(40), 20)
        rows = sample.views.table.values[:, 0].astype(int)
        assert rows.tolist() == part.rows.tolist() and rows[7] == 7 and rows[8] > 9
        assert sample.regrets.table is blended.table and np.mean(part.weight / weight[rows]) == pytest.approx(1)
        assert np.allclose(part.weight / part.weight[0], sample.regrets.weight)
        totals[rows] += sample.regrets.weight / 100
    assert totals[:8] == pytest.approx(weight[:8]) and totals[10:].sum() == pytest.approx(60, rel=0.08)
    monkeypatch.setattr(rules, "TRIAL_ROWS", 40)
    assert np.array_equal(
        [defaults._sample().regrets.weight, defaults._dearer_rows(np.arange(40), 40).weight], [weight] * 2
    )


@pytest.mark.parametrize("k, r, is_asked", [(6, 0.1, True), (7, 0.1, False), (3, 0.5, False)])
def test_under_a_ruinous_cost_the_kernel_is_used_only_if_the_dear_rows_lie_apart(monkeypatch, overlap, k, r, is_asked):
    overlap(r)
    matrix, asked = 1 - np.eye(k), []
    matrix[0] *= 10**4
    job = job_of(np.arange(210) % k, matrix)
    monkeypatch.setattr(Trainer, "own_units", lambda *given: asked.append(given) or np.array([0, 1.0]))
    defaults = defaults_of(job)
    assert described(defaults.best(train=None)) == described(defaults.kernel if is_asked else cs.GradientBoosting())
    assert len(asked) == is_asked
    for trainer, problems in asked:
        assert described(trainer.learner) == described(defaults.kernel._with(max_rows=4096))
        assert problems.table is job.regrets.table and list(zip(problems.first, problems.second)) == list(pairs(k))


@pytest.mark.parametrize("n_rows, r, is_tried", [(1000, 0.5, True), (1001, 0.5, False), (1001, 0.1, True)])
def test_favoured_trees_need_no_trial_on_very_many_rows(monkeypatch, overlap, n_rows, r, is_tried):
    overlap(r)
    tried = []
    monkeypatch.setattr(rules, "SETTLED_ROWS", 1000)
    monkeypatch.setattr(Defaults, "_trial", lambda *given: tried.append(given) or np.array([[2 * (r < 0.2) - 1], [0]]))
    assert isinstance(defaults_of(two_classes(n_rows, 500)).best(train=None), cs.GradientBoosting)
    assert len(tried) == is_tried


def scripted_trial(monkeypatch, answers):
    """A method whose answers are the first row of `answers` with a kernel, and else the second; and what it meets."""
    met = []

    def trainer(job, learner):
        def answer(decoder, rows):
            met.append((learner, decoder, rows))
            return answers[int(not isinstance(learner, cs.KernelSVM)), rows]

        return SimpleNamespace(workers=job.workers, answers=answer, learner=learner)

    monkeypatch.setattr(Job, "trainer", trainer)
    return lambda trainer, part: (trainer.learner, part), met


@pytest.mark.parametrize("split", ["random", "groups", "given"])
def test_the_trial_measures_the_saving_on_a_held_out_quarter(monkeypatch, overlap, split):
    rng, rows = np.random.default_rng(0), np.arange(96)
    y, weight, answers = 1 * (rows < 32), rng.uniform(1, 3, 96), rng.integers(2, size=(2, 96))
    groups = rows // 2 if split == "groups" else rows
    given = [(rows[rows // 12 != block], rows[rows // 12 == block]) for block in range(8)]
    folding = Folding(groups if split == "groups" else None, given if split == "given" else None)
    train, met = scripted_trial(monkeypatch, answers)
    job = two_classes(96, 32, 3, weight=weight, folding=folding)
    defaults = defaults_of(job)
    learners = [defaults.kernel, QUICK_BOOSTING]
    (saving,), (doubt,) = defaults._trial(train, learners)

    (kernel, (fitted, training), held), (trees, (_, same_training), same_held) = met
    assert [kernel, trees] == learners
    assert fitted is kernel and same_training is training and np.array_equal(held, same_held)
    assert sorted([*training.rows, *held]) == list(rows) and not set(groups[held]) & set(groups[training.rows])
    assert held.tolist() == list(range(72, 96)) if split == "given" else y[held].sum() == 8
    costs = job.regrets.table[y]
    saved, share = costs[held, answers[0, held]] - costs[held, answers[1, held]], weight[held] / weight[held].sum()
    variance = (np.bincount(groups[held], share * (saved - share @ saved)) ** 2).sum()
    one_more = np.average(costs.max(axis=1), weights=weight * costs.max(axis=1)) / 24
    assert (saving, doubt) == pytest.approx((share @ saved, math.sqrt(variance + one_more**2)))

    defaults.most_rows = 60  # a third of that is all that a trial may take
    defaults._trial(train, learners)
    assert len(met[-1][1][1].rows) == 21 and np.array_equal(met[-1][2], held)
    defaults_of(replace(job, seed=1))._trial(train, learners)
    assert np.array_equal(met[-1][2], held) == (split == "given")


@pytest.mark.parametrize("n_rows", [999, 1000])
def test_from_1000_rows_a_clear_saving_overturns_the_favourite(monkeypatch, overlap, n_rows):
    job, tried = two_classes(n_rows, 500), []
    monkeypatch.setattr(rules, "ROWS_A_BIN", 100)
    for r, saving, is_overturned in [(0.1, 0.75, False), (0.1, 0.76, True), (0.5, 0.75, False), (0.5, 0.76, True)]:
        overlap(r)
        result = np.array([[saving], [0.5]])
        monkeypatch.setattr(Defaults, "_trial", lambda _, *given, result=result: tried.append(given) or result)
        for n_problems, trees, quick in [
            (1, cs.GradientBoosting, QUICK_BOOSTING),
            (101, cs.RandomForest, cs.RandomForest(50, min_rows=2)),
        ]:
            defaults = defaults_of(job, n_problems)
            favours_trees, kernel = r == 0.5, defaults.kernel._with(max_rows=2731)
            assert isinstance(
                defaults.best("it"), trees if favours_trees != (is_overturned and n_rows == 1000) else cs.KernelSVM
            )
            expected = ["it", described([quick, kernel] if favours_trees else [kernel, quick])]
            assert not tried if n_rows == 999 else described(list(tried.pop())) == expected


def sparse_job(n_rows, width, n_stored):
    """Each row stores as many values."""
    rows, places = np.divmod(np.arange(n_rows * n_stored), n_stored)
    cells = np.ones(len(rows)), (rows, (rows + places) % width)
    return two_classes(n_rows, n_rows // 2, X=pytest.importorskip("scipy.sparse").csr_array(cells, (n_rows, width)))


@pytest.mark.parametrize("width, most_columns", [(100, None), (320, None), (321, 320), (1024, 320), (1025, 320)])
def test_a_thin_table_of_any_width_favours_a_linear_model_over_trees(monkeypatch, width, most_columns):
    tried = []
    for saving, expected in [(0.25, cs.SGDSVM), (0.26, cs.GradientBoosting)]:
        result = np.array([[saving], [0.5]])
        monkeypatch.setattr(Defaults, "_trial", lambda _, *given, result=result: tried.append(given) or result)
        assert isinstance(defaults_of(sparse_job(100, width, 9)).best(train=None), expected)
        linear, trees = tried.pop()[1]
        assert described(linear) == described(cs.SGDSVM()) and trees.max_columns == most_columns
    assert isinstance(defaults_of(sparse_job(99, width, 9)).best(train=None), cs.SGDSVM) and not tried


@pytest.mark.parametrize("width, n_stored, most_columns", [(99, 9, None), (1024, 200, None), (1025, 200, 1024)])
def test_on_a_fuller_sparse_table_a_linear_model_is_a_third_contender(
    monkeypatch, overlap, width, n_stored, most_columns
):
    tried = []
    monkeypatch.setattr(Defaults, "_trial", lambda _, *given: tried.append(given) or np.array([[1, 2], [0.5, 0.5]]))
    assert isinstance(defaults_of(sparse_job(1000, width, n_stored)).best(train=None), cs.SGDSVM)
    assert [learner.max_columns for learner in tried[0][1][:2]] == [most_columns] * 2


class Saying(Learner):
    """Its margins on the rows that it has not been trained on are given."""

    _abilities = cs.Logistic()._abilities

    def __init__(self, margins, fits):
        self.margins, self.fits = margins, fits

    def _bind(self, features, workers, seed):
        return SayingTrainer(self, features, workers, seed)


class SayingTrainer(Trainer):
    def _fit(self, problems):
        self.learner.fits.append(problems)
        return problems.rows

    fit = _fit

    def scores(self, trained_on, rows):
        assert not set(trained_on) & set(rows)
        return self.learner.margins[rows]


def textbook_log_loss(costs, weight, margins):
    """The product of the pairs' losses. Each side has one more dear row, which is spread over all rows."""
    product = 1
    for (i, j), margin in zip(pairs(costs.shape[1]), margins.T):
        loss = 0
        for gain, log_odds in [(costs[:, j] - costs[:, i], margin), (costs[:, i] - costs[:, j], -margin)]:
            loads, losses = weight * gain.clip(0), np.log(1 + np.exp(-log_odds))
            least_dear = min(load for load in loads if loads[loads <= load].sum() >= loads.sum() / 5)
            loss += loads @ losses + least_dear * np.average(losses, weights=weight)
        product *= loss or 1  # where two answers always tie, no learner is better
    return product


@pytest.mark.parametrize("seed", range(6))
def test_learners_are_ranked_by_their_held_out_log_loss(seed):
    rng, k, fits = np.random.default_rng(seed), 2 + seed % 3, []
    costs, weight = rng.choice([0, 1, 2, 3, 30], (12, k)), rng.uniform(0.2, 5, 12) / 100**seed
    if k == 4:
        costs[:, 3] = costs[:, 2]
    job = job_of(None, costs=costs, weight=weight)
    learners = [Saying(rng.normal(size=(12, k * (k - 1) // 2)), fits) for _ in range(12)]
    ranked = sorted(learners, key=lambda learner: textbook_log_loss(costs, weight, learner.margins))
    for best in ranked[:-1]:
        assert least_log_loss(learners, job) is best
        learners.remove(best)
    assert [len(problems.rows) for problems in fits[:4]] == [9] * 4
    for problems in fits[:4]:
        rows, signed = problems.problem(0)
        assert np.allclose(signed * 2 * job.regrets.unit, (weight * (costs[:, 1] - costs[:, 0]))[rows], atol=0)


def test_the_sample_for_an_early_look_favours_rare_classes_but_keeps_their_shares():
    """A row is drawn by its weight over the root of its class's, so each class has rows by the root of its share."""
    y, weight = np.repeat([0, 1], [360, 40]), np.tile([1.0, 3.0], 200)
    data, counts, masses = Labelled.of(job_of(y, weight=weight)), np.zeros(400), np.zeros(400)
    for seed in range(100):
        rows, counted = racing._sample(data, np.arange(400), 40, seed)
        assert len(rows) == 40 and counted.mean() == pytest.approx(2)
        counts[rows] += 1 / 100
        masses[rows] += counted / 8000
    assert np.bincount(y, masses) == pytest.approx([0.9, 0.1], rel=0.1)
    assert masses[weight == 3].sum() == pytest.approx(0.75, rel=0.05)
    assert np.bincount(y, counts) == pytest.approx([30, 10], rel=0.1)
    assert counts[weight == 3].sum() == pytest.approx(30, rel=0.1)


def test_an_early_look_tells_a_learner_that_adds_from_one_that_repeats():
    """The true log-odds are linear, or have a square too, which no linear model can follow."""
    found = np.zeros((2, 2))
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 2))
        for bend in (0, 1):
            y = X[:, 0] + bend * (X[:, 1] ** 2 - 1) > rng.logistic(size=1000)
            trials, members = Trials(job_of(y, X=X, seed=seed), 5), [cs.Logistic()]
            found[bend] += [racing.helps(cs.KernelSVM(C=0.5), members, share, trials) for share in (0.002, 0.5)]
    assert found[0, 0] <= 2 and found[1, 0] == 10 and not found[:, 1].any()


def kernels(weight=1, n_columns=1):
    """The five close ones, and the four smooth ones. For standardised columns, gamma is one over their number."""
    wide, narrow = (float(f"{factor / n_columns:.3g}") for factor in (0.25, 4))
    close = [
        ("laplacian", "scale", 32),
        ("rbf", narrow, 4),
        ("perceptron", "scale", 16),
        ("rbf", wide, 64),
        ("rbf", "scale", 32),
    ]
    smooth = [("perceptron", "scale", 2), ("rbf", wide, 4), ("laplacian", "scale", 2), ("rbf", "scale", 2)]
    return [cs.KernelSVM(name, C=C / weight, gamma=gamma, tol=0.05) for name, gamma, C in close + smooth]


def linear(weight=1):
    return [cs.Logistic(C / weight, tol=3e-3) for C in (0.03, 1)]


def patient(**more):
    return BOOSTING._with(n_trees=2000, n_bins=255, learning_rate=0.05, n_folds=5, **more)


def assert_candidates(job, families, reductions=()):
    """All families together, each alone if there are several, the reductions, and the best constant."""
    together = [learner for family in families for learner in family]
    combined = [cs.MinimumRisk(learners) for learners in [together, *(families if len(families) > 1 else [])]]
    expected = [*combined, *map(cs.CSOVO, reductions), cs.MinimumRisk([])]
    assert described(candidates.default_candidates(None, Trials(job, 5))) == described(expected)


@pytest.mark.parametrize("k", [2, 3])
def test_a_given_learner_is_tried_along_its_path(k):
    path = [cs.Logistic(C) for C in (2, 10, 50)]
    expected = [cs.MinimumRisk(path), *map(cs.CSOVO, path), cs.CSOVO(path[1], blend=0.5)]
    expected += [cs.CSOVO(step, blend=1) for step in path] + [cs.FilterTree(path[1])] * (k > 2) + [cs.MinimumRisk([])]
    trials = Trials(job_of(np.arange(6) % k), 5)
    assert described(candidates.default_candidates(path[1], trials)) == described(expected)


@pytest.mark.parametrize("n_rows, k, boosts", [(99, 2, False), (100, 50, True), (102, 51, False)])
def test_on_few_rows_every_family_is_a_candidate(overlap, n_rows, k, boosts):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    job = job_of(np.arange(n_rows) % k, weight=np.full(n_rows, 4), X=X)
    trees, tol = [patient()] * boosts + [cs.RandomForest()], 0.05 if k == 2 else 0.3
    all_kernels = [kernel._with(tol=tol) for kernel in kernels(4, 3)]
    assert_candidates(job, [all_kernels, trees, linear(4)], [cs.KernelSVM(C=0.5, tol=tol)])


def test_under_a_ruinous_cost_the_rival_reduction_is_boosted(overlap):
    assert_candidates(
        two_classes(100, 20, 164), [kernels(), [patient(), cs.RandomForest()], linear()], [cs.GradientBoosting()]
    )


@pytest.fixture
def early_looks(monkeypatch, overlap):
    """Sets their verdicts, in turn, and returns what they are asked. The limits on rows are cut to a tenth."""
    for name in ("LINEAR_ROWS", "FOREST_ROWS", "KERNELS_ROWS", "SECOND_BOOSTING_ROWS", "KERNEL_ROWS"):
        monkeypatch.setattr(rules, name, getattr(rules, name) // 10)

    def set_to(*verdicts):
        asked, left = [], iter(verdicts)
        monkeypatch.setattr(families, "helps", lambda quick, _, share, __: asked.append([quick, share]) or next(left))
        return asked

    return set_to


@pytest.mark.parametrize(
    "r, verdicts, places",
    [
        (0.6, [0, 0], []),
        (0.6, [0, 1, 1, 0], [1, 2]),
        (0.6, [1] * 5, [0, 1, 2, 3, 4]),
        (0.61, [0], []),
        (0.61, [1, 1, 0], [5, 6]),
    ],
)
def test_kernels_join_one_after_another_until_they_stop_helping(early_looks, overlap, r, verdicts, places):
    overlap(r)
    asked, joining = early_looks(*verdicts), [kernels()[place] for place in places]
    assert_candidates(two_classes(151, 50), [joining] * bool(places) + [[patient(), cs.RandomForest()], linear()])
    tried = kernels()[5 if r > 0.6 else 0 :][: len(verdicts)]
    assert described(asked) == described([[kernel._with(max_rows=819), 0.01] for kernel in tried])


def test_on_more_rows_the_other_families_must_help_too(early_looks):
    asked = early_looks(0, 0, 0)
    assert_candidates(two_classes(201, 50), [[patient()], linear()])
    assert described(asked[0]) == described([cs.RandomForest(30), 0.002])
    early_looks(1, 1, 1)  # a third kernel that draws a sample is not even tried
    sampled = [kernel._with(max_rows=819) for kernel in kernels()[:2]]
    assert_candidates(two_classes(1000, 500), [sampled, [patient(), cs.RandomForest()], linear()])
    asked = early_looks(0, 0, 0, 0)
    assert_candidates(two_classes(1001, 500), [[patient(), patient(l2=10, column_share=0.35)]])
    assert described(asked[1]) == described([linear()[1], 0.002])


def test_a_row_of_many_columns_counts_for_more(early_looks):
    for n_columns, n_looks in [(150, 0), (151, 2)]:
        asked = early_looks(0, 0)
        families.Families(Trials(two_classes(100, 50, X=np.random.default_rng(0).random((100, n_columns))), 5))
        assert len(asked) == n_looks


def test_on_a_thin_table_the_search_starts_from_linear_models(early_looks):
    asked = early_looks(0, 0, 0)
    assert_candidates(sparse_job(201, 2000, 9), [linear() + cs.SGDSVM()._path()[1:]], [cs.SGDSVM()])
    assert [type(quick) for quick, _ in asked] == [cs.RandomForest, cs.GradientBoosting, cs.KernelSVM]
    assert {quick.max_columns for quick, _ in asked} == {320}


@pytest.mark.parametrize("n_rows", [819, 820])
def test_without_labels_the_candidates_go_by_what_the_cheapest_answer_tells(early_looks, n_rows):
    """It tells little of random costs, and all of costs that are the same in every row."""
    job = job_of(None, costs=np.random.default_rng(0).random((n_rows, 3)))
    assert_candidates(job, [[cs.KernelSVM(C=2, tol=0.05)]] * (n_rows == 819) + [[cs.RandomForest(100)]])
    job = job_of(None, costs=np.tile([0, 1], (100, 1)))
    assert_candidates(job, [kernels(), [patient(), cs.RandomForest()], linear()])


@pytest.mark.parametrize("n_columns, share", [(30, 0.35), (50, 0.28), (400, 0.1)])
def test_cautious_boosting_sees_twice_the_root_of_the_columns(overlap, n_columns, share):
    chosen = families.Families(Trials(two_classes(6, 3, X=np.random.default_rng(0).random((6, n_columns))), 5))
    assert chosen._cautious(patient()).column_share == share
