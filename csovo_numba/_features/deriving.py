"""The second half of reading a training table, which takes the labels: what to derive, and what to leave out.

A column that says nothing costs a kernel machine dearly, and a date or running number that says nothing does worse:
new rows lie beyond all that training saw. So each has to earn its place on rows that were held out.
"""

import itertools
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.workers import Workers
from .._tables.calendar import DAY
from .._tables.derived import CALENDAR, CalendarPart, Derived, Mention, Remarks, TimeBetween, part_and_cycle
from .._tables.ids import Serial, saved_indexes, serials
from .._tables.reader import LeftOut, Reader
from .._tables.reading import with_derived
from .._tables.remarks import ValueReader
from .._tables.table import Table
from .._tables.words import WordReader, commonest_words, documents
from .._targets.folding import Folding, Split
from .._targets.folds import splits_for
from .._targets.forms import Targets
from .._targets.time import is_off, with_time
from .copies import with_copies
from .relevance import Lesson, Relevance
from .word_model import learn_words

_NEAR = 4  # among many columns of dates, the time is taken only between those that stand so near
_TWO_YEARS = 700 * DAY  # in less, a season cannot be told from a spell
_BEYOND_CHANCE = 2  # times the usual gain, so that luck does not get a harmless column refused
_MENTIONS, _MOST_MENTION_CELLS = (32, 400), 1 << 25  # for one column of words, and for all
_FOLDS, _FOLDS_IN_TIME = 4, 8  # more of them reach nearer to the latest rows


def dated_folding(asked: Folding, table: Table, labels: Array, time: Any) -> Folding:
    """What holding out must respect, given the dates. Copies of a row may differ in theirs, so those come first."""
    folding = with_time(asked, table, labels, time)
    if folding.clock is None and table.schema.dates and not is_off(time):
        return with_time(with_copies(asked, table, labels, but_for_dates=True), table, labels, time)
    return folding


def derived_table(
    table: Table,
    targets: Targets,
    regrets: Array,
    folding: Folding,
    seed: int,
    workers: Workers,
    *,
    stream: bool,
    ids: bool,
    single_words: bool,
) -> tuple[Table, Folding]:
    """The table as the learners get it; and the folding, which now knows of copies if that was needed.

    `regrets` is the table of `targets`, as training sees it.
    The first batch of a `stream` cannot show what later ones will, so it keeps the hours and weekdays untested.
    Without `ids`, no column of numbers is taken for them. With `single_words`, a text gives whether it contains
    each of its commonest words, in place of scores.
    """
    schema = table.schema
    indexes = saved_indexes(table)
    numbered = [serial for serial in serials(table) if serial.position not in indexes] if ids else []
    if not (indexes or numbered or schema.dates or table.cells):
        return table, folding
    choice = _Choice(table, targets, regrets, folding, seed, numbered)
    for position in indexes:
        choice.leave_out(position, "a saved index")
    for reader in schema.columns:
        if isinstance(reader, ValueReader) and reader.remarks is not None:
            choice.derived.append(Remarks((reader.position,)))
    choice.choose_from_dates(stream)
    if single_words:
        choice.choose_mentions()
    else:
        choice.choose_words(workers)
    choice.choose_among_serials()
    schema = replace(schema, columns=tuple(choice.readers.values()), derived=tuple(choice.derived))
    return with_derived(replace(table, schema=schema), choice.ready), vars(choice).get("folding", folding)


