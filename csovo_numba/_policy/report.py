"""A policy tree in plain words: as indented rules, and as a drawing."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Array
from .._showing.axes import GREY, new_axes, plain
from .._showing.text import figure, one_line
from .._tables.derived import Mention, Remarks, WordScores
from .._tables.schema import Schema
from .rules import Node, Policy, Question
from .subjects import DURATION, Subject

_WIDTH = 72  # characters of a rule, on one line


class Branch(NamedTuple):
    """A node, with what is true of the rows that reach it."""

    conditions: tuple[str, ...]
    node: Node


def branches(node: Node, schema: Schema, conditions: tuple[str, ...] = ()) -> Iterator[Branch]:
    yield Branch(conditions, node)
    if node.question is not None:
        for child, condition in zip(node.children, _both_sides(node.question, schema)):
            yield from branches(child, schema, (*conditions, condition))


def _both_sides(question: Question, schema: Schema) -> tuple[str, str]:
    subject = Subject.of(schema, question.column)
    name, is_remark = one_line(subject.name), isinstance(subject.derived, Remarks)
    if isinstance(subject.derived, Mention):
        return f"{name} does not contain {subject.derived.word!r}", f"{name} contains {subject.derived.word!r}"
    if question.levels is not None:
        listed = [repr(subject.levels[place]) for place in question.levels]
        listed += ["just its value" if is_remark else "blank"] * question.blank
        items = " or ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))
        verb = "says" if is_remark else "is"
        return f"{name} {verb} {items}", f"{name} {verb} anything else"
    if question.threshold == -np.inf:
        return f"{name} is blank", f"{name} is not blank"
    signs = ("<", ">=") if subject.kind == DURATION else ("is before", "is from") if subject.is_time else ("<=", ">")
    yes, no = (f"{name} {sign} {subject.written(question.threshold)}" for sign in signs)
    no += " on" * (signs[1] == "is from")
    if question.column not in schema.blanks:
        return yes, no
    return (f"{yes}, or is blank", no) if question.blank else (yes, f"{no}, or is blank")


def rules(policy: Policy, schema: Schema, answers: Array) -> list[dict[str, Any]]:
    return [
        {
            "conditions": conditions,
            "answer": answers.tolist()[node.answer],
            "n_rows": node.n_rows,
            "mean_cost": node.cost,
        }
        for conditions, node in branches(policy.root, schema)
        if node.question is None
    ]


def table(policy: Policy, schema: Schema, answers: Array, indent: str) -> list[list[str]]:
    rows = [["rule", "answer", "rows", "mean cost"]]
    for conditions, node in branches(policy.root, schema):
        if conditions or node.question is None:
            margin = indent * (len(conditions) - 1)
            lines = textwrap.wrap(f"if {conditions[-1]}:" if conditions else "always:", _WIDTH, subsequent_indent="   ")
            rows += [[margin + line, "", "", ""] for line in lines]
        if node.question is None:
            rows[-1][1:] = one_line(answers.tolist()[node.answer]), f"{node.n_rows:,}", figure(node.cost)
    return rows


def notes(policy: Policy, schema: Schema, answers: Array) -> list[str]:
    root, nodes = policy.root, list(policy.root.descendants())
    said = [f"Costs are those of the {root.n_rows:,} training rows, so new rows are likely to cost more."]
    if root.question is not None:
        said[0] += f" Always answering {answers.tolist()[root.answer]!r} would cost them {figure(root.cost)}."
    questions = [node.question for node in nodes if node.question is not None and node.question.levels is None]
    if any(
        own.column not in schema.blanks and not isinstance(Subject.of(schema, own.column).derived, Mention)
        for own in questions
    ):
        said.append("Where a threshold does not mention blanks, they go to the side with more rows.")
    if policy.n_splits is not None:
        said.append(
            f"The table has too many thresholds and sets of levels for an exact search of all. It was exact over "
            f"{policy.n_splits:,} of them: those that greedy trees found best, and evenly spaced ones."
        )
    if any(isinstance(derived, WordScores) for derived in schema.derived):
        said.append("As a candidate of a search, it does not read words.")
    if policy.is_pruned:
        said.append("Splits that did not hold up on held-out rows are left out.")
    return said


def draw(policy: Policy, schema: Schema, answers: Array, ax: Any) -> Any:
    """From left to right, with a line for each leaf."""
    listed = list(branches(policy.root, schema))
    leaves = [node for _, node in listed if node.question is None]
    depth = max(len(conditions) for conditions, _ in listed)
    ax = ax or new_axes(3.2 + 2.6 * depth, 0.5 + 0.7 * len(leaves))

    def height(node: Node) -> float:
        return float(np.mean([height(child) for child in node.children])) if node.children else leaves.index(node)

    def box(x: float, y: float, text: str, colour: Any) -> None:
        style = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": GREY}
        ax.text(x, y, plain(text), ha="center", va="center", size=9, bbox=style)

    for conditions, node in listed:
        x, y = len(conditions), height(node)
        if conditions:
            box(x, y, textwrap.fill(conditions[-1], 30, max_lines=3, placeholder=" ..."), "white")
        for child in node.children:
            ax.plot(
                [x + 0.5 * (x == 0) - 0.1 * (x == 0), x + 0.5, x + 0.5, x + 1], [y, y, *[height(child)] * 2], color=GREY
            )
        if node.question is None:
            ax.plot([max(x, 1), depth + 1], [y, y], color=GREY)
            answer = textwrap.shorten(one_line(answers.tolist()[node.answer]), 28, placeholder=" ...")
            tint = ("#cfe0f0", "#f8dcc0", "#d3e9cd", "#f3cfcf", "#e0d5ec", "#ece5c3")[node.answer % 6]
            box(depth + 1, y, f"{answer}\n{node.n_rows:,} rows, mean cost {figure(node.cost, 3)}", tint)
    ax.set(xlim=(0.35, depth + 1.55), ylim=(len(leaves) - 0.5, -0.5))
    ax.set_axis_off()
    return ax
