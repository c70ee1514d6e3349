"""One fitted copy of another library's classifier, read in our terms and with its results checked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._runtime.arrays import Array
from ..._targets.labels import label_array, positions
from ..linear.smooth import log_softmax
from .threads import asks_for_threads, limited_pools, predict_options


@dataclass(frozen=True, eq=False)
class Voter:
    """`model` knows our class k as `labels[k]`. In a binary problem, 0 is the negative side and 1 the positive."""

    model: Any
    labels: Array
    only: int | None = None  # in place of a model, the one class that it would have been given
    has_threshold: bool = False  # its answers need not follow its scores

    @property
    def _name(self) -> str:
        return f"learner {type(self.model).__name__}"

    @cached_property
    def _has_own_threads(self) -> bool:
        return asks_for_threads(self.model)

    def _ask(self, method: str, X: Any) -> Any:
        with limited_pools(self._has_own_threads):
            return getattr(self.model, method)(X, **predict_options(self.model, method))

    def answers(self, X: Any) -> Array | int:
        if self.only is not None:
            return self.only
        return positions(f"The result of {self._name}", np.asarray(self._ask("predict", X)).ravel(), self.labels)

    def chances(self, X: Any, n_rows: int) -> Array:
        """With a column for each of our classes, even one that it never saw."""
        chances = np.zeros((n_rows, len(self.labels)))
        if self.only is not None:
            chances[:, self.only] = 1
            return chances
        columns = self._columns()
        given = np.asarray(self._ask("predict_proba", X), np.float64)
        if given.shape != (n_rows, len(columns)):
            raise ValueError(f"{self._name} gave probabilities of shape {given.shape} for {len(columns)} classes.")
        if not ((given >= 0).all() and np.allclose(given.sum(axis=1), 1, atol=1e-3)):
            raise ValueError(f"{self._name} gave probabilities that are negative or do not sum to 1.")
        chances[:, columns] = given
        return chances

    def leanings(self, X: Any, n_rows: int) -> Array:
        """From 0 to 1 for each of our classes: its chances, else the softmax of its scores, else zeros."""
        if self.only is not None or hasattr(self.model, "predict_proba"):
            return self.chances(X, n_rows)
        leanings = np.zeros((n_rows, len(self.labels)))
        if hasattr(self.model, "decision_function") and getattr(self.model, "decision_function_shape", "") != "ovo":
            scores = np.asarray(self._ask("decision_function", X), np.float64).reshape(n_rows, -1)
            scores = scores * [-0.5, 0.5] if scores.shape[1] == 1 else scores
            if scores.shape[1] == len(columns := self._columns()) and np.isfinite(scores).all():
                leanings[:, columns] = np.exp(log_softmax(scores))
        return leanings

    def margin(self, X: Any, n_rows: int) -> Array:
        """Of a binary problem. Under a threshold, the answer gives the sign, and the scores still rank the rows."""
        if self.only is not None:
            return np.full(n_rows, 2.0 * self.only - 1)
        margin = self._scores(X)
        if margin.size != n_rows or not np.isfinite(margin).all():
            raise ValueError(f"{self._name} did not give one finite score for each row.")
        margin = margin.ravel()
        if not self.has_threshold:
            return margin
        sign = self._sides(X)
        return sign * np.maximum(np.logaddexp(0, sign * margin), 1e-30)

    def follows_its_scores(self, X: Any, n_rows: int) -> bool:
        return self.only is not None or bool((np.sign(self.margin(X, n_rows)) == self._sides(X)).all())

    def _columns(self) -> Array:
        """Our class for each column of its probabilities."""
        known = self.model.classes_ if hasattr(self.model, "classes_") else np.sort(self.labels)
        return positions(self._name, label_array(list(known)), self.labels)

    def _scores(self, X: Any) -> Array:
        """Positive for the positive side. Its own scores are for the second of its classes."""
        if hasattr(self.model, "decision_function"):
            scores = np.asarray(self._ask("decision_function", X), np.float64)
        elif hasattr(self.model, "predict_proba"):
            logs = np.log(np.asarray(self._ask("predict_proba", X), np.float64) + 1e-6)
            scores = logs[:, 1] - logs[:, 0]
        else:
            return self._sides(X)
        return scores if self._columns()[-1] == 1 else -scores

    def _sides(self, X: Any) -> Array:
        """Its answers, as -1 and 1."""
        answers = np.asarray(self._ask("predict", X)).ravel()
        if set(self.labels.tolist()) == {0, 1} and answers.dtype.kind in "if":  # it may be a regressor, or answer -1
            answers = answers > 0.5
        return np.where(answers == self.labels[1], 1.0, -1.0)
