"""The shared estimator, and the interfaces between reductions and learners. It knows no concrete one of either."""
