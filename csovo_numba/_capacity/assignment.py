"""From a table of expected costs and some limits to each row's answer, and each limit's price."""

import numpy as np

from .._runtime.arrays import Array
from .._runtime.memory import require_memory
from .._tables.arrays import refuse
from .._targets.labels import show
from .flow import Flow, least_prices, settle

_LARGEST_COST = 1e300  # so that the sums along a path stay finite
_FEWEST_SAMPLED = 2048  # rows
_SAMPLE_STEP = 13  # a prime, which falls in with few patterns in the order of the rows


def cheapest_within(table: Array, limits: Array, allowed: Array | None, names: Array) -> tuple[Array, Array]:
    """The answers of least total cost, and the answers' prices. A cost of inf rules an answer out."""
    if allowed is not None:
        table = np.where(allowed, table, np.inf)
        refuse("allowed", np.isinf(table).all(axis=1), "only answers whose expected cost is inf")
    if max(table.max(), -table.min()) > _LARGEST_COST:
        refuse("expected_costs", (abs(table) > _LARGEST_COST) & (table < np.inf), "a finite value beyond 1e300")
    n_rows = len(table)
    limited, free = np.flatnonzero(limits < n_rows), np.flatnonzero(limits >= n_rows)
    prices = np.zeros(len(limits))
    if not len(limited):
        return table.argmin(axis=1), prices
    require_memory(48 * n_rows * (len(limited) + 1), f"Assigning {n_rows:,} rows", "Assign them in batches.")

    # Of the answers without a limit, only a row's cheapest matters. So they are one column, the first, which wins ties.
    columns = np.append(free[:1], limited)
    merged = table.take(columns, axis=1)
    cheapest_free = np.full(n_rows, columns[0])
    for column in free[1:]:
        cheapest_free[table[:, column] < merged[:, 0]] = column
        np.minimum(merged[:, 0], table[:, column], out=merged[:, 0])

    flow, is_met = _from_a_sample(merged, limits[columns])
    if not is_met:
        crowded = columns[flow.reached[:-1]]
        raise ValueError(
            f"capacity cannot be met: {flow.reached[flow.answers].sum():,} rows can get no answer but "
            f"{show(names[crowded])}, where there is room for {limits[crowded].sum():,}. Shares are rounded down."
        )
    prices[limited] = least_prices(flow)[-len(limited) :]
    return np.where(flow.answers == 0, cheapest_free, columns[flow.answers]), prices


def _from_a_sample(table: Array, limits: Array) -> tuple[Flow, bool]:
    """A sample's prices are nearly right, and leave few rows to move."""
    start = np.zeros(len(limits))
    if len(table) >= _FEWEST_SAMPLED:
        sample = table[::_SAMPLE_STEP].copy()
        rounded_up = (limits * len(sample) + len(table) - 1) // len(table)
        flow, is_met = _from_a_sample(sample, rounded_up)
        start = least_prices(flow) if is_met else start
    flow, is_met = settle(table, limits, start)
    if is_met and start.max() > 1e4 * least_prices(flow).max():  # a giant price has rounded the costs away
        return settle(table, limits, least_prices(flow))
    return flow, is_met
