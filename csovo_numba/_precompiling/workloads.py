"""Small uses of the public API, which between them call every compiled function with every type that it gets.

The workloads of one stage run side by side, the longest first. So that little is compiled twice, each workload of the
first stage keeps to one part of the library; the later stages combine the parts, and find most of them in the cache.
"""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import costs as cost_matrices
from .. import decisions, kernels
from .._deciding.minimum_risk import MinimumRisk
from .._learners.kernel.nystroem import Nystroem
from .._learners.kernel.svm import KernelSVM
from .._learners.linear.online import SGDSVM, Perceptron
from .._learners.linear.smooth import LinearSVM, Logistic
from .._learners.outside.learner import Untouched
from .._learners.pretrained.learner import Pretrained
from .._learners.trees.boosting import GradientBoosting
from .._learners.trees.forest import RandomForest
from .._policy.estimator import PolicyTree
from .._reductions.all_pairs_filter_tree import AllPairsFilterTree
from .._reductions.cost_transform import CostTransform
from .._reductions.cost_tree import CostTree
from .._reductions.csovo import CSOVO
from .._reductions.filter_tree import FilterTree
from .._reductions.label_tree import LabelTree
from .._reductions.one_vs_all import OneVsAll
from .._reductions.one_vs_one import OneVsOne
from .._reductions.secoc import SECOC
from .._reductions.weighted_all_pairs import WeightedAllPairs
from .._reductions.weighted_binary import WeightedBinary
from .._reporting.compare import compare
from .._runtime.arrays import Array
from .._selection.search import CostSensitiveCV
from .._targets.forms import OwnForm
from .samples import DTYPES, Outsider, Sample, numbers, raw, sparse

_PAIRWISE = [CSOVO, WeightedAllPairs, OneVsOne]
_TREES = [FilterTree, AllPairsFilterTree, CostTree, LabelTree]
_METHODS = [*_PAIRWISE, *_TREES, SECOC, CostTransform, OneVsAll, MinimumRisk]


def _use(model: Any, sample: Sample, export: bool = True) -> Any:
    """Fit, and answer in every way."""
    X, y, costs = sample
    model.set_params(n_jobs=1).fit(X, y, costs=costs)
    allowed = np.arange(len(model.decisions_)) > 0
    for rows in (sample.first(20), sample.first(1), sample.first(1)):  # a lone row's steps are recorded, then replayed
        for answer in (model.predict, model.decision_function):
            answer(rows)
            answer(rows, allowed=allowed)
        if hasattr(model, "predict_proba"):
            model.expected_costs(rows)
            if not isinstance(costs, OwnForm):
                model.predict_proba(rows)
    if export:
        kernels.predict(model.export(), model.encode(sample.first(2)), np.empty(2, np.int64))
    return model


def _answer_any_type(model: Any) -> None:
    """New rows need not be of the type that it was fitted on."""
    for dtype in DTYPES:
        for make in (numbers, sparse):
            model.predict(make(n_columns=model.n_features_in_, dtype=dtype).first(20))


def _explain(model: Any, sample: Sample) -> None:
    model.explain(sample.first(1), background=sample.first(10))


def _every_kind_of_table() -> Iterator[Sample]:
    """Each type of X that reaches compiled code, and few and many classes and columns."""
    yield from (numbers(n_classes=2), numbers(n_classes=8, n_columns=20), raw())
    for dtype in DTYPES:
        yield from (numbers(dtype=dtype), sparse(dtype=dtype))
    yield numbers(dtype=np.float32, has_blanks=True)


def _train(learner: Any) -> None:
    for n_classes in (2, 8):
        X, y, _ = numbers(240, n_classes)
        CSOVO(learner, n_jobs=1).fit(X, y)


def _tables() -> None:
    for sample in reversed(list(_every_kind_of_table())):  # the other workloads start with the first
        _explain(CSOVO(Logistic(), n_jobs=1).fit(sample.X, sample.y), sample)


def _learner(learner: Any) -> None:
    for sample in _every_kind_of_table():
        _use(FilterTree(learner), sample)
        for method in (CSOVO, MinimumRisk):
            _explain(_use(method(learner), sample), sample)
    for sample in (numbers(has_blanks=True), sparse(n_columns=4)):
        _answer_any_type(_use(CSOVO(learner), sample))
    _every_method(learner)


