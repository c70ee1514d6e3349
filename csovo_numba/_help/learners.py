"""The settings that several learners share."""

from .glossary import glossary

describe_learner = glossary("""
epochs : int, default=10
    The number of passes over the rows, each in a new random order.
kernel : {"perceptron", "rbf", "laplacian", "linear", "poly"}, default="perceptron"
    How alike two rows x and z are. "perceptron" is `-gamma |x - z|` (Lin and Li, 2008), "rbf" is
    `exp(-gamma |x - z|^2)`, "laplacian" is `exp(-gamma |x - z|_1)`, "linear" is `x.z`, and "poly" is
    `(gamma x.z + coef0)^degree`.
gamma : float or "scale", default="scale"
    The kernel's scale: a positive number, or "scale" for the inverse of a typical distance (or squared
    distance).
degree : int, default=3
    The degree of the "poly" kernel.
coef0 : float, default=0.0
    The constant of the "poly" kernel.
n_bins : int, default=None
    The most bins for a column of numbers, up to 255. None is the square root of the number of rows, and at
    least 31.
max_columns : int, default=None
    Of sparse X with more columns than this, up to 1,024, it reads only those that are nonzero most often. None
    reads all, and refuses more than 1,024.
""")

describe_newton = glossary("""
C : float, default=1.0
    The price of a unit of loss, as in scikit-learn. A larger one fits the training rows more closely.
tol : float, default=1e-6
    It stops when the gradient's norm is at most this share of the rows' summed absolute loss slopes.
max_iter : int, default=200
    A cap on the Newton steps for one problem. A fit that reaches it warns.
""")
