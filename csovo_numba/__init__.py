"""Classification where mistakes have different prices.

Say what each mistake costs, and an estimator learns the answers that cost least. All have `fit`, `predict`,
`score` and `save`, read raw tables, and work with scikit-learn.

- To pay the least, use `CostSensitiveCV`. `MinimumRisk` is quicker, and also gives probabilities.
- `CSOVO`, `FilterTree` and the other *reductions* turn the task into weighted two-class problems. A *learner*,
  such as `KernelSVM`, `GradientBoosting` or another library's classifier, solves those.
- `Pretrained` puts a model that you already have, or just its scores, under `MinimumRisk`.
- `PolicyTree` is the best small tree of plain rules. Every estimator can `explain` its answers in your columns.
- `costs.logged` makes costs of a log or a trial, in which each row shows the cost of only one answer.
- `compare` cross-validates methods against today's rule, and `load` reads a saved model.
- The modules `costs`, `decisions`, `extend`, `kernels`, `metrics`, `sampling` and `theory` hold the rest.

Names load on first use, so importing the package loads neither NumPy nor Numba.

Examples
--------
One in three web payments is a fraud. Missing one costs 20 and a false alarm 1, so it pays to stop them all.

>>> from csovo_numba import CSOVO
>>> X = {"channel": ["web", "web", "web", "shop"] * 20}
>>> y = ["ok", "ok", "fraud", "ok"] * 20
>>> costs = {"ok": {"ok": 0, "fraud": 1}, "fraud": {"ok": 20, "fraud": 0}}  # costs[true][predicted]
>>> CSOVO(cost_matrix=costs).fit(X, y).predict({"channel": ["web", "shop"]}).tolist()
['fraud', 'ok']
"""

import importlib

TYPE_CHECKING = False  # type checkers take this name as true; importing `typing` for it is slow
if TYPE_CHECKING:
    from . import costs, decisions, extend, kernels, metrics, sampling, theory
    from ._deciding.minimum_risk import MinimumRisk
    from ._learners.kernel.nystroem import Nystroem
    from ._learners.kernel.svm import KernelSVM
    from ._learners.linear.online import SGDSVM, Perceptron
    from ._learners.linear.smooth import LinearSVM, Logistic
    from ._learners.outside.learner import Untouched
    from ._learners.pretrained.learner import Pretrained
    from ._learners.trees.boosting import GradientBoosting
    from ._learners.trees.forest import RandomForest
    from ._loading import load
    from ._policy.estimator import PolicyTree
    from ._reductions.all_pairs_filter_tree import AllPairsFilterTree
    from ._reductions.cost_transform import CostTransform
    from ._reductions.cost_tree import CostTree
    from ._reductions.csovo import CSOVO
    from ._reductions.filter_tree import FilterTree
    from ._reductions.label_tree import LabelTree
    from ._reductions.one_vs_all import OneVsAll
    from ._reductions.one_vs_one import OneVsOne
    from ._reductions.secoc import SECOC
    from ._reductions.weighted_all_pairs import WeightedAllPairs
    from ._reductions.weighted_binary import WeightedBinary
    from ._reporting.compare import compare
    from ._runtime.errors import ConvergenceWarning, InputWarning, NotFittedError
    from ._selection.search import CostSensitiveCV

__version__ = "2.0.0"

_HOMES = {
    "CSOVO": "_reductions.csovo",
    "WeightedAllPairs": "_reductions.weighted_all_pairs",
    "FilterTree": "_reductions.filter_tree",
    "AllPairsFilterTree": "_reductions.all_pairs_filter_tree",
    "CostTree": "_reductions.cost_tree",
    "SECOC": "_reductions.secoc",
    "CostTransform": "_reductions.cost_transform",
    "OneVsOne": "_reductions.one_vs_one",
    "OneVsAll": "_reductions.one_vs_all",
    "LabelTree": "_reductions.label_tree",
    "WeightedBinary": "_reductions.weighted_binary",
    "MinimumRisk": "_deciding.minimum_risk",
    "CostSensitiveCV": "_selection.search",
    "PolicyTree": "_policy.estimator",
    "compare": "_reporting.compare",
    "Perceptron": "_learners.linear.online",
    "SGDSVM": "_learners.linear.online",
    "KernelSVM": "_learners.kernel.svm",
    "LinearSVM": "_learners.linear.smooth",
    "Logistic": "_learners.linear.smooth",
    "Nystroem": "_learners.kernel.nystroem",
    "GradientBoosting": "_learners.trees.boosting",
    "RandomForest": "_learners.trees.forest",
    "Untouched": "_learners.outside.learner",
    "Pretrained": "_learners.pretrained.learner",
    "load": "_loading",
    "InputWarning": "_runtime.errors",
    "ConvergenceWarning": "_runtime.errors",
    "NotFittedError": "_runtime.errors",
}
_MODULES = ("costs", "decisions", "extend", "kernels", "metrics", "sampling", "theory")

__all__ = [
    "CSOVO",
    "SECOC",
    "SGDSVM",
    "AllPairsFilterTree",
    "ConvergenceWarning",
    "CostSensitiveCV",
    "CostTransform",
    "CostTree",
    "FilterTree",
    "GradientBoosting",
    "InputWarning",
    "KernelSVM",
    "LabelTree",
    "LinearSVM",
    "Logistic",
    "MinimumRisk",
    "NotFittedError",
    "Nystroem",
    "OneVsAll",
    "OneVsOne",
    "Perceptron",
    "PolicyTree",
    "Pretrained",
    "RandomForest",
    "Untouched",
    "WeightedAllPairs",
    "WeightedBinary",
    "compare",
    "costs",
    "decisions",
    "extend",
    "kernels",
    "load",
    "metrics",
    "sampling",
    "theory",
]

if not TYPE_CHECKING:  # hidden from checkers, so that they still report a misspelt name

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return importlib.import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
