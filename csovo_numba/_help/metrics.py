"""The arguments that the metrics share."""

from .glossary import glossary

describe_metric = glossary("""
y_true : array-like of shape (n_rows,)
    The true labels.
y_pred : array-like of shape (n_rows,)
    The predicted labels.
cost_matrix : array-like, nested dict or data frame, default=None
    What each prediction costs for each true class, as `cost_matrix[true][predicted]`. A dict or a frame is read
    by its labels, and a bare array follows `classes`. None charges 1 for every mistake, unless `costs` is
    given.
classes : array-like, default=None
    The labels, in the order that the result should have. None sorts those that occur.
average : {"binary", "macro", "micro"} or None, default="binary"
    "binary" measures the class `pos_label` of two. "macro" is the mean over the classes, "micro" pools their
    counts, and None gives a value for each class.
pos_label : label, default=None
    The positive class. It is needed unless the labels are 0/1, -1/1 or booleans.
zero_division : float, default=0.0
    The value where the denominator is zero. If it is NaN, "macro" skips those classes.
score : float or ndarray of shape (n_classes,)
    A value from 0 to 1, or with `average=None` one for each class.
""")
