"""`partial_fit`, for the reductions with a single round, which an online learner can take batch by batch."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar, cast

from .._core.decoder import Wrapper
from .._core.job import Fitted, Job
from .._core.learner import Learner
from .._core.model import Model
from .._core.regrets import Regrets
from .._core.scorer import Encoded
from .._features.standardised import Standardised
from .._features.standardising import extended
from .._features.views import Views
from .._help.estimators import describe_data
from .._help.types import ArrayLike, LabelledLike, TableLike
from .._runtime import settings
from .._runtime.memory import explaining_memory_errors
from .._tables.reading import same_table
from .._targets.forms import Targets
from .._targets.labels import as_classes, show
from .._targets.order import require_one_row_order
from .._targets.stream import tallied
from .reduction import BaseReduction

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R", bound=BaseReduction)


class _WhileOnline:
    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, estimator: BaseReduction | None, owner: Any = None) -> Any:
        if estimator is None:
            return self.method
        try:
            online = isinstance(estimator.learner, Learner) and estimator.learner._abilities.online
        except ValueError:  # a bad setting is for `fit` to report
            online = False
        if not online:
            raise AttributeError("partial_fit needs an online learner: pass learner=SGDSVM() or Perceptron().")
        return MethodType(self.method, estimator)


def _while_online(method: F) -> F:
    """A reduction has the method only while its learner is online, so that `hasattr` tells the truth."""
    return cast(F, _WhileOnline(method))


@_while_online
@describe_data
def partial_fit(
    self: R,
    X: TableLike,
    y: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    *,
    costs: LabelledLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> R:
    """Make one more pass, over one batch of rows. It needs the learner `SGDSVM` or `Perceptron`.

    The first batch fixes the classes, the scale of each column and the unit of cost, so it should be a fair sample.
    It also fixes how each column is read, and what words mean. Levels and blanks that first come in a later batch are
    learnt from then on. Shuffle the rows: batches that are sorted by class are refused.

    Parameters
    ----------
    X, y
    classes : array-like, default=None
        All the labels. If the first batch may lack one, list them here or in the constructor.
    costs, sample_weight

    Returns
    -------
    self
        This model, trained further.

    Examples
    --------
    >>> import numpy as np
    >>> from csovo_numba import CSOVO, SGDSVM
    >>> rng = np.random.default_rng(0)
    >>> model = CSOVO(SGDSVM())
    >>> for batch in range(5):
    ...     X = rng.normal(size=(100, 1))
    ...     model = model.partial_fit(X, X[:, 0] > 0)
    >>> model.predict([[-2], [2]]).tolist()
    [False, True]
    """
    with self._workers().announcing(), explaining_memory_errors():
        _one_more_batch(self, X, y, classes, costs, sample_weight)
    return self


def _one_more_batch(estimator: BaseReduction, X: Any, y: Any, classes: Any, costs: Any, sample_weight: Any) -> None:
    learner = estimator.learner
    assert isinstance(learner, Learner)
    model: Model | None = vars(estimator).get("_model")
    if model is None:
        listed = estimator.classes if estimator.classes is not None else classes
        inputs = estimator._read(X, y, costs, sample_weight, listed, stream=True)
        job = estimator._job_on(*inputs, estimator._workers(), stream=True)
        features = job.features(learner)
        earlier = None
    else:
        job = _next_job(estimator, model, X, y, costs, sample_weight)
        scorer = model.decoder.scorer
        assert isinstance(scorer, Encoded) and isinstance(scorer.encoding, Standardised)
        features = extended(scorer.encoding, job.views)
        earlier = scorer.inner
    _require_same_classes(classes, job.targets)
    if model is None and ((estimator.standardize and not features.scale.spread) or not job.regrets.table.any()):
        raise ValueError(
            "The first batch fixes the scale of X and of the costs, but in this one they do not both vary. "
            "Start with a fair sample. To start with one row, scale X yourself and set standardize=False."
        )
    tally = tallied(job.targets, None if model is None else model.tally)
    trainer = learner._bind(features, job.workers, job.seed).one_more_pass(earlier)
    decoder = estimator._train(trainer, job.regrets, job.targets.classes)
    estimator._finish(job, Fitted(decoder, learner, []), tally)


def _next_job(estimator: BaseReduction, model: Model, X: Any, y: Any, costs: Any, sample_weight: Any) -> Job:
    if type(model.learner) is not type(estimator.learner):
        raise ValueError(
            f"learner is {estimator.learner!r}, but the model was fitted with {model.learner!r}; call fit."
        )
    if isinstance(model.decoder, Wrapper):
        raise ValueError("This model was fitted on a log, which partial_fit cannot carry on from; call fit.")
    table = same_table(X, model.schema, type(estimator).__name__, learning=True)
    if estimator.cost_matrix is None:
        targets = estimator._same_targets(model, X, table.shape[0], y, costs, sample_weight)
    else:  # it may have been changed since the last batch
        require_one_row_order(X=X, y=y, sample_weight=sample_weight)
        targets = estimator._targets(table.shape[0], y, costs, sample_weight, model.classes)
    is_other_kind = (targets.matrix is None) != (model.matrix is None) or targets.observed() is not None
    if is_other_kind or len(targets.classes) != len(model.classes):
        raise ValueError("partial_fit needs costs of the same kind, and for the same classes, as before.")
    workers = estimator._workers()
    standardize = settings.flag("standardize", estimator.standardize)
    views = Views.of(table, targets.weight, standardize, workers, first=False)
    return Job(views, targets, Regrets.of(targets, model.unit), workers, model.seed)


def _require_same_classes(classes: Any, targets: Targets) -> None:
    """`classes` may list the answers, or only the true classes."""
    if classes is None:
        return
    given = set(as_classes("classes", classes).tolist())
    if given not in (set(targets.classes.tolist()), set(targets.true_classes()[0].tolist())):
        raise ValueError(f"classes differs from this model's classes, {show(targets.classes)}.")
