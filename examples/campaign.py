"""From the log of a trial to a readable policy that keeps a budget.

A shop sent each of its customers nothing, a mail or a coupon, at random, and noted what each then earned it. It now
wants a few rules for the next campaign, which may spend 0.50 a customer. The customers are made up.
"""

import numpy as np

from csovo_numba import MinimumRisk, PolicyTree, compare, costs, decisions

PRICE = {"nothing": 0.0, "mail": 0.3, "coupon": 2.0}
CHANCE = {"nothing": 0.5, "mail": 0.25, "coupon": 0.25}
BUDGET = 0.5  # for a customer


def trial(n_customers: int, seed: int) -> tuple[dict, np.ndarray, np.ndarray]:
    """The customers, the offer that each got, and the profit that followed, net of its price."""
    rng = np.random.default_rng(seed)
    months, spent = rng.integers(1, 25, n_customers), rng.lognormal(4.5, 0.8, n_customers).round()
    channel = rng.choice(["web", "shop"], n_customers)
    offer = rng.choice(list(CHANCE), n_customers, p=list(CHANCE.values()))
    mail_helps, coupon_helps = (channel == "web") & (months <= 12), (months > 12) * np.where(spent > 150, 2, 1)
    buys = 0.1 + 0.12 * mail_helps * (offer == "mail") + 0.15 * coupon_helps * (offer == "coupon")
    profit = (rng.random(n_customers) < buys) * rng.gamma(6, 5, n_customers) - [PRICE[each] for each in offer]
    return {"months since last order": months, "spent last year": spent, "channel": channel}, offer, profit


customers, offer, profit = trial(12_000, seed=0)
log = costs.logged(offer, -profit, propensity=CHANCE)  # a gain is a negative cost
budget = BUDGET * len(log)

print("What would a model save within the budget, against sending nothing?")
limits = {"budget": budget, "spend": PRICE}
print(compare(customers, costs=log, methods={"model": MinimumRisk()}, baseline="nothing", **limits))

# The budget's price is what one more unit of money would gain. Charging each offer that much keeps the budget.
model = MinimumRisk().fit(customers, costs=log)
expected, spend = model.expected_costs(customers), np.array([PRICE[each] for each in model.decisions_])
charge = decisions.assign(expected, decisions=model.decisions_, **limits).budget_price
while True:  # a few rules cannot stop at the last cent, so they may need a higher charge
    tree = PolicyTree(depth=2, classes=model.decisions_).fit(customers, costs=expected + charge * spend)
    spent = np.mean([PRICE[each] for each in tree.predict(customers)])
    if spent <= BUDGET:
        break
    charge += 0.1

print(f"\nThese rules spend {spent:.2f} a customer:")
for rule in tree.rules_:
    print(f"  {rule['answer']:>7}  if {' and '.join(rule['conditions'])}")

later, offer, profit = trial(12_000, seed=1)
earned = tree.score(later, costs=costs.logged(offer, -profit, CHANCE))
plain = profit[offer == "nothing"].mean()
print(f"\nBy a second trial, they earn {earned:.2f} a customer, and sending nothing {plain:.2f}.")
