"""`help()` stands alone: every public name has full numpydoc, real types and an example that runs."""

import ast
import doctest
import inspect
import re
import typing
from dataclasses import dataclass

import pytest

import csovo_numba as cs
from csovo_numba._core.export import Exported
from csovo_numba._explaining.explanation import Explanation, Reason
from csovo_numba._explaining.importance import Importance
from csovo_numba._help.glossary import glossary
from csovo_numba._reporting.comparison import Comparison, Result, Saving
from csovo_numba.theory._cases import Case

from common import ESTIMATORS, blobs, each, run

MODULES = [cs, cs.costs, cs.decisions, cs.extend, cs.kernels, cs.metrics, cs.sampling, cs.theory]
# Users get these and never build them, so their fields are described as attributes and not as parameters.
RESULTS = [
    *(Comparison, Result, Saving, Exported, Case, Explanation, Reason, Importance),
    *(cs.decisions.Assignment, cs.metrics.Contingency, cs.theory.Certificate, cs.theory.Sides, cs.theory.Verdict),
]
MAIN_METHODS = {"fit", "partial_fit", "predict", "predict_proba", "expected_costs", "decision_function", "score"}
MAIN_METHODS |= {"linear_weights", "export", "encode", "save", "get_params", "set_params", "explain", "importance"}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("csovo_numba")


def public_objects():
    """Each class, function, method and property once, by name. Fields are left to their class's docstring."""
    found = [getattr(module, name) for module in MODULES for name in module.__all__]
    found = [value for value in [*found, *RESULTS] if not inspect.ismodule(value)]
    for kind in filter(inspect.isclass, list(found)):
        members = [member for name, member in inspect.getmembers(kind) if name[0] != "_" or name == "__call__"]
        members = [member.fget if isinstance(member, property) else member for member in members]
        found += [member for member in members if inspect.isfunction(member) and is_ours(member)]
    return {f"{value.__module__.removeprefix('csovo_numba.')}.{value.__qualname__}": value for value in found}


PUBLIC = public_objects()
WITH_EXAMPLES = {name: value for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")}


def section(value, title):
    """The entries under a heading of the object's own docstring, as (name, type, description)."""
    parts = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(value.__doc__ or ""))
    text = dict(zip(parts[1::2], parts[2::2])).get(title, "")
    entries = [entry.partition("\n") for entry in re.split(r"\n(?=\S)", text) if entry]
    return [(*head.partition(" : ")[::2], description.strip()) for head, _, description in entries]


def function_of(value):
    return value.__init__ if inspect.isclass(value) else getattr(value, "py_func", value)


def parameters_of(value):
    if value in RESULTS or not inspect.isfunction(function_of(value)):
        return []
    return [each for each in inspect.signature(function_of(value)).parameters.values() if each.name != "self"]


def parameter_faults(value):
    parameters, entries = parameters_of(value), section(value, "Parameters")
    if [name.lstrip("*") for name, _, _ in entries] != [parameter.name for parameter in parameters]:
        yield "the parameters differ from the signature"
        return
    for parameter, (name, kind, _) in zip(parameters, entries):
        default = kind.partition(", default=")[2]
        if (ast.literal_eval(default) if default else parameter.empty) != parameter.default:
            yield f"the default of {name} differs"


def attribute_faults(value, names):
    described = [name for listed, _, _ in section(value, "Attributes") for name in listed.split(", ")]
    for name in sorted(set(names).symmetric_difference(described)):
        yield f"{name} is {'no attribute' if name in described else 'not among the attributes'}"


def type_faults(value):
    hints = typing.get_type_hints(value if value in RESULTS else function_of(value))
    names = hints if value in RESULTS else [parameter.name for parameter in parameters_of(value)]
    for name in [*names, *([] if inspect.isclass(value) else ["return"])]:
        hint = hints.get(name, typing.Any)
        is_union = typing.get_origin(hint) in (typing.Union, type(int | None))
        if typing.Any in (typing.get_args(hint) if is_union else [hint]):
            yield f"{name} has no real type"


def faults_of(value):
    text = inspect.cleandoc(value.__doc__ or "")
    if not text.partition("\n\n")[0].endswith("."):  # nor does what a dataclass writes for itself
        yield "it has no summary"
    if re.search(r"docs/|\.md\b|\b[Aa]s for `|are those of `\w+`\.", text):
        yield "it points elsewhere"
    yield from parameter_faults(value)
    yield from type_faults(value)
    for title in ("Parameters", "Attributes", "Returns", "Raises"):
        for name, kind, description in section(value, title):
            if not description or not (kind or title in ("Returns", "Raises")):
                yield f"{name} lacks a type or a description"

    is_member = "." in value.__qualname__ and not inspect.isclass(value)
    if (value.__name__ in MAIN_METHODS or not is_member) and ">>>" not in text:
        yield "it has no example"
    if value in RESULTS:
        properties = [name for name, member in vars(value).items() if isinstance(member, property)]
        yield from attribute_faults(value, [name for name in [*value.__annotations__, *properties] if name[0] != "_"])
    elif not inspect.isclass(value):
        returns = typing.get_type_hints(function_of(value)).get("return") is not type(None)
        if returns != bool(section(value, "Returns")):
            yield "Returns differs from the signature"


