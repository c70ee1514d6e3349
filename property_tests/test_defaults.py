"""The default learner and the default candidates, by the rules of `docs/defaults.md`.

No learner is fitted. Stand-ins give the overlap of the classes, the learners' answers, and their say on a sample.
"""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba._core.job import Job
from csovo_numba._core.learner import Learner, Trainer
from csovo_numba._learners.neighbours import Noise
from csovo_numba._probability.calibration import Calibration
from csovo_numba._probability.plan import ChancePlan
from csovo_numba._reductions import default
from csovo_numba._reductions.default import Defaults
from csovo_numba._reductions.log_loss import least_log_loss
from csovo_numba._runtime.workers import Workers
from csovo_numba._selection import candidates, screening
from csovo_numba._targets.folding import Folding

from cases import numbered, pairs

QUICK_BOOSTING = cs.GradientBoosting(100, learning_rate=0.25, n_folds=3)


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
        assert described(kernel) == described(cs.KernelSVM(C=C, tol=0.01))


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
            work = [n_problems * (share * rows) ** 2 for rows in (most, most + 1)]
            assert work[0] <= 2.5e10 and most <= 16_384 and (most == 16_384 or work[1] > 2.5e10)
    assert [defaults_of(graded, int(2.5e10 / most**2)).kernel.max_rows for most in (44, 45)] == [44, None]
    halves = job_of(None, costs=np.repeat([np.arange(5), np.zeros(5)], [300, 900], axis=0))
    assert defaults_of(halves, 10**5).most_rows == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize(
    "n_rows, n_trees, rate",
    [(100, 1000, 0.1), (50_000, 1000, 0.1), (90_000, 592, 0.13), (200_000, 250, 0.2), (10**7, 111, 0.3)],
)
def test_boosting_takes_fewer_and_longer_steps_on_many_rows(n_rows, n_trees, rate):
    assert described(default.boosting_for(n_rows)) == described(cs.GradientBoosting(n_trees, learning_rate=rate))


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
    expected = defaults.kernel if favourite is cs.KernelSVM else favourite()
    assert described(defaults.best(train=None)) == described(expected)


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
    monkeypatch.setattr(Defaults, "_trial", lambda *_: (0, 0))
    path = [cs.Nystroem(cs.Logistic(C / 2, tol=1e-3), n_components=200) for C in (0.033, 0.33, 3.3, 33)]
    for place, winner in enumerate([*path, cs.GradientBoosting()][:n_tried]):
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
    monkeypatch.setattr(default, "_TRIAL_ROWS", 20)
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
    monkeypatch.setattr(default, "_TRIAL_ROWS", 40)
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
def test_favoured_trees_need_no_trial_on_twice_the_rows_that_a_kernel_takes(monkeypatch, overlap, n_rows, r, is_tried):
    overlap(r)
    tried = []
    monkeypatch.setattr(default, "_KERNEL_ROWS", 500)
    monkeypatch.setattr(Defaults, "_trial", lambda *given: tried.append(given) or (1, 0))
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
    saving, doubt = defaults._trial(train, QUICK_BOOSTING)

    (kernel, (fitted, training), held), (trees, (_, same_training), same_held) = met
    assert described([kernel, trees]) == described([defaults.kernel._with(max_rows=72), QUICK_BOOSTING])
    assert fitted is kernel and same_training is training and np.array_equal(held, same_held)
    assert sorted([*training.rows, *held]) == list(rows) and not set(groups[held]) & set(groups[training.rows])
    assert held.tolist() == list(range(72, 96)) if split == "given" else y[held].sum() == 8
    costs = job.regrets.table[y]
    saved, share = costs[held, answers[0, held]] - costs[held, answers[1, held]], weight[held] / weight[held].sum()
    variance = (np.bincount(groups[held], share * (saved - share @ saved)) ** 2).sum()
    one_more = np.average(costs.max(axis=1), weights=weight * costs.max(axis=1)) / 24
    assert (saving, doubt) == pytest.approx((share @ saved, math.sqrt(variance + one_more**2)))

    defaults.most_rows = 60  # a third of that is all that a trial may take
    defaults._trial(train, QUICK_BOOSTING)
    assert len(met[-1][1][1].rows) == 21 and np.array_equal(met[-1][2], held)
    defaults_of(replace(job, seed=1))._trial(train, QUICK_BOOSTING)
    assert np.array_equal(met[-1][2], held) == (split == "given")


@pytest.mark.parametrize("n_rows", [999, 1000])
def test_from_1000_rows_a_clear_saving_overturns_the_favourite(monkeypatch, overlap, n_rows):
    job, tried = two_classes(n_rows, 500), []
    for r, saving, wins in [(0.1, 0.75, False), (0.1, 0.76, True), (0.5, -0.75, True), (0.5, -0.76, False)]:
        overlap(r)
        monkeypatch.setattr(Defaults, "_trial", lambda _, *given, saving=saving: tried.append(given) or (saving, 0.5))
        for n_problems, trees, quick in [
            (1, cs.GradientBoosting, QUICK_BOOSTING),
            (101, cs.RandomForest, cs.RandomForest(50, min_rows=2)),
        ]:
            best = defaults_of(job, n_problems).best("the method")
            assert isinstance(best, trees if (wins if n_rows == 1000 else r == 0.5) else cs.KernelSVM)
            assert not tried if n_rows == 999 else described(list(tried.pop())) == ["the method", described(quick)]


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


