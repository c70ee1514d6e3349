"""Run mutmut over the theorems' code, calibration and the defaults, with `property_tests/` as the only tests.

    python .ci/mutate.py                          # every mutant
    python .ci/mutate.py --survivors              # only those that no earlier run has caught
    python .ci/mutate.py --areas voting sampling  # only those in some areas

It works on a copy in `build/mutation/`, with the JIT off. `docs/theory.md` gives the method and the counts.
"""

import argparse
import ast
import json
import os
import re
import shutil
import signal
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import libcst as cst
import pytest
from mutmut.mutation.file_mutation import mutate_file_contents
from mutmut.mutation.mutators import mutation_operators

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / "build" / "mutation"
VERDICTS = ROOT / "build" / "mutation.json"
KILLERS = SCRATCH / "killers.txt"
EQUIVALENT = ROOT / ".ci" / "equivalent_mutants.txt"

# A file belongs to the first area that matches it.
AREAS = {
    "transformation": r"costs|_reductions/(transform|cost_transform)",
    "voting": r"_reductions/(voting|pairwise|pairs|margins)",
    "sampling": r"sampling|_reductions/(resampling|weighted_binary)",
    "reductions": r"_reductions/(?!default|stakes|log_loss|incremental|plan)\w+",
    "decisions": r"decisions|_assigning/\w+|_deciding/risk|_probability/(chances|priors)",
    "theory": r"theory/\w+",
    "calibration": r"_probability/calibration|_learners/linear/rising",
    "defaults": r"_reductions/(default|stakes|log_loss)|_selection/(screening|candidates)|_core/(priority|regrets)",
}
# Model-file validation, memory estimates, printing, the steps of the search, and builders of cost matrices.
LEFT_OUT_FUNCTIONS = re.compile(
    r"\.(check|check_chances|demand|require_pairs|_require_(memory|copies)|__repr__|__str__)$"
    r"|\.(_rows|_notes|_repr_html_|_learner_for|_with_a_learner|_plan)$"
    r"|\._n_problems$|^(?!hooks).*\._blend$"
    r"|^costs\.(_grades|absolute|interval_insensitive|randomized_proportional)$"
)
LEFT_OUT_LINES = re.compile(r"raise |what = |n_bytes = |require_memory\(|_require_copies\(")
WORDING = re.compile(r"(?<=refuse\()(.*), ('[^']*'|None)\)$")  # the last argument of `refuse`

