"""A whole job: accept, reject or review loan applications, when the reviewers have time for 5% of them.

The loans are made up. Customers come back, so their loans are not independent, and some incomes are blank.
"""

import numpy as np

from csovo_numba import CostSensitiveCV, compare, decisions, metrics


def applications(n_customers: int, seed: int) -> tuple[dict, np.ndarray, np.ndarray]:
    """The table, each loan's outcome, and its customer."""
    rng = np.random.default_rng(seed)
    customer = np.arange(n_customers).repeat(rng.integers(1, 6, n_customers))
    income = rng.lognormal(10.5, 0.5, n_customers)[customer]
    score = rng.normal(650, 60, n_customers)[customer]
    job = rng.choice(["employed", "self-employed", "retired"], n_customers, p=[0.6, 0.25, 0.15])[customer]
    character = rng.normal(size=n_customers)[customer]  # which no column shows
    amount = rng.lognormal(8.5, 0.7, len(customer))
    odds = (600 - score) / 40 + np.log(5 * amount / income) + (job == "self-employed") + character - 1
    outcome = np.where(odds + rng.logistic(size=len(odds)) > 0, "bad", "good")
    income = np.where(rng.random(n_customers)[customer] < 0.15, np.nan, income)
    return {"amount": amount, "income": income, "score": score, "job": job}, outcome, customer


def plain_costs(loans: dict) -> dict:
    """What each answer costs if the loan turns out bad, and if good."""
    return {
        "bad": {"accept": 0.75 * loans["amount"], "reject": 0},
        "good": {"accept": 0, "reject": 0.12 * loans["amount"]},
    }


def costs_with_review(loans: dict) -> dict:
    """A review costs 100, and is taken to find the right answer."""
    return {outcome: {**row, "review": 100} for outcome, row in plain_costs(loans).items()}


def todays_rule(loans: dict) -> np.ndarray:
    return np.where(loans["score"] < 620, "reject", "accept")


past, outcome, customer = applications(800, seed=0)
methods = {"CostSensitiveCV": CostSensitiveCV()}
print("Cross-validated by customer, without any reviews:")
print(compare(past, outcome, methods, costs=plain_costs(past), groups=customer, baseline=todays_rule))

model = CostSensitiveCV().fit(past, outcome, costs=costs_with_review(past), groups=customer)
new, new_outcome, _ = applications(2000, seed=1)
costs = costs_with_review(new)
answers = model.predict(new, costs=costs, capacity={"review": 0.05})
print(f"\nOf {len(answers):,} new applications, {np.sum(answers == 'review')} go to review.")
for name, given in {"today's rule": todays_rule(new), "the model": answers}.items():
    print(f"With {name}, a loan costs {metrics.mean_cost(new_outcome, given, costs=costs):.0f}.")

plan = decisions.assign(model.expected_costs(new, costs=costs), {"review": 0.05}, decisions=model.decisions_)
print(f"One more review would save {plan.prices['review']:.0f}.")
