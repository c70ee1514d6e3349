"""The arguments and the words of `check_bound`. What it finds is in `property_tests`."""

import doctest

import numpy as np
import pytest

import csovo_numba as cs
from csovo_numba import theory


@pytest.mark.parametrize(
    ("claim", "options", "message"),
    [
        (cs.CSOVO, {}, "claim must be an instance"),
        (cs.FilterTree(), {}, "such as theory.filter_tree_bound"),
        (cs.OneVsOne(), {}, "trains on other costs"),
        (cs.CSOVO(blend=0.5), {}, "without a blend"),
        (cs.CSOVO(), {"bound": 2}, "bound must be a function"),
        (cs.CSOVO(), {"n_problems": lambda k: k}, "n_problems is for"),
        (cs.CSOVO(), {"constant": -1}, "constant must be"),
        (cs.CSOVO(), {"n_classes": []}, "n_classes is empty"),
        (cs.CSOVO(), {"n_classes": [1]}, "n_classes must be"),
        (cs.CSOVO(), {"most_cases": 0, "n_random": 0}, "no case to try"),
        (cs.CSOVO(voting="loud"), {}, "voting must be"),
        (cs.CSOVO(), {"bound": lambda costs, margins: 1.0}, "<lambda> must have shape"),
        (cs.CSOVO(), {"bound": lambda costs, margins: margins * np.nan}, "contains NaN"),
        (theory.csovo_bound, {"bound": theory.pair_losses}, "bound is for"),
        (theory.csovo_bound, {"n_problems": 3}, "n_problems must be a function"),
        (theory.pair_losses, {}, r"pair_losses must have shape \(2, "),
    ],
)
def test_bad_arguments(claim, options, message):
    with pytest.raises(ValueError, match=message):
        theory.check_bound(claim, **options)


def test_a_verdict_says_what_was_covered():
    verdict = theory.check_bound(cs.CSOVO(), n_classes=[2, 4, 9], most_cases=9000, n_random=200)
    assert str(verdict).splitlines() == [
        "Claim: the regret of CSOVO() <= 1 x its weighted errors",
        "No counterexample was found.",
        "The best constant found is 1, for the costs (0, 1) and margins (-0.25): left 1, right 1.",
        "Covered, with 200 random cases for each number of classes:",
        "  2 classes: every outcome, with all whole costs from 0 to 3",
        "  4 classes: every outcome, with all whole costs from 0 to 1",
        "  9 classes: random cases only",
        "  Margins were all weak (0.25), all strong (8), or weak but for any one.",
        "Proved for 2, 4 classes and all real costs, by the layer-cake lemma; for no others.",
    ]
    false = str(theory.check_bound(cs.CSOVO(voting="soft"), n_classes=3))
    assert "FALSE for the costs" in false and "No constant will do" in false and "roof" not in false


def test_the_docstrings_example():
    (example,) = doctest.DocTestFinder().find(theory.check_bound, globs={"check_bound": theory.check_bound})
    assert doctest.DocTestRunner().run(example) == (0, 3)
