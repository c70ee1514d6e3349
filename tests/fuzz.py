"""Odd shapes, dtypes and values thrown at the public interface.

`product/test_processes.py` runs it with bounds checks on. `python tests/fuzz.py 20000` searches longer, and afresh.
"""

import sys
import warnings
from collections import Counter

import numpy as np
import scipy.sparse as sp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import csovo_numba as cs

METHODS = [getattr(cs, name) for name in cs.__all__ if hasattr(getattr(cs, name), "fit")]
LEARNERS = [
    None,
    cs.SGDSVM(2),
    cs.Perceptron(2),
    cs.Logistic(),
    cs.LinearSVM(),
    cs.KernelSVM("poly", max_iter=5000),
    cs.Nystroem(n_components=5),
    cs.KernelSVM(max_rows=9),
    cs.GradientBoosting(6, min_rows=1),
    cs.RandomForest(3),
]
ODD = [0.0, -1.0, 1e-300, 1e-30, 1e12, 1e30, 1e300, -1e308, np.inf, -np.inf, np.nan]
ARGUMENTS = ("X", "y", "cost", "sample_weight", "class", "allowed", "learner")
outcomes = Counter()
examples = int(sys.argv[1]) if sys.argv[-1].isdigit() else None


@st.composite
def arrays(draw, shape, low=-3):
    """Mostly well formed; sometimes with an odd value, shape or dtype."""
    fault = draw(st.sampled_from([None] * 8 + ["value", "value", "scale", "shape", "dtype"]))
    if fault == "shape":
        shape = draw(st.lists(st.integers(0, 3), max_size=3))
    array = np.array(np.random.default_rng(draw(st.integers(0, 99))).integers(low, 4, shape), float)
    with np.errstate(all="ignore"):
        if fault == "value":
            array.flat[draw(st.integers(0, array.size - 1))] = draw(st.sampled_from(ODD))
        if fault == "scale":
            array *= draw(st.sampled_from(ODD))
        return (
            array.astype(draw(st.sampled_from(["f2", "f4", "i1", "u8", "?", "O", "U4", "c8"])))
            if fault == "dtype"
            else array
        )


@settings(
    max_examples=examples or 400,
    derandomize=not examples,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.data(),
    st.sampled_from(METHODS),
    st.sampled_from(LEARNERS),
    st.sampled_from([1, 2, 5, 16, 17, 65, 300]),
    st.sampled_from([1, 3, 16, 19]),
    st.integers(2, 7),
)
def fuzz(data, method, learner, n, d, k):
    X, y = data.draw(arrays((n, d))), np.arange(n) % k
    if X.ndim == 2 and X.dtype == float and data.draw(st.integers(0, 3)) == 3:
        X = sp.csr_matrix(X)
    matrix, costs = data.draw(st.tuples(st.none() | arrays((k, k)), st.none()) | st.tuples(st.none(), arrays((n, k))))
    weight = data.draw(st.none() | arrays((n,), low=0))
    own = {"learner": learner, "standardize": data.draw(st.booleans())}
    model = method(cost_matrix=matrix, classes=range(k), **({"depth": 2} if method is cs.PolicyTree else own))
    try:
        predicted = model.fit(X, y, costs=costs, sample_weight=weight).predict(X)
        scores, paid = model.decision_function(X), -model.score(X, y, costs=costs)
    except ValueError as error:
        assert any(name in str(error) for name in ARGUMENTS), error
        outcomes["refused"] += 1
        return
    table = np.asarray(costs if costs is not None else (1 - np.eye(k) if matrix is None else matrix)[y], float)
    assert not np.isnan(scores).any()
    assert (predicted == (scores > 0 if k == 2 else scores.argmax(axis=1))).all()
    first = X[:1] if sp.issparse(X) else model.encode(X)[:1]
    assert np.array_equal(model.decision_function(first), scores[:1])  # one row takes other steps
    parts = table[np.arange(n), predicted] / n
    assert np.isclose(paid, parts.sum(), atol=1e-9 * abs(parts[np.isfinite(parts)]).sum())
    if n > 16 and abs(table).max() < 1e100 and data.draw(st.integers(0, 3)) == 3:
        why = model.explain(X[:2], X[:12])
        assert np.isfinite(why.contributions).all() and (why.answers == predicted[:2]).all()
    outcomes["fitted"] += 1


if __name__ == "__main__":
    warnings.simplefilter("ignore", cs.ConvergenceWarning)
    fuzz()
    print(outcomes["fitted"], outcomes["refused"])
