"""Fitting a policy tree: the exact search on the bins, its pruning on held-out rows, and its questions about values."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._core.job import Fitted, Job
from .._core.regrets import LARGEST_REGRET, Regrets
from .._core.trials import Plan, Trials
from .._features.batch import Batch
from .._features.bins import MOST_BINS, BinnedView
from .._logs.targets import MOST_UNSUPPORTED, EstimatedTargets
from .._runtime.arrays import Array
from .._runtime.simd.rows import dense
from .._runtime.workers import Workers
from .._tables.derived import Remarks, WordScores
from .._targets.folds import Folds
from .candidates import Split, all_splits, most_splits, promising_splits
from .optimum import Fork, Optimum
from .rules import Node, Policy, Question
from .spelling import with_spellings
from .subjects import LEVEL, Subject

_N_FOLDS, _ENOUGH_CASES = 5, 50_000  # of a larger table, only the last folds are run
_CHARGES = (0, *(2.0 ** -np.arange(11, 1.5, -0.75)), math.inf)  # for a split, as shares of the best constant's regret
_GUESSES = 90  # under caution, beside an even split for each column; more only fit the noise
_RARE = 1  # the bin of the rare and the unknown levels


class PolicyPlan(Plan):
    """The steps of a fit, which a search also runs on its folds."""

    def __init__(self, job: Job, depth: int, min_rows: int | None, caution: float) -> None:
        self.log = job.targets if isinstance(job.targets, EstimatedTargets) else None
        if self.log is not None:
            self.cap = self.log.best_cap(fineness=1)
            targets = self.log.capped(self.cap, is_penalised=True)
            job = replace(job, targets=targets, regrets=Regrets.of(targets))
        self.job, self.depth, self.caution = job, depth, caution
        self.learners, self.trials = [], []
        regrets, self.table = job.regrets, job.views.table
        usual = max(1, round(math.sqrt(len(regrets.rows)) / 5)) if caution else 1
        self.min_rows = min(min_rows or usual, len(regrets.rows))
        features = job.views.features(BinnedView(MOST_BINS))
        self.codes = features.whole(job.workers)[regrets.rows]
        self.is_category = np.isin(np.arange(features.width), [own.position for own in self.table.schema.categories])
        for derived, place in self.table.schema.placed:
            if isinstance(derived, WordScores):  # a search makes them, but no rule can say them
                self.codes[:, place] = 0
        self.codes[:, self.table.schema.unused] = 0
        self.regrets, self.weight = regrets.table[regrets.index], regrets.weight / regrets.weight.max()
        most = most_splits(depth, *self.regrets.shape)
        self.splits = all_splits(self.codes, self.is_category, most)
        full = np.flatnonzero(self.codes.max(axis=0) > MOST_BINS // 2)
        self.values = dense(self.table.values)
        values = (self.values[regrets.rows, column] for column in full)
        self.is_binned = any(len(np.unique(own)) > len(np.unique(self.codes[:, at])) for at, own in zip(full, values))
        self.n_guesses = min(most, _GUESSES + max(_GUESSES // 3, self.codes.shape[1])) if caution else most

    def held_out_answers(self, trials: Trials) -> Array:
        def answers(split: tuple[Array, Array]) -> Array:
            kept, held = split
            return self._policy(kept).decide(Batch(self.table.take(self.job.regrets.rows[held])), None)

        return np.concatenate(self.job.workers.named("PolicyTree").map(answers, trials.folds.splits, stage="folds"))

    def refit(self, trials: Trials | None = None) -> Fitted:
        policy = self._policy(np.arange(len(self.codes)))
        policy = replace(policy, root=with_spellings(policy.root, self.table))
        policy = policy if self.log is None else self._with_facts_of(self.log, policy)
        return Fitted(policy, None, trials.capped if trials else [])

    def _with_facts_of(self, log: EstimatedTargets, policy: Policy) -> Policy:
        """In a fold, it is for whoever holds rows out to judge a tree that leaves the log's support."""
        policy = replace(policy, propensities="estimated" if log.logger.is_estimated else "given")
        if log.logger.is_supported.all():
            return policy
        share = log.mean(~log.logger.is_supported[log.index, policy.decide(Batch(self.table), None)])
        if share > MOST_UNSUPPORTED and log.logger.is_whole:
            raise ValueError(
                f"No tree of depth {self.depth} keeps to the answers that the log has tried: the best gives "
                f"{share:.0%} of the rows one that their like never got. Raise depth, or use another estimator."
            )
        return replace(policy, unsupported=share)

    def _policy(self, entries: Array) -> Policy:
        share = self._charge(entries) if self.caution else 0.0
        search = self._search(entries, self.regrets[entries], self.job.workers.named("PolicyTree"))
        root = self._node(search.tree(share), search.splits, entries)
        return Policy(root, None if self.splits is not None else len(search.splits), self.is_binned, bool(self.caution))

    def _search(self, entries: Array, regrets: Array, workers: Workers) -> "_Search":
        codes, weight = self.codes[entries], self.weight[entries]
        splits = self.splits
        if splits is None:
            splits = promising_splits(codes, self.is_category, regrets, weight, self.n_guesses, self.job.seed, workers)
        says_yes, costs = _answers(splits, codes), regrets * weight[:, None]
        return _Search(splits, says_yes, costs, Optimum(says_yes, costs, self.depth, self.min_rows, workers))

    def _charge(self, entries: Array) -> float:
        """The highest whose trees pay, on held-out rows, within `caution` standard errors of the least.

        A tree must also beat the best constant answer by twice as many, since some tree always does by luck.
        """
        job, rows = self.job, self.job.regrets.rows[entries]
        folds = Folds.of(job.views.folding, rows, job.targets.true_classes()[1][rows], _N_FOLDS, job.seed)
        n_needed = math.ceil(_ENOUGH_CASES * len(folds.splits) / len(folds.cases))
        folds, workers = replace(folds, splits=folds.splits[-n_needed:]), job.workers.named("PolicyTree")

        def paid_in(split: tuple[Array, Array]) -> Array:
            kept, held = entries[split[0]], entries[split[1]]
            search = self._search(kept, self._regrets_without_others(kept), workers)
            says_yes = _answers(search.splits, self.codes[held])
            return self._paid(held, np.array([search.answers(share, says_yes) for share in _CHARGES]))

        paid = np.hstack(workers.map(paid_in, folds.splits, stage="folds", threaded=self.depth < 4))
        weight = self.weight[entries]
        best = (paid * weight[folds.cases]).sum(axis=1).argmin()
        excess, doubt = folds.mean_and_error(paid - paid[best], weight)
        doubt[-1] *= 2
        return _CHARGES[np.flatnonzero(excess <= self.caution * doubt)[-1]]

    def _regrets_without_others(self, entries: Array) -> Array:
        """Those of a log have been estimated from all rows, so they are estimated again from these alone."""
        if self.log is None:
            return self.regrets[entries]
        part = self.log.anew_on(self.job, entries).targets
        assert isinstance(part, EstimatedTargets)
        return Regrets.of(part.capped(self.cap, is_penalised=True)).table

    def _paid(self, entries: Array, answers: Array) -> Array:
        if self.log is None:
            return self.regrets[entries, answers]
        return self.log.take(self.job.regrets.rows[entries]).penalised(answers)

    def _leaf(self, entries: Array) -> Node:
        """Where every answer is ruinous, they are ranked as training ranks them."""
        regrets, table = self.job.regrets, self.job.targets.table
        mass = np.bincount(regrets.index[entries], self.weight[entries])
        used, shares = np.flatnonzero(mass), mass[mass > 0, None] / mass.sum()
        with np.errstate(over="ignore"):
            means = ((table[used] - table[used].min(axis=1, keepdims=True)) * shares).sum(axis=0)
            if means.min() == np.inf:
                means = (regrets.table[used] * shares).sum(axis=0)
        charged = table if self.log is None else self.log.unbiased
        return Node(len(entries), (charged[used] * shares).sum(axis=0), np.minimum(means - means.min(), LARGEST_REGRET))

    def _node(self, fork: Fork | None, splits: list[Split], entries: Array) -> Node:
        node, regrets = self._leaf(entries), self.job.regrets
        if fork is None:
            return node
        split = splits[fork.question]
        says_yes = split.says_yes(self.codes)[entries]
        values = np.asarray(self.values[regrets.rows[entries], split.column], np.float64)
        subject = Subject.of(self.table.schema, split.column)
        if self.is_category[split.column]:
            question = _about_levels(subject, split.column, values, self.codes[entries, split.column], says_yes)
        else:
            question = _about_values(subject, split.column, values, says_yes)
        children = [self._node(fork.yes, splits, entries[says_yes]), self._node(fork.no, splits, entries[~says_yes])]
        is_turned = question.says_yes(values[:1])[0] != says_yes[0]
        return replace(node, question=question, children=tuple(children[:: -1 if is_turned else 1]))


