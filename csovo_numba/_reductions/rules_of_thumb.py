"""Every rule of thumb of the default learner and of the search, in one table. `docs/defaults.md` gives the reasons.

The *overlap* is how often a row's nearest neighbour has another label, over how often a random row has. A *dear row* is
the one that a random unit of cost falls on. A *thin* table is a sparse one that stores few of its cells.
"""

# fmt: off

# What a learner can afford
KERNEL_ROWS          = 8192     # their Gram matrix takes 256 MiB
KERNEL_WORK          = 1e10     # the sum over the problems of their rows, squared
KERNEL_WEIGHTS       = 6e7      # problems times rows, so that its model is no larger than that matrix
KERNEL_ROWS_A_CLASS  = 10       # if it cannot afford so many, it does not take part
TOLERANCE            = 0.05     # its `tol`
ROUGH_TOLERANCE      = 0.3      # the same for more than BOOSTED_PROBLEMS, whose votes even out
BOOSTED_PROBLEMS     = 100      # beyond them a forest is used, whose work does not grow with the pairs
BOOSTED_CLASSES      = 50       # the same in the search, whose one loss serves all classes
FEWEST_FOR_TREES     = 100      # rows; with fewer, early stopping is a guess
HASTE_FROM           = 50_000   # rows, beyond which boosting takes fewer and longer steps
MOST_HASTE           = 3        # times as long
ROWS_A_BIN           = 16       # boosting gets up to 255 bins; outside the search, only while they hold so many rows
BINS_IN_ALL          = 25_500   # and while all columns together have no more than this, or else the usual number
DIFFERENCES          = 10       # of columns that nearly agree, which boosting adds
DIFFERENCE_COLUMNS   = 1000     # the most for which it does, since it compares all pairs of them
THIN_COLUMN_SHARE    = 0.5      # that a boosted tree sees of a thin table, where a few common columns hide among many
FILLING_IN           = 32       # cells for each stored value of a sparse table; its rarer columns are not filled in
FILLED_CELLS         = 5e8      # nor are more than this in all, down to 1 / THIN for each stored value

# The default learner's favourite
THIN                 = 0.1      # of its cells, at most, that a thin table stores. It favours a linear model.
CLEAN                = 0.2      # an overlap that favours the kernel machine
BEYOND_ONE_COLUMN    = 1.5      # so does an overlap this many times less than the best single column's
UNLIKE_COLUMNS       = 1 / 3    # but trees are favoured if this share of the columns are categories or heavy-tailed
FRAGILE              = 0.07     # and never if one dear row is this share of what the best constant answer pays

# The trial that may overturn the favourite
FEWEST_FOR_TRIAL     = 1000     # rows; a quarter of fewer could not tell two learners apart
TRIAL_ROWS           = 4096     # to train on, and as many to hold out
CAUTION              = 1.5      # standard errors by which the favourite must lose
THIN_CAUTION         = 0.5      # the same on a thin table, where trees gain most from the rows that are left out
SETTLED_ROWS         = 32_768   # beyond them, favoured trees need not face the kernel machine
QUICK_BOOSTING       = {"n_trees": 100, "learning_rate": 0.25, "n_folds": 3}  # here, and for the search's early look

# Costs that rest on a few rows
RUINOUS              = 1.0      # one dear row's share of what the best constant answer pays
UNEVEN               = 0.2      # the effective share of the rows
FEW_DEAR_ROWS        = 200      # and their effective number
SMOOTH_CLASSES       = 6        # the most for which logistic models are then tried
SMOOTH_COMPONENTS    = 200      # of their kernel
SMOOTH_FITS          = (0.1, 1, 10, 100)  # their values of C, for a dear row

# The search. A family joins unasked up to its ROWS. Beyond, it must save its GAIN, as a share of the log loss.
LINEAR_ROWS          = 10_000
LINEAR_GAIN          = 0.002
FOREST_ROWS          = 2000
FOREST_GAIN          = 0.002
KERNELS_ROWS         = 1500
KERNELS_GAIN         = 0.01
BOOSTING_GAIN        = 0.002    # on a thin table; on any other, boosting is where the search starts
CHEAP_COLUMNS        = 100      # in a wider table, a row counts for more against those numbers of rows
SHARED_FOLDS         = 10       # the most that boosting trains on; with more, each has a fit of three folds of its own
SECOND_BOOSTING_ROWS = 10_000   # beyond them a cautious version joins, which sees few columns at a time
OVERLAPPING          = 0.6      # beyond it, smooth kernels are tried until one fails; else close ones, until two do
SAMPLED_KERNELS      = 2        # the most that join if they must sample their rows, and so share no work
LINEAR_FITS          = (0.03, 1.0)  # values of C
CLOSE_KERNELS = (
    # kernel       times the usual gamma  C
    ("laplacian",  1,                     32),
    ("rbf",        4,                     4),
    ("perceptron", 1,                     16),
    ("rbf",        1 / 4,                 64),
    ("rbf",        1,                     32),
)
SMOOTH_KERNELS = (
    ("perceptron", 1,                     2),
    ("rbf",        1 / 4,                 4),
    ("laplacian",  1,                     2),
    ("rbf",        1,                     2),
)

# The search's early look at a learner, on one fold
EARLY_ROWS           = 16_384   # the most to train on
EARLY_HELD_ROWS      = 4096     # and to hold out
EARLY_TREES          = 30       # of a forest
LEAST_GAIN           = 1.5      # in log-likelihood; a useless learner gains as much about one time in ten or less

# The models of a log
LOG_FOLDS            = 4
ROUGH_BOOSTING       = {"n_trees": 60, "learning_rate": 0.4, "n_leaves": 8}  # to find where each answer was tried
COST_BOOSTING        = {"l2": 5, "n_trees": 250, "learning_rate": 0.15}
FAINT_BOOSTING       = {"n_leaves": 4, "l2": 20, "n_trees": 100}  # for small differences between the answers
RIDGE_FIT            = 0.005    # the linear model's C, for costs of variance 1
FINENESS             = 5        # how many times finer than an eighth of the rows a learner's averages are taken to be
LOG_BOOSTING         = {"n_trees": 200, "learning_rate": 0.25, "n_folds": 3}  # the default learner, on estimated costs
LOG_PROBLEMS         = 28       # beyond them it is a forest, whose time follows the answers and not their pairs
