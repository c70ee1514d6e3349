"""Learning from free text: a logistic model on the TF-IDF of its terms, whose scores become columns.

A training row is scored by a model that has not seen it, so the learners trust the scores no more than they deserve
(Wolpert, *Stacked generalization*, 1992). New rows are scored by the mean of those models.
"""

import math
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Array, read_only
from .._runtime.compiler import compiled
from .._runtime.memory import require_memory, spans
from .._runtime.workers import Workers
from .._tables.derived import WordScores
from .._tables.words import Terms, hashed, known, score_text, score_texts
from .._targets.folding import Folding, by_first_row
from .._targets.folds import each_held_once
from .relevance import FEWEST_JUDGED, Lesson, is_clear_gain

_N_FOLDS = 5
_MOST_TERMS, _MOST_WEIGHTS = 1 << 18, 1 << 23
_COUNTED_CHARACTERS = 1 << 24  # of the sample that the vocabulary comes from
_FIRST_STEP, _GROWTH, _LONGEST_STEP = 0.15, 1.3, 4.0
_MOST_PASSES = 25
_LEAST_PROGRESS = 0.003  # of the held-out loss, in a pass
_HEAVIEST = 10  # mean weights; a longer step on one row would undo the others'
_MOST_REPEATS = 20  # rows of one text
_FILLER = 0.1  # of the rows
_CAUTION = 2.5  # standard errors
_ROWS_AT_ONCE = 1 << 15


class LearntWords(NamedTuple):
    model: WordScores
    scores: Array  # of the training rows
    say_something: bool


def learn_words(
    sources: tuple[int, ...], texts: list[str], lesson: Lesson, folding: Folding, seed: int, workers: Workers
) -> LearntWords:
    """Stochastic gradient descent, whose steps grow from pass to pass. Stopping it early is what regularises it."""
    rows = np.flatnonzero(lesson.weight)
    n_classes = lesson.shares.shape[1]
    vocabulary, rarity = _vocabulary(
        [texts[row] for row in rows.tolist()], min(_MOST_TERMS, _MOST_WEIGHTS // n_classes)
    )
    what = f"Learning {n_classes:,} classes from the words of {len(texts):,} rows"
    size = 4 * n_classes * (_N_FOLDS * len(vocabulary) + 6 * len(texts)) + 4 * sum(map(len, texts))
    require_memory(size, what, "Use a sample, or ignore the column in columns=.")
    terms = _joined([known(chunk, vocabulary) for chunk in hashed(texts)])
    weight = np.minimum(lesson.weight / lesson.weight[rows].mean(), _HEAVIEST)
    lesson = Lesson(np.ascontiguousarray(lesson.shares, np.float32), lesson.kind.astype(np.int64), weight)

    common = _common_texts(texts)
    labels = by_first_row(lesson.shares.argmax(axis=1)[lesson.kind[rows]])
    splits = each_held_once(folding, len(texts), rows, labels, _N_FOLDS, seed)
    folds = [_Fold(terms, rarity, lesson, common, rows[kept], rows[held]) for kept, held in splits]
    judges = folds if folding.clock is None else folds[-1:]  # only the last has learnt from no later row
    without = least = np.concatenate([fold.losses() for fold in judges])
    can_judge = len(rows) >= FEWEST_JUDGED
    for number in range(_MOST_PASSES):
        step = min(_FIRST_STEP * _GROWTH**number, _LONGEST_STEP)
        workers.map(
            partial(_Fold.descend, step=step, seed=[seed, 6, number], workers=workers),
            folds,
            20 * len(terms.terms) * n_classes,
        )
        workers.report("passes over the words", number + 1, _MOST_PASSES, may_end_sooner=True)
        before, least = least, np.concatenate([fold.losses() for fold in judges])
        if can_judge and before.sum() - least.sum() <= _LEAST_PROGRESS * (without.sum() - least.sum()):
            workers.report_early_end("passes over the words", number + 1, "the held-out loss no longer fell")
            break

    weights, bias = (np.mean(arrays, axis=0) for arrays in zip(*((fold.weights, fold.bias) for fold in folds)))
    model = WordScores(sources, vocabulary, rarity, weights, bias)
    logits = np.tile(bias, (len(texts), 1))
    for fold in folds:
        logits[fold.held] = fold.logits()
    # Some rows are scored as new ones are. A text that fills much of a column, as a blank may, must have one score, or
    # the differences between the folds would pass for the column's scale. And a few rows cannot score one another.
    is_filler = (common >= 0) & (np.bincount(common + 1)[common + 1] > _FILLER * len(texts))
    as_new = np.flatnonzero(is_filler | (not can_judge))
    own = logits[as_new]
    score_texts(terms, as_new, read_only(rarity), read_only(weights), read_only(bias), own)
    logits[as_new] = own
    groups = folding.groups_of(np.concatenate([fold.held for fold in judges]))
    say_something = not can_judge or is_clear_gain(without - least, by_first_row(groups), _CAUTION)
    return LearntWords(model, model.of_logits(logits), say_something)


def _vocabulary(texts: list[str], most: int) -> tuple[Array, Array]:
    """The commonest terms among those of several texts, and their inverse document frequencies."""
    sample = texts[:: 1 + sum(map(len, texts)) // _COUNTED_CHARACTERS]
    terms, counts = np.unique(np.concatenate([chunk.terms for chunk in hashed(sample)]), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))])
    return terms[kept], (1 + np.log((1 + len(sample)) / (1 + counts[kept]))).astype(np.float32)


