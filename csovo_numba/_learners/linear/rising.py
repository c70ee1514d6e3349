"""A small multinomial regression, some of whose weights may not be negative. Calibrations are fitted with it.

log p(k | row n) = sum_m weight[m] * terms[m, n, k] + offset[k] + base[k] + constant
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.arrays import Array
from ..._runtime.workers import Workers
from .smooth import log_softmax, row_sums


class Prior(NamedTuple):
    """A Gaussian over the weights and then the offsets."""

    mean: Array
    precision: Array
    n_rising: int  # the first weights, which are never negative


class Posterior(NamedTuple):
    mode: Array
    loss: float  # minus the log-likelihood, with the prior's penalty
    hessian: Array  # of that loss


def fit_rising(terms: Array, counts: Array, base: Array, prior: Prior, start: Array, workers: Workers) -> Posterior:
    """By projected Newton steps. `counts[n, k]` is the weight with which row n has the class k."""

    def evaluate(point: Array) -> tuple[float, Array]:
        weights, offsets = np.split(point, [len(terms)])
        logs = log_softmax(np.einsum("m,mnk->nk", weights, terms) + offsets + base)
        return -(counts * logs).sum() + (point - prior.mean) @ prior.precision @ (point - prior.mean) / 2, np.exp(logs)

    point = start
    loss, chance = evaluate(point)
    for _ in range(50):
        workers.check()
        gradient, hessian = derivatives(terms, chance, counts)
        gradient += prior.precision @ (point - prior.mean)
        hessian += prior.precision
        free = (np.arange(len(point)) >= prior.n_rising) | (point > 0) | (gradient < 0)
        step = np.zeros(len(point))
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        for length in 0.5 ** np.arange(20):
            trial = point + length * step
            trial[: prior.n_rising] = np.maximum(trial[: prior.n_rising], 0)
            trial_loss, trial_chance = evaluate(trial)
            if trial_loss < loss:
                break
        else:
            break
        gain = loss - trial_loss
        point, loss, chance = trial, trial_loss, trial_chance
        if gain < 1e-4:
            break
    return Posterior(point, loss, hessian)


def derivatives(terms: Array, chance: Array, counts: Array) -> tuple[Array, Array]:
    """Of the negative log-likelihood, by the weights of `terms` and then by one offset for each class."""
    expected = chance * row_sums(counts)
    residual = expected - counts
    centred = terms - np.einsum("mnk,nk->mn", terms, chance)[:, :, None]
    weighted = centred * expected
    cross = np.einsum("mnk->mk", weighted)
    own = np.diag(np.einsum("nk->k", expected)) - expected.T @ chance
    hessian = np.block([[np.einsum("mnk,lnk->ml", weighted, centred), cross], [cross.T, own]])
    return np.concatenate([np.einsum("mnk,nk->m", terms, residual), np.einsum("nk->k", residual)]), hessian
