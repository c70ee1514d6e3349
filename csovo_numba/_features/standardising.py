"""The standardised view: fitting its encoding to a training table, and extending it to a later batch."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .._runtime.arrays import Array, native, read_only
from .._runtime.compiler import compiled
from .._runtime.simd.rows import Matrix, Sparse, dense, row_length
from .._runtime.workers import Workers
from .._tables.moments import Moments
from .._tables.table import Table
from .curves import Curve
from .levels import MOST_ONE_HOT, N_SIGNS, OneHot, Signs, kept_slots, slot_sums
from .narrowed import Narrowed, used_columns
from .standardised import Flags, Standardised
from .tails import Tail
from .views import NARROW, Features, FeatureScale, View, Views, is_too_wide

_LARGEST_ROOT = 1e154  # its square fits float64


class StandardisedFeatures(Features):
    encoding: Standardised

    @classmethod
    def of(
        cls, table: Table, encoding: Standardised, weight: Array, scale: FeatureScale, filled_in: bool = False
    ) -> "StandardisedFeatures":
        sparse = encoding.makes_sparse or (table.sparse and encoding.keeps_zeros and not filled_in)
        table = replace(table, original=None)  # it would travel to an executor for nothing
        return cls(table, encoding, encoding.width, weight, scale, sparse)

    @property
    def row_length(self) -> int:
        return super().row_length if self.sparse else self.width

    def take(self, rows: Array | slice, workers: Workers) -> Matrix:
        if self.sparse and self.encoding.keeps_zeros:
            return self.encoding.scaled_sparse(self.table, rows)
        return self.encoding.training_rows(self.table, rows, workers)


@dataclass(frozen=True)
class StandardisedView(View):
    """Zero mean and unit variance for dense columns, a largest size of 1 for sparse ones, and 0 or 1 for levels.

    A blank becomes its column's mean, and sets a flag. Without `standardize`, numbers stay as they are, except
    that a column whose variation would vanish beside its offset in float32 is centred.
    """

    # A heavy-tailed column is replaced by its normal scores, or is clipped: in training only, so that the map stays
    # affine, or always.
    tails: Literal["rank", "clip", "always clip", "keep"] = "keep"
    needs_dense: bool = False
    sparse_levels: bool = False  # any number of levels may be one-hot, and a sparse table's empty columns left out
    keep_constant: bool = False  # for a learner that may meet more rows; else nothing gives a new value a unit
    double: bool = False

    def bounded(self) -> "StandardisedView":
        return replace(self, tails="always clip") if self.tails == "clip" else self

    def simplified(self, views: Views) -> "StandardisedView":
        table = views.table
        if (table.sparse and not self.needs_dense) or is_too_wide(table):
            return StandardisedView(sparse_levels=self.sparse_levels, double=self.double)
        return StandardisedView(
            tails=self.tails if views.standardize and self.tails != "keep" and views.tails else "keep",
            needs_dense=table.sparse,
            sparse_levels=self.sparse_levels and bool(table.schema.categories),
            keep_constant=self.keep_constant and not _varies(views.moments).all(),
            double=self.double,
        )

    def fit(self, views: Views) -> Features:
        table, weight = views.table, views.weight
        if isinstance(table.values, Sparse) and not self.needs_dense:
            return self._sparse_features(table.values, views)

        encoding, spread, square = self._numbers(views)
        encoding = _with_flags(encoding, table, views.moments)
        flagged = views.moments.blank_share[[] if encoding.flags is None else encoding.flags.columns]
        spread += float((flagged * (1 - flagged)).sum())
        square += float(flagged.sum())
        for column in table.schema.categories:
            codes = dense(table.values)[:, column.position]
            kept = kept_slots(column, codes, weight)
            levels: OneHot | Signs
            if self.sparse_levels or len(kept) <= MOST_ONE_HOT:
                levels, n_new = OneHot.pooling_all(column.position).extended(column, kept, encoding.width)
            else:
                levels, n_new = Signs.drawn(column, kept, encoding.width), N_SIGNS
            encoding = replace(encoding, levels=(*encoding.levels, levels), n_extra=encoding.n_extra + n_new)
            own_spread, own_square = levels.moments(slot_sums(column, codes, weight) / weight.sum())
            spread += max(own_spread, 0)
            square += own_square
        return StandardisedFeatures.of(table, encoding, weight, FeatureScale(spread, square), self.needs_dense)

    def _sparse_features(self, X: Sparse, views: Views) -> Features:
        # Rare columns are seldom updated, so the sparser the rows, the longer the steps that they need.
        reach = min(12.0, max(1.0, 0.4 * (X.shape[1] / row_length(X)) ** 0.5))
        weight = views.weight / views.weight.max()
        encoding, peak = self._unscaled(X, weight)
        if peak.max() > _LARGEST_ROOT:
            raise ValueError(f"X holds a value too large to use in column {encoding.column_of(int(peak.argmax()))}.")
        factor = 1 / np.where(peak > 1e-150, peak, 1) if views.standardize else encoding.factor
        features = StandardisedFeatures.of(views.table, replace(encoding, factor=factor), views.weight, FeatureScale())
        scaled = features.whole(views.workers)  # every learner needs it, and it spares a pass over the columns
        square = _sum_of_squares(scaled.data, scaled.starts, weight / weight.sum())
        features.scale = FeatureScale(square, square, reach)
        return features

    def _unscaled(self, X: Sparse, weight: Array) -> tuple[Standardised, Array]:
        """The encoding that only leaves out a wide table's empty columns, and the peaks of its features."""
        n_columns = X.shape[1]
        peak = _peaks(X, weight) if n_columns <= len(X.columns) else None  # else there may be no room for all
        is_mostly_used = peak is not None and np.count_nonzero(peak) > n_columns / 2  # which spares the search
        may_narrow = self.sparse_levels and n_columns > NARROW and not is_mostly_used
        if may_narrow and len(used := used_columns(X)) <= n_columns / 2:
            narrowed = Narrowed.unscaled(used if len(used) else np.zeros(1, np.int64), n_columns)
            return narrowed, _peaks(narrowed.narrowed(X), weight) if peak is None else peak[narrowed.columns]
        whole = Standardised(np.zeros(n_columns), np.ones(n_columns), self.double)
        return whole, _peaks(X, weight) if peak is None else peak

    def _numbers(self, views: Views) -> tuple[Standardised, float, float]:
        """The encoding of the numeric columns, and their share of `FeatureScale.spread` and `square`."""
        moments = views.moments
        numeric = _numeric(views.table, moments)
        center, factor = _affine(moments, numeric, views.standardize, self.keep_constant, self.double)
        variance = np.where(_varies(moments), moments.variance * factor * factor, 0) * (1 - moments.blank_share)
        with np.errstate(over="ignore"):
            offset = (moments.mean - center) * factor
            spread = float(variance.sum())
            square = spread + float((offset**2).sum())
        fill = offset if offset.any() else None
        encoding = Standardised(center, factor, self.double, fill, may_be_sparse=self.sparse_levels)
        if self.tails == "rank":
            encoding = replace(encoding, curves=tuple(tail.normal_scores() for tail in views.tails))
        if self.tails in ("clip", "always clip"):
            encoding = _clipped(encoding, views.tails)
        if self.tails == "always clip":
            encoding = replace(encoding, curves=encoding.clips, clips=())
        return encoding, spread, square


