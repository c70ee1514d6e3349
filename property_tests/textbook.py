"""Each reduction as `docs/theory.md` defines it, written slowly and without the library.

A class poses its binary problems to `learn`, gives one row's class scores, and lists the terms of one row's bound.
`recorder` gives the library the same answers as `learn`, so the two must agree at every step.
"""

import math
from itertools import product

import numpy as np

import csovo_numba as cs

from cases import exact_wap_values, hadamard_code, leaves, nodes, numbered, pairs, recorder


def loss(signed, margin):
    """What a binary answer pays. A margin of zero or more says that the signed weight is positive."""
    return abs(signed) * ((margin >= 0) != (signed > 0))


def logistic(margin):
    return 1 / (1 + math.exp(-margin))


def defeat(margin):
    """In a tree the answer scores 0, and any other class less, by the margin at which it lost."""
    return -max(abs(margin), 1e-300)


class Method:
    estimator = None
    is_blind = False  # then it learns from 0/1 costs, and its bound counts errors

    def __init__(self, sample, **settings):
        self.sample, self.settings = sample, settings
        self.k, self.labels = len(sample.labels), sample.labels
        self.posed = []
        self.margins = np.column_stack(self.train(sample.zero_one if self.is_blind else sample.regrets))

    def learn(self, signed):
        """Each row's margin in a new problem. One with a single label, or none, has a constant answer."""
        signed = signed * self.sample.weight
        if not signed.max() > 0 > signed.min():
            return np.full(len(signed), np.sign(signed.sum()))
        self.posed.append(signed)
        return self.sample.script[:, len(self.posed) - 1]

    def fitted(self, sample=None, **more):
        """The library's model, and the problems that it posed."""
        sample = sample or self.sample
        learner, posed = recorder(sample.script)
        model = self.estimator(learner, standardize=False, classes=self.labels, cost_matrix=sample.matrix)
        model.set_params(**self.settings, **more)
        return model.fit(numbered(len(sample.costs)), **sample.targets, sample_weight=sample.weight), posed


class CSOVO(Method):
    estimator = cs.CSOVO
    constant = 1

    def values(self, costs):
        return costs

    def train(self, costs):
        values = np.array([self.values(row) for row in costs])
        return [self.learn((values[:, j] - values[:, i]).astype(float)) for i, j in pairs(self.k)]

    def scores(self, margins, allowed):
        if self.k == 2:
            return [margins[0] / 2, -margins[0] / 2]
        votes, summed = np.zeros(self.k), np.zeros(self.k)
        for (i, j), margin in zip(pairs(self.k), margins):
            if allowed[i] and allowed[j]:
                share = logistic(margin) if self.is_soft else margin >= 0
                votes[[i, j]] += share, 1 - share
                summed[[i, j]] += margin, -margin
        return votes if self.is_soft else votes + summed / (3 + 3 * max(abs(summed)))

    def terms(self, costs, margins):
        values = self.values(costs)
        for (i, j), margin in zip(pairs(self.k), margins):
            signed = float(values[j] - values[i])
            soft = 2 * abs(signed) * logistic(-margin if signed > 0 else margin)
            yield (
                f"{self.labels[i]} vs {self.labels[j]}",
                soft if self.is_soft else self.constant * loss(signed, margin),
            )

    @property
    def is_soft(self):
        return self.settings.get("voting") == "soft"


class WeightedAllPairs(CSOVO):
    estimator = cs.WeightedAllPairs
    constant = 2

    def values(self, costs):
        return exact_wap_values(costs)


class OneVsOne(CSOVO):
    estimator = cs.OneVsOne
    is_blind = True


class OneVsAll(Method):
    estimator = cs.OneVsAll
    is_blind = True

    def train(self, wrong):
        return [self.learn(np.where(wrong[:, c], -1, 1) * wrong.any(axis=1)) for c in range(self.k)]

    def scores(self, margins, allowed):
        return margins

    def terms(self, wrong, margins):
        for label, is_wrong, margin in zip(self.labels, wrong, margins):
            yield f"{label} vs rest", is_wrong if margin > 0 else 1 - is_wrong


