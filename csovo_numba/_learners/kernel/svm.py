"""`KernelSVM`: the exact kernel learner."""

import threading
from typing import Literal, NamedTuple

import numpy as np

from ..._core.learner import Abilities, Learner, LearnerWithC, Trainer
from ..._core.round import Round, constant_answer
from ..._features.batch import Batch
from ..._features.subset import on_commonest_columns
from ..._features.views import Features
from ..._help.learners import describe_learner
from ..._help.types import Kernel
from ..._runtime import settings
from ..._runtime.arrays import Array
from ..._runtime.memory import affordable, require_memory
from ..._runtime.simd.panels import pack
from ..._runtime.workers import SLICE_WORK, Workers
from . import smo
from .function import KERNEL_VIEW, KernelFunction
from .gram import GramRows
from .sampled import SampledTrainer
from .scorer import KernelScorer

_GRAM_SHARE = 0.5  # of the free memory, at most; the rest is for the solvers, the model and the compiler
_FEWEST_CACHED = 2 * smo.SET_SIZE  # rows of the Gram matrix


class _Solution(NamedTuple):
    rows: Array  # of the support vectors
    beta: Array
    bias: float


class _Solved(NamedTuple):
    """A problem as it was last solved, from which the same problem at another C can start."""

    signed: Array
    C: float
    dual: smo.Dual


