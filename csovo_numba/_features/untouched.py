"""The untouched view: the rows in the user's own container, for another library's classifier."""

from dataclasses import dataclass
from typing import ClassVar

from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._tables.raw import is_keyed
from .._tables.table import Table
from .batch import Batch, Encoding
from .views import Features, FeatureScale, View, Views


@dataclass(frozen=True)
class UntouchedView(View):
    reads_cells: ClassVar[bool] = False

    def fit(self, views: Views) -> Features:
        table = views.table
        encoding = Unchanged(type(table.original).__name__, is_keyed(table.original))
        return UntouchedFeatures(table, encoding, table.shape[1], views.weight, FeatureScale())


@dataclass(frozen=True, eq=False)
class Unchanged(Encoding):
    """Passes the table on. The learner calls its `untouched` once it knows which rows it wants."""

    container: str  # of the training rows
    keyed: bool

    def encode(self, batch: Batch) -> Table:
        if is_keyed(batch.X.original) and not self.keyed:
            raise ValueError(
                f"X is a dict or a list of records, but the learner was fitted on a {self.container}, "
                "and gets X as it is. Pass the same kind of table."
            )
        return batch.X

    def row_length(self, length: int) -> int:
        return length

    def check(self, n_features: int) -> int:
        return n_features


class UntouchedFeatures(Features):
    def take(self, rows: Array | slice, workers: Workers) -> Table:
        return self.table.take(rows)
