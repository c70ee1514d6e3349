"""From each format of the model file to the next.

A step rewrites JSON and arrays only, and names no private class, so it stays valid however the code changes later.
"""

from typing import Any

import numpy as np

from .._runtime.arrays import Array

FORMAT_VERSION = 3

_Node = dict[str, Any]


def upgraded(version: int, header: _Node, arrays: list[Array]) -> tuple[_Node, list[Array]]:
    steps = {1: _from_format_1, 2: _from_format_2}
    for older in range(version, FORMAT_VERSION):
        header, arrays = steps[older](header, arrays)
    return header, arrays


def _from_format_2(header: _Node, arrays: list[Array]) -> tuple[_Node, list[Array]]:
    """A `posed` record held a copy of its estimator. It now names a rule, which is listed before it."""
    records: list[_Node] = []
    places: list[int] = []  # the new position of each old record
    for record in header["records"]:
        fields = _renumbered_each(record["fields"], places)
        if record["tag"] == "posed":
            records.append(_rule_of(fields.pop("method")))
            fields["rule"] = {"record": len(records) - 1}
        places.append(len(records))
        records.append({"tag": record["tag"], "fields": fields})
    roots = _renumbered_each({name: header[name] for name in ("estimator", "model")}, places)
    return {**header, **roots, "records": records}, arrays


def _rule_of(method: _Node) -> _Node:
    name, params = method["class"], method["params"]
    if name == "OneVsOne":
        return {"tag": "one_vs_one_rule", "fields": {"voting": params["voting"]}}
    if tag := {"CSOVO": "csovo_rule", "WeightedAllPairs": "wap_rule"}.get(name):
        return {"tag": tag, "fields": {"voting": params["voting"], "blend": float(params.get("blend", 0))}}
    return {"tag": "adapted_rule", "fields": {"method": method}}


def _renumbered_each(named: _Node, places: list[int]) -> _Node:
    return {name: _renumbered(value, places) for name, value in named.items()}


def _renumbered(node: Any, places: list[int]) -> Any:
    match node:
        case {"record": position}:
            return {"record": places[position]}
        case {"class": name, "params": params}:  # a user's setting may be called "record"
            return {"class": name, "params": _renumbered_each(params, places)}
        case dict():
            return _renumbered_each(node, places)
        case list():
            return [_renumbered(item, places) for item in node]
    return node


def _from_format_1(header: _Node, arrays: list[Array]) -> tuple[_Node, list[Array]]:
    """Format 1 nested its records under their class names, and had one scaling for the whole model.

    Its decoders left their guarantee to the class of the estimator.
    """
    old = header["model"]["fields"]
    scaling = old["scaling"]["fields"]
    classes = old["classes"]
    records = _Format1Records(scaling, len(arrays[classes["array"]] if "array" in classes else classes["objects"]))
    nothing = {"array": len(arrays)}
    schema = {
        "n_features": len(arrays[scaling["center"]["array"]]),
        "names": old["feature_names"],
        "columns": {"tuple": []},
        "blanks": nothing,
        "reading": "numbers",
    }
    model = {name: records.convert(old[name]) for name in ("classes", "matrix", "unit", "learner", "seed", "converged")}
    model["schema"] = records.add("schema", schema)
    model["decoder"] = records.decoder(old["decoder"], header["estimator"]["class"])
    new = {"estimator": header["estimator"], "model": records.add("model", model), "records": records.listed}
    return new, [*arrays, np.zeros(0, np.int64)]


_FORMAT_1_TAGS = {
    "Claims": "one_vs_all_vote",
    "Codes": "codes",
    "CostMatrix": "cost_matrix",
    "Coupled": "coupled",
    "Descent": "descent",
    "Hierarchy": "hierarchy",
    "Highest": "highest_score",
    "KernelFunction": "kernel_function",
    "KernelScorer": "kernel_scorer",
    "Knockout": "knockout",
    "LinearScorer": "linear_scorer",
    "Majority": "majority",
    "Multinomial": "multinomial",
    "OnlineScorer": "online_scorer",
    "Prices": "prices",
    "Risk": "risk",
    "Selected": "selected",
    "Tournament": "posed",
}
_FORMAT_1_THEOREMS = {"LabelTree": "label_tree", "CostTree": "cost_tree", "FilterTree": "filter_tree"}


class _Format1Records:
    """Lists the records of a format 1 model as format 2 does."""

    def __init__(self, scaling: _Node, n_classes: int) -> None:
        self.n_classes = n_classes
        self.listed: list[_Node] = []
        self.encoding = self.add("standardised", scaling)

    def add(self, tag: str, fields: _Node) -> _Node:
        self.listed.append({"tag": tag, "fields": fields})
        return {"record": len(self.listed) - 1}

    def decoder(self, node: _Node, method: str) -> _Node:
        """The decoder that the estimator of the class `method` made."""
        fields = dict(node["fields"])
        if node["record"] == "Selected":
            winner = fields["candidates"]["tuple"][fields["best"]]
            fields["chosen"] = self.decoder(fields["chosen"], winner["class"])
            return self.add("selected", fields)
        if node["record"] == "Descent":
            fields["theorem"] = _FORMAT_1_THEOREMS.get(method)
        if node["record"] == "Tournament":
            voter = "OneVsOne" if method == "CostTransform" else method  # the mixture's guarantee hides its own
            fields["method"] = {"class": voter, "params": {"voting": fields.pop("voting")}}
            fields["n_classes"] = self.n_classes
        decoder = self.convert({"record": node["record"], "fields": fields})
        return self.add("mixture", {"inner": decoder}) if method == "CostTransform" else decoder

    def convert(self, node: Any) -> Any:
        match node:
            case {"record": "MappedScorer", "fields": {"mapping": mapping, "inner": inner}}:
                encoding = self.add("kernel_map", {"mapping": self.convert(mapping)})
                return self.add("encoded", {"encoding": encoding, "inner": self.convert(inner)})
            case {"record": name, "fields": fields}:
                converted = {field: self._field(field, value) for field, value in fields.items()}
                return self.add(_FORMAT_1_TAGS[name], converted)
            case {"tuple": items}:
                return {"tuple": [self.convert(item) for item in items]}
        return node

    def _field(self, name: str, value: Any) -> Any:
        if name in ("scorer", "trend") and value is not None:  # these read the scaled rows
            return self.add("encoded", {"encoding": self.encoding, "inner": self.convert(value)})
        return self.convert(value)
