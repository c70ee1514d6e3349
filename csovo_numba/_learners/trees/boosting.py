from dataclasses import replace
import math
import numpy as np

from ..._core.folds import stratified
from ..._core.learner import Abilities, Learner, Trainer
from ..._features.bins import BinnedView
from .booster import Booster, Recipe, X
from .histograms import new_layout
from .objective import Objective
from .scorer import TreeScorer


class GradientBoosting(Learner):
    def __init__(self, n_trees=1000, *, learning_rate=0.1, n_leaves=16, n_bins=None, min_rows=10, l2=1.0, row_share=0.8, column_share=None, n_folds=4):
        for k, v in list(locals().items()):
            if k != 'self': setattr(self, k, v)

    @property
    def _abilities(self):
        return Abilities(BinnedView(self.n_bins), multiclass=True, probabilities=True)

    def _bind(self, features, workers, seed):
        return BoostingTrainer(self, features, workers, seed)


class BoostingTrainer(Trainer):
    def _fit(self, problems):
        o = Objective.of_round(problems).tamed()
        return self.boost(o, np.nan_to_num(problems.table, nan=np.inf).argmin(axis=1)[problems.index])

    def fit_probabilities(self, rows, labels, weight, names):
        if len(names) == 2:
            s = self.boost(Objective(np.array([[1.], [-1]]), labels, rows, weight), labels)
            return self.encoded(replace(s, values=s.values * np.float32([1, 0]), base=s.base * np.float32([1, 0])))
        return self.encoded(self.boost(Objective(np.eye(len(names)), labels, rows, weight, True), labels))

    def boost(self, o, labels):
        L = self.learner
        squares = np.bincount(o.index, o.weight**2, len(o.table))
        if o.multinomial:
            share = o.mass @ o.table; tot = share.sum(); share = share / tot
            base = np.log(share + 1e-9)
            phi = (squares @ (o.table - o.table.sum(1, keepdims=True) * share) ** 2 + 1e-9) / (tot * share * (1 - share) + 1e-9)
            table = o.table
        else:
            pos, neg = np.maximum(o.table, 0), np.maximum(-o.table, 0)
            a, b = o.mass @ pos, o.mass @ neg
            ok = (a > 0) & (b > 0)
            base = np.where(ok, np.log(a + 1e-300) - np.log(b + 1e-300), np.sign(a - b))
            a, b = np.where(ok, a, 1), np.where(ok, b, 1)
            phi = np.where(ok, ((squares @ pos**2) * b / a + (squares @ neg**2) * a / b) / (a + b), 1)
            table = o.table * ok / phi ** X['norm']
            phi = phi ** (1 - X['norm'])
        o = replace(o, table=table)
        codes = self.features.whole(self.workers)
        d = codes.shape[1]
        m = math.ceil(min(0.7 * d, X.get('m', 4) * d**0.5) if L.column_share is None else L.column_share * d)
        recipe = Recipe(L.learning_rate, L.n_leaves, L.min_rows, L.l2, L.row_share, m)
        bins = self.features.encoding
        e = np.arange(len(labels))
        splits = stratified(labels, L.n_folds, self.seed) if L.n_folds else [(e, e[:0])]
        bs = [Booster(codes, new_layout((0,bins.counts, bins.is_category, m)), o, base, L.l2 * phi, recipe, k, h, self.seed * 100 + i) for i, (k, h) in enumerate(splits)]
        best, bestn, n = (sum(b.held_out_loss() for b in bs) if L.n_folds else 0), 0, 0
        first = best
        while n < L.n_trees:
            def run(b):
                for _ in range(4): b.add_tree(self.workers)
                return b.held_out_loss() if L.n_folds else 0
            loss = sum(self.workers.map(run, bs)); n += 4
            if not L.n_folds or loss < best: 
                if not L.n_folds or loss < best * (1 - X.get('tol', 0) * (n - bestn)): best, bestn = loss, n
            if n - bestn >= X.get('pat', 1.5) / L.learning_rate: break
        X['n'] = bestn
        return TreeScorer.of([g for b in bs for g in b.grown[:bestn]], base, 1 / len(bs))