@describe_learner
class KernelSVM(LearnerWithC):
    """A kernel support vector machine, as an estimator's `learner`.

    It solves the dual problem with the box `C * weight` for each row, and a true bias.

    Parameters
    ----------
    kernel
    C : float, default=5.0
        The price of a unit of hinge loss, as in LIBSVM. A larger one fits the training rows more closely.
    gamma, degree, coef0
    tol : float, default=1e-3
        The largest violation of optimality that is left, as in LIBSVM.
    max_iter : int, default=10_000_000
        A cap on the solver's (SMO) steps for one problem. A fit that reaches it warns.
    memory_mb : float, default=1024
        The budget for kernel values, in MiB. All problems share one float32 Gram matrix if it fits, which by default it
        does up to 16,384 rows. Else, or if that would take over half of the free memory, each thread caches recent rows
        within its share.
    max_rows : int, default=None
        From more rows than this, it trains on a weighted sample that favours those near the boundary. None uses all.
    max_columns

    Examples
    --------
    No straight line parts these classes.

    >>> from csovo_numba import CSOVO, KernelSVM
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "other", "other", "same"]
    >>> CSOVO(KernelSVM("rbf")).fit(X, y).predict(X).tolist()
    ['same', 'other', 'other', 'same']
    """

    def __init__(
        self,
        kernel: Kernel = "perceptron",
        *,
        C: float = 5.0,
        gamma: float | Literal["scale"] = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int = 10_000_000,
        memory_mb: float = 1024,
        max_rows: int | None = None,
        max_columns: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.memory_mb = memory_mb
        self.max_rows = max_rows
        self.max_columns = max_columns

    @property
    def _abilities(self) -> Abilities:
        return Abilities(on_commonest_columns(KERNEL_VIEW, self.max_columns))

    @property
    def _name(self) -> str:
        return f"{type(self).__name__} with the {self.kernel} kernel"

    def _bind(self, features: Features, workers: Workers, seed: int) -> Trainer:
        if self.max_rows is not None and features.n_rows > (most := settings.whole("max_rows", self.max_rows)):
            return SampledTrainer(self, features, workers, seed, KernelTrainer, most)
        return KernelTrainer(self, features, workers, seed)


class KernelTrainer(Trainer):
    def __init__(self, learner: KernelSVM, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        self.C = settings.positive("C", learner.C)
        self.tol = settings.positive("tol", learner.tol)
        self.max_iter = settings.whole("max_iter", learner.max_iter)
        self.budget = int(settings.positive("memory_mb", learner.memory_mb) * 2**20)  # bytes
        self.function = KernelFunction.of(learner, features)
        self.shared: GramRows | None = None
        self.warm: dict[tuple[int, int], _Solved] | None = None

    def prepare(self) -> None:
        """Compute the whole Gram matrix, if it fits, for many rounds to share."""
        n_bytes = 4 * self.features.n_rows**2
        if self.shared is not None or n_bytes > self.budget:
            return
        X = self._X()
        if affordable(n_bytes, _GRAM_SHARE) == n_bytes:
            shared = GramRows(self.function, X, pack(X), len(X))
            shared.fetch(np.arange(len(X)), self.workers, "parts of the kernel matrix")
            self.shared = shared

    def with_learner(self, learner: Learner) -> Trainer:
        """Shares the Gram matrix, and starts each problem from its last solution along this chain of trainers."""
        other = super().with_learner(learner)
        if isinstance(other, KernelTrainer) and other.function == self.function:
            other.shared = self.shared
            other.warm = {} if self.warm is None else self.warm
        return other

    def batch(self, rows: Array) -> Batch:
        if self.shared is None:
            return super().batch(rows)
        return Batch(self._X()[rows], self.features.encoding, gram=self.shared.values, rows=rows)

    def _X(self) -> Array:
        return self.features.whole(self.workers)

    def _fit(self, problems: Round) -> KernelScorer:
        n_problems = problems.n_problems
        n_rows = self.features.n_rows
        X = self._X()
        model_bytes = 4 * n_problems * min(n_rows, len(problems.rows))
        solution_bytes = 16 * problems.problems_per_entry * len(problems.rows)
        least_cache_bytes = 0 if self.shared else 4 * _FEWEST_CACHED * n_rows
        require_memory(
            model_bytes + solution_bytes + least_cache_bytes,
            f"A kernel model of {n_problems:,} problems and {n_rows:,} rows",
            "Set max_rows, or use a linear learner such as SGDSVM, or FilterTree, which needs only K - 1 problems.",
        )
        work = 4000 * n_problems * len(problems.rows)
        if n_problems > 1 or n_rows <= 4 * smo.SET_SIZE:  # a lone problem may need few of the rows
            self.prepare()
        panels = None if self.shared else pack(X)
        capacity = 0 if self.shared else self._cached_rows(min(n_problems, self.workers.threads_for(work)))
        own = threading.local()

        def solve(p: int) -> _Solution:
            if not hasattr(own, "space"):
                own.space = smo.new_workspace(len(problems.rows), n_rows)
                own.gram = self.shared if panels is None else GramRows(self.function, X, panels, capacity)
            return self._solve(problems, p, own.gram, own.space)

        return self._pool(self.workers.map(solve, range(n_problems), work, "binary problems"))

    def _cached_rows(self, n_caches: int) -> int:
        """For each of that many threads. Other threads may be at work on other folds, with caches of their own."""
        row_bytes = 4 * self.features.n_rows
        wanted = min(self.budget // n_caches, row_bytes * self.features.n_rows)
        return max(_FEWEST_CACHED, affordable(wanted, _GRAM_SHARE / self.workers.n_threads) // row_bytes)

    def _solve(self, problems: Round, p: int, gram: GramRows, space: smo.Workspace) -> _Solution:
        rows, signed = problems.problem(p)
        if (answer := constant_answer(signed)) is not None:
            return _Solution(rows[:0], signed[:0], answer)
        dual = smo.new_dual(rows, self.C * signed)
        if self.warm is not None:
            self._start_warm((problems.n_problems, p), signed, dual)
        max_steps = min(self.max_iter, 2**62)
        while True:
            status = smo.advance(gram.values, gram.slot, dual, space, self.tol, max_steps, SLICE_WORK)
            if status == smo.SOLVED:
                break
            self.workers.check()
            if status == smo.STOPPED:
                self.capped.append(f"KernelSVM stopped short of tol; lower C, or raise tol or max_iter={self.max_iter}")
                break
            if status == smo.NEEDS_ROWS:
                gram.fetch(rows[dual.chosen[: dual.counts[smo.N_CHOSEN]]], self.workers)
        support = np.flatnonzero(dual.beta)
        return _Solution(rows[support], dual.beta[support], smo.bias(dual))

    def _start_warm(self, key: tuple[int, int], signed: Array, dual: smo.Dual) -> None:
        """Start from the best multiple of this problem's solution at another C that fits the new box."""
        assert self.warm is not None
        last = self.warm.get(key)
        self.warm[key] = _Solved(signed, self.C, dual)
        if last is None or not (np.array_equal(last.signed, signed) and np.array_equal(last.dual.rows, dual.rows)):
            return
        old = last.dual
        label = np.sign(signed)
        ratio = self.C / last.C
        fitted = label - old.gradient
        curvature = float((old.beta * fitted).sum())
        factor = min(ratio, float(abs(old.beta).sum()) / curvature) if curvature > 0 else ratio
        dual.beta[:] = np.clip(factor * old.beta, dual.low, dual.high)
        if factor == ratio:  # bounded variables stay exactly on their bounds
            bounded = old.beta == old.low + old.high
            dual.beta[bounded] = (dual.low + dual.high)[bounded]
        dual.gradient[:] = label - factor * fitted

    def _pool(self, solutions: list[_Solution]) -> KernelScorer:
        used = np.zeros(self.features.n_rows, bool)
        for solution in solutions:
            used[solution.rows] = True
        pooled = np.flatnonzero(used)
        column = np.cumsum(used) - 1  # of each pooled row
        weights = np.empty((len(solutions), len(pooled) + 1), np.float32)
        for p, (rows, beta, bias) in enumerate(solutions):
            weights[p] = np.bincount(column[rows], beta, len(pooled) + 1)
            weights[p, -1] = bias
        return KernelScorer(self.function, self._X()[pooled], pooled, weights)
