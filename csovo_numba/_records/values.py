"""Records, settings and plain values as JSON, and back.

Reading runs no code from the file: it builds only tagged records and the classes that it is given.
"""

import dataclasses
import functools
import inspect
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .record import Record, expect, is_ours


def class_name(kind: type) -> str:
    """A user's class is named with its module, so that it is never taken for one of ours."""
    return kind.__name__ if is_ours(kind) else f"{kind.__module__}:{kind.__qualname__}"


class Writer:
    """Turns values into JSON. Arrays and records go into lists, and a record that is shared is listed once.

    Objects of the class `settings` are written as their class's name and their parameters.
    """

    def __init__(self, settings: type[Any]) -> None:
        self._settings = settings
        self.arrays: list[Array] = []
        self.records: list[dict[str, Any]] = []
        self._positions: dict[int, int] = {}

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, str):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if isinstance(value, Record) and value.tag is not None:
            return {"record": self._position(value)}
        if isinstance(value, self._settings):
            params = value.get_params(deep=False)
            params.pop("executor", None)
            return {"class": class_name(type(value)), "params": self._named(params)}
        if isinstance(value, Mapping):
            return {"keys": self._each(value.keys()), "values": self._each(value.values())}
        if isinstance(value, list | tuple | range):
            return {"tuple" if isinstance(value, tuple) else "list": self._each(value)}
        if hasattr(value, "__array__"):
            return self._array(np.asarray(value))
        raise ValueError(
            "A model file holds only plain values, and learners from this library or built on `extend`, "
            f"not a {type(value).__name__}. "
            "Use pickle or joblib for this model."
        )

    def _each(self, values: Iterable[Any]) -> list[Any]:
        return [self.write(value) for value in values]

    def _named(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.write(value) for name, value in values.items()}

    def _position(self, record: Record) -> int:
        if id(record) not in self._positions:
            fields = self._named(record.__getstate__())  # first, so that a record follows its parts
            self._positions[id(record)] = len(self.records)
            self.records.append({"tag": record.tag, "fields": fields})
        return self._positions[id(record)]

    def _array(self, array: Array) -> dict[str, Any]:
        if array.dtype.kind in "OT":
            return {"objects": self._each(array.ravel().tolist()), "shape": array.shape}
        self.arrays.append(np.asarray(array, array.dtype.newbyteorder("<"), order="C"))
        return {"array": len(self.arrays) - 1}


class Reader:
    """Undoes `Writer`. `find_class` gives the estimator or learner of a name, or raises ValueError."""

    def __init__(self, records: list[dict[str, Any]], arrays: list[Array], find_class: Callable[[str], type]) -> None:
        self._arrays = arrays
        self._find_class = find_class
        self._records: list[Record] = []
        for entry in records:
            self._records.append(_record(entry["tag"], self._named(entry["fields"])))

    def read(self, node: Any) -> Any:
        match node:
            case {"record": position}:
                return self._records[position]
            case {"class": name, "params": params}:
                return self._settings(name, self._named(params))
            case {"array": position}:
                return self._arrays[position]
            case {"objects": items, "shape": shape}:
                return np.fromiter(self._each(items), object, len(items)).reshape(shape)
            case {"keys": keys, "values": values}:
                return dict(zip(self._each(keys), self._each(values), strict=True))
            case {"tuple": items}:
                return tuple(self._each(items))
            case {"list": items}:
                return self._each(items)
            case {"float": text}:
                return float(text)
            case {"bytes": text}:
                return bytes.fromhex(text)
        expect(not isinstance(node, dict | list), "its header")
        return node

    def _each(self, nodes: Iterable[Any]) -> list[Any]:
        return [self.read(node) for node in nodes]

    def _named(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.read(node) for name, node in nodes.items()}

    def _settings(self, name: str, params: dict[str, Any]) -> Any:
        kind = self._find_class(name)
        if is_ours(kind):
            require_known(f"{name}'s setting", params, inspect.signature(kind).parameters)
        try:
            return kind(**params)
        except TypeError as error:
            raise ValueError(f"its settings do not fit the class {name} as it is now ({error})") from None


def require_known(what: str, names: Iterable[str], known: Any) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"it holds {what} {name!r}, which this version does not know; upgrade csovo_numba")


_field_types = functools.cache(typing.get_type_hints)


def _record(tag: str, fields: dict[str, Any]) -> Record:
    require_known("the record", [tag], Record.by_tag)
    kind: Any = Record.by_tag[tag]
    require_known(f"the {tag} record's field", fields, [field.name for field in dataclasses.fields(kind)])
    hints = _field_types(kind)
    for name, value in fields.items():
        expect(_conforms(value, hints[name]), f"{tag}.{name}")
    return kind(**fields)


def _conforms(value: Any, hint: Any) -> bool:
    origin = typing.get_origin(hint)
    arguments = typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return any(_conforms(value, option) for option in arguments)
    if origin is tuple:
        return isinstance(value, tuple) and all(_conforms(item, arguments[0]) for item in value)
    if hint is float:
        return isinstance(value, float) and math.isfinite(value)
    return hint is Any or isinstance(value, origin or hint)
