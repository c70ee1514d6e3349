"""Our estimators on untouched exports, against LightGBM on the features that an expert would make; one thread each.

The expert is told each date's format and which columns hold words, in exports/columns.json. We are told nothing.
Each of a file's last two quarters is judged by a model of the rows before it. Figures are as in `real_tables.py`.
"""

import json
import warnings
from functools import partial
from itertools import combinations
from typing import Any

import harness
import lightgbm_peer
import numpy as np
import pandas as pd
import real_tables
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_predict

import csovo_numba as cs


def with_calendar(X: pd.DataFrame, formats: dict[str, str]) -> pd.DataFrame:
    """Each date becomes its hour and weekday, and each two dates the time between them."""
    dates = {name: pd.to_datetime(X[name], format=format) for name, format in formats.items()}
    made = {f"{part} of {name}": getattr(dates[name].dt, part) for name in dates for part in ("hour", "day_of_week")}
    made |= {
        f"{start} to {end}": (dates[end] - dates[start]).dt.total_seconds() for start, end in combinations(dates, 2)
    }
    return X.drop(columns=list(dates)).assign(**made)


def tuned_on_words(words: Any, y: np.ndarray) -> LogisticRegression:
    kept, held = next(KFold(4, shuffle=True, random_state=0).split(y))
    models = [LogisticRegression(C=C, max_iter=60).fit(words[kept], y[kept]) for C in (0.3, 3, 30)]
    best = min(models, key=lambda model: log_loss(y[held], model.predict_proba(words[held]), labels=model.classes_))
    return best.fit(words, y)


def expert(told: dict, X: pd.DataFrame, y: np.ndarray, costs: np.ndarray, matrix: Any, X_test: Any) -> np.ndarray:
    """Words become the out-of-fold scores of a logistic model on TF-IDF. If there is nothing else, that decides."""
    X, X_test = (with_calendar(part, told["dates"]) for part in (X, X_test))
    if told["words"]:
        texts = [part[told["words"]].fillna("").agg(" ".join, axis=1) for part in (X, X_test)]
        vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        words = vectorizer.fit_transform(texts[0])
        model = tuned_on_words(words, y)
        chances = model.predict_proba(vectorizer.transform(texts[1]))
        if len(told["words"]) == X.shape[1]:
            return (chances @ matrix[model.classes_]).argmin(axis=1)
        held_out = cross_val_predict(model, words, y, cv=4, method="predict_proba")
        X, X_test = (
            part.drop(columns=told["words"]).join(pd.DataFrame(np.log(scores), part.index))
            for part, scores in ((X, held_out), (X_test, chances))
        )
    return lightgbm_peer.decide(X, y, costs, matrix, X_test)


def main() -> None:
    parser = harness.parser(__doc__, splits=2)
    parser.add_argument("--methods", nargs="+", default=["CSOVO", "CostSensitiveCV"])
    args = parser.parse_args()
    folder = args.data / "exports"
    warnings.simplefilter("ignore", cs.InputWarning)
    warnings.simplefilter("ignore", ConvergenceWarning)
    harness.warm_up()
    rows = []
    for name, told in sorted(json.loads((folder / "columns.json").read_text()).items()):
        data = real_tables.read(folder, name)
        block = np.arange(len(data.y)) * 2 * args.splits // len(data.y)
        splits = [(block < number, block == number) for number in range(args.splits, 2 * args.splits)]
        methods = [partial(expert, told), *(partial(real_tables.decide, method) for method in args.methods)]
        figures, seconds = zip(*(real_tables.judge(method, data, splits) for method in methods))
        rows.append([name, *figures, *seconds])
    names = ["expert", *args.methods]
    harness.table(["export", *names, *(f"{name}, s" for name in names)], harness.with_means(rows))


if __name__ == "__main__":
    main()