class Tree(Method):
    def __init__(self, sample):
        self.root, self.nodes = sample.tree, nodes(sample.tree)

        def labelled(tree):
            return sample.labels[tree] if isinstance(tree, int) else [labelled(side) for side in tree]

        super().__init__(sample, hierarchy=labelled(self.root))

    def winner(self, tree, margins):
        return tree if isinstance(tree, int) else self.winner(tree[int(margins[self.nodes.index(tree)] < 0)], margins)

    def scores(self, margins, allowed):
        scores, tree = np.zeros(self.k), self.root
        while not isinstance(tree, int):
            margin = margins[self.nodes.index(tree)]
            taken, passed = tree if margin >= 0 else tree[::-1]
            if not allowed[leaves(taken)].any():
                taken, passed = passed, taken
            scores[leaves(passed)] = defeat(margin)
            tree = taken
        return scores

    def terms(self, costs, margins):
        end_of_path = self.end_of_path(costs, margins)
        for node, margin in zip(self.nodes, margins):
            name = " vs ".join(str([self.labels[c] for c in sorted(leaves(side))]) for side in node)
            yield name, loss(self.signed(node, costs, margins), margin) * (end_of_path in leaves(node))

    def train(self, costs):
        margins = np.zeros((len(costs), self.k - 1))
        for position, node in enumerate(self.nodes):
            margins[:, position] = self.learn(np.array([self.signed(node, *row) for row in zip(costs, margins)]))
        return list(margins.T)

    def end_of_path(self, costs, margins):
        """The bound charges the nodes above this class."""
        return costs.argmin()


class CostTree(Tree):
    estimator = cs.CostTree

    def signed(self, node, costs, margins):
        return min(costs[leaves(node[1])]) - min(costs[leaves(node[0])])

    def end_of_path(self, costs, margins):
        return self.winner(self.root, margins)


class LabelTree(Tree):
    estimator = cs.LabelTree
    is_blind = True
    signed = CostTree.signed


class FilterTree(Tree):
    estimator = cs.FilterTree

    def signed(self, node, costs, margins):
        return costs[self.winner(node[1], margins)] - costs[self.winner(node[0], margins)]


class AllPairsFilterTree(Tree):
    estimator = cs.AllPairsFilterTree

    def train(self, costs):
        self.totals = [math.fsum(column * self.sample.weight) for column in costs.T]
        self.games, margins = [], np.zeros((len(costs), len(pairs(self.k))))
        for node in self.nodes:
            met = [tuple(self.winner(side, row) for side in node) for row in margins]
            for a, b in product(*(sorted(leaves(side)) for side in node)):
                margins[:, len(self.games)] = self.learn((costs[:, b] - costs[:, a]) * [game == (a, b) for game in met])
                self.games.append((a, b))
        return list(margins.T)

    def winner(self, tree, margins, allowed=None):
        return tree if isinstance(tree, int) else self.play(tree, margins, allowed)[0]

    def play(self, node, margins, allowed=None):
        """The winner, the loser and the game's number."""
        a, b = (self.winner(side, margins, allowed) for side in node)
        game = self.games.index((a, b))
        a_wins = margins[game] > 0 if margins[game] else self.totals[a] <= self.totals[b]
        if allowed is not None and allowed[a] != allowed[b]:
            a_wins = allowed[a]
        return (a, b, game) if a_wins else (b, a, game)

    def scores(self, margins, allowed):
        scores = np.zeros(self.k)
        for node in self.nodes:
            _, loser, game = self.play(node, margins, allowed)
            scores[loser] = defeat(margins[game])
        return scores

    def terms(self, costs, margins):
        played = [self.play(node, margins) for node in self.nodes if costs.argmin() in leaves(node)]
        paid = {game: max(costs[winner] - costs[loser], 0) for winner, loser, game in played}
        for game, (a, b) in enumerate(self.games):
            yield f"{self.labels[a]} vs {self.labels[b]}", paid.get(game, 0)


class SECOC(Method):
    estimator = cs.SECOC

    def __init__(self, sample, n_thresholds):
        self.code, self.n_thresholds = np.array(hadamard_code(len(sample.labels))), n_thresholds
        self.questions = list(product(self.code[1:] > 0, (np.arange(n_thresholds) + 0.5) / n_thresholds))
        super().__init__(sample, n_thresholds=n_thresholds)

    def train(self, costs):
        return [self.learn(costs[:, subset].sum(axis=1) - t * costs.sum(axis=1)) for subset, t in self.questions]

    def scores(self, margins, allowed):
        """Minus each class's estimated share of the cost. The summed margins move it by less than a third of a step."""
        by_subset = margins.reshape(-1, self.n_thresholds)
        counted = self.n_thresholds + np.where(by_subset >= 0, 1, -1).sum(axis=1) @ self.code[1:]
        summed = by_subset.sum(axis=1) @ self.code[1:]
        return -(counted + summed / (3 + 3 * max(abs(summed)))) / (len(self.code) * self.n_thresholds)

    def terms(self, costs, margins):
        """The root of `16 S R + 2 S^2 / T^2`, divided as its terms divide the square."""
        total, squares = float(costs.sum()), []
        for (subset, t), margin in zip(self.questions, margins):
            error = loss(costs[subset].sum() - t * total, margin) / (len(self.code) * self.n_thresholds)
            squares.append((f"subset {np.array(self.labels)[subset].tolist()}", 16 * total * error))
        squares.append(("threshold grid", 2 * (total / self.n_thresholds) ** 2))
        root = math.sqrt(sum(square for _, square in squares))
        return [(name, square / root if root else 0) for name, square in squares]
