"""The settings, attributes and arguments that the estimators share."""

from .glossary import glossary

describe_settings = glossary("""
learner : learner or classifier, default=None
    What learns the two-class problems that the method poses. It is one of this library's learners, such as
    `KernelSVM()`, `GradientBoosting()` or `SGDSVM()`, or any classifier with `fit` and `predict`. None picks a
    kernel machine, trees or, for sparse X, a linear model, by a look at the data and a trial on held-out rows.
cost_matrix : array-like, nested dict or data frame, default=None
    What each prediction costs for each true class, as `cost_matrix[true][predicted]`. A dict or a frame is read
    by its labels, and a bare array follows `classes`. Extra columns, such as "review", are further answers that
    the model may give. None charges 1 for every mistake, unless `fit` is given `costs`. A cost of `inf`
    is dearer than any other; only `allowed` in `predict` rules an answer out for certain.
classes : array-like, default=None
    The labels, in the order of a bare cost matrix or of the columns of `costs`. By default they come from
    labelled costs, or else are the sorted labels of `y`. Giving them also settles any doubt about odd labels
    or cost columns. Sort them for scikit-learn's `roc_auc` and `neg_log_loss`, which assume that order.
categorical : list of str or int, default=None
    The names or positions of the columns whose numbers are codes for categories. Text columns need not be
    listed.
columns : dict, default=None
    How to read some columns, by name or position, in place of the reading that `columns_` shows: "number",
    "category", "words", "ignore", a date format such as "%d/%m/%Y", or a number such as "1.234,5" that shows
    its decimal mark.
time : str, int or False, default=None
    The column of dates or numbers that says when each row arose. Wherever rows are held out, they are then later
    than those trained on. None takes a column of dates in whose order the rows are; in other dated tables it
    keeps each day's rows together. False ignores time. Splits that you give in `cv` stand as they are.
standardize : bool, default=True
    Whether to put the columns of numbers on one scale: zero mean and unit variance, with heavy tails tamed, or
    for sparse X a largest size of 1.
n_jobs : int, default=None
    The number of threads; -1 is all usable cores, within a container's quota. None is the same, but within the
    share of a joblib or Dask worker, and within `NUMBA_NUM_THREADS` or else `OMP_NUM_THREADS`. Copies of another
    library's classifier get one thread each, and run side by side only if you set this. It never changes the result.
random_state : int or NumPy random generator, default=None
    The seed of every random choice. None is the seed 0, so fits repeat.
verbose : bool, default=False
    Whether to print progress, the time left and any compiling to standard error.
executor : concurrent.futures.Executor or Dask client, default=None
    Other processes or machines on which to fit blocks of two-class problems, or folds.
voting : {"hard", "soft"}, default="hard"
    With "hard", each pair of classes casts one vote, and ties go to the larger summed margin. With "soft", each
    pair divides its vote by how confident it is.
blend : float, default=0.0
    How much of the plain error rate is mixed into the costs in training. At 0 the model trains on your costs,
    and at 1 it treats all mistakes alike.
hierarchy : nested lists or dicts of labels, default=None
    The tree of classes, such as `[["cat", "dog"], "fish"]`. A group of more than two is halved, in order. None
    is a balanced tree over `classes_`.
n_folds : int, default=5
    The number of stratified folds of the cross-validation. Classes may have fewer rows than that.
cv : int, splitter, list of (train, test) rows or array-like, default=None
    Your own folds, in place of `n_folds`: their number, a scikit-learn splitter, the splits themselves, or a
    fold number for each row, where -1 is never held out. Every inner step follows them. Splits in time order
    work, though their first rows are never held out.
at_most : dict, default=None
    Promises about new rows. `{("bad", "approve"): 0.05}` says that at most 5% of the rows whose true class is
    "bad" get "approve", and `(None, "review")` limits an answer's share of all rows. Some rows are held out from
    training to prove them, and within them the answers cost as little as they can.
confidence : float, default=0.95
    The least chance, over the luck of the training rows, that all of the promises hold.
promises_ : dict
    For each key of `at_most`: its "limit", the "bound" that is proved, the "rate" among the "n_rows" that proved
    it, and the "cost" that keeping it is expected to add to an average row.
bands_ : list of (float, float, label) or None
    After a `Pretrained` learner with one score, the answer for each range of it, as `(low, high, answer)`.
    Printing the model shows these and the promises.
classes_ : ndarray of shape (n_classes,)
    The labels that can be predicted, in your order.
decisions_ : ndarray of shape (n_decisions,)
    The answers that can be given, in the order of the columns of `decision_function`, `allowed` and any
    `expected_costs`.
n_features_in_ : int
    The number of columns of X in training.
feature_names_in_ : ndarray of shape (n_features_in_,)
    The names of those columns. It is set only if they had names.
columns_ : mapping
    For each column of X, how it is read, what is derived from it, or why it is left out. Print it for a table.
learner_ : learner or classifier
    The settings of the learner that was used: yours, or the one that was picked.
converged_ : bool
    False if a solver stopped at its iteration cap, which also gives a `ConvergenceWarning`.
""")

