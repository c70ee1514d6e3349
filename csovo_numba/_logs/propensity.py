"""A model of the logger: how likely each row was to get its answer, and which answers it could have got."""

from dataclasses import dataclass, replace

import numpy as np

from .._core.job import Job
from .._core.learner import Learner
from .._core.trials import Trials
from .._features.batch import Batch
from .._learners.linear.smooth import Logistic
from .._probability.chances import Chances, combine
from .._probability.plan import ChancePlan, cost_blind_defaults
from .._reductions import rules_of_thumb as rules
from .._runtime.arrays import Array
from .._targets.folds import mean_and_error
from .._targets.labels import show
from .support import NOWHERE, Support, is_never_tried, least_chance, supported

_LEAST_OVERLAP = 0.1  # of the rows; so many lie near the edges of a fixed rule, where a model is unsure of it
_CONTRADICTION = 5, 0.05  # in standard errors, and at least
_MOST_STRESS = 10


@dataclass(frozen=True, eq=False)
class Logger:
    """What is known of whoever chose the answers, for each row of X. No outcome has a part in it."""

    propensity: Array
    is_supported: Array  # (n_rows, n_answers)
    is_estimated: bool
    support: Support | None  # for new rows of the same table; None if it would rule nothing out
    is_whole: bool = True  # else it is of the rows of a fold

    def take(self, rows: Array) -> "Logger":
        return Logger(self.propensity[rows], self.is_supported[rows], self.is_estimated, None, False)


def study_logger(job: Job, given: Array | None) -> Logger:
    """The job's true classes are the answers that were taken, and its folds hold each row out once."""
    (classes, taken), rows, weight = job.targets.true_classes(), job.regrets.rows, job.regrets.weight
    if len(tried := np.unique(taken[rows])) < 2:
        raise _no_overlap(f"every row took the answer {show(classes[tried])[1:-1]}")
    if given is not None and (given[rows] == 1).all():
        raise _no_overlap("propensity is 1 in every row, so no row could have got another answer")
    is_certain = np.zeros(len(rows), bool) if given is None else given[rows] == 1
    chances, model = _held_out_chances(_stressing(job, is_certain), is_rough=given is not None)
    of_taken, groups = chances[np.arange(len(rows)), taken[rows]], job.views.folding.groups_of(rows)
    if given is not None and _contradicts(of_taken / given[rows], weight, groups, len(classes)):
        raise ValueError(
            "propensity cannot be each row's chance of its taken answer, since X predicts those answers better than it "
            "does. Of two answers, an untreated row has 1 minus the chance of treatment; and dropping rows by their "
            "answer changes the chances. If X holds that answer, leave it out. If several rows share one choice, pass "
            "groups. If nothing outside X drove the choices, leave propensity out to have it estimated."
        )

    least, n_choices = np.full(len(classes), NOWHERE), len(np.unique(groups))
    for answer, chance in enumerate(chances.T):
        took = taken[rows] == answer
        if not is_never_tried(len(np.unique(groups[took])), n_choices, len(classes)):
            least[answer] = least_chance(chance, took, is_certain & ~took)
    if (least == NOWHERE).all():
        raise _no_overlap("no answer was chosen three times or more, if the rows of a group count as one choice")
    is_supported = np.ones((len(taken), len(classes)), bool)
    is_supported[rows] = supported(Batch(chances), chances, least, None)
    propensity = given
    if propensity is None:
        if np.mean(is_supported[rows].sum(axis=1) > 1) < _LEAST_OVERLAP:
            raise _no_overlap(
                "X all but settles which answer was taken. If X holds that answer, or something that followed from it, "
                "leave that column out. If several rows share one choice, as a customer's may, pass groups. If a few "
                "rows did get a random answer, pass the propensity"
            )
        propensity = np.ones(len(taken))
        propensity[rows] = np.maximum(of_taken, 1 / (len(classes) * len(rows) ** 0.5))  # lower ones are guesses
    if np.isin(least, (0, NOWHERE)).all():  # the same for all rows
        model = replace(model, sources=(), weights=np.zeros(0), offset=np.where(least > 0, -1.0, 0.0))
    return Logger(propensity, is_supported, given is None, Support(**vars(model), least=least) if least.any() else None)


def _stressing(job: Job, is_certain: Array) -> Job:
    """Rows that could get only one answer weigh more, so that even a few such are told apart from the others."""
    n_certain = int(is_certain.sum())
    factor = np.clip((len(is_certain) - n_certain) / max(1, n_certain), 1, _MOST_STRESS)
    return replace(job, regrets=replace(job.regrets, weight=job.regrets.weight * np.where(is_certain, factor, 1)))


def _held_out_chances(job: Job, is_rough: bool) -> tuple[Array, Chances]:
    """Those of the entries, and the model for new rows. A rough one only has to rank the rows."""
    boosting = cost_blind_defaults(job).boosting()._with(n_folds=rules.LOG_FOLDS)
    learners: list[Learner] = [boosting, Logistic(job.for_weights(1), tol=1e-3)]
    plan = ChancePlan([boosting._with(**rules.ROUGH_BOOSTING)] if is_rough else learners, job)
    trials = Trials(job, rules.LOG_FOLDS, "folds of the propensities")
    calibration, evidence = plan.calibration(trials, np.arange(len(plan.data.rows))), trials.held_out(plan.sources)
    chances = combine(Batch(evidence[0]), evidence, *calibration, plan.calibrated, plan.least_chances)
    return chances[trials.folds.cases.argsort()], plan.refit(trials, calibration)


def _contradicts(ratios: Array, weight: Array, groups: Array, n_answers: int) -> bool:
    """Any held-out chances of the taken answers, over the true ones, are at most 1 on average.

    But folds that share out each answer's rows do show a model how many it has, which is allowed for.
    """
    mean, error = mean_and_error(ratios, weight, groups)
    return bool(mean - 1 - 2 * n_answers / len(np.unique(groups)) > max(_CONTRADICTION[0] * error, _CONTRADICTION[1]))


def _no_overlap(reason: str) -> ValueError:
    return ValueError(
        f"costs is a log with no overlap: {reason}. "
        "Without like rows that got different answers, nothing shows what another answer would have cost."
    )
