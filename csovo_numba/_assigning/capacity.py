"""From a table of expected costs and some limits to each row's answer, and each limit's price."""

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._tables.arrays import refuse
from .._targets.labels import show
from .augmenting import row_by_row
from .flow import from_a_sample

_LARGEST_COST = 1e300  # so that the sums along a path stay finite


def usable_costs(table: Array, allowed: Array | None) -> Array:
    """The table as the solvers take it, in which a cost of inf rules an answer out."""
    if allowed is not None:
        table = np.where(allowed, table, np.inf)
        refuse("allowed", np.isinf(table).all(axis=1), "only answers whose expected cost is inf")
    if max(table.max(), -table.min()) > _LARGEST_COST:
        refuse("expected_costs", (abs(table) > _LARGEST_COST) & (table < np.inf), "a finite value beyond 1e300")
    return table


def within_capacity(table: Array, limits: Array, names: Array) -> tuple[Array, Array]:
    """The answers of least total cost, and the answers' prices."""
    n_rows = len(table)
    limited, free = np.flatnonzero(limits < n_rows), np.flatnonzero(limits >= n_rows)
    prices = np.zeros(len(limits))
    if not len(limited):
        return table.argmin(axis=1), prices
    n_bytes = 48 * n_rows * (len(limited) + 1) + 8 * len(limited) ** 2
    require_memory(n_bytes, f"Assigning {n_rows:,} rows to {len(limits):,} answers", "Assign them in batches.")

    # Of the answers without a limit, only a row's cheapest matters. So they are one column, the first, which wins ties.
    columns = np.append(free[:1], limited)
    merged = table.take(columns, axis=1)
    cheapest_free = np.full(n_rows, columns[0])
    for column in free[1:]:
        cheapest_free[table[:, column] < merged[:, 0]] = column
        np.minimum(merged[:, 0], table[:, column], out=merged[:, 0])

    has_few_places = limits[limited].mean() <= len(limited)  # then a look at all of an answer's rows beats a queue
    answers, found, crowded = (row_by_row if has_few_places else from_a_sample)(merged, limits[columns])
    if crowded is not None:
        n_stuck = np.isinf(merged[:, ~crowded]).all(axis=1).sum()
        raise ValueError(
            f"capacity cannot be met: {n_stuck:,} rows can get no answer but {show(names[columns[crowded]])}, "
            f"where there is room for {limits[columns[crowded]].sum():,}. Shares are rounded down."
        )
    prices[limited] = found[-len(limited) :]
    return np.where(answers == 0, cheapest_free, columns[answers]), prices
