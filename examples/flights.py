"""From an untouched export, with dates and money as text, to a saved model that says how late a flight will be.

Flights: Wickham, nycflights13, from the US Bureau of Transportation Statistics. The fares and the costs are made up;
see data/README.md.
"""

import csv
import json
import tempfile
from pathlib import Path

from csovo_numba import CSOVO, compare, load

with open(Path(__file__).parent / "data" / "flights.csv", newline="", encoding="utf-8") as file:
    flights = list(csv.DictReader(file))
outcomes = [flight.pop("arrival") for flight in flights]
print(f"The file's first flight: {flights[0]}\n")

costs = {  # costs[what happened][what we planned for]
    "on_time": {"on_time": 0, "late": 1, "very_late": 2, "cancelled": 4},
    "late": {"on_time": 2, "late": 0, "very_late": 1, "cancelled": 3},
    "very_late": {"on_time": 6, "late": 3, "very_late": 0, "cancelled": 2},
    "cancelled": {"on_time": 12, "late": 8, "very_late": 4, "cancelled": 0},
}

# The file is in the order of its dates, so each fold is judged on later flights than it learnt from.
print(compare(flights, outcomes, {"CSOVO": CSOVO()}, cost_matrix=costs), end="\n\n")

model = CSOVO(cost_matrix=costs).fit(flights, outcomes)
print(model.columns_, end="\n\n")

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/flights.csovo")
    service = load(f"{folder}/flights.csovo")

for departure in ("2014-07-10T10:00:00Z", "2014-07-10T23:00:00Z"):
    request = '{"carrier": "EV", "flight": 4300, "origin": "EWR", "dest": "RIC", "distance": 277, "fare": 139.5}'
    flight = json.loads(request) | {"time_hour": departure}
    print(f"For a flight at {departure}, the saved model plans for: {service.predict(flight)[0]}")
