"""The limits on a model file, within which loading and predicting take time in proportion to its size."""

from typing import Any

from .._runtime.arrays import Array

_LONGEST_HEADER = 1 << 28  # bytes; it holds the names of the columns and levels
_DEEPEST = 32  # records within records; the library's own go to about 10
_MOST_USES = 100  # of the average value, since a shared record is listed once but is checked and run for each use
_BYTES_FOR_A_VALUE = 1024  # of an array, which take about as long to check as one value of the header


def require_short_header(n_bytes: int) -> None:
    if n_bytes > _LONGEST_HEADER:
        raise ValueError(f"its header has {n_bytes:,} bytes, and the limit is {_LONGEST_HEADER:,}")


def require_tame_records(header: dict[str, Any], arrays: list[Array]) -> None:
    """Refuse records that lie too deep, or that would be far larger if nothing were shared."""
    sizes: list[int] = []  # of each record with all its parts, however often they occur
    depths: list[int] = []
    listed = sum(array.nbytes // _BYTES_FOR_A_VALUE for array in arrays)
    for node in [*header["records"], [header["estimator"], header["model"]]]:
        own, records, places = _parts(node)
        listed += own
        sizes.append(
            own + sum(sizes[at] for at in records) + sum(arrays[at].nbytes // _BYTES_FOR_A_VALUE for at in places)
        )
        depths.append(1 + max((depths[at] for at in records), default=0))
        if depths[-1] > _DEEPEST:
            raise ValueError(f"its records lie more than {_DEEPEST} deep")
    if max(sizes) > _MOST_USES * listed:
        raise ValueError(f"its records are shared so much that they stand for over {_MOST_USES} times its size")


def _parts(node: Any) -> tuple[int, list[int], list[int]]:
    """The number of values in a node of the header, and the records and the arrays that it names."""
    n_values, records, arrays = 0, [], []
    waiting = [node]
    while waiting:
        n_values += 1
        match waiting.pop():
            case {"record": int(position)}:
                records.append(position)
            case {"array": int(position)}:
                arrays.append(position)
            case dict(fields):
                waiting += fields.values()
            case list(items) | tuple(items):
                waiting += items
    return n_values, records, arrays
