"""A fitted `Risk` under the terms of one call: new costs, and new shares of the classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.decoder import Guarantee, Wrapper, masked
from .._core.model import Model
from .._features.batch import Batch
from .._probability.priors import estimate_shares, shifted
from .._runtime.arrays import Array
from .._targets.known import as_new_known, has_columns
from .._targets.matrix import CostMatrix, as_new_costs, is_bare
from .._targets.order import require_one_order, require_one_row_order
from .._targets.shares import ANY_CLASS, as_priors, is_bare_priors
from .risk import Risk, negate


@dataclass(frozen=True, eq=False)
class Call(Wrapper):
    """The promises are kept by the fitted costs and shares, since those are what they were proved with."""

    fitted: Risk
    answers: Array
    places: Array  # of each answer among the fitted ones, or -1
    matrices: Array | None = None  # one, or one for each row; None for the fitted costs
    growth: Array | None = None  # the factor by which each class's share has changed
    fitted_chances: Array | None = None  # of the rows, if it took them to estimate that

    @classmethod
    def at_costs(
        cls,
        risk: Risk,
        model: Model,
        X: Any,
        n_rows: int,
        cost_matrix: Any,
        costs: Any,
        decisions: Any,
        called: str = "cost_matrix",
    ) -> "Call":
        if costs is not None and cost_matrix is not None:
            raise ValueError("Both cost_matrix and costs were given; pass one kind only.")
        name, given = (called, cost_matrix) if costs is None else ("costs", costs)
        if given is None:
            if decisions is not None:
                raise ValueError("decisions names the columns of a cost_matrix, but none was given.")
            return cls.of_fitted_answers(risk, model.classes)
        risk.require_classes(name)
        fitted = CostMatrix(risk.prices.matrix, risk.truths, model.classes)
        if costs is not None or has_columns(cost_matrix):
            require_one_row_order(X=X, **{name: given})
            matrices, answers = as_new_known(given, fitted, n_rows, decisions, name)
        else:
            if is_bare(cost_matrix):
                require_one_order(model.own_order, risk.truths, name)
            matrices, answers = as_new_costs(given, fitted, n_rows, decisions, name)
        places = {answer: place for place, answer in enumerate(model.classes.tolist())}
        return cls(risk, answers, np.array([places.get(answer, -1) for answer in answers.tolist()], np.int64), matrices)

    @classmethod
    def of_fitted_answers(cls, risk: Risk, answers: Array, matrices: Array | None = None) -> "Call":
        return cls(risk, answers, np.arange(len(answers), dtype=np.int64), matrices)

    def at_priors(self, priors: Any, model: Model, listed: Array, chances: Callable[[], Array]) -> "Call":
        """Bare `priors` follow the classes that are `listed`. To estimate them takes the `chances` of all rows."""
        self.fitted.require_classes("priors")
        truths, counts = self.fitted.truths, self.fitted.counts
        if counts is None:
            raise ValueError(
                "priors needs the classes' shares in training, which this older model lacks; fit it again."
            )
        trained, of_rows = counts / counts.sum(), None
        if isinstance(priors, str) and priors == "estimate":
            of_rows = chances()
            shares = estimate_shares(of_rows, counts)
        else:
            shares = as_priors(priors, truths, trained, listed)
            if is_bare_priors(priors):
                require_one_order(model.own_order, truths, "priors")
        return replace(self, growth=shares / np.where(trained > 0, trained, 1), fitted_chances=of_rows)

    def require_prices_by_class(self) -> None:
        if self.growth is not None and self.wrapped.direct is not None:
            raise ValueError(
                "priors cannot change this model's costs, which it estimates from X since they follow no class. "
                "Pass a cost_matrix or costs too."
            )

    def require_promises_kept(self, fitted_answers: Array) -> None:
        """Refuse the terms under which ruling answers out is not enough."""
        if (promises := self.fitted.promises) is None:
            return
        for truth, place in zip(promises.truths, promises.answers):
            answer = fitted_answers.tolist()[place]
            if place not in self.places and self.places.min() < 0:
                raise ValueError(
                    f"at_most limits the answer {answer!r}, which the new costs lack, and they have answers that it "
                    "knows nothing of. Keep that name, or fit the model again with these costs."
                )
            if truth == ANY_CLASS and self.growth is not None:
                raise ValueError(
                    f"at_most[(None, {answer!r})] was proved for the classes' shares in training, and priors voids it. "
                    "Fit the model again with sample_weight for the new shares, or limit that answer by capacity."
                )

    @property
    def wrapped(self) -> Risk:
        return self.fitted if self.matrices is None else self.fitted.at_prices(self.matrices)

    def over(self, span: slice) -> "Call":
        matrices = self.matrices if self.matrices is None or len(self.matrices) == 1 else self.matrices[span]
        chances = None if self.fitted_chances is None else self.fitted_chances[span]
        return replace(self, matrices=matrices, fitted_chances=chances)

    def chances(self, batch: Batch) -> Array:
        return self._shifted(self._unshifted(batch))

    def expected(self, batch: Batch) -> Array:
        return self.wrapped.expected(batch, self.chances(batch))

    def scores(self, batch: Batch, allowed: Array | None) -> Array:
        chances = self._unshifted(batch)
        scores = self.wrapped.regrets(batch, self._shifted(chances))
        batch.run(negate, scores)
        return masked(batch, scores, self._permitted(batch, chances, allowed))

    def decide(self, batch: Batch, allowed: Array | None) -> Array:
        return self.scores(batch, allowed).argmax(axis=1)

    def costs_to_assign(self, batch: Batch, allowed: Array | None) -> Array:
        """Expected costs, and inf for what is ruled out. A row that risks inf in any case keeps its best answer."""
        chances = self._unshifted(batch)
        costs = self.wrapped.expected(batch, self._shifted(chances))
        if (permitted := self._permitted(batch, chances, allowed)) is not None:
            costs[~permitted] = np.inf
        doomed = np.flatnonzero(np.isinf(costs).all(axis=1))
        if len(doomed):
            costs[doomed, self.decide(batch, allowed)[doomed]] = 0
        return costs

    def guarantee(self, classes: Array) -> Guarantee | None:
        return None if self.fitted.promises else self.wrapped.guarantee(classes)

    def _unshifted(self, batch: Batch) -> Array:
        return self.fitted.chances(batch) if self.fitted_chances is None else self.fitted_chances

    def _shifted(self, chances: Array) -> Array:
        return chances if self.growth is None else shifted(chances, self.growth)

    def _permitted(self, batch: Batch, chances: Array, allowed: Array | None) -> Array | None:
        if (promises := self.fitted.promises) is None:
            return self.fitted.supported(batch, allowed)
        return promises.permitted(batch, chances, self.fitted.regrets(batch, chances), self.places, allowed)
