"""`MinimumRisk` on a log. Its default is the model of the costs itself, which needs no classes."""

from dataclasses import replace

import numpy as np

from .._core.job import Fitted
from .._logs.targets import EstimatedTargets
from .prices import Prices
from .risk import Risk


def modelled(targets: EstimatedTargets) -> Fitted:
    """A `Risk` with one class, which every row has. Its prices are the expected costs."""
    model, paid = targets.model, targets.log.outcome[targets.weight > 0]
    limits = np.zeros((2, 1, len(model.means)))
    limits[0], limits[1] = paid.min() - np.ptp(paid), paid.max() + np.ptp(paid)  # nearer ones would make ties
    risk = Risk(
        sources=(),
        weights=np.zeros(0),
        offset=np.zeros(1),
        calibrated=False,
        truths=targets.classes[:1],
        prices=Prices(model.means[None], model.linear, limits, model.unit, model.trees, 1.0),
    )
    return Fitted(on_log(risk, targets), model.learner, [])


def on_log(risk: Risk, targets: EstimatedTargets) -> Risk:
    return replace(risk, is_logged=True, support=targets.logger.support)
