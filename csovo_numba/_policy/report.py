"""A policy tree in plain words: as indented rules, and as a drawing."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._features.bins import MOST_BINS
from .._runtime.arrays import Array
from .._showing.axes import GREY, new_axes, plain
from .._showing.text import figure, one_line
from .._tables.derived import Mention, Remarks, WordScores
from .._tables.schema import Schema
from .rules import Node, Policy, Question
from .subjects import CLOCK, DATE, Subject

_WIDTH = 72  # characters of a rule, on one line
_MOST_LEVELS = 10  # in a rule
_TINTS = ("#cfe0f0", "#f8dcc0", "#d3e9cd", "#f3cfcf", "#e0d5ec", "#ece5c3")


class Branch(NamedTuple):
    """A node, with what is true of the rows that reach it."""

    conditions: tuple[str, ...]
    node: Node


class Report:
    """Unless it is `in_full`, a long list of levels is only named in a rule, and given in a note."""

    def __init__(self, policy: Policy, schema: Schema, answers: Array, in_full: bool = False) -> None:
        self.policy, self.schema, self.answers, self.in_full = policy, schema, answers.tolist(), in_full
        self.lists: list[str] = []
        self.has_silent_blanks = False
        self.branches = list(self._branches(policy.root, ()))

    def _branches(self, node: Node, conditions: tuple[str, ...]) -> Iterator[Branch]:
        yield Branch(conditions, node)
        if node.question is not None:
            for child, condition in zip(node.children, self._both_sides(node.question)):
                yield from self._branches(child, (*conditions, condition))

    def _both_sides(self, question: Question) -> tuple[str, str]:
        subject = Subject.of(self.schema, question.column)
        name = one_line(subject.name)
        if isinstance(subject.derived, Mention):
            return f"{name} does not contain {subject.derived.word!r}", f"{name} contains {subject.derived.word!r}"
        if question.levels is not None:
            return self._of_levels(name, question, subject)
        if question.threshold is None:
            return f"{name} is blank", f"{name} is not blank"
        limit = subject.written(question.threshold)
        if question.spelling.is_boolean:
            yes, no = f"{name} is False", f"{name} is True"
        elif subject.kind in (DATE, CLOCK):
            yes, no = f"{name} is before {limit}", f"{name} is {limit} or later"
        else:
            yes, no = (f"{name} {sign} {limit}" for sign in (("<", ">=") if subject.is_time else ("<=", ">")))
        if question.column not in self.schema.blanks:
            self.has_silent_blanks = True
            return yes, no
        return (f"{yes}, or is blank", no) if question.blank else (yes, f"{no}, or is blank")

    def _of_levels(self, name: str, question: Question, subject: Subject) -> tuple[str, str]:
        is_remark = isinstance(subject.derived, Remarks)
        listed = [repr(subject.levels[place]) for place in question.levels or ()]
        if question.spelling.is_boolean:
            listed = [str(subject.levels[place].lower() in ("1", "true")) for place in question.levels or ()]
        if len(listed) > _MOST_LEVELS and not self.in_full:
            self.lists.append(f"List {len(self.lists) + 1}: {', '.join(listed)}.")
            listed = [f"one of the {len(listed)} in list {len(self.lists)}"]
        listed += ["just its value" if is_remark else "blank"] * question.blank
        verb, denial = ("says", "does not say") if is_remark else ("is", "is not")
        if len(listed) == 1:
            return f"{name} {verb} {listed[0]}", f"{name} {denial} {listed[0]}"
        return f"{name} {verb} {', '.join(listed[:-1])} or {listed[-1]}", f"{name} {verb} anything else"

    def rules(self) -> list[dict[str, Any]]:
        return [
            {
                "conditions": conditions,
                "answer": self.answers[node.answer],
                "n_rows": node.n_rows,
                "mean_cost": node.cost,
            }
            for conditions, node in self.branches
            if node.question is None
        ]

    def table(self, indent: str) -> list[list[str]]:
        rows = [["rule", "answer", "rows", "mean cost"]]
        for conditions, node in self.branches:
            if conditions or node.question is None:
                rule = f"if {conditions[-1]}:" if conditions else "always:"
                lines = textwrap.wrap(rule, _WIDTH, subsequent_indent="   ", break_on_hyphens=False)
                rows += [[indent * (len(conditions) - 1) + line, "", "", ""] for line in lines]
            if node.question is None:
                rows[-1][1:] = one_line(self.answers[node.answer]), f"{node.n_rows:,}", figure(node.cost)
        return rows

    def notes(self) -> list[str]:
        policy, root = self.policy, self.policy.root
        said = [*self.lists, f"Costs are those of the {root.n_rows:,} training rows; new rows may cost more."]
        if root.question is not None and policy.unsupported is None:
            said[-1] += f" Always answering {self.answers[root.answer]!r} would cost them {figure(root.cost)}."
        if policy.propensities is not None:
            said.append(f"They are doubly robust estimates from a log, with {policy.propensities} propensities.")
        if policy.unsupported:
            said.append(f"{100 * policy.unsupported:.2g}% of the rows get an answer that their like hardly ever got.")
        if self.has_silent_blanks:
            said.append("Where a threshold does not mention blanks, they go to the side with more rows, or the second.")
        if policy.is_binned:
            said.append(f"Columns with more than {MOST_BINS} values were cut into that many bins.")
        if policy.n_splits is not None:
            said.append(
                "The table has too many thresholds and sets of levels to search them all. The search was exact over "
                f"{policy.n_splits:,} of them: the best of greedy trees, and evenly spaced ones."
            )
        if any(isinstance(derived, WordScores) for derived in self.schema.derived):
            said.append("As a candidate of a search, it does not read words.")
        if policy.is_pruned:
            said.append("Splits that did not hold up on held-out rows are left out.")
        return said


def draw(report: Report, ax: Any) -> Any:
    """From left to right, with a line for each leaf."""
    leaves = [node for _, node in report.branches if node.question is None]
    depth = max(len(conditions) for conditions, _ in report.branches)
    notes = textwrap.wrap(" ".join(report.notes()), 45 + 40 * depth, break_on_hyphens=False)
    ax = ax or new_axes(2.8 + 2.5 * depth, 0.4 + 0.65 * len(leaves) + 0.14 * len(notes))
    ax.text(0, 0, plain("\n".join(notes)), transform=ax.transAxes, va="top", size=8, color="#555555")

    def height(node: Node) -> float:
        return sum(map(height, node.children)) / 2 if node.children else leaves.index(node)

    def box(x: float, y: float, text: str, colour: str) -> None:
        style = {"boxstyle": "round,pad=0.4", "facecolor": colour, "edgecolor": GREY}
        ax.text(x, y, plain(text), ha="center", va="center", size=9, bbox=style)

    for conditions, node in report.branches:
        x, y = len(conditions), height(node)
        if conditions:
            box(x, y, textwrap.fill(conditions[-1], 30, max_lines=3, placeholder=" ..."), "white")
        for child in node.children:
            ax.plot([x, x + 0.5, x + 0.5, x + 1], [y, y, height(child), height(child)], color=GREY)
        if node.question is None:
            ax.plot([max(x, 1), depth + 1], [y, y], color=GREY)
            text = (
                f"{one_line(report.answers[node.answer])[:40]}\n{node.n_rows:,} rows, mean cost {figure(node.cost, 3)}"
            )
            box(depth + 1, y, text, _TINTS[node.answer % len(_TINTS)])
    ax.set(xlim=(0.42, depth + 1.5), ylim=(len(leaves) - 0.5, -0.5))
    ax.set_axis_off()
    return ax
