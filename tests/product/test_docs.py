"""The examples and the manual's code samples run, its links resolve, and the public names are the documented ones."""

import ast
import re
import runpy
import shutil
from pathlib import Path

import pytest

import csovo_numba as cs

from common import ROOT, each
from compiled_c import needs_compiler

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_SAMPLES = [page for page in MANUAL if "```python" in page.read_text("utf-8")]


def output_of(example, capsys):
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    return capsys.readouterr().out


def test_quickstart(capsys):
    output = output_of("quickstart.py", capsys)
    csovo, blind, constant = map(float, re.findall(r"\d\.\d{3}", output))
    assert csovo < 0.9 * min(blind, constant)
    assert re.search(r"The saved model puts .* in the queue (VF|F|M|L)\.", output)


@pytest.mark.slow
def test_flights_example(capsys):
    output = output_of("flights.py", capsys)
    assert re.search(r"fare +number: written as 1,234.5, in \$", output) and re.search("time_hour +date.*hour", output)
    assert output.index("\nCSOVO") < output.index("\nbest constant") < output.index("later")
    morning, evening = re.findall(r"plans for: (\w+)", output)
    assert morning == "on_time" != evening


def test_ordinal_example(capsys):
    csovo, blind, constant = map(float, re.findall(r"\d\.\d{3}", output_of("ordinal.py", capsys)))
    assert csovo < 0.9 * min(blind, constant)


def test_imbalanced_example(capsys):
    blind, *aware = (float(line.split()[-1]) for line in output_of("imbalanced.py", capsys).splitlines()[2:])
    assert len(aware) == 4 and max(aware) < blind


@pytest.mark.slow
def test_loans_example(capsys):
    output = output_of("loans.py", capsys)
    n_rows, n_reviews = re.search(r"Of ([\d,]+) new applications, (\d+) go", output).groups()
    rule, model = map(int, re.findall(r"a loan costs (\d+)", output))
    assert int(n_reviews) == int(n_rows.replace(",", "")) // 20 and model < 0.8 * rule


@pytest.mark.slow
def test_campaign_example(capsys):
    output = output_of("campaign.py", capsys)
    spent, earned, plain = map(float, re.findall(r"(?:spend|earn|nothing) (\d\.\d\d)", output))
    assert spent <= 0.5 and earned > plain + 0.8 and re.search(r"coupon  if .*months", output)


def test_slides_example(capsys):
    assert "shifted by 9, into [2. 3. 3. 3. 1. 0.]" in output_of("slides.py", capsys)


def test_embedding_example(capsys):
    first, *later = map(float, re.findall(r"\d\.\d+", output_of("embedding.py", capsys)))
    assert max(later) < min(first, 0.5)


@needs_compiler
def test_c_example(capsys):
    assert re.findall(r": (\w+)", output_of("c/train.py", capsys)) == ["accept", "reject", "review"]


def test_own_reduction_example(capsys):
    output = output_of("own_reduction.py", capsys)
    assert output.index("FALSE for the costs (0, 3)") < output.index("evidence, not a proof") < output.index("holds")
    assert sum(map(int, re.findall(r"\d+", output.splitlines()[-1]))) == 300
    assert not re.search(r"[. ]_[a-z]", (ROOT / "examples" / "own_reduction.py").read_text())


@pytest.mark.parametrize("page", PAGES_WITH_SAMPLES, ids=lambda page: page.name)
def test_code_samples(page, tmp_path, monkeypatch):
    """A page's samples run in order, in one namespace. They hold their own assertions."""
    pytest.importorskip("matplotlib").use("agg")
    shutil.copytree(ROOT / "examples" / "data", tmp_path / "examples" / "data")
    monkeypatch.chdir(tmp_path)
    samples, namespace = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S), {"__name__": "sample"}
    for sample in samples:
        exec(compile(sample, page.name, "exec"), namespace)
    assert len(namespace) > 2


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_resolve_and_reach_every_page():
    reached = set()
    for page in MANUAL:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = (page.parent / path if path else page).resolve()
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
            reached.add(target)
    assert reached >= {page.resolve() for page in MANUAL[1:]}


def test_lazy_names_match_what_type_checkers_see():
    tree = ast.parse(Path(cs.__file__).read_text())
    declared = {alias.name for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert declared == set(cs.__all__) == {*cs._HOMES, *cs._MODULES}


@each("module", [cs, cs.costs, cs.decisions, cs.extend, cs.kernels, cs.metrics, cs.sampling, cs.theory])
def test_every_public_name_is_documented(module):
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("reference.md", "theory.md"))
    assert [name for name in module.__all__ if not re.search(rf"`(csovo_numba\.)?{name}\b", manual)] == []


def test_the_theory_page_and_the_property_tests_name_each_other():
    cited = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "theory.md").read_text("utf-8")))
    written = {
        name
        for path in (ROOT / "property_tests").glob("*.py")
        for name in re.findall(r"def (test_\w+)", path.read_text())
    }
    assert cited == written
