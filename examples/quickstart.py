"""Put computing jobs in queues by how long they will run: very fast, fast, moderate or long.

A long job in the very fast queue costs 10, and a quick job in a slow queue only 1.

Data and costs: Kuhn and Johnson, Applied Predictive Modeling (2013); see data/README.md.
"""

import csv
import random
import tempfile
from pathlib import Path

from csovo_numba import CSOVO, OneVsOne, load, metrics


def read(name: str) -> list[dict[str, str]]:
    with open(Path(__file__).parent / "data" / name, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


costs = {row.pop("true"): row for row in read("hpc_jobs.costs.csv")}  # costs[true class][answer]
jobs = read("hpc_jobs.csv")  # records of text, just as they are in the file
random.Random(0).shuffle(jobs)
queues = [job.pop("target") for job in jobs]
X, y = jobs[:3200], queues[:3200]
X_test, y_test = jobs[3200:], queues[3200:]

model = CSOVO(cost_matrix=costs).fit(X, y)

constant = min(costs, key=lambda queue: metrics.mean_cost(y, [queue] * len(y), costs))
answers = {
    "CSOVO": model.predict(X_test),
    "cost-blind OVO": OneVsOne().fit(X, y).predict(X_test),
    f"best constant ({constant})": [constant] * len(y_test),
}
print(f"Mean cost on {len(y_test)} held-out jobs:")
for name, predictions in answers.items():
    print(f"  {name:<18} {metrics.mean_cost(y_test, predictions, costs):.3f}")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/queues.csovo")
    loaded = load(f"{folder}/queues.csovo")

job = {"protocol": "E", "compounds": 997, "input_fields": 137, "iterations": 20}
job |= {"num_pending": 0, "hour": 14.5, "day": "Tue"}
print(f"The saved model puts {job} in the queue {loaded.predict(job)[0]}.")