def test_the_sample_for_screening_favours_rare_classes_but_keeps_their_shares(monkeypatch):
    """A row is drawn by its weight over the root of its class's, so each class has rows by the root of its share."""
    monkeypatch.setattr(screening, "SAMPLE_ROWS", 40)
    y, weight = np.repeat([0, 1], [360, 40]), np.tile([1.0, 3.0], 200)
    job, counts, masses = job_of(y, weight=weight), np.zeros(400), np.zeros(400)
    for seed in range(100):
        sample = screening._sample(replace(job, seed=seed))
        rows = sample.views.table.values[:, 0].astype(int)
        assert len(rows) == 40 and sample.regrets.weight.mean() == pytest.approx(2)
        counts[rows] += 1 / 100
        masses[rows] += sample.regrets.weight / 8000
    assert np.bincount(y, masses) == pytest.approx([0.9, 0.1], rel=0.1)
    assert masses[weight == 3].sum() == pytest.approx(0.75, rel=0.05)
    assert np.bincount(y, counts) == pytest.approx([30, 10], rel=0.1)
    assert counts[weight == 3].sum() == pytest.approx(30, rel=0.1)
    assert np.array_equal(screening._sample(replace(job, seed=seed)).views.table.values[:, 0], rows)


@pytest.mark.parametrize("weights", [[0.5, 0, 1.5] * 6, [0] * 18])
def test_a_learners_say_is_its_share_of_the_weights_on_the_sample(monkeypatch, weights):
    learners, asked = [cs.Logistic(C) for C in range(1, 19)], []
    calibration = Calibration(np.array(weights, float), None)
    monkeypatch.setattr(screening, "SAMPLE_ROWS", 10)
    monkeypatch.setattr(ChancePlan, "calibration", lambda *given: asked.extend(given) or calibration)
    say = screening.say_on_a_sample(learners, two_classes(30, 10))
    shares = [(learner, weight and weight / 12) for learner, weight in zip(learners, weights)]
    assert list(say.items()) == sorted(shares, key=lambda pair: -pair[1])
    plan, trials, entries = asked
    assert plan.learners == learners and trials.job is plan.job and trials.hasty
    assert [len(trials.folds.splits), len(trials.folds.cases), len(entries)] == [3, 10, 10]


def kernels(weight=1, n_columns=1):
    """The nine. For standardised columns, the usual gamma is one over their number."""
    wide, narrow = (float(f"{factor / n_columns:.3g}") for factor in (0.25, 4))
    shapes = [("perceptron", "scale", [2, 16]), ("laplacian", "scale", [2, 32]), ("rbf", wide, [4, 64])]
    shapes += [("rbf", "scale", [2, 32]), ("rbf", narrow, [4])]
    return [cs.KernelSVM(name, C=C / weight, gamma=gamma, tol=0.01) for name, gamma, both in shapes for C in both]


def linear(weight=1):
    return [cs.Logistic(C / weight, tol=1e-3) for C in (0.03, 1)]


def patient(**more):
    return cs.GradientBoosting(2000, learning_rate=0.05, n_bins=255, n_differences=10, n_folds=5, **more)


def assert_candidates(job, families, reductions=()):
    """All families together, each alone if there are several, the reductions, and the best constant."""
    together = [learner for family in families for learner in family]
    combined = [cs.MinimumRisk(learners) for learners in [together, *(families if len(families) > 1 else [])]]
    expected = [*combined, *map(cs.CSOVO, reductions), cs.MinimumRisk([])]
    assert described(candidates.default_candidates(None, job)) == described(expected)


@pytest.mark.parametrize("k", [2, 3])
def test_a_given_learner_is_tried_along_its_path(k):
    path = [cs.Logistic(C) for C in (2, 10, 50)]
    expected = [cs.MinimumRisk(path), *map(cs.CSOVO, path), cs.CSOVO(path[1], blend=0.5)]
    expected += [cs.CSOVO(step, blend=1) for step in path] + [cs.FilterTree(path[1])] * (k > 2) + [cs.MinimumRisk([])]
    assert described(candidates.default_candidates(path[1], job_of(np.arange(6) % k))) == described(expected)


def test_wide_sparse_rows_get_linear_learners_only():
    job = two_classes(6, 3, X=pytest.importorskip("scipy.sparse").eye(6, 1025, format="csr"))
    assert described(defaults_of(job).best(train=None)) == described(cs.SGDSVM())
    first, *others = candidates.default_candidates(None, job)
    assert described(first) == described(cs.MinimumRisk(cs.SGDSVM()._path()[1:] + linear()))
    assert described(others) == described(candidates.default_candidates(cs.SGDSVM(), job)[1:])