describe_data = glossary("""
X : table of shape (n_rows, n_features)
    An array, a SciPy sparse matrix, a pandas, polars or Arrow table, a dict of columns or a list of records.
    Unless it is sparse, it may hold numbers as typed, dates, categories, words, ids and blanks. A fitted model
    finds its columns by name, and takes one record, a dict of cells, as a table of one row.
y : array-like of shape (n_rows,), default=None
    The true label of each row, not one-hot. It may be left out if `costs` is a table, and that table may also
    be passed here. Rows are paired with those of X by position; a pandas index in another order is an error.
costs : table of shape (n_rows, n_classes), nested dict or log, default=None
    Costs that differ from row to row, in place of a cost matrix. A table holds what each prediction would cost
    for each row. Beside labels `y`, it may be `{true label: {answer: a number or a column}}`. If each row shows
    the cost of only the answer that was taken, pass `costs.logged(taken, paid, propensity)`, without labels.
sample_weight : array-like of shape (n_rows,), default=None
    How much each row counts against the others; 0 leaves it out. Only a learner that you name with a `C`, or
    another library's, also goes by their size, so that 2 acts like repeating the row.
groups : array-like of shape (n_rows,), default=None
    Whom each row is about, such as a customer. Wherever rows are held out, the rows of a group stay together.
allowed : array-like of bool or dict, default=None
    Which answers may be given: a mask of shape (n_classes,) for all rows, or (n_rows, n_classes) for each. A
    dict or a frame is read by its labels. None allows all.
**requests : bool, str or None
    For each argument, by name: True to get it, False to decline it, None to make passing it an error, or the
    other name under which you pass it. Without this call, all are requested.
""")

describe_new_costs = glossary("""
cost_matrix : array-like, nested dict or data frame, default=None
    New costs, as `cost_matrix[true][answer]`, which replace the fitted ones for this call without refitting.
costs : nested dict, default=None
    The costs of these very rows, as `{true label: {answer: a number or a column}}`, in place of `cost_matrix`.
decisions : array-like, default=None
    The names of a bare `cost_matrix`'s columns. It also sets the order of the answers, for `allowed` and
    `expected_costs`. Without it, new costs with other answers than `decisions_` keep their own order.
priors : dict, array-like or "estimate", default=None
    Each true class's share of these rows, if that is not as in training. Classes that a dict leaves out divide
    the rest as they did then. "estimate" finds the shares from X, by EM (Saerens et al., 2002).
""")

describe_limits = glossary("""
expected_costs : array-like or data frame of shape (n_rows, n_answers)
    What each answer would cost for each row, as from a model's `expected_costs`. A frame's columns name the
    answers. `inf` rules an answer out.
capacity : dict, default=None
    Limits on how many rows get an answer, such as `{"review": 0.05}`. A whole number is a count, and a fraction
    is a share of these rows, rounded down.
budget : float, default=None
    The most that the answers to these rows may use up together, in the units of `spend`.
spend : dict or array-like of shape (n_answers,) or (n_rows, n_answers), default=None
    What each answer uses up of the budget: `{answer: a number or a column}`, in which an answer that is left
    out uses nothing, or a table. It is not added to the costs.
allowed : array-like of bool or dict, default=None
    Which answers may be given: a mask of shape (n_answers,) or (n_rows, n_answers). None allows all.
decisions : array-like, default=None
    The names of a bare array's columns. None is 0, 1, 2, ...
""")

describe_reduction = glossary("""
costs : ndarray of shape (n_rows, n_classes)
    What each prediction would cost for each row. The library passes finite costs whose least in each row is 0,
    and in training they are in units of a typical difference.
margins : ndarray of shape (n_rows, n_problems)
    The learners' scores. Zero or more is the positive label, which for a pair is its first class. Pairs run
    (0, 1), (0, 2), ..., (1, 2), ...
n_classes : int
    The number of classes.
shares : ndarray of shape (n_rows, n_pairs)
    Each pair's part of the bound. A row's prediction costs at most their sum more than its cheapest class does.
""")
