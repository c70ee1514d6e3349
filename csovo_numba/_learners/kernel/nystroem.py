"""`Nystroem`: an approximate kernel machine at a cost linear in the number of rows."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from ..._core.configurable import settings_key
from ..._core.learner import Abilities, Learner, Trainer
from ..._core.round import Round
from ..._core.scorer import Encoded, Scorer
from ..._features.batch import Batch, Encoding
from ..._features.bins import BinnedView
from ..._features.views import Features, FeatureScale
from ..._help.learners import describe_learner
from ..._help.types import Classifier, Kernel
from ..._runtime import settings
from ..._runtime.arrays import Array, read_only
from ..._runtime.memory import aligned_empty, require_memory, spans
from ..._runtime.simd.lanes import LANES
from ..._runtime.simd.panels import new_tile, pack
from ..._runtime.workers import SLICE_WORK, Demand, Workers
from ..linear.online import SGDSVM
from ..outside.learner import as_learner
from .function import KERNEL_VIEW, KernelFunction, kernel_rows, refuse_overflow
from .scorer import KernelScorer


@describe_learner
class Nystroem(Learner):
    """An approximate kernel machine for many rows (Williams and Seeger, 2001), as an estimator's `learner`.

    It trains another learner on features whose products approximate a kernel. They are the kernel values against
    randomly chosen rows, centred and whitened. They are made block by block, and an online learner keeps them only
    while they fit in 1 GiB. A linear learner's weights are folded back into one coefficient for each chosen row, so
    prediction skips the whitening. Sparse X may have up to 1,024 columns.

    Parameters
    ----------
    learner : learner or classifier, default=None
        What to train on those features. It cannot be trees or `Untouched`. None is `SGDSVM()`.
    n_components : int, default=1000
        How many rows to choose. More come closer to the exact kernel, and take longer.
    kernel, gamma, degree, coef0

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import CSOVO, Nystroem
    >>> x = np.linspace(-2, 2, 200)
    >>> model = CSOVO(Nystroem(n_components=20)).fit(x[:, None], np.where(abs(x) < 1, "in", "out"))
    >>> model.predict([[-2], [0], [2]]).tolist()
    ['out', 'in', 'out']
    """

    def __init__(
        self,
        learner: Learner | Classifier | None = None,
        *,
        n_components: int = 1000,
        kernel: Kernel = "perceptron",
        gamma: float | Literal["scale"] = "scale",
        degree: int = 3,
        coef0: float = 0.0,
    ) -> None:
        self.learner = learner
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def _inner(self) -> Learner:
        return as_learner(SGDSVM() if self.learner is None else self.learner)

    @property
    def _abilities(self) -> Abilities:
        inner = self._inner()._abilities
        if not inner.view.reads_cells:
            raise ValueError("The learner in Nystroem gets kernel features, so it cannot be Untouched.")
        if isinstance(getattr(inner.view, "inner", inner.view), BinnedView):
            raise ValueError("The learner in Nystroem gets kernel features, which do not suit trees; use them alone.")
        return inner._replace(view=KERNEL_VIEW, online=False)

    def _path(self) -> list[Nystroem]:
        return [self._with(learner=inner) for inner in self._inner()._path()]

    def _family(self) -> Hashable:
        return settings_key(self._with(learner=None))

    def _place_on_path(self) -> float:
        return self._inner()._place_on_path()

    def _bind(self, features: Features, workers: Workers, seed: int) -> NystroemTrainer:
        return NystroemTrainer(self, features, workers, seed)


@dataclass(frozen=True, eq=False)
class KernelMap(Encoding, tag="kernel_map"):
    """The features are the scores of `mapping`."""

    mapping: KernelScorer

    reads_tables: ClassVar[bool] = False

    def encode(self, batch: Batch) -> Array:
        return read_only(self.mapping.scores(batch))

    def row_length(self, length: int) -> int:
        return self.mapping.n_problems

    def demand(self, length: int) -> Demand:
        return self.mapping.demand(length)

    def check(self, n_features: int) -> int:
        self.mapping.check(n_features)
        return self.mapping.n_problems


@dataclass(eq=False, kw_only=True)
class _MappedFeatures(Features):
    encoding: KernelMap
    source: Features

    @property
    def n_columns(self) -> int:
        return self.width

    def batch(self, rows: Array) -> Batch:
        return self.source.batch(rows).through(self.encoding)

    def subset(self, rows: Array) -> Features:
        source = self.source.subset(rows)
        return replace(self, table=source.table, weight=source.weight, asked=source.asked, source=source)

    def take(self, rows: Array | slice, workers: Workers) -> Array:
        numbers = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        out = aligned_empty((len(numbers), self.width))

        def fill(span: slice) -> None:
            out[span] = self.encoding.encode(Batch(self.source.take(numbers[span], workers)))

        row_work = self.encoding.demand(self.source.width).work
        size = 128 * min(8, max(1, SLICE_WORK // (128 * row_work)))
        stage = "parts of the kernel features" if len(out) == self.n_rows else ""
        workers.map(fill, spans(len(out), size), len(out) * row_work, stage)
        return read_only(out)


class NystroemTrainer(Trainer):
    def __init__(self, learner: Nystroem, features: Features, workers: Workers, seed: int) -> None:
        super().__init__(learner, features, workers, seed)
        function = KernelFunction.of(learner, features)
        present = np.flatnonzero(features.weight)
        count = min(settings.whole("n_components", learner.n_components), len(present))
        require_memory(48 * count**2, f"n_components={count:,}", "Lower n_components.")
        rows = np.sort(np.random.default_rng([seed, 1]).choice(present, count, replace=False))
        self.mapping, square = _whitening(function, features.take(rows, workers), rows, workers)
        # Much of what separates classes lies along short directions. Reaching them takes long steps,
        # whose noise only many rows average out.
        scale = FeatureScale(square, square, reach=min(12.0, max(1.0, len(present) ** 0.5 / 25)))
        mapped = _MappedFeatures(
            table=features.table,
            encoding=KernelMap(self.mapping),
            width=count,
            weight=features.weight,
            scale=scale,
            source=features,
            asked=features.asked,
        )
        self.inner = learner._inner()._bind(mapped, self.workers, seed)
        self.capped = self.inner.capped

    def prepare(self) -> None:
        if not self.inner.features.streamed:
            self.inner.features.whole(self.workers)

    def with_learner(self, learner: Any) -> Trainer:
        """Within a family only the inner learner differs, so the features are shared."""
        other = copy.copy(self)
        other.learner = learner
        other.inner = self.inner.with_learner(learner._inner())
        return other

    def fit(self, problems: Round) -> Encoded:
        return self.encoded(self._fit(problems))  # the inner trainer uses the executor

    def _fit(self, problems: Round) -> Scorer:
        return self._folded(self.inner.fit(problems))

    def fit_multiclass(self, rows: Array, mass: Array) -> Encoded:
        return self.encoded(self._folded(self.inner.fit_multiclass(rows, mass)))

    def fit_probabilities(self, rows: Array, labels: Array, weight: Array, names: Array) -> Encoded:
        return self.encoded(self._folded(self.inner.fit_probabilities(rows, labels, weight, names)))

    def _folded(self, scorer: Encoded) -> Scorer:
        """A linear function of the mapped features is one more kernel machine, which needs no map."""
        linear = scorer.inner.linear_weights()
        if linear is None:
            return scorer
        coef, intercept = linear
        weights = coef.astype(np.float64) @ self.mapping.weights.astype(np.float64)
        weights[:, -1] += intercept
        return replace(self.mapping, weights=weights.astype(np.float32))


def _whitening(function: KernelFunction, vectors: Any, rows: Array, workers: Workers) -> tuple[KernelScorer, float]:
    """The feature map, and the features' mean squared length.

    It whitens the differences from the first vector. On those the perceptron kernel is positive definite,
    and the map comes out triangular, which halves the work of applying it. A ridge on the Gram matrix
    is `ridge * (1 + I)` on the differences.
    """
    count = len(rows)
    panels = pack(vectors)
    values = aligned_empty((count, len(panels) * LANES))
    kernel_rows(function.code, panels, panels, np.arange(count), new_tile(), values)
    refuse_overflow(values)
    gram = values[:, :count].astype(np.float64)
    mean = gram.mean(axis=0)
    differences = gram[1:, 1:] - gram[0, 1:] - gram[1:, :1] + gram[0, 0]
    ridge = max(1e-6 * count**0.5 * abs(gram).max(), 1e-30)  # just above the float32 noise in the eigenvalues
    while True:
        try:
            inverse = _inverse(np.linalg.cholesky(differences + ridge * (1 + np.eye(count - 1))), workers)
            break
        except np.linalg.LinAlgError:  # a polynomial kernel need not be positive definite
            ridge *= 10
            workers.check()
    weights = np.zeros((count, count + 1))
    weights[1:, 0] = -inverse.sum(axis=1)
    weights[1:, 1:-1] = inverse
    weights[:, -1] = -weights[:, :-1] @ mean
    scorer = KernelScorer(function, np.array(vectors), rows, weights.astype(np.float32))
    return scorer, float(max(gram.diagonal().mean() - mean.mean(), 0))


def _inverse(lower: Array, workers: Workers) -> Array:
    """Of a lower triangular matrix, by halves."""
    if len(lower) <= 128:
        return np.linalg.inv(lower)
    workers.check()
    half = len(lower) // 2
    out = np.zeros_like(lower)
    out[:half, :half] = _inverse(lower[:half, :half], workers)
    out[half:, half:] = _inverse(lower[half:, half:], workers)
    out[half:, :half] = -out[half:, half:] @ (lower[half:, :half] @ out[:half, :half])
    return out