@dataclass
class _Search:
    """An exact search on some rows."""

    splits: list[Split]
    says_yes: Array
    costs: Array
    optimum: Optimum

    def tree(self, share: float) -> Fork | None:
        return self.optimum.tree(share * self.costs.sum(axis=0).min()) if share < math.inf else None

    def answers(self, share: float, new: Array) -> Array:
        """For other rows, which say yes so."""
        answers = np.empty(new.shape[1], np.intp)

        def descend(fork: Fork | None, own: Array, others: Array) -> None:
            if fork is None:
                answers[others] = self.costs[own].sum(axis=0).argmin()
                return
            says_yes, also = self.says_yes[fork.question, own], new[fork.question, others]
            descend(fork.yes, own[says_yes], others[also])
            descend(fork.no, own[~says_yes], others[~also])

        descend(self.tree(share), np.arange(len(self.costs)), np.arange(len(answers)))
        return answers


def _answers(splits: list[Split], codes: Array) -> Array:
    by_column = np.asfortranarray(codes)
    return np.array([split.says_yes(by_column) for split in splits], bool).reshape(len(splits), len(codes))


def _about_values(subject: Subject, column: int, values: Array, says_yes: Array) -> Question:
    """The question that parts these rows so, or the other way round. Without any here, blanks go to the larger side."""
    is_blank = np.isnan(values)
    low, high = values[says_yes & ~is_blank], values[~says_yes & ~is_blank]
    if not (len(low) and len(high)):
        return Question(column, True, levels=() if subject.kind == LEVEL else None)
    blank = bool(says_yes[is_blank][0] if is_blank.any() else len(low) > len(high))
    threshold = subject.threshold(float(low.max()), float(high.min()))
    if subject.kind != LEVEL:
        return Question(column, blank, threshold)
    # A new level among ordered ones is read as a blank, so the other side is listed.
    return Question(column, False, levels=tuple(at for at in range(len(subject.levels)) if (at > threshold) == blank))


def _about_levels(subject: Subject, column: int, values: Array, codes: Array, says_yes: Array) -> Question:
    """It lists one side's levels. All others go the way of the rare ones here, or else to the larger side."""
    is_blank, is_rare = np.isnan(values), codes == _RARE
    if is_rare.any():
        others = says_yes[is_rare][0]
    elif isinstance(subject.derived, Remarks) and is_blank.any():  # the cells that are plain values
        others = says_yes[is_blank][0]
    else:
        others = 2 * says_yes.sum() > len(says_yes)
    is_listed = says_yes != others
    levels = np.unique(values[is_listed & ~is_blank]).astype(int).tolist()
    return Question(column, bool(is_listed[is_blank].any()), levels=tuple(levels))