def failures_of(value):
    """The report on the examples, which start from an empty namespace."""
    examples = doctest.DocTestParser().get_doctest(value.__doc__, {"__name__": "example"}, value.__name__, None, 0)
    report = []
    doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    return "".join(report)


@pytest.mark.parametrize("name", PUBLIC)
def test_it_is_described_in_full(name):
    assert list(faults_of(PUBLIC[name])) == []


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_its_example_runs(name):
    report = failures_of(WITH_EXAMPLES[name])
    assert not report, report


@each("module", MODULES)
def test_a_module_explains_itself_and_leaks_no_helper(module):
    assert module.__doc__ and "docs/" not in module.__doc__
    assert not failures_of(module)
    functions = {name for name, value in vars(module).items() if inspect.isroutine(value) and name[0] != "_"}
    assert {name for name in functions if is_ours(getattr(module, name))} <= set(module.__all__)


@each("method", [*ESTIMATORS, cs.PolicyTree])
def test_the_attributes_are_those_of_a_fitted_model(method):
    X, y = blobs(n=40, k=2, d=2)
    model = method(2 if method is cs.PolicyTree else cs.Logistic()).fit({"a": X[:, 0], "b": X[:, 1]}, y)
    names = {name for name in dir(model) if name[0] != "_" and hasattr(model, name)} - model.get_params().keys()
    names -= {"learner", "executor", "standardize"}  # constants, where they are no settings
    assert list(attribute_faults(method, [name for name in names if not inspect.ismethod(getattr(model, name))])) == []


def test_the_methods_are_among_what_is_checked():
    members = [cs.CSOVO.fit, cs.CSOVO.partial_fit, cs.MinimumRisk.predict, cs.SGDSVM.set_params, Saving.is_clear.fget]
    assert all(member in PUBLIC.values() for member in members)
    assert {value.__name__ for value in WITH_EXAMPLES.values()} >= MAIN_METHODS


def double(x: float, times: int = 2) -> float:
    """Multiply.

    Parameters
    ----------
    x : float
        A number.
    times : int, default=2
        The factor.

    Returns
    -------
    float
        The product.

    Examples
    --------
    >>> 2 * 3
    6
    """


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("times :", "factor :", "the parameters differ from the signature"),
        ("default=2", "default=3", "the default of times differs"),
        ("A number.", "", "x lacks a type or a description"),
        ("x : float", "x", "x lacks a type or a description"),
        ("The factor.", "See docs/reference.md.", "it points elsewhere"),
        ("The factor.", "As for `CSOVO`.", "it points elsewhere"),
        ("Returns", "Notes", "Returns differs from the signature"),
        (">>>", "", "it has no example"),
    ],
)
def test_a_fault_in_a_docstring_is_noticed(right, wrong, fault, monkeypatch):
    assert list(faults_of(double)) == []
    monkeypatch.setattr(double, "__doc__", double.__doc__.replace(right, wrong))
    assert list(faults_of(double)) == [fault]


@each("hint", [typing.Any, typing.Any | None])
def test_a_bare_any_is_noticed(hint, monkeypatch):
    monkeypatch.setitem(double.__annotations__, "x", hint)
    assert list(faults_of(double)) == ["x has no real type"]


def test_a_false_example_is_noticed(monkeypatch):
    assert not failures_of(double)
    monkeypatch.setattr(double, "__doc__", double.__doc__.replace("2 * 3", "2 + 3"))
    assert "Got:\n    5" in failures_of(double)


def test_the_docstring_that_a_dataclass_writes_for_itself_does_not_pass():
    @dataclass
    class Undescribed(cs.CSOVO):
        depth: int = 1

    assert Undescribed.__doc__
    assert {*faults_of(Undescribed)} == {
        "it has no summary",
        "the parameters differ from the signature",
        "it has no example",
    }


def test_a_wrong_attribute_is_noticed():
    faults = attribute_faults(cs.theory.Sides, ["left", "middle"])
    assert list(faults) == ["middle is not among the attributes", "right is no attribute"]


def test_only_a_line_of_known_names_is_filled_in():
    @glossary("a : int\n    First.\nb : str\n    Second.")
    def function():
        """Uses a, b.

        b, a
        a, c
        """

    assert function.__doc__ == "Uses a, b.\n\nb : str\n    Second.\na : int\n    First.\na, c"


def test_the_docstring_of_a_users_subclass_is_left_alone():
    class Mine(cs.CSOVO):
        """learner, cost_matrix"""

    assert Mine.__doc__ == "learner, cost_matrix"


@pytest.mark.slow
def test_everything_imports_without_docstrings():
    code = "from csovo_numba import *; print(CSOVO.fit.__doc__, costs.zero_one(2, 0).tolist())"
    assert run(code, PYTHONOPTIMIZE=2) == "None [0.0, 1.0]"