class _Choice:
    def __init__(
        self, table: Table, targets: Targets, regrets: Array, asked: Folding, seed: int, numbered: list[Serial]
    ) -> None:
        self.table = table
        self.targets = targets
        self.regrets = regrets
        self.asked = asked
        self.seed = seed
        self.numbered = numbered
        self.readers: dict[int, Reader] = {reader.position: reader for reader in table.schema.columns}
        self.derived: list[Derived] = []
        self.ready: dict[Derived, Array] = {}  # the training rows' values, where new rows get theirs in another way

    def leave_out(self, position: int, reason: str) -> None:
        self.readers[position] = LeftOut(position, reason)

    @cached_property
    def folding(self) -> Folding:
        return with_copies(self.asked, self.table, self.targets.true_classes()[1])

    @cached_property
    def lesson(self) -> Lesson:
        return Lesson.of(self.targets, self.regrets)

    @cached_property
    def plain(self) -> list[int]:
        """The columns that are in no doubt."""
        doubtful = {serial.position for serial in self.numbered}
        doubtful |= {position for position, reader in self.readers.items() if not reader.is_feature}
        return [position for position in range(self.table.schema.n_features) if position not in doubtful]

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance(self.table, self.lesson, self.plain)

    @cached_property
    def splits(self) -> list[Split]:
        n_folds = _FOLDS if self.folding.clock is None else _FOLDS_IN_TIME
        return splits_for(self.folding, self.relevance.rows, self.relevance.labels, n_folds, self.seed)

    def earns_its_place(self, values: Array, strictness: float = 1) -> bool:
        """What cannot be judged is kept."""
        relevance = self.relevance
        if not relevance.can_judge:
            return True
        groups = self.folding.groups_of(relevance.rows)
        return relevance.says_something(values[relevance.rows], self.splits, groups, strictness)

    def choose_from_dates(self, stream: bool) -> None:
        dates = self.table.schema.dates
        for reader in dates:
            values = self.table.source(reader.position).values
            seen = values[(self.targets.weight > 0) & ~np.isnan(values)]
            if len(seen) and self.earns_its_place(values):
                self.readers[reader.position] = replace(reader, span=(float(seen.min()), float(seen.max())))
            local = reader.local(values)
            for part in CALENDAR:
                if part in ("hour", "weekday") if stream else self._carries_over(part, local):
                    self.derived.append(CalendarPart((reader.position,), part))
        for (first, start), (second, end) in itertools.combinations(enumerate(dates), 2):
            between = TimeBetween((start.position, end.position))
            is_near = second - first <= _NEAR or self.asked.dated_by in map(self.table.schema.key, between.sources)
            if is_near and self.earns_its_place(between.compute(*map(self.table.source, between.sources))):
                self.derived.append(between)
        used = {source for derived in self.derived for source in derived.sources}
        for reader in dates:
            if reader.position not in used and not self.readers[reader.position].is_feature:
                self.leave_out(reader.position, "dates that say nothing about other days")

    def _carries_over(self, part: str, local: Array) -> bool:
        """An hour is judged on other days than it was learnt from, a weekday on other weeks, and so on."""
        relevance = self.relevance
        if not relevance.can_judge:
            return False
        local = local[relevance.rows]
        values, cycles = part_and_cycle(part, local)
        dated = np.flatnonzero(~np.isnan(local))  # blanks are left to the date itself
        fold = np.unique(cycles[dated], return_inverse=True)[1] % _FOLDS
        if not (fold.any() and np.ptp(values[dated])) or (part == "month" and np.ptp(local[dated]) < _TWO_YEARS):
            return False
        splits = [(dated[fold != k], dated[fold == k]) for k in range(fold.max() + 1)]
        splits = splits[1:] if len(splits) == 2 else splits  # two that judged each other would count one thing twice
        return relevance.says_something(values, splits, local // (30 * DAY if part == "month" else DAY))

    def choose_mentions(self) -> None:
        """The labels have no say, so rows that are held out later can judge them."""
        positions = [reader.position for reader in self.table.schema.columns if isinstance(reader, WordReader)]
        for position in positions:
            number = int(np.clip(_MOST_MENTION_CELLS // (len(positions) * self.table.shape[0]), *_MENTIONS))
            self.derived += [Mention((position,), word) for word in commonest_words(self.table.cells[position], number)]

    def choose_words(self, workers: Workers) -> None:
        readers = [reader for reader in self.table.schema.columns if isinstance(reader, WordReader)]
        if not readers:
            return
        sources = tuple(reader.position for reader in readers)
        if self.lesson.weight.any() and self.lesson.shares.shape[1] > 1:
            texts = documents([self.table.cells[position] for position in sources])
            learnt = learn_words(sources, texts, self.lesson, self.folding, self.seed, workers)
            # One outcome a row shows little to this test, and words that are left out of a log may bias its estimates.
            if learnt.say_something or self.targets.observed() is not None:
                self.derived.append(learnt.model)
                self.ready[learnt.model] = learnt.scores
                return
        for reader in readers:
            if not reader.declared:
                self.leave_out(reader.position, "words that say nothing about held-out rows")

    def choose_among_serials(self) -> None:
        """An id in a file that is sorted by class seems to say everything, just as a measurement in even steps does."""
        for serial in self.numbered:
            position = serial.position
            if serial.is_named:
                self.leave_out(position, "ids, since each row has a number of its own")
            elif self.table.schema.n_features == 1:
                continue
            elif not self.earns_its_place(values := self.table.source(position).values.astype(np.float64)):
                self.leave_out(position, "running numbers or ids that say nothing about held-out rows")
            elif serial.is_dense and self.folding.clock is None and self._others_say_something:
                if not serial.may_be_named and self.earns_its_place(values, _BEYOND_CHANCE):
                    key = self.table.schema.key(position)
                    raise ValueError(
                        f"X column {key!r} numbers the rows, from {values.min():.0f} on, but goes with the labels. "
                        f"If it is a rank or a measurement, set columns={{{key!r}: 'number'}}; if an id, 'ignore'."
                    )
                self.leave_out(position, "running numbers, which say something only of the order of the rows")

    @cached_property
    def _others_say_something(self) -> bool:
        columns = (self.table.source(position).values.astype(np.float64) for position in self.relevance.partners)
        is_wide = len(self.plain) > len(self.relevance.partners)
        return is_wide or bool(self.derived) or any(self.earns_its_place(values) for values in columns)