def extended(encoding: Standardised, views: Views) -> Features:
    """The features of a later batch. Its new columns, levels and blanks get new features, after all the old ones."""
    table, weight = views.table, views.weight
    if isinstance(encoding, Narrowed):
        return StandardisedFeatures.of(table, encoding.with_columns_of(table.values), weight, FeatureScale())
    if views.has_moments:
        first_values = _numeric(table, views.moments) & (encoding.factor == 0)
        center, factor = _affine(views.moments, first_values, views.standardize, keep_constant=True, double=False)
        encoding = replace(encoding, center=encoding.center + center, factor=encoding.factor + factor)
        encoding = _with_flags(encoding, table, views.moments)
    known = {levels.column: levels for levels in encoding.levels if isinstance(levels, OneHot)}
    for column in table.schema.categories:
        present = np.flatnonzero(slot_sums(column, dense(table.values)[:, column.position], weight))
        earlier = known.get(column.position) or OneHot.pooling_all(column.position)
        known[column.position], n_new = earlier.extended(column, present, encoding.width)
        encoding = replace(encoding, levels=tuple(known.values()), n_extra=encoding.n_extra + n_new, may_be_sparse=True)
    return StandardisedFeatures.of(table, encoding, weight, FeatureScale())


def _varies(moments: Moments) -> Array:
    return np.sqrt(moments.variance) > 1e-15 * abs(moments.mean)


