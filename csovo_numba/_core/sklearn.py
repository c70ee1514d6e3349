"""scikit-learn's protocols. It is imported only inside methods that scikit-learn itself calls."""

import sys
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from .._help.estimators import describe_data
from .._runtime.arrays import Array
from .._targets.labels import is_sorted, show
from .configurable import Configurable

S = TypeVar("S", bound="SklearnClassifier")

_ASSUME_SORTED = {"sklearn.multiclass", "sklearn.ensemble._voting", "sklearn.ensemble._bagging"}
_CROSS_VALIDATING = "sklearn.model_selection._validation"
_FOLLOW_OUR_ORDER = {"sklearn.model_selection._classification_threshold", "sklearn.ensemble._stacking"}


def metadata_request(owner: Any, metadata: dict[str, list[str]], aliases: dict[tuple[str, str], Any]) -> Any:
    """Ask for all `metadata` by default: a routed search that lacked the costs would tune blind, in silence."""
    from sklearn.utils.metadata_routing import MetadataRequest

    request = MetadataRequest(owner=type(owner).__name__)
    for method, names in metadata.items():
        for name in names:
            getattr(request, method).add_request(param=name, alias=aliases.get((method, name), True))
    return request


def check_order_for_caller(classes: Array) -> None:
    """Parts of scikit-learn read scores in sorted order, whatever `classes_` says. Only the stack shows who asks."""
    if (module := _misreading_caller(len(classes))) and not is_sorted(classes):
        raise ValueError(
            f"classes_ is {show(classes)}, but {module} reads scores as if the classes were sorted. "
            "Give the estimator its classes in sorted order, with classes=."
        )


def _misreading_caller(n_classes: int) -> str | None:
    frame: Any = sys._getframe()
    passes_them_on = None  # as `cross_val_predict` does, whose own caller may know better
    while frame and (module := frame.f_globals.get("__name__", "")).startswith(("csovo_numba.", "sklearn.", "joblib.")):
        function = frame.f_code.co_name
        if module in _ASSUME_SORTED or module in _FOLLOW_OUR_ORDER:
            return module if module in _ASSUME_SORTED else None
        if module == "sklearn.calibration":
            if method := frame.f_locals.get("method", getattr(frame.f_locals.get("self"), "method", None)):
                return module if n_classes == 2 or method == "temperature" else None
        elif module == "sklearn.metrics._scorer" and function == "_score":  # it looks up a pos_label, if it has one
            scorer = frame.f_locals["self"]
            return (
                module
                if type(scorer).__name__ == "_Scorer" and (n_classes > 2 or scorer._get_pos_label() is None)
                else None
            )
        elif module == _CROSS_VALIDATING and function == "_fit_and_predict":
            passes_them_on = module
        frame = frame.f_back
    return passes_them_on


def predict_knowing(model: Any, X: Any, known: Any) -> Any:
    """A model's answers. If it can use costs that are `known` at decision time, it gets them, in a pipeline too."""
    if known is None:
        return model.predict(X)
    model, X = last_step(model, X)
    return model.predict(X, costs=known) if hasattr(model, "expected_costs") else model.predict(X)


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """What answers inside a fitted pipeline or search, and X as that gets it. A frozen pipeline cannot be sliced."""
    if hasattr(model, "expected_costs"):
        return model, X
    if hasattr(model, "steps"):
        for _, step in model.steps[:-1]:
            X = step.transform(X) if hasattr(step, "transform") else X  # else it is "passthrough", or only resamples
        return last_step(model.steps[-1][1], X)
    return last_step(model.best_estimator_, X) if hasattr(model, "best_estimator_") else (model, X)


class SklearnClassifier(Configurable):
    _estimator_type: ClassVar[str] = "classifier"
    _multiclass: ClassVar[bool] = True

    # What a fit sets. They are declared here because `Estimator`, a dataclass, would take them for settings.
    classes_: Array
    decisions_: Array
    n_features_in_: int
    feature_names_in_: Array
    columns_: Mapping[Any, str]
    learner_: Any
    converged_: bool

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(multi_class=self._multiclass),
            input_tags=InputTags(sparse=True, allow_nan=True),
        )

    def __sklearn_clone__(self: S) -> S:
        clone = super().__sklearn_clone__()
        if "_aliases" in vars(self):
            vars(clone)["_aliases"] = vars(self)["_aliases"]
        return clone

    def _metadata(self) -> dict[str, list[str]]:
        """What each method takes beside X and y."""
        metadata = {
            "fit": ["costs", "sample_weight", "groups"],
            "score": ["costs", "sample_weight"],
            "predict": ["allowed"],
            "decision_function": ["allowed"],
        }
        if hasattr(self, "partial_fit"):
            metadata["partial_fit"] = ["costs", "sample_weight"]
        return metadata

    def get_metadata_routing(self) -> object:
        """Tell scikit-learn's metadata routing what to pass on. It is for scikit-learn to call.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            A request for all that the methods take beside X and y, such as `costs`, `groups` and `allowed`.
        """
        return metadata_request(self, self._metadata(), vars(self).get("_aliases", {}))

    def _get_default_requests(self) -> Any:  # where the default scorer looks, before scikit-learn 1.8
        return self.get_metadata_routing()

    @describe_data
    def set_fit_request(self: S, **requests: bool | str | None) -> S:
        """Rename or decline what scikit-learn's metadata routing passes to `fit`.

        It takes `costs`, `sample_weight` and `groups`.

        Parameters
        ----------
        **requests

        Returns
        -------
        self
            This estimator, changed in place.
        """
        return self._request("fit", requests)

    @describe_data
    def set_score_request(self: S, **requests: bool | str | None) -> S:
        """Rename or decline what scikit-learn's metadata routing passes to `score`.

        It takes `costs` and `sample_weight`.

        Parameters
        ----------
        **requests

        Returns
        -------
        self
            This estimator, changed in place.
        """
        return self._request("score", requests)

    @describe_data
    def set_predict_request(self: S, **requests: bool | str | None) -> S:
        """Rename or decline what scikit-learn's metadata routing passes to `predict`.

        It takes `allowed`, and the other keywords of this model's `predict`.

        Parameters
        ----------
        **requests

        Returns
        -------
        self
            This estimator, changed in place.
        """
        return self._request("predict", requests)

    @describe_data
    def set_decision_function_request(self: S, **requests: bool | str | None) -> S:
        """Rename or decline what scikit-learn's metadata routing passes to `decision_function`.

        It takes `allowed`.

        Parameters
        ----------
        **requests

        Returns
        -------
        self
            This estimator, changed in place.
        """
        return self._request("decision_function", requests)

    def _request(self: S, method: str, requests: dict[str, Any]) -> S:
        names = self._metadata()[method]
        if unknown := set(requests) - set(names):
            raise TypeError(f"{method} takes the metadata {', '.join(names)}, not {unknown.pop()}.")
        changes = {(method, name): alias for name, alias in requests.items()}
        vars(self)["_aliases"] = {**vars(self).get("_aliases", {}), **changes}
        return self
