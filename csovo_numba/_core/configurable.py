"""Objects that are described by their constructor arguments, in scikit-learn's manner."""

import copy
import functools
import inspect
from collections.abc import Hashable
from typing import Any, TypeVar, cast

C = TypeVar("C", bound="Configurable")


@functools.cache
def _signature_defaults(cls: Any) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}


def has_params(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def fresh(value: Any) -> Any:
    """An unfitted copy of an estimator or learner, anyone's, or a deep copy of a plain setting."""
    if isinstance(value, list | tuple) and any(has_params(item) for item in value):
        return type(value)(fresh(item) for item in value)
    if hasattr(value, "__sklearn_clone__") and not isinstance(value, type):
        return value.__sklearn_clone__()
    return copy.deepcopy(value)


def is_prefitted(classifier: Any) -> bool:
    """Whether a classifier refuses to be cloned, as scikit-learn's `FrozenEstimator` does to keep its fit."""
    return hasattr(classifier, "__sklearn_clone__") and classifier.__sklearn_clone__() is classifier


class Configurable:
    """`__init__` only stores its arguments; they are checked when they are used."""

    def _defaults(self) -> dict[str, Any]:
        return _signature_defaults(cast(Hashable, type(self)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, with those of nested objects as `learner__C` if `deep`."""
        params = {name: getattr(self, name) for name in self._defaults()}
        for name, value in list(params.items()):
            if deep and has_params(value):
                params.update({f"{name}__{key}": inner for key, inner in value.get_params().items()})
        return params

    def set_params(self: C, **params: Any) -> C:
        """Change settings, nested ones too, and return this object."""
        names = self._defaults()
        for key in params:
            name, _, inner = key.partition("__")
            if name not in names:
                raise ValueError(f"Invalid parameter {key!r} for {type(self).__name__}; it has {', '.join(names)}.")
            owner = params.get(name, getattr(self, name))
            if inner and not has_params(owner):
                raise ValueError(f"Cannot set {key!r}: {name} is {owner!r}. Pass a {name} that has it.")
        for key in sorted(params, key=lambda key: key.count("__")):
            name, _, inner = key.partition("__")
            if inner:
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def _with(self: C, **changes: Any) -> C:
        """An unfitted object with some settings changed; the others are shared."""
        return type(self)(**{**self.get_params(deep=False), **changes})

    def __sklearn_clone__(self: C) -> C:
        params = self.get_params(deep=False)
        copies = {name: fresh(value) for name, value in params.items() if name != "executor"}
        return self._with(**copies)

    def __repr__(self) -> str:
        shown = []
        for name, default in self._defaults().items():
            value = getattr(self, name)
            text = " ".join(repr(value).split())
            if text == repr(default):
                continue
            if len(text) > 60 and not has_params(value):
                text = text[:56] + " ..."
            shown.append(f"{name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"