def _numeric(table: Table, moments: Moments) -> Array:
    """The mask of the columns that have values, and are not categories."""
    numeric = moments.has_values.copy()
    numeric[[column.position for column in table.schema.categories]] = False
    return numeric


def _affine(
    moments: Moments, wanted: Array, standardize: bool, keep_constant: bool, double: bool
) -> tuple[Array, Array]:
    """The center and the factor of the `wanted` columns, and zeros for the others."""
    deviation = np.sqrt(moments.variance)
    varies = _varies(moments)
    if standardize:
        center = moments.mean
        factor = np.divide(1, deviation, out=np.full(len(deviation), float(keep_constant)), where=varies)
    else:
        drowned = varies & (abs(moments.mean) > 1e4 * deviation) & (not double)
        center = np.where(drowned, moments.mean, 0.0)
        factor = np.ones(len(deviation))
    return np.where(wanted, center, 0.0), np.where(wanted, factor, 0.0)


def _clipped(encoding: Standardised, tails: list[Tail]) -> Standardised:
    """Standardise each heavy-tailed column as if it ended at its fences, which in training it does."""
    center, factor = encoding.center.copy(), encoding.factor.copy()
    clips = []
    for tail in tails:
        fences = tail.fences()
        sample = tail.sample.clip(*fences)
        center[tail.column] = sample.mean()
        factor[tail.column] = 1 / sample.std()
        clips.append(Curve(tail.column, fences, (fences - center[tail.column]) * factor[tail.column]))
    return replace(encoding, center=center, factor=factor, clips=tuple(clips))


def _with_flags(encoding: Standardised, table: Table, moments: Moments) -> Standardised:
    """With a flag for each numeric column that has blanks, and has none yet."""
    wanted = _numeric(table, moments) & (moments.blank_share > 0)
    old = encoding.flags or Flags.none()
    wanted[old.columns] = False
    new = np.flatnonzero(wanted)
    if not len(new):
        return encoding
    flags = Flags(np.append(old.columns, new), np.append(old.places, encoding.width + np.arange(len(new))))
    return replace(encoding, flags=flags, n_extra=encoding.n_extra + len(new))


def _peaks(X: Sparse, weight: Array) -> Array:
    """Each column's largest size, in the rows that have weight."""
    peak = np.zeros(X.shape[1])
    _find_peaks(native(X.data), read_only(X.columns), read_only(X.starts), weight, peak)
    return peak


@compiled()
def _find_peaks(data: Array, columns: Array, starts: Array, weight: Array, peak: Array) -> None:
    for row in range(len(weight)):
        if weight[row] == 0:
            continue
        values = data[starts[row] : starts[row + 1]]
        places = columns[starts[row] :]
        for at in range(len(values)):
            size = abs(np.float64(values[at]))
            if size > peak[places[at]]:
                peak[places[at]] = size


@compiled(reorder=True)
def _sum_of_squares(data: Array, starts: Array, share: Array) -> float:
    total = 0.0
    for row in range(len(share)):
        values = data[starts[row] : starts[row + 1]]
        square = 0.0
        for at in range(len(values)):
            value = np.float64(values[at])
            square += value * value
        total += share[row] * square if share[row] else 0.0
    return total
