"""scikit-learn's protocols. It is imported only inside methods that scikit-learn itself calls."""

from typing import Any, ClassVar, TypeVar

from .configurable import Configurable

S = TypeVar("S", bound="SklearnClassifier")


def _metadata(method: str) -> list[str]:
    return ["costs", "sample_weight", "groups"] if method == "fit" else ["costs", "sample_weight"]


def metadata_request(owner: Any, methods: list[str], aliases: dict[tuple[str, str], Any]) -> Any:
    """Ask for costs and weights by default: a routed search that lacked them would tune blind, in silence."""
    from sklearn.utils.metadata_routing import MetadataRequest

    request = MetadataRequest(owner=type(owner).__name__)
    for method in methods:
        for name in _metadata(method):
            getattr(request, method).add_request(param=name, alias=aliases.get((method, name), True))
    return request


def predict_knowing(model: Any, X: Any, known: Any) -> Any:
    """A model's answers. If it can use costs that are `known` at decision time, it gets them, in a pipeline too."""
    if known is None:
        return model.predict(X)
    if hasattr(model, "expected_costs"):
        return model.predict(X, costs=known)
    if hasattr(model, "steps"):
        return predict_knowing(model[-1], model[:-1].transform(X) if len(model) > 1 else X, known)
    if hasattr(model, "best_estimator_"):
        return predict_knowing(model.best_estimator_, X, known)
    return model.predict(X)


class SklearnClassifier(Configurable):
    _estimator_type: ClassVar[str] = "classifier"
    _multiclass: ClassVar[bool] = True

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

    def get_metadata_routing(self) -> Any:
        """Requests `costs` and `sample_weight` for fitting and scoring, and `groups` for fitting."""
        methods = ["fit", "score"]
        if hasattr(self, "partial_fit"):
            methods.append("partial_fit")
        return metadata_request(self, methods, vars(self).get("_aliases", {}))

    def _get_default_requests(self) -> Any:  # where the default scorer looks, before scikit-learn 1.8
        return self.get_metadata_routing()

    def set_fit_request(self: S, **requests: bool | str | None) -> S:
        """Rename or decline the routed metadata of `fit`. All of it is requested without this call."""
        return self._request("fit", requests)

    def set_score_request(self: S, **requests: bool | str | None) -> S:
        """As `set_fit_request`, for `score`."""
        return self._request("score", requests)

    def _request(self: S, method: str, requests: dict[str, Any]) -> S:
        if unknown := set(requests) - set(_metadata(method)):
            raise TypeError(f"{method} takes the metadata {' and '.join(_metadata(method))}, not {unknown.pop()}.")
        changes = {(method, name): alias for name, alias in requests.items()}
        vars(self)["_aliases"] = {**vars(self).get("_aliases", {}), **changes}
        return self
