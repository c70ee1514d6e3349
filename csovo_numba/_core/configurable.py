"""Objects that are described by their constructor arguments, in scikit-learn's manner."""

import copy
import functools
import inspect
import itertools
from collections.abc import Hashable, Mapping
from typing import Any, ClassVar, TypeVar, cast

from .._showing.text import setting

C = TypeVar("C", bound="Configurable")
_NUMBERS = itertools.count()


@functools.cache
def _signature_defaults(cls: Any) -> dict[str, Any]:
    """A constructor that takes `**settings` is understood to pass them on to its parent's."""
    parameters = inspect.signature(cls).parameters.values()
    own = {each.name: each.default for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}
    passes_on = any(each.kind == each.VAR_KEYWORD for each in parameters)
    return _signature_defaults(cls.__mro__[1]) | own if passes_on else own


def has_params(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def fresh(value: Any) -> Any:
    """An unfitted copy of an estimator or learner, anyone's, or a deep copy of a plain setting."""
    if isinstance(value, list | tuple) and any(has_params(item) for item in value):
        return type(value)(fresh(item) for item in value)
    if hasattr(value, "__sklearn_clone__") and not isinstance(value, type):
        return value.__sklearn_clone__()
    return copy.deepcopy(value)


def settings_key(value: Any) -> Hashable:
    """Equal for settings that are the same. A repr would not do, since it may be cut short."""
    if isinstance(value, Configurable):
        return cast(Hashable, type(value)), settings_key(value.get_params(deep=False))
    if isinstance(value, Mapping):
        return dict, settings_key(list(value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(settings_key, value))
    return (type(value), value) if isinstance(value, Hashable) else id(value)


def is_prefitted(classifier: Any) -> bool:
    """Whether a classifier refuses to be cloned, as scikit-learn's `FrozenEstimator` does to keep its fit."""
    is_instance = not isinstance(classifier, type)
    return is_instance and hasattr(classifier, "__sklearn_clone__") and classifier.__sklearn_clone__() is classifier


class Configurable:
    """`__init__` only stores its arguments; they are checked when they are used."""

    _number: ClassVar[int]  # classes are numbered as they are defined

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._number = next(_NUMBERS)
        # A dataclass keeps the methods that its class already has. So a plain `@dataclass` adds only `__init__`.
        if "__eq__" not in vars(cls):
            for name in ("__eq__", "__hash__", "__repr__"):
                setattr(cls, name, getattr(cls, name))

    def _defaults(self) -> dict[str, Any]:
        return _signature_defaults(cast(Hashable, type(self)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, which are the arguments of the constructor.

        Parameters
        ----------
        deep : bool, default=True
            Whether to add the settings of nested objects, under names such as `learner__C`.

        Returns
        -------
        dict
            Each setting's value, by name.

        Examples
        --------
        >>> from csovo_numba import CSOVO, Logistic
        >>> CSOVO(Logistic(C=2)).get_params()["learner__C"]
        2
        """
        params = {name: getattr(self, name) for name in self._defaults()}
        for name, value in self._parts().items() if deep else ():
            params.update({f"{name}__{key}": inner for key, inner in value.get_params().items()})
        return params

    def _parts(self) -> dict[str, Any]:
        """The settings that have settings of their own."""
        return {name: getattr(self, name) for name in self._defaults() if has_params(getattr(self, name))}

    def set_params(self: C, **params: object) -> C:
        """Change settings, nested ones too. They are checked and used at the next fit.

        Parameters
        ----------
        **params : dict
            The new values, by name. `learner__C` is the `C` of the `learner`.

        Returns
        -------
        self
            This object, changed in place.

        Examples
        --------
        >>> from csovo_numba import CSOVO, Logistic
        >>> CSOVO(Logistic()).set_params(voting="soft", learner__C=2)
        CSOVO(learner=Logistic(C=2), voting='soft')
        """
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
        texts = {name: setting(getattr(self, name)) for name in self._defaults()}
        shown = [
            f"{name}={texts[name]}" for name, default in self._defaults().items() if texts[name] != setting(default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"
