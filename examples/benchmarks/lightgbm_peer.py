"""What an informed user runs instead: five LightGBM models, each stopped early on its own fold, and averaged."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd

N_FOLDS, LEARNING_RATE = 5, 0.05
SETTINGS = {
    "learning_rate": LEARNING_RATE,
    "num_leaves": 15,
    "lambda_l2": 1,
    "feature_fraction": 0.7,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "num_threads": 1,
    "verbose": -1,
}


def with_categories(train: Any, test: Any) -> list[pd.DataFrame]:
    """Text becomes categoricals of the 200 commonest levels, which LightGBM splits on natively."""
    train, test = pd.DataFrame(train), pd.DataFrame(test)
    text = train.select_dtypes(exclude=["number", "bool"])
    levels = {name: cells.value_counts().head(200).index for name, cells in text.items()}
    frames = []
    for frame in (train, test):
        coded = {
            name: pd.Categorical.from_codes(known.get_indexer(frame[name]), known) for name, known in levels.items()
        }
        frames.append(frame.assign(**coded).set_axis([f"x{n}" for n in range(frame.shape[1])], axis=1))
    return frames


def chances(X: Any, y: np.ndarray, X_test: Any, n_classes: int, weight: np.ndarray | None = None) -> np.ndarray:
    X, X_test = with_categories(X, X_test)
    weight = np.ones(len(y)) if weight is None else weight / weight.mean()
    loss = {"objective": "binary"} if n_classes == 2 else {"objective": "multiclass", "num_class": n_classes}
    folds = np.random.default_rng(0).permutation(len(y)) % N_FOLDS
    predictions = []
    for fold in range(N_FOLDS):
        held = folds == fold
        training = lightgbm.Dataset(X[~held], y[~held], weight=weight[~held])
        validation = training.create_valid(X[held], y[held], weight=weight[held])
        stopping = lightgbm.early_stopping(30, verbose=False)
        model = lightgbm.train(SETTINGS | loss, training, 1000, valid_sets=[validation], callbacks=[stopping])
        predictions.append(model.predict(X_test))
    mean = np.mean(predictions, axis=0)
    return np.column_stack([1 - mean, mean]) if n_classes == 2 else mean


def decide(X: Any, y: np.ndarray, costs: np.ndarray, matrix: np.ndarray | None, X_test: Any) -> np.ndarray:
    """The least expected cost. Per-example costs of two classes become one weighted problem."""
    if matrix is not None:
        return (chances(X, y, X_test, len(matrix)) @ matrix).argmin(axis=1)
    return chances(X, costs.argmin(axis=1), X_test, 2, np.ptp(costs, axis=1)).argmax(axis=1)
