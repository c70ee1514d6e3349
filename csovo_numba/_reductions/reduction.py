"""The base class of reductions."""

from abc import abstractmethod

from .._core.decoder import Decoder
from .._core.estimator import Estimator
from .._core.job import Fitted, Job
from .._core.learner import Learner, Trainer
from .._core.regrets import Regrets
from .._learners.default import learner_or_default
from .._runtime.arrays import Array
from .pairs import n_pairs


class Reduction(Estimator):
    @abstractmethod
    def _train(self, trainer: Trainer, regrets: Regrets, classes: Array) -> Decoder:
        """Fit this method's rounds. The trainer may be shared with other methods and folds."""

    def _n_problems(self, n_classes: int) -> int:
        """How many binary problems it poses, which sets how much the default learner can afford."""
        return n_pairs(n_classes)

    def _learner_for(self, job: Job) -> Learner:
        (given,) = self._given_learners()
        return learner_or_default(given, job, self._n_problems(job.regrets.n_classes))

    def _fit(self, job: Job) -> Fitted:
        learner = self._learner_for(job)
        trainer = job.trainer(learner)
        return Fitted(self._train(trainer, job.regrets, job.targets.classes), learner, trainer.capped)