@pytest.mark.parametrize("n_rows, k, boosts", [(99, 2, False), (100, 50, True), (102, 51, False)])
def test_on_few_rows_every_family_is_a_candidate(overlap, n_rows, k, boosts):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    job = job_of(np.arange(n_rows) % k, weight=np.full(n_rows, 4), X=X)
    trees = [patient()] * boosts + [cs.RandomForest()]
    assert_candidates(job, [kernels(4, 3), trees, linear(4)], [cs.KernelSVM(C=0.5, tol=0.01)])


def test_under_a_ruinous_cost_the_rival_reduction_is_boosted(overlap):
    families = [kernels(), [patient(), cs.RandomForest()], linear()]
    assert_candidates(two_classes(100, 20, 164), families, [cs.GradientBoosting()])


@pytest.fixture
def scaled_down(monkeypatch, overlap):
    """The limits on rows, at a twentieth of their size; and a kernel that affords 400."""
    for name in ("_MOST_UNSCREENED", "_QUICK_KERNEL_ROWS"):
        monkeypatch.setattr(candidates, name, getattr(candidates, name) // 20)
    monkeypatch.setattr(default, "_KERNEL_ROWS", 400)


@pytest.mark.parametrize("n_rows, r, most_C", [(100, 0.8, 64), (101, 0.5, 64), (101, 0.8, 4), (300, 0.8, 4)])
def test_close_kernels_are_no_candidates_on_many_overlapping_rows(scaled_down, overlap, n_rows, r, most_C):
    overlap(r)
    kept = [kernel for kernel in kernels(4) if most_C >= 4 * kernel.C]
    job, rival = (
        two_classes(n_rows, 50, weight=np.full(n_rows, 4)),
        cs.KernelSVM(C=0.5 if r == 0.5 else 0.125, tol=0.01),
    )
    assert_candidates(job, [kept, [patient(), cs.RandomForest()], linear(4)], [rival])


@pytest.mark.parametrize("n_rows", [300, 301])
def test_without_labels_the_candidates_go_by_what_the_cheapest_answer_tells(scaled_down, n_rows):
    """It tells little of random costs, and all of costs that are the same in every row."""
    job = job_of(None, costs=np.random.default_rng(0).random((n_rows, 3)))
    assert_candidates(job, [[cs.KernelSVM(C=2, tol=0.01)]] * (n_rows == 300) + [[cs.RandomForest(100)]])
    if n_rows == 300:
        job = job_of(None, costs=np.tile([0, 1], (n_rows, 1)))
        assert_candidates(job, [kernels(), [patient(), cs.RandomForest()], linear()])


@pytest.mark.parametrize(
    "n_rows, k, heard, kept",
    [
        # Places 0 to 8 are the kernels, 9 is the forest, and 10 and 11 are linear. The weightiest come first.
        (301, 2, {3: 0.3, 11: 0.2, 8: 0.1, 0: 0.1, 10: 0.1, 5: 0.1, 9: 0.05}, [3, 8, 0, 9, 11]),
        (400, 2, {3: 0.05, 10: 0.05, 8: 0.049, 9: 0.049}, [3, 10]),
        (400, 2, {11: 0.049}, []),
        (401, 2, {9: 0.5, 1: 0.25, 2: 0.125, 0: 0.125}, [1, 2, 9]),
        (401, 2, {1: 0.49, 9: 0.49}, []),
        (401, 2, {1: 0.49, 11: 0.1, 2: 0.04}, [1, 11]),
        (400, 51, {3: 0.3, 8: 0.1, 0: 0.1}, [3, 8, 0, 9]),  # without boosting, the forest stays
        (401, 51, {3: 0.1, 8: 0.1, 0: 0.1}, [3, 8, 9]),
    ],
)
def test_on_many_rows_only_learners_with_a_say_stay_candidates(monkeypatch, scaled_down, n_rows, k, heard, kept):
    job, everyone = job_of(np.arange(n_rows) % k), [*kernels(), cs.RandomForest(), *linear()]

    def say_on_a_sample(learners, given):
        assert given is job and described(learners) == described(everyone[:9] + [patient()] * (k == 2) + everyone[9:])
        places = [learner for learner in learners if not isinstance(learner, cs.GradientBoosting)]
        say = {places[place]: share for place, share in heard.items()}
        return say | {learner: 0 for learner in learners if learner not in say}

    monkeypatch.setattr(candidates, "say_on_a_sample", say_on_a_sample)
    boosting = [patient()] if n_rows <= 400 else [patient(min_rows=3), patient(l2=10, column_share=0.35)]
    families = [
        [everyone[place]._with(max_rows=400 if n_rows > 400 else None) for place in kept if place < 9],
        boosting * (k == 2) + [everyone[place] for place in kept if place == 9],
        [everyone[place] for place in kept if place > 9],
    ]
    assert_candidates(job, [family for family in families if family])


@pytest.mark.parametrize("n_columns, share", [(30, 0.35), (50, 0.28), (400, 0.1), (10**6, 0.01)])
def test_cautious_boosting_sees_twice_the_root_of_the_columns(n_columns, share):
    assert candidates._close_and_cautious(patient(), n_columns)[1].column_share == share
