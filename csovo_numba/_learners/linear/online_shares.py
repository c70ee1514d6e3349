"""One thread's share of a round, in the layout that suits the round. All give the same model up to rounding."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from ..._core.round import Round
from ..._features.views import Features
from ..._runtime.arrays import Array
from ..._runtime.simd.lanes import LANES, REGISTERS
from ..._runtime.simd.panels import n_panels, pack, unpack
from ..._runtime.simd.rows import Matrix, row_length
from ..._runtime.workers import SLICE_WORK, Workers
from .online_entries import Entries, panel_weights
from .online_passes import dense_pass, new_scratch, row_pass, sparse_pass
from .online_rule import STRETCH, Rule
from .online_strips import as_strips, strip_pass, write_states


class Share(ABC):
    """It updates the `states` of some problems. `table` is the round's `flat_table`, if the layout needs that."""

    grain: ClassVar[int]  # problems are shared out in multiples of this

    def __init__(self, problems: Round, table: Array, states: Array, rule: Rule, workers: Workers) -> None:
        self.states = states
        self.rule = rule
        self.workers = workers
        self._prepare(problems, table)

    @abstractmethod
    def _prepare(self, problems: Round, table: Array) -> None: ...

    @abstractmethod
    def learn(self, X: Any, entries: Entries, seen: int) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Bring `states` up to date."""

    def _pieces(self, X: Matrix, entries: Entries, seen: int, load: int) -> Iterator[tuple[Entries, int]]:
        """Each with the count of rows before it. `load` is the multiply-adds for each value of a row."""
        size = STRETCH * max(1, SLICE_WORK // (STRETCH * load * (row_length(X) + 32)))
        for start in range(0, len(entries.rows), size):
            self.workers.check()
            span = slice(start, start + size)
            yield Entries(entries.rows[span], entries.lines[span], entries.weight[span]), seen + start


class ByRow(Share):
    grain = 1

    def _prepare(self, problems: Round, table: Array) -> None:
        self.present = problems.present()
        self.load = 8 * (1 + len(self.present.data) // len(problems.table))

    def learn(self, X: Any, entries: Entries, seen: int) -> None:
        for piece, before in self._pieces(X, entries, seen, self.load):
            row_pass(X, piece, self.present, self.states, before, self.rule)

    def finish(self) -> None:
        """They are changed in place."""


class _InPanels(Share):
    grain = LANES

    def _prepare(self, problems: Round, table: Array) -> None:
        self.weights = panel_weights(problems, table)
        self.panels = pack(self.states)

    def finish(self) -> None:
        unpack(self.panels, self.states)


class SparsePanels(_InPanels):
    def learn(self, X: Any, entries: Entries, seen: int) -> None:
        for p, panel in enumerate(self.panels):
            for piece, before in self._pieces(X, entries, seen, 8 * LANES):
                sparse_pass(X, piece, self.weights, p, panel, before, self.rule)


class DensePanels(_InPanels):
    def learn(self, X: Any, entries: Entries, seen: int) -> None:
        scratch = new_scratch(X.shape[1])
        for piece, before in self._pieces(X, entries, seen, 2 * len(self.states)):
            dense_pass(X, piece, self.weights, self.panels, before, self.rule, scratch)


class InStrips(Share):
    grain = 2

    def _prepare(self, problems: Round, table: Array) -> None:
        self.weights = panel_weights(problems, table)
        self.strips = as_strips(self.states)

    def learn(self, X: Any, entries: Entries, seen: int) -> None:
        for piece, before in self._pieces(X, entries, seen, 2 * len(self.states)):
            strip_pass(X, piece, self.weights, self.strips, before, self.rule)

    def finish(self) -> None:
        write_states(self.strips, self.states)


def layout_for(whole: Round, features: Features) -> type[Share]:
    """It must not depend on how the round is cut, or the model would depend on `n_jobs`."""
    if whole.problems_per_entry <= 2.5 * (n_panels(whole.n_problems) + 1):
        return ByRow
    if features.sparse:
        return SparsePanels
    # The time for a row, in multiply-adds, as measured with AVX2. Strips are charged as if few steps were zero.
    in_strips = whole.n_problems * (2.3 * features.width + 120)
    in_panels = LANES * (n_panels(whole.n_problems) * (2.2 * features.width + 45) + features.width)
    return InStrips if in_strips < in_panels and REGISTERS == 8 else DensePanels  # their vectors suit AVX2 and NEON