def _every_method(learner: Any, export: bool = True) -> None:
    for sample in (numbers(n_classes=2), numbers(n_classes=5)):
        for method in _METHODS:
            _use(method(learner), sample, export)
    for method in (CSOVO, OneVsAll):
        for voting in ("hard", "soft"):
            _use(method(learner, voting=voting), numbers(), export)
    for strategy in ("weight", "costing"):
        _use(WeightedBinary(learner, strategy=strategy, n_estimators=3), numbers(n_classes=2), export)


def _kernel_machines() -> None:
    _learner(KernelSVM())
    _use(CSOVO(KernelSVM(max_rows=300)), numbers(1000))  # as on a large table


def _online_learners() -> None:
    _learner(SGDSVM())
    _use(CSOVO(Perceptron()), numbers())
    _use(CSOVO(SGDSVM(2)), numbers(n_classes=5, n_columns=40))  # in strips
    for n_classes in (3, 12):
        wide = [sparse(n_classes, n_columns, dtype) for n_columns in (1100, 5000) for dtype in DTYPES]
        for sample in (numbers(n_classes=n_classes), raw(n_classes), *wide):
            for method in (CSOVO, FilterTree, OneVsAll, MinimumRisk):
                _use(method(SGDSVM(2)), sample)
            stream = CSOVO(SGDSVM())
            for _ in range(2):
                stream.partial_fit(sample.X, sample.y, costs=sample.costs)
    _answer_any_type(_use(CSOVO(SGDSVM()), sparse(n_columns=5000)))


def _smooth_learners() -> None:
    _learner(Logistic())
    for learner in (LinearSVM(), Nystroem(n_components=20)):
        for sample in _every_kind_of_table():
            _explain(_use(CSOVO(learner), sample), sample)


def _policy_trees() -> None:
    for sample in _every_kind_of_table():
        _use(PolicyTree(depth=1), sample)
    for n_classes in (2, 3, 8):
        _explain(_use(PolicyTree(), numbers(60, n_classes)), numbers())


def _other_libraries() -> None:
    _every_method(Outsider(), export=False)
    _use(CSOVO(Untouched(Outsider())), numbers(), export=False)
    for sample in _every_kind_of_table():
        if not sample.is_sparse or importlib.util.find_spec("scipy"):  # they get sparse rows as SciPy's
            _use(CSOVO(Outsider()), sample, export=False)
    for dtype in DTYPES:
        X, y, costs = numbers(n_classes=2, dtype=dtype)
        _use(MinimumRisk(Pretrained()), Sample(X[:, :1], y, costs))
    X, y, costs = numbers(n_columns=3)
    _use(MinimumRisk(Pretrained()), Sample(X / X.sum(axis=1, keepdims=True), y, costs))


