"""The cheapest answers within a budget, by Lagrangian relaxation.

At any price for a unit of the budget, the answers of least `cost + price * spend` are the cheapest that spend so
little. Two such plans, one over the budget and one within it, close in on the price at which they tie (Handler and
Zang, 1980). Between the two lies the optimum of the linear programme, so rows change over while the budget lasts.
"""

import heapq
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .capacity import within_capacity

_ROUNDING = 1e-13  # of a sum, relative to the sizes of its terms
_MOST_STEPS = 200  # each about halves the rows in doubt
_MOST_FILLS = 1000
_FEWEST_SAMPLED, _SAMPLE_STEP = 20_000, 31
_NEAR = 1.1  # a factor, by which a sample's price is seldom off


class Plan(NamedTuple):
    """Answers that are the best at some price of the budget."""

    answers: Array
    cost: float
    spent: float
    prices: Array  # of the answers' places


class Assigned(NamedTuple):
    answers: Array
    prices: Array  # of the answers' places
    spent: float = 0.0
    budget_price: float = 0.0
    gap: float = 0.0  # no answers within the limits cost less by more than this


@dataclass(frozen=True)
class Knapsack:
    """What each answer costs and spends for each row, and how many rows each may get."""

    table: Array
    spend: Array
    limits: Array
    names: Array

    @property
    def has_capacity(self) -> bool:
        return bool((self.limits < len(self.table)).any())

    def plan(self, rows: Array, answers: Array, prices: Array) -> Plan:
        return Plan(answers, self.table[rows, answers].sum(), self.spend[rows, answers].sum(), prices)

    def at_price(self, price: float, rows: Array) -> Plan:
        """The best plan for some rows, which under a capacity are all. At the price inf, it spends least."""
        of_cost, of_spend = (1.0, price) if price < np.inf else (0.0, 1.0)
        if self.has_capacity:
            priced = self.table + price * self.spend if of_cost else np.where(self.table < np.inf, self.spend, np.inf)
            return self.plan(rows, *within_capacity(priced, self.limits, self.names))
        answers, paid, spent = np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows))
        _cheapest(self.table, self.spend, of_cost, of_spend, rows, answers, paid, spent)
        return Plan(answers, paid.sum(), spent.sum(), np.zeros(len(self.limits)))

    def between(self, over: Plan, under: Plan, rows: Array) -> tuple[float, Plan, bool]:
        """The price at which two plans of these rows tie, the best plan at it, and whether that beats them."""
        price = max(0.0, (under.cost - over.cost) / (over.spent - under.spent))
        plan = self.at_price(price, rows)
        saving = under.cost - plan.cost + price * (under.spent - plan.spent)
        is_new = under.spent <= plan.spent <= over.spent
        return price, plan, is_new and saving > _ROUNDING * (abs(under.cost) + price * abs(under.spent))


def within_budget(problem: Knapsack, budget: float) -> Assigned:
    """Whether it is summed in pairs, as by NumPy, or exactly, what the answers spend is at most the budget."""
    rows = np.arange(len(problem.table))
    aim = budget
    while True:
        price, best, over, answers = _bracket(problem, *_first_plans(problem, aim), aim)
        if (left := aim - problem.spend[rows, answers].sum()) >= 0:
            _fill_up(problem, answers, _change_over(problem, answers, over, left))
        amounts = problem.spend[rows, answers]
        spent = float(amounts.sum())
        is_close = abs(spent - budget) <= _ROUNDING * abs(spent) and (amounts != amounts.round()).any()
        excess = max(spent, math.fsum(amounts.tolist()) if is_close else spent) - budget
        if excess <= 0:
            break
        if left < 0 and spent <= problem.at_price(np.inf, rows).spent:
            raise ValueError(f"budget is {budget:,}, but even the answers that spend least take {budget + excess:,}.")
        aim -= budget - aim + 2 * excess  # it is over by rounding alone

    changed = np.flatnonzero(answers != best.answers)
    ours, ideal = (changed, answers[changed]), (changed, best.answers[changed])
    above = (problem.table[ours] - problem.table[ideal] + price * (problem.spend[ours] - problem.spend[ideal])).sum()
    unspent = price * (budget - spent) if price else 0
    return Assigned(answers, best.prices, spent, price, max(0.0, float(above + unspent)))