SWAPS = [("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("any", "all"), ("left", "right")]
SLIPS = {"floor": "rint", "ceil": "rint", **dict(SWAPS), **{b: a for a, b in SWAPS}}
SECONDS_FOR_A_TEST = 5
STATUS_BY_EXIT_CODE = {0: "surviving", 33: "surviving", 1: "killed", -signal.SIGVTALRM: "timed out"}
CAUGHT = ["killed", "timed out"]
COLUMNS = ["left out", *CAUGHT, "equivalent", "surviving"]

SETTINGS = """
[tool.mutmut]
source_paths = ["csovo_numba"]
only_mutate = {paths}
also_copy = ["property_tests"]
pytest_add_cli_args_test_selection = ["property_tests", "--ignore=property_tests/test_export.py"]
pytest_add_cli_args = [
    "-m", "not needs_jit", "-p", "__main__", "--tb=no", "--assert=plain", "-p", "no:cacheprovider",
    "-W", "ignore:invalid value encountered in scalar multiply",  # 0 * inf, which is silent in a compiled kernel
]
use_git_change_detection = false
"""


class Mutant(NamedTuple):
    name: str  # mutmut's, which changes with any edit of the function
    key: str  # the function and the changed line, which lasts
    original: str
    area: str
    is_left_out: bool


def slips(node: cst.Attribute | cst.Call) -> Iterator[cst.BaseExpression]:
    """Quiet faults that mutmut's own operators lack: a wrong rounding or extreme, no `abs`, and no row weights."""
    if isinstance(node, cst.Attribute):
        if node.attr.value == "weight":
            yield cst.BinaryOperation(node, cst.Power(), cst.Integer("0"), [cst.LeftParen()], [cst.RightParen()])
        elif node.attr.value in SLIPS:
            yield node.with_changes(attr=cst.Name(SLIPS[node.attr.value]))
    elif isinstance(node.func, cst.Name):
        if node.func.value == "abs":
            yield node.args[0].value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        elif node.func.value in SLIPS:
            yield node.with_changes(func=cst.Name(SLIPS[node.func.value]))


class Undecorate(ast.NodeTransformer):
    """Mutmut skips decorated functions, so `@d def f` becomes `def f` and then `f = d(f)`."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        decorators = [ast.unparse(decorator) for decorator in reversed(node.decorator_list)]
        if decorators in (["classmethod"], ["staticmethod"]):  # these it does mutate
            return [node]
        node.decorator_list = []
        return [node, *(ast.parse(f"{node.name} = {decorator}({node.name})").body[0] for decorator in decorators)]


def copy_the_project(chosen: list[str]) -> dict[Path, str]:
    """Make the scratch copy and enter it. Return the area of each file to mutate, which now has a statement a line."""
    shutil.rmtree(SCRATCH, ignore_errors=True)
    for folder in ("csovo_numba", "property_tests"):
        shutil.copytree(ROOT / folder, SCRATCH / folder, ignore=shutil.ignore_patterns("__pycache__"))
    os.chdir(SCRATCH)
    areas = {}
    for path in sorted(Path("csovo_numba").rglob("*.py")):
        matching = [area for area, files in AREAS.items() if re.fullmatch(rf"csovo_numba/({files})\.py", str(path))]
        if matching and matching[0] in chosen:
            areas[path] = matching[0]
            path.write_text(ast.unparse(Undecorate().visit(ast.parse(path.read_text()))))
    settings = SETTINGS.format(paths=json.dumps([str(path) for path in areas]))
    Path("pyproject.toml").write_text((ROOT / "pyproject.toml").read_text() + settings)
    return areas


def mutants_of(path: Path, area: str) -> Iterator[Mutant]:
    mutated = mutate_file_contents(str(path), path.read_text())
    lines = mutated.code.splitlines()

    def source(name: str) -> list[str]:
        span = mutated.line_span_by_function_name[name]
        return [line.strip().replace(name, "_") for line in lines[span.start - 1 : span.end] if line.strip()]

    module = ".".join(path.with_suffix("").parts)
    seen: Counter[str] = Counter()
    for name in mutated.mutant_names:
        stem = name.partition("__mutmut_")[0]  # x_function, or xǁClassǁmethod
        function = f"{path.stem}.{stem[2:].replace('ǁ', '.')}"
        both = zip(source(f"{stem}__mutmut_orig"), source(name))
        original, changed = next((old, new) for old, new in both if old != new)
        key = f"{function}: {changed}"
        seen[key] += 1
        key += f"  ({seen[key]})" if seen[key] > 1 else ""
        is_wording = WORDING.sub(r"\1", original) == WORDING.sub(r"\1", changed)
        is_left_out = bool(is_wording or LEFT_OUT_FUNCTIONS.search(function) or LEFT_OUT_LINES.match(original))
        yield Mutant(f"{module}.{name}", key, original, area, is_left_out)


# This file is also a plugin of pytest, with the next four hooks.
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A function's mutants come in a row, so the tests that killed the last few go first."""
    recent = KILLERS.read_text().splitlines()[-30:]
    items.sort(key=lambda item: item.nodeid not in recent)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        with KILLERS.open("a") as killers:
            print(report.nodeid, file=killers)


def pytest_runtest_setup() -> None:
    """The limit is on processor time, so a busy machine catches no mutant."""
    if "__mutmut_" in os.environ["MUTANT_UNDER_TEST"]:  # not in the first runs, on the sound code
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_FOR_A_TEST)


def pytest_runtest_teardown() -> None:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def run(mutants: list[Mutant], n_jobs: int) -> dict[str, str]:
    """Each mutant's status. An end that is not understood counts as survival."""
    from mutmut.__main__ import cli  # on import it reads the settings, which are in the scratch copy

    KILLERS.touch()
    cli(["run", f"--max-children={n_jobs}", *(mutant.name for mutant in mutants)], standalone_mode=False)
    exit_codes = {}
    for path in Path("mutants").rglob("*.meta"):
        exit_codes |= json.loads(path.read_text())["exit_code_by_key"]
    return {mutant.key: STATUS_BY_EXIT_CODE.get(exit_codes[mutant.name], "surviving") for mutant in mutants}


def report(mutants: list[Mutant], status: dict[str, str], areas: list[str]) -> float:
    """Print the survivors and the counts. Return the share caught of the mutants that change behaviour."""
    for mutant in mutants:
        if status[mutant.key] == "surviving":
            print(f"{mutant.key}\n    was: {mutant.original}")
    print(f"\n{'':15}" + "".join(f"{column:>11}" for column in ["total", *COLUMNS, "caught"]))
    for area in [*areas, "all"]:
        counts = Counter(status[mutant.key] for mutant in mutants if area in (mutant.area, "all"))
        caught = sum(counts[verdict] for verdict in CAUGHT)
        share = caught / (caught + counts["surviving"])
        cells = [counts.total(), *(counts[column] for column in COLUMNS), f"{share:.1%}"]
        print(f"{area:15}" + "".join(f"{cell:>11}" for cell in cells))
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--survivors", action="store_true", help="keep the verdicts on mutants already caught")
    parser.add_argument("--areas", nargs="+", choices=AREAS, default=list(AREAS), help="run and report only these")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes; by default, one for each core")
    options = parser.parse_args()
    os.environ.update(NUMBA_DISABLE_JIT="1", PROPERTY_PROFILE="mutation", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.environ.update(OPENBLAS_NUM_THREADS="1")
    mutation_operators.extend([(cst.Attribute, "slip", slips), (cst.Call, "slip", slips)])

    files = copy_the_project(options.areas)
    mutants = [mutant for path, area in files.items() for mutant in mutants_of(path, area)]
    earlier = json.loads(VERDICTS.read_text()) if VERDICTS.exists() else {}
    equivalent = [line for line in EQUIVALENT.read_text().splitlines() if line and not line.startswith("#")]
    status = {key: verdict for key, verdict in earlier.items() if options.survivors and verdict in CAUGHT}
    status |= dict.fromkeys(equivalent, "equivalent")
    status |= {mutant.key: "left out" for mutant in mutants if mutant.is_left_out}
    if untried := [mutant for mutant in mutants if mutant.key not in status]:
        status |= run(untried, options.jobs)
    VERDICTS.write_text(json.dumps(earlier | status, indent=0))  # other areas keep theirs

    modules = tuple(f"{path.stem}." for path in files)
    for key in sorted(set(equivalent) - {mutant.key for mutant in mutants}):
        if key.startswith(modules) or set(options.areas) == set(AREAS):
            print(f"{EQUIVALENT.name} lists a mutant that no longer exists: {key}")
    if report(mutants, status, options.areas) < 0.95:
        raise SystemExit("Fewer than 95% of the mutants that change behaviour were caught.")


if __name__ == "__main__":
    main()