def _limits() -> None:
    for n_rows in (10, 5000):
        expected = np.random.default_rng(0).random((n_rows, 3))
        spend = {1: expected[:, 0]}
        for capacity in ({0: n_rows // 10}, {0: n_rows // 10, 1: n_rows // 10}):
            decisions.assign(expected, capacity)
            decisions.assign(expected, capacity, budget=n_rows / 50, spend=spend)
        decisions.assign(expected, budget=n_rows / 50, spend=spend)
        decisions.gain_curve(expected, spend)


def _kernels() -> None:
    X, _, costs = numbers()
    for step in (cost_matrices.minimum_shift, cost_matrices.split, cost_matrices.mixture_weights):
        step(costs[0])
    signed, margins, scores = np.empty((3, *costs.shape))
    coef, intercept, order = np.empty((3, X.shape[1])), np.empty(3), np.arange(len(X))
    kernels.pair_weights(costs, signed)
    state = kernels.new_state(*coef.shape)
    kernels.train_perceptron(X, signed, order, state)
    kernels.train_sgd_svm(X, signed, order, state)
    kernels.train_sgd_svm(X, signed, order, state, 1e-5)
    kernels.averaged_weights(state, coef, intercept)
    kernels.linear_scores(X, coef, intercept, margins)
    kernels.vote(margins, scores)
    kernels.soft_vote(margins, scores)


def _exports() -> None:
    X, y, _ = numbers()
    exported, matrix = MinimumRisk(Logistic()).fit(X, y).export(), cost_matrices.absolute(3)
    masks = [{"allowed": np.ones(shape, bool)} for shape in (3, (len(X), 3))]
    prices = [{"costs": given} for given in (matrix, np.tile(matrix, (len(X), 1, 1)))]
    for options in ({}, *masks, *prices):
        kernels.predict(exported, X, np.empty(len(X), np.int64), **options)
        kernels.scores(exported, X, np.empty((len(X), 3)), **options)


def _decisions() -> None:
    sample = X, y, costs = numbers(1000)
    matrix = cost_matrices.absolute(3)

    def known(rows: Array) -> dict[int, dict[int, Array]]:
        return {true: {answer: matrix[true, answer] * rows[:, 0] for answer in range(3)} for true in range(3)}

    for model, fitted_on in (
        (MinimumRisk(Logistic(), cost_matrix=matrix, at_most={(0, 2): 0.2}), Sample(X, y, None)),
        (MinimumRisk(Logistic()), Sample(X, None, costs)),
        (MinimumRisk(Logistic()), Sample(X, y, known(X))),
        (MinimumRisk([Logistic(), GradientBoosting(10)]), sample),
    ):
        _use(model, fitted_on)
        for rows in (X, X[:1]):
            model.predict(rows, cost_matrix=matrix)
            model.predict(rows, costs=known(rows))
    model.predict(X, priors="estimate", capacity={0: 100})
    model.explain(X[:1], background=X)
    model.importance(X, y, costs=costs)


def _logs() -> None:
    for n_answers in (2, 8):
        X = numbers(600).X
        is_right = X[:, 0] > np.median(X[:, 0])
        taken = np.random.default_rng(0).integers(n_answers, size=len(X)) * is_right
        for propensity in (None, np.where(is_right, 1 / n_answers, 1)):  # on the left, only one answer is tried
            log = cost_matrices.logged(taken, X[:, 1] * taken, propensity)
            for model in (CSOVO(), MinimumRisk()):
                _use(model, Sample(X, None, log)).score(X, costs=log)


def _defaults() -> None:
    for sample in (numbers(1200, n_classes=2), raw()):
        for model in (CSOVO(), CostSensitiveCV()):
            _explain(_use(model, sample), sample)
    X, y, costs = numbers()
    compare(X, y, [CSOVO(), MinimumRisk()], costs=costs, sample_weight=costs.sum(axis=1), n_folds=2)
    twins = np.column_stack([X, X[:, 0] + y / 10])
    _answer_any_type(_use(CSOVO(GradientBoosting(10, n_differences=2)), Sample(twins, y, costs)))
    for learner in (KernelSVM(max_columns=9), GradientBoosting(10, max_columns=9)):
        _answer_any_type(_use(CSOVO(learner), sparse(n_columns=1100)))
    waves = 1 + np.sin(3 * X[:, :1] + np.arange(3))  # costs that the class does not explain
    _use(CostSensitiveCV(), Sample(X, y, waves))


STAGES: list[dict[str, Callable[[], None]]] = [
    {
        "policy trees": _policy_trees,
        "training boosted trees": partial(_train, GradientBoosting(10)),
        "methods": partial(_every_method, Logistic()),
        "exported models": _exports,
        "training kernel machines": partial(_train, KernelSVM()),
        "training forests": partial(_train, RandomForest(5)),
        "training online learners": partial(_train, SGDSVM()),
        "tables": _tables,
        "the module kernels": _kernels,
        "capacities and budgets": _limits,
    },
    {
        "boosted trees": partial(_learner, GradientBoosting(10)),
        "online learners": _online_learners,
        "other libraries' models": _other_libraries,
        "expected costs and promises": _decisions,
        "kernel machines": _kernel_machines,
    },
    {
        "default learners and the search": _defaults,
        "logs": _logs,
        "linear learners": _smooth_learners,
        "forests": partial(_learner, RandomForest(5)),
    },
]
