"""Learning from a log, in which each row has the cost of only the answer that was taken."""
