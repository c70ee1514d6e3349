"""From each method's held-out answers to the figures of a `Comparison`."""

import numpy as np

from .._runtime.arrays import Array
from .._targets.folds import mean_and_error
from .._targets.forms import Targets
from .comparison import BASELINE, CONSTANT, Comparison, Result, Saving


def summary(
    targets: Targets,
    groups: Array,
    answers: dict[str, Array],
    seconds: dict[str, float],
    has_baseline: bool,
    how: list[str],
) -> Comparison:
    """`targets`, `groups` and `answers` have an entry for each time that a row was held out, and `how` has notes."""
    least = targets.least()
    paid = {name: targets.paid(given) for name, given in answers.items()}
    above = {name: costs - least for name, costs in paid.items()}
    truths, blame = _blame(targets)
    share = targets.weight / targets.weight.sum()

    def by_class(costs: Array, given: Array) -> Array:
        cells = np.zeros((len(truths), len(targets.classes)))
        for truth, parts in enumerate(blame.T):
            own = parts > 0
            cells[truth] = np.bincount(given[own], (share * costs)[own] * parts[own], cells.shape[1])
        return cells

    results = []
    for name, given in answers.items():
        cost, error = mean_and_error(paid[name], targets.weight, groups)
        is_wrong = above[name] > 0 if targets.truth() is None else given != targets.labels()
        result = Result(
            method=name,
            mean_cost=float(cost),
            standard_error=0.0 if error < 1e-14 * abs(cost) else float(error),  # but for rounding
            savings=_share_avoided(targets.mean(above[name]), targets.mean(above[CONSTANT])),
            error_rate=targets.mean(is_wrong),
            seconds=seconds[name],
            cost_by_class=by_class(paid[name], given),
        )
        results.append(result)
    results.sort(key=lambda result: result.mean_cost)
    rivals = [result.method for result in results if has_baseline and result.method != BASELINE]
    return Comparison(
        results=tuple(results),
        classes=targets.classes,
        true_classes=truths,
        least_cost=targets.mean(least),
        avoidable_by_class={name: by_class(above[name], given) for name, given in answers.items()},
        against_baseline={name: _saving(paid[BASELINE], paid[name], targets, groups) for name in rivals},
        effective_rows={},
        _how=how,
        _has_labels=targets.has_labels,
        _against_constant=_saving(paid[CONSTANT], paid[results[0].method], targets, groups),
    )


def _blame(targets: Targets) -> tuple[Array, Array]:
    """The true classes, and each row's part in each. Without labels, a row's cheapest answers share it equally."""
    if not targets.has_labels:
        table = targets.table[targets.index]
        is_cheapest = table == table.min(axis=1, keepdims=True)
        return targets.classes, is_cheapest / is_cheapest.sum(axis=1, keepdims=True)
    truths, labels = targets.true_classes() if targets.truth() is None else (targets.classes, targets.labels())
    return truths, labels[:, None] == np.arange(len(truths))


def _share_avoided(avoidable: float, of_constant: float) -> float:
    if of_constant:
        return 1 - avoidable / of_constant
    return -np.inf if avoidable else 0.0


def _saving(of_baseline: Array, of_method: Array, targets: Targets, groups: Array) -> Saving:
    if np.isinf(of_baseline).any() or np.isinf(of_method).any():  # one forbidden answer settles it, or both do
        gap = targets.mean(of_baseline) - targets.mean(of_method)
        return Saving(gap, gap, gap, np.nan)
    differences = of_baseline - of_method
    mean, error = map(float, mean_and_error(differences, targets.weight, groups))
    margin = margin_for(error, len(np.unique(groups)))
    bill = targets.mean(of_baseline)
    return Saving(mean, mean - margin, mean + margin, mean / bill if bill > 0 else np.nan)


def margin_for(error: float, n_groups: int) -> float:
    """Half of a 95% interval, from a standard error over so many independent groups."""
    return np.inf if n_groups == 1 else _t_quantile(n_groups - 1) * error * (n_groups / (n_groups - 1)) ** 0.5


def _t_quantile(freedom: int) -> float:
    """Student's, at 97.5% (Abramowitz and Stegun, 26.7.5). The series is too low only for the first two."""
    if freedom <= 2:
        return (12.706, 4.303)[freedom - 1]
    return float(np.polyval([1.5895, 2.5558, 2.8225, 2.3723, 1.96], 1 / freedom))
