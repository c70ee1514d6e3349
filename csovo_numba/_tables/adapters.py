"""One adapter for each library of tables. They are recognised by what they offer, so none of them is imported."""

import functools
import graphlib
import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .cells import DATE, seconds
from .columns import Cells, Coded, Numbers, exact, from_numpy, from_objects


class Adapter:
    """For NumPy, lists, and any other library whose frames have `columns` and `to_numpy`."""

    def labels(self, frame: Any) -> Any:
        return frame.columns

    def types(self, frame: Any) -> Iterable[Any]:
        return frame.dtypes

    def columns(self, frame: Any) -> list[Any]:
        """Each in its library's own type."""
        return list(np.asarray(frame).T)

    def is_plain_numbers(self, frame: Any) -> bool:
        """Whether `np.asarray` makes one numeric array of the frame, often without a copy."""
        numeric = ("int", "uint", "float", "double")
        names = {str(dtype).lower() for dtype in self.types(frame)}
        return all(name.rstrip("0123456789") in numeric and not name.endswith("128") for name in names)

    def take(self, table: Any, rows: Array) -> Any:
        """Some rows of a frame or of a column."""
        return table[rows] if hasattr(table, "__getitem__") else np.asarray(table)[rows]

    def select(self, frame: Any, labels: Sequence[Any]) -> Any:
        return frame[list(labels)]

    def stacked(self, first: Any, second: Any) -> Any:
        """The rows of two frames with the same columns."""
        raise ValueError(f"X is a {type(first).__name__}, whose rows cannot be mixed. Use pandas, polars or Arrow.")

    def assembled(self, like: Any, columns: list[Any]) -> Any:
        """A frame with the labels of another, and new columns."""
        return type(like)(columns)

    def objects(self, column: Any) -> Iterable[Any]:
        """The cells, as the user would write them."""
        is_plain = isinstance(column, np.ndarray) and column.dtype.kind not in "Mm" and column.dtype != np.float32
        return column.tolist() if is_plain else column

    def cells(self, column: Any) -> Cells:
        return from_objects(column) if isinstance(column, list | tuple | range) else from_numpy(np.asanyarray(column))


class Pandas(Adapter):
    def columns(self, frame: Any) -> list[Any]:
        return [column for _, column in frame.items()]

    def is_plain_numbers(self, frame: Any) -> bool:
        return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes))

    def take(self, table: Any, rows: Array) -> Any:
        return getattr(table, "iloc", table)[rows]

    def stacked(self, first: Any, second: Any) -> Any:
        """Two categories with other levels become text, so they are made categories again."""
        second = second.set_axis(first.columns, axis=1)
        both = sys.modules["pandas"].concat([first, second], ignore_index=True)
        return both.astype({label: "category" for label, dtype in first.dtypes.items() if dtype == "category"})

    def assembled(self, like: Any, columns: list[Any]) -> Any:
        frame = type(like)({at: column.reset_index(drop=True) for at, column in enumerate(columns)})
        return frame.set_axis(like.columns, axis=1)

    def objects(self, column: Any) -> Iterable[Any]:
        return column.to_numpy() if column.dtype == np.float32 else column.tolist()

    def cells(self, column: Any) -> Cells:
        dtype = column.dtype
        if hasattr(dtype, "pyarrow_dtype"):
            return ARROW.cells(getattr(column, "array", column).__arrow_array__())
        if hasattr(dtype, "categories"):
            codes = np.asarray(getattr(column, "cat", column).codes, np.intp)
            return Coded.of_levels(codes, dtype.categories.tolist(), True, bool(dtype.ordered))
        if dtype.kind == "M":
            return Numbers(seconds(column.to_numpy("datetime64[us]")), DATE, getattr(dtype, "tz", None))
        if dtype.kind in "biufm" and isinstance(dtype, np.dtype):
            return from_numpy(column.to_numpy())
        if dtype.kind in "biuf":
            return exact(column.to_numpy(np.float64, na_value=np.nan), dtype.kind in "iu", column.tolist)
        codes, distinct = column.factorize()
        return Coded(codes, distinct.tolist())


class Polars(Adapter):
    def columns(self, frame: Any) -> list[Any]:
        return frame.get_columns()

    def stacked(self, first: Any, second: Any) -> Any:
        return sys.modules["polars"].concat([first, second], how="vertical_relaxed")

    def cells(self, column: Any) -> Cells:
        dtype = column.dtype
        kind = type(dtype).__name__
        if kind == "Enum":
            codes = column.to_physical().cast(int).fill_null(-1).to_numpy()
            return Coded.of_levels(codes, list(dtype.categories), True, True)
        if kind in ("String", "Categorical"):
            text = column.cast(str)
            distinct = text.drop_nulls().unique(maintain_order=True)
            codes = text.replace_strict(distinct, np.arange(len(distinct)), default=-1).cast(int).to_numpy()
            return Coded(codes, distinct.to_list(), declared=kind == "Categorical")
        if kind == "Boolean" or dtype.is_numeric():
            return exact(column.cast(float).to_numpy(), dtype.is_integer(), column.to_list)
        if kind == "Datetime":
            return Numbers(seconds(column.to_numpy()), DATE, dtype.time_zone)
        return from_numpy(column.to_numpy()) if kind in ("Date", "Duration") else from_objects(column.to_list())