def _first_plans(problem: Knapsack, budget: float) -> tuple[Plan, Plan]:
    """One over the budget and one within it, near a sample's price; or twice the plan that comes closest."""
    rows = np.arange(len(problem.table))
    plans = []
    if len(rows) >= _FEWEST_SAMPLED and not problem.has_capacity:
        table, spend = problem.table[::_SAMPLE_STEP].copy(), read_only(problem.spend[::_SAMPLE_STEP].copy())
        sample, share = replace(problem, table=table, spend=spend), budget * len(table) / len(rows)
        price = _bracket(sample, *_first_plans(sample, share), share)[0]
        plans = [problem.at_price(price * factor, rows) for factor in (1 / _NEAR, _NEAR) if price]
    over = next((plan for plan in reversed(plans) if plan.spent > budget), None) or problem.at_price(0, rows)
    if over.spent <= budget:
        return over, over
    under = next((plan for plan in plans if plan.spent <= budget), None) or problem.at_price(np.inf, rows)
    return (over, under) if under.spent <= budget else (under, under)


def _bracket(problem: Knapsack, over: Plan, under: Plan, budget: float) -> tuple[float, Plan, Array, Array]:
    """The budget's price and the best plan at it; and answers over and within the budget that are as good there.

    Without a capacity, a row with the same answer in both plans keeps it at every price between, and is set aside.
    """
    rows = np.arange(len(problem.table))
    settled = over.answers.copy()
    price, best, best_rows = 0.0, over, rows
    for _ in range(_MOST_STEPS):
        if over.spent <= under.spent:
            break
        (price, best, is_better), best_rows = problem.between(over, under, rows), rows
        if not is_better:
            break
        over, under = (best, under) if best.spent > budget else (over, best)
        if not problem.has_capacity:
            settled[rows] = under.answers
            in_doubt = np.flatnonzero(over.answers != under.answers)
            rows, spent = rows[in_doubt], under.spent
            over, under = (problem.plan(rows, each.answers[in_doubt], each.prices) for each in (over, under))
            budget -= spent - under.spent
    of_best, of_over, of_under = settled.copy(), settled.copy(), settled
    of_best[best_rows], of_over[rows], of_under[rows] = best.answers, over.answers, under.answers
    return float(price), best._replace(answers=of_best), of_over, of_under


def _change_over(problem: Knapsack, answers: Array, wanted: Array, left: float) -> float:
    """Give rows their `wanted` answers while the budget lasts, and return what is left of it."""
    rows = np.flatnonzero(answers != wanted)
    extra = problem.spend[rows, wanted[rows]] - problem.spend[rows, answers[rows]]
    chain = _chains(answers[rows], wanted[rows], len(problem.limits)) if problem.has_capacity else np.arange(len(rows))
    takes = np.bincount(chain, extra)
    order = takes.argsort(kind="stable")
    is_taken = np.empty(len(takes), bool)
    is_taken[order] = takes[order].cumsum() <= left
    answers[rows[is_taken[chain]]] = wanted[rows[is_taken[chain]]]
    return left - float(takes[is_taken].sum())


def _chains(leaves: Array, enters: Array, n_answers: int) -> Array:
    """A number for each move, such that those with the same one can be made together, whatever the others do.

    They form a cycle, or a path from an answer that loses rows in all to one that gains some. None visits an answer
    twice.
    """
    waiting: list[list[int]] = [[] for _ in range(n_answers)]
    for move, answer in enumerate(leaves.tolist()):
        waiting[answer].append(move)
    loss = np.bincount(leaves, minlength=n_answers) - np.bincount(enters, minlength=n_answers)
    chain = np.empty(len(leaves), np.intp)
    for start in range(n_answers):
        while loss[start] > 0:
            _walk(start, waiting, enters, loss, chain)
    for start in range(n_answers):
        while waiting[start]:
            _walk(start, waiting, enters, loss, chain)
    return chain


