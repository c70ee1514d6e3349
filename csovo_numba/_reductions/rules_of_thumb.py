"""Every rule of thumb of the default learner and of the search, in one table. `docs/defaults.md` gives the reasons.

The *overlap* is how often a row's nearest neighbour has another label, over how often a random row has. A *dear row* is
the one that a random unit of cost falls on.
"""

# What a learner can afford
KERNEL_ROWS = 8192  # their Gram matrix takes 256 MiB
KERNEL_WORK = 1e10  # the sum over the problems of their rows, squared
KERNEL_WEIGHTS = 6e7  # problems times rows, so that its model is no larger
KERNEL_ROWS_A_CLASS = 10  # if it cannot afford so many, it does not take part
TOLERANCE, ROUGH_TOLERANCE = 0.05, 0.3  # its `tol`; the second is for more than BOOSTED_PROBLEMS, whose votes even out
BOOSTED_PROBLEMS = 100  # beyond them a forest is used, whose work does not grow with the pairs
BOOSTED_CLASSES = 50  # in the search, whose one loss serves all classes
FEWEST_FOR_TREES = 100  # rows; with fewer, early stopping is a guess
HASTE_FROM, MOST_HASTE = 50_000, 3  # beyond so many rows, boosting takes fewer and up to so much longer steps
FINE_COLUMNS = (
    100  # up to so many get 255 bins for boosting; more share as many in all, but get the usual number at least
)
DIFFERENCES = 10  # of columns that nearly agree, which boosting adds
FILLING_IN = 32  # cells for each stored value of a sparse table; beyond that, only its commonest columns are read

# The default learner's favourite
THIN = 0.1  # a sparse table with at most this share of its cells stored favours a linear model
CLEAN = 0.2  # an overlap that favours the kernel machine
BEYOND_ONE_COLUMN = 1.5  # so does an overlap this many times less than the best single column's
UNLIKE_COLUMNS = 1 / 3  # but trees are favoured if this share of the columns are categories or heavy-tailed
FRAGILE = 0.07  # and the kernel machine if one dear row is this share of what the best constant answer pays

# The trial that may overturn the favourite
FEWEST_FOR_TRIAL = 1000  # rows; a quarter of fewer could not tell two learners apart
TRIAL_ROWS = 4096  # to train on, and as many to hold out
CAUTION = 1.5  # standard errors by which the favourite must lose
THIN_CAUTION = 0.5  # the same on a thin table, where trees gain most from the rows that the trial leaves out
SETTLED_ROWS = 32_768  # from here, favoured trees need no trial on a dense table

# Costs that rest on a few rows
RUINOUS = 1.0  # one dear row's share of what the best constant answer pays
UNEVEN, FEW_DEAR_ROWS = 0.2, 200  # the effective share of the rows, and their effective number
SMOOTH_CLASSES = 6  # the most for which logistic models are tried
SMOOTH_FITS = (0.1, 1, 10, 100)  # their values of C, for a dear row
SMOOTH_COMPONENTS = 200

# The search's families.   A family joins unasked up to so many rows,   and else must save this share of the log loss.
LINEAR_ROWS, LINEAR_GAIN = 10_000, 0.002
FOREST_ROWS, FOREST_GAIN = 2000, 0.002
KERNELS_ROWS, KERNELS_GAIN = 1500, 0.01
BOOSTING_GAIN = 0.002  # on a thin table only; it starts the search on any other
CHEAP_COLUMNS = 100  # in a wider table, a row counts for more against those numbers
SECOND_BOOSTING_ROWS = 10_000  # from here a cautious version joins, which sees few columns at a time
OVERLAPPING = 0.6  # beyond this overlap, smooth kernels are tried first, and one miss ends their family; else two do
SAMPLED_KERNELS = 2  # the most that join beyond KERNEL_ROWS, where they share no work
LINEAR_FITS = (0.03, 1.0)  # values of C
#                kernel, times the usual gamma, C
CLOSE_KERNELS = (("laplacian", 1, 32), ("rbf", 4, 4), ("perceptron", 1, 16), ("rbf", 1 / 4, 64), ("rbf", 1, 32))
SMOOTH_KERNELS = (("perceptron", 1, 2), ("rbf", 1 / 4, 4), ("laplacian", 1, 2), ("rbf", 1, 2))

# The search's early look at a learner, on one fold
EARLY_ROWS, EARLY_HELD_ROWS = 16_384, 4096  # the most to train on, and to hold out
EARLY_TREES = 30  # of a forest
LEAST_GAIN = 1.5  # in log-likelihood; a useless learner gains as much about one time in twenty
