"""The arguments that the theorems share."""

from .glossary import glossary

describe_theorem = glossary("""
costs : array-like of shape (n_classes,) or (n_rows, n_classes)
    What each prediction would cost, for one example or for each row. They must be finite. The *regret* of a
    prediction is what it costs above the cheapest class.
y : int or array-like of shape (n_rows,)
    The number of the true class, counting from 0, for one example or for each row.
hierarchy : nested lists of class numbers, default=None
    The tree of classes, such as `[[0, 1], 2]`. A group of more than two is halved, in order. None is a balanced
    tree.
""")

describe_pairs = glossary("""
margins : array-like of shape (n_pairs,) or (n_rows, n_pairs)
    A score for each pair of classes, in the order (0, 1), (0, 2), ..., (1, 2), ... Zero or more picks the
    pair's first class.
""")

describe_nodes = glossary("""
margins : array-like of shape (n_classes - 1,) or (n_rows, n_classes - 1)
    A score for each node of the tree: lower nodes first, and from left to right within a height. Zero or more
    picks the left side.
""")
