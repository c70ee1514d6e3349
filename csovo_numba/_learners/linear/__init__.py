"""Linear learners: two that run to convergence, and two that are online."""