def _joined(chunks: list[Terms]) -> Terms:
    lengths = np.concatenate([[0], *(np.diff(chunk.starts) for chunk in chunks)])
    return Terms(np.concatenate([chunk.terms for chunk in chunks]), lengths.cumsum())


def _common_texts(texts: list[str]) -> Array:
    """For each row, a number for its text if that is in many rows, as a blank is; else -1."""
    common = [text for text, count in Counter(texts).items() if count > _MOST_REPEATS]
    number_of = {text: number for number, text in enumerate(common)}
    return np.array([number_of.get(text, -1) for text in texts]) if common else np.full(len(texts), -1)


def _with_mean_targets(lesson: Lesson, common: Array, rows: Array) -> tuple[Lesson, Array]:
    """A few rows stand for all those of a common text. Steps to and fro among their labels would drown the rest."""
    alike = rows[common[rows] >= 0]
    if not len(alike):
        return lesson, rows
    alike = alike[common[alike].argsort(kind="stable")]
    _, starts, text, sizes = np.unique(common[alike], return_index=True, return_inverse=True, return_counts=True)
    mass = np.add.reduceat(lesson.weight[alike], starts)
    means = np.add.reduceat(lesson.weight[alike, None] * lesson.shares[lesson.kind[alike]], starts) / mass[:, None]
    kind, weight = lesson.kind.copy(), lesson.weight.copy()
    kind[alike], weight[alike] = len(lesson.shares) + text, (mass / sizes)[text]
    few = alike[np.arange(len(alike)) - starts[text] < _MOST_REPEATS]
    shares = np.concatenate([lesson.shares, means], dtype=np.float32)
    return Lesson(shares, kind, weight), np.concatenate([rows[common[rows] < 0], few])


class _Fold:
    """One model in the making."""

    def __init__(self, terms: Terms, rarity: Array, lesson: Lesson, common: Array, kept: Array, held: Array) -> None:
        self.terms = terms
        self.rarity = read_only(rarity)
        self.lesson = lesson
        self.taught, self.kept = _with_mean_targets(lesson, common, kept)
        self.held = held
        mass = np.bincount(lesson.kind[kept], lesson.weight[kept], len(lesson.shares))
        self.bias = np.log(np.einsum("n,nk->k", mass, lesson.shares) + 0.5).astype(np.float32)
        self.weights = np.zeros((len(rarity), len(self.bias)), np.float32)

    def descend(self, step: float, seed: list[int], workers: Workers) -> None:
        order = np.random.default_rng(seed).permutation(self.kept)
        scores = np.empty_like(self.bias)
        for span in spans(len(order), _ROWS_AT_ONCE):
            workers.check()
            _descend(self.terms, self.rarity, *self.taught, order[span], step, self.weights, self.bias, scores)

    def logits(self) -> Array:
        out = np.empty((len(self.held), len(self.bias)), np.float32)
        score_texts(self.terms, self.held, self.rarity, read_only(self.weights), read_only(self.bias), out)
        return out

    def losses(self) -> Array:
        """Of the held-out rows."""
        logits = self.logits()
        logits -= logits.max(axis=1, keepdims=True)
        own = np.einsum("nk,nk->n", logits, self.lesson.shares[self.lesson.kind[self.held]])
        return self.lesson.weight[self.held] * (np.log(np.exp(logits).sum(axis=1)) - own)


@compiled(reorder=True)
def _descend(
    texts: Terms,
    rarity: Array,
    shares: Array,
    kind: Array,
    weight: Array,
    rows: Array,
    step: float,
    weights: Array,
    bias: Array,
    scores: Array,
) -> None:
    n_classes = len(bias)
    for row in rows:
        terms = texts.terms[texts.starts[row] : texts.starts[row + 1]]
        for k in range(n_classes):
            scores[k] = bias[k]
        scale = score_text(terms, rarity, weights, scores)
        highest, odds = scores[0], 0.0
        for k in range(n_classes):
            highest = max(highest, scores[k])
        for k in range(n_classes):
            scores[k] = math.exp(max(scores[k] - highest, -30))
            odds += scores[k]
        for k in range(n_classes):
            scores[k] = step * weight[row] * (shares[kind[row], k] - scores[k] / odds)
            bias[k] += 0.01 * scores[k]
        for term in terms:
            size, own = np.float32(rarity[term] * scale), weights[term]
            for k in range(n_classes):
                own[k] += size * scores[k]