class Arrow(Adapter):
    def labels(self, frame: Any) -> Any:
        return frame.column_names

    def types(self, frame: Any) -> Iterable[Any]:
        return frame.schema.types

    def columns(self, frame: Any) -> list[Any]:
        return frame.columns

    def take(self, table: Any, rows: Array) -> Any:
        if not hasattr(table, "column_names"):
            return self._without_views(table).take(rows)
        return type(table).from_arrays([self.take(column, rows) for column in table.columns], table.column_names)

    def select(self, frame: Any, labels: Sequence[Any]) -> Any:
        return frame.select(list(labels))

    def stacked(self, first: Any, second: Any) -> Any:
        pyarrow = sys.modules["pyarrow"]
        return pyarrow.concat_tables([pyarrow.table(first), pyarrow.table(second)], promote_options="permissive")

    def assembled(self, like: Any, columns: list[Any]) -> Any:
        return type(like).from_arrays(columns, like.column_names)

    def objects(self, column: Any) -> Iterable[Any]:
        return column.to_pylist()

    def cells(self, column: Any) -> Cells:
        kind = str(column.type)
        if hasattr(column.type, "ordered"):
            return self._levels(column, declared=True)
        if kind in ("string", "large_string", "string_view"):
            text = column.cast("large_string")
            return self._levels(getattr(text, "combine_chunks", lambda: text)().dictionary_encode(), declared=False)
        if kind.startswith("timestamp"):
            return Numbers(seconds(np.asarray(column)), DATE, column.type.tz)
        if kind.startswith(("int", "uint")) and "interval" not in kind:
            return exact(np.asarray(column).astype(np.float64), True, column.to_pylist)
        return from_numpy(np.asarray(column))

    @staticmethod
    def _without_views(column: Any) -> Any:
        """Arrow cannot take rows of a `string_view`."""
        return column.cast("large_string") if str(column.type) == "string_view" else column

    @staticmethod
    def _levels(column: Any, declared: bool) -> Coded:
        """Each chunk has a dictionary of its own. Arrow's way to join them can overflow, and loses their order."""
        chunks = getattr(column, "chunks", [column])
        listed = (chunk.dictionary.to_pylist() for chunk in chunks)  # the bands of `pandas.cut` come as dicts
        dictionaries = [[str(level) if isinstance(level, dict) else level for level in own] for own in listed]
        levels = list(dict.fromkeys(itertools.chain(*dictionaries)))
        if column.type.ordered and len(chunks) > 1:
            order: graphlib.TopologicalSorter[Any] = graphlib.TopologicalSorter(dict.fromkeys(levels, ()))
            for dictionary in dictionaries:
                for lower, higher in itertools.pairwise(dictionary):
                    order.add(higher, lower)
            levels = list(order.static_order())
        place = {level: code for code, level in enumerate(levels)}
        codes = [
            np.array([*map(place.get, dictionary), -1])[np.asarray(chunk.indices.cast("int64").fill_null(-1))]
            for chunk, dictionary in zip(chunks, dictionaries)
        ]
        return Coded.of_levels(np.concatenate(codes), levels, declared, column.type.ordered)


ARROW = Arrow()


@functools.lru_cache(256)
def _adapter_of_type(kind: type) -> Adapter:
    if hasattr(kind, "iloc") or hasattr(kind, "factorize"):
        return Pandas()
    if hasattr(kind, "get_columns") or hasattr(kind, "to_physical"):
        return Polars()
    return ARROW if hasattr(kind, "to_pylist") else Adapter()


def adapter(value: Any) -> Adapter:
    """For a frame or a column."""
    return _adapter_of_type(type(value))  # type: ignore[arg-type]


def cells_of(column: Any, key: Any) -> Cells:
    try:
        cells = adapter(column).cells(column)
    except TypeError as error:  # the wording is the one that scikit-learn's protocol matches
        raise TypeError(
            f"Each cell of the X argument must be a string, a number, a date or a blank, but column {key!r} has "
            f"another: {error}."
        ) from None
    except graphlib.CycleError as error:
        raise ValueError(f"X column {key!r} has chunks that disagree on the order of {error.args[1]}.") from None
    cells.key = key
    return cells