def _walk(start: int, waiting: list[list[int]], enters: Array, loss: Array, chain: Array) -> None:
    """Follow moves to an answer that gains rows, or back to the start. A chain is numbered by its first move."""
    visited, moves = [start], []
    while loss[visited[-1]] >= 0 and waiting[visited[-1]]:
        moves.append(waiting[visited[-1]].pop())
        answer = int(enters[moves[-1]])
        if answer in visited:
            at = visited.index(answer)
            chain[moves[at:]] = moves[at]
            del visited[at:], moves[at:]
        visited.append(answer)
    if moves:
        chain[moves] = moves[0]
        loss[start] -= 1
        loss[visited[-1]] += 1


def _fill_up(problem: Knapsack, answers: Array, left: float) -> None:
    """Spend what is left on the changes of single rows that save most."""
    room = problem.limits - np.bincount(answers, minlength=len(problem.limits))
    wanted, savings = answers.copy(), np.zeros(len(answers))
    _best_changes(problem.table, problem.spend, room, left, wanted, savings)
    rows = np.flatnonzero(savings)
    for row in rows[np.argsort(-savings[rows], kind="stable")[:_MOST_FILLS]].tolist():
        own, answer = answers[row], wanted[row]
        extra = problem.spend[row, answer] - problem.spend[row, own]
        if extra <= left and room[answer] > 0:
            answers[row] = answer
            left -= extra
            room[[own, answer]] += 1, -1


def frontier(problem: Knapsack, most_points: int) -> tuple[Array, Array]:
    """What some best plans spend and cost, from the most frugal to the cheapest. Long steps are split first."""
    rows = np.arange(len(problem.table))
    lavish, frugal = problem.at_price(0, rows), problem.at_price(np.inf, rows)
    points = {lavish.spent: lavish.cost}
    points.setdefault(frugal.spent, frugal.cost)
    steps = [(0.0, lavish.spent, frugal.spent)]
    while steps and len(points) < most_points and lavish.spent > frugal.spent:
        _, more, less = heapq.heappop(steps)
        over, under = (lavish._replace(cost=points[spent], spent=spent) for spent in (more, less))
        _, plan, is_better = problem.between(over, under, rows)
        if is_better:
            points[plan.spent] = plan.cost
            for high, low in ((more, plan.spent), (plan.spent, less)):
                if high > low:
                    heapq.heappush(steps, ((high - low) * (points[high] - points[low]), high, low))
    spent, costs = np.array(sorted(points.items())).T
    return spent, costs


@compiled()
def _cheapest(
    table: Array, spend: Array, of_cost: float, of_spend: float, rows: Array, answers: Array, paid: Array, spent: Array
) -> None:
    """Each row's answer of least `of_cost * cost + of_spend * spend`. Ties go to the smaller sum of the two."""
    for at, row in enumerate(rows):
        best, least, least_sum = 0, np.inf, np.inf
        for answer in range(table.shape[1]):
            cost, amount = table[row, answer], spend[row, answer]
            value = of_cost * cost + of_spend * amount  # NaN or inf if the answer is ruled out
            tie_break = (1 - of_cost) * cost + of_cost * amount
            is_better = (value < least) | ((value == least) & (tie_break < least_sum))
            best = answer if is_better else best
            least = value if is_better else least
            least_sum = tie_break if is_better else least_sum
        answers[at], paid[at], spent[at] = best, table[row, best], spend[row, best]


@compiled()
def _best_changes(table: Array, spend: Array, room: Array, left: float, answers: Array, savings: Array) -> None:
    """Change each answer to the one that saves most for at most `left` more, and note that saving."""
    for row in range(len(table)):
        cost, amount = table[row, answers[row]], spend[row, answers[row]]
        for answer in range(table.shape[1]):
            saving = cost - table[row, answer]
            if (saving > savings[row]) & (spend[row, answer] - amount <= left) & (room[answer] > 0):
                answers[row], savings[row] = answer, saving
