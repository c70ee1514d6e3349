"""Hypothesis profiles. The quick one is seeded; `PROPERTY_PROFILE=deep pytest property_tests` searches afresh."""

import os

from hypothesis import HealthCheck, Phase, settings

common = {"deadline": None, "suppress_health_check": list(HealthCheck), "database": None}
settings.register_profile("quick", max_examples=60, derandomize=True, **common)
settings.register_profile("deep", max_examples=3000, **common)
# For `.ci/mutate.py`, which needs only to know that a test fails.
settings.register_profile(
    "mutation", max_examples=15, derandomize=True, phases=[Phase.explicit, Phase.generate], **common
)
settings.load_profile(os.environ.get("PROPERTY_PROFILE", "quick"))


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_jit: too slow as plain Python, so `.ci/mutate.py` leaves it out")
