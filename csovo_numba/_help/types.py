"""The types of public arguments and results. Protocols stand for other libraries' objects, so none is imported."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from .._runtime.arrays import Array


class SupportsArray(Protocol):
    """A NumPy array, or a column or table of pandas, polars or Arrow."""

    def __array__(self) -> Array: ...


class ListLike(Protocol):
    """A list, tuple or range. Text is none, as its `in` takes only text; so a name is not mistaken for the data."""

    def __len__(self) -> int: ...
    def __getitem__(self, position: int, /) -> Any: ...
    def __contains__(self, value: object, /) -> bool: ...


class Shaped(Protocol):
    """A sparse matrix of SciPy, or an extension array of pandas."""

    @property
    def shape(self) -> Any: ...


class Classifier(Protocol):
    """A classifier in scikit-learn's manner."""

    def fit(self, X: Any, y: Any, /) -> Any: ...
    @property
    def predict(self) -> Any: ...  # not declared as a method, since in a pipeline or search it is a descriptor


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a Dask client."""

    def submit(self, function: Any, /, *arguments: Any) -> Any: ...


class Splitter(Protocol):
    """A cross-validator in scikit-learn's manner."""

    def split(self, X: Any, y: Any, /) -> Any: ...


Label: TypeAlias = Hashable
ArrayLike: TypeAlias = SupportsArray | Shaped | ListLike
LabelledLike: TypeAlias = ArrayLike | Mapping[Any, Any]  # costs, masks and hierarchies may also be dicts
TableLike: TypeAlias = ArrayLike | Mapping[Any, Any]  # a dict of columns, or one record
ColumnsLike: TypeAlias = Iterable[Hashable] | int  # a lone name is iterable too
CapacityLike: TypeAlias = Mapping[Any, float] | SupportsArray  # a dict or a pandas series
PriorsLike: TypeAlias = LabelledLike | Literal["estimate"]
FoldsLike: TypeAlias = int | Splitter | Iterable[Any]

Voting: TypeAlias = Literal["hard", "soft"]
Average: TypeAlias = Literal["binary", "macro", "micro"]
Kernel: TypeAlias = Literal["perceptron", "rbf", "laplacian", "linear", "poly"]

# Which of the two it is follows from the arguments' shapes or values. A checker cannot see those, and given the union
# it would refuse nearly every use of the result.
if TYPE_CHECKING:
    NumberOrArray: TypeAlias = Any
else:
    NumberOrArray = float | Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = object  # matplotlib is optional
