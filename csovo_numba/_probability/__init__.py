"""The probabilities of the true classes. What is decided from them is in `_deciding`."""
