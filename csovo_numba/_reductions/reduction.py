"""The base class of reductions."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from .._core.configurable import settings_key
from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.learner import Learner, Trainer
from .._core.regrets import Regrets
from .._core.trials import Plan
from .._learners.outside.learner import as_learner
from .._runtime.arrays import Array
from .default import Defaults
from .pairs import n_pairs


class BaseReduction(Estimator):
    """It may fit any number of rounds, and brings its own decoder. `extend.Reduction` is the public, simpler kind."""

    _cost_blind: ClassVar[bool] = False

    @property
    def _blend(self) -> float:
        """The share of 0/1 cost in what it trains with."""
        return 1.0 if self._cost_blind else getattr(self, "blend", 0.0)

    @abstractmethod
    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Decoder:
        """Fit this method's rounds. The trainer may be shared with other methods and folds."""

    def _n_problems(self, n_classes: int) -> int:
        """How many binary problems it poses, which sets how much the default learner can afford."""
        return n_pairs(n_classes)

    def _learner_for(self, job: Job) -> Learner:
        (given,) = self._given_learners()
        if given is not None:
            return as_learner(given)
        classes = job.targets.classes

        def train(trainer: Trainer, part: Regrets) -> Decoder:
            return self._train(trainer, replace(part, table=job.regrets.table), classes)  # it does its own blending

        return Defaults(job, job.regrets.blended(self._blend), self._n_problems(len(classes))).best(train)

    def _with_a_learner(self, job: Job) -> Estimator:
        if isinstance(self.learner, BaseReduction):
            return self._with(learner=self.learner._with_a_learner(job))
        return self if self.learner is not None else self._with(learner=self._learner_for(job))

    def _plan(self, job: Job) -> Plan:
        from .plan import ReductionPlan, ReductionTrial  # only a search needs it

        learner = self._learner_for(job)
        settings = settings_key(self._with(learner=self.learner if isinstance(self.learner, BaseReduction) else None))
        trial = ReductionTrial(learner, job.features(learner), settings, self._train, job.regrets, job.targets.classes)
        return ReductionPlan(trial)

    def _fit(self, job: Job) -> Fitted:
        learner = self._learner_for(job)
        trainer = job.trainer(learner)
        return Fitted(job.guarded(self._train(trainer, job.regrets, job.targets.classes)), learner, trainer.capped)
